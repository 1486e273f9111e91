"""`evolve`: from a problem to a controller."""

import contextlib
import dataclasses
import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from evoboard.programs import BEST_FILE, ProblemLike, as_problem, build_controller
from evoboard.runs import cluster
from evoboard.runs.folder import Plan, RunFolder
from evoboard.runs.result import Result, judge
from evoboard.runs.search import EpochRunner, Reason, Search, make_context
from evoboard.scoring import Ports, Score, open_evaluator
from evoboard.search.breeder import Breeder
from evoboard.search.context import SearchContext
from evoboard.search.settings import Settings, make_settings
from evoboard.search.statistics import Row
from evoboard_sim.crew import Crew
from evoboard_sim.errors import EvoboardError
from evoboard_sim.jit import stopwatch
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem, parameters_of, source_of
from evoboard_sim.uncompiled import AnyPlant, compiled, plant_for

BUDGETS = {"generations", "evaluations", "seconds"}
CHECKPOINT_SECONDS = 2.0
MOST_TIME_SAVING = 0.05


@dataclass(frozen=True)
class Progress:
    generations: int
    evaluations: int
    seconds: float
    best: Score | None
    best_bytes: int


def evolve(
    problem: ProblemLike,
    *,
    preset: str | None = None,
    seed: int | None = None,
    out: Path | str | None = None,
    resume: bool = False,
    port: Ports = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    notify: Callable[[str], None] = lambda text: None,
    **changes: Any,
) -> Result:
    """Search for a controller. Other keywords are the fields of `Settings`, changed from the preset.

    With `out`, the run is kept in that folder and can be resumed. With `port`, boards compute the
    controllers. Ctrl-C ends the search and returns the best so far.
    """
    folder = None if out is None else RunFolder(out)
    earlier = _earlier_plan(folder, resume, notify)
    if earlier and not isinstance(problem, Problem) and source_of(problem) == earlier.problem:
        problem = load_problem(problem, **earlier.parameters)
    problem = as_problem(problem)
    if earlier:
        settings = _resumed_settings(earlier, problem, preset, seed, changes)
        preset, seed = earlier.preset, earlier.seed
    else:
        preset, seed = preset or "default", secrets.randbelow(1_000_000) if seed is None else seed
        settings = make_settings(problem, preset, **changes)
    if scheduler and (port or settings.islands == 1):
        raise EvoboardError("--scheduler spreads simulated islands; give --islands 2 or more, and no --port")
    plant = plant_for(problem)
    with contextlib.ExitStack() as stack:
        evaluator = stack.enter_context(open_evaluator(plant, port, workers))
        if port and not earlier:
            from evoboard.runs.board_budget import fit_to_link

            settings, estimate = fit_to_link(compiled(plant), cast(Any, evaluator), settings, changes)
            notify(estimate)
        context = make_context(plant, Breeder(problem, settings, plant, Crew(workers)), evaluator, seed)
        digest = _digest(plant, context)
        if earlier and digest != earlier.digest:
            raise EvoboardError(
                f"{problem.name}'s code or data changed since {out} began; undo that, or use another --out"
            )
        elsewhere = (
            cluster.epoch_runner(stack.enter_context(cluster.connect(scheduler)), context)
            if scheduler
            else None
        )
        run = _Run(context, seed, folder, problem.name)
        if folder:
            fields, ports = (
                dataclasses.asdict(settings),
                [port] if isinstance(port, str) else list(port or ()),
            )
            folder.write_plan(
                Plan(source_of(problem), parameters_of(problem), digest, seed, preset, fields, ports)
            )
        stopped = run.go(stack.enter_context(stopwatch()), progress, elsewhere)
    search = run.search
    result = Result(
        **vars(judge(plant, context, search, seed, workers)),
        seed=seed,
        solved=any(island.solved for island in search.islands),
        stopped=stopped,
        generations=search.generations,
        evaluations=search.evaluations,
        node_steps=sum(island.node_steps for island in search.islands),
        seconds=run.seconds,
        statistics=() if folder else run.rows,
        folder=folder.path if folder else None,
        problem=problem,
    )
    if folder:
        folder.write_result(result)
    return result


def _earlier_plan(folder: RunFolder | None, resume: bool, notify: Callable[[str], None]) -> Plan | None:
    if folder is None:
        if resume:
            raise EvoboardError("--resume needs the run's folder; give it with --out")
        return None
    if folder.holds_a_run and not resume:
        raise EvoboardError(
            f"{folder.path} already holds a run; add --resume to continue it, or use another --out"
        )
    if resume and not folder.holds_a_run:
        notify(f"{folder.path} holds no run yet, so this one starts from the beginning.")
    return folder.read_plan() if folder.holds_a_run else None


def _resumed_settings(
    earlier: Plan, problem: Problem[Any], preset: str | None, seed: int | None, changes: dict[str, Any]
) -> Settings:
    """Only the budget may differ from the run being resumed."""
    before = Settings().changed(earlier.settings)
    after = before.changed({"max_population": before.max_population} | changes)
    # A problem file may move; the digest tells whether it is still the same problem.
    comparisons = [
        ("problem", Path(earlier.problem).name, Path(source_of(problem)).name),
        ("seed", earlier.seed, earlier.seed if seed is None else seed),
        ("preset", earlier.preset.lower(), (preset or earlier.preset).lower()),
        *(
            (name, earlier.parameters.get(name, value), value)
            for name, value in parameters_of(problem).items()
        ),
        *((name, getattr(before, name), value) for name, value in vars(after).items() if name not in BUDGETS),
    ]
    for name, was, now in comparisons:
        if was != now:
            raise EvoboardError(
                f"the run began with {name} {was}, not {now}; resume it unchanged, or use another --out"
            )
    return after


def _digest(plant: AnyPlant, context: SearchContext) -> str:
    """Of all about the problem that steers the search."""
    breeder = context.breeder
    names = [
        breeder.language.primitives[node].name if node < len(breeder.language.primitives) else node
        for node in breeder.genes.choices[:, 0].tolist()
    ]
    facts = (
        plant.interface,
        names,
        breeder.language.named_constants,
        breeder.genes.constant_low,
        breeder.genes.constant_high,
        context.goal,
    )
    return hashlib.sha256(f"{facts} {plant.digest(context.cases)}".encode()).hexdigest()


class _Run:
    """The clock, the checkpoints and Ctrl-C around a search."""

    def __init__(
        self, context: SearchContext, seed: int, folder: RunFolder | None, problem_name: str
    ) -> None:
        self.context, self.folder, self.problem_name = context, folder, problem_name
        self.search, self.seconds = (folder and folder.load(context.breeder.language)) or (
            Search.begin(context, seed),
            0.0,
        )
        self.rows: list[Row] = []

    def go(
        self,
        clock: Callable[[], float],
        progress: Callable[[Progress], None] | None,
        elsewhere: EpochRunner | None,
    ) -> Reason:
        search, settings = self.search, self.context.breeder.settings
        started, next_save = clock() - self.seconds, self.seconds + CHECKPOINT_SECONDS
        try:
            while not (reason := search.reason_to_stop(settings, self.context.goal is not None)):
                if settings.seconds and self.seconds >= settings.seconds:
                    reason = "seconds"
                    break
                self.rows += search.advance(self.context, True, elsewhere)
                self.seconds = clock() - started
                if self.folder and self.seconds >= next_save:
                    self._save(self.folder)
                    saving = clock() - started - self.seconds
                    next_save = self.seconds + max(CHECKPOINT_SECONDS, saving / MOST_TIME_SAVING)
                if progress:
                    front = search.front
                    best = (
                        (Score.of(front.scores, -1), int(front.image_bytes[-1])) if len(front) else (None, 0)
                    )
                    progress(Progress(search.generations, search.evaluations, self.seconds, *best))
        except KeyboardInterrupt:
            # The generation is half done, so the last checkpoint stands; the front is whole at every moment.
            if not len(search.front):
                raise
            return "interrupted"
        if self.folder:
            self._save(self.folder)
        return reason

    def _save(self, folder: RunFolder) -> None:
        language, front = self.context.breeder.language, self.search.front
        folder.save(self.search, language, self.rows, self.seconds)
        self.rows = []
        if len(front) and not folder.has_result:
            best = front.programs.program(len(front) - 1)
            build_controller(language, best, self.problem_name).save(folder.path / BEST_FILE)
