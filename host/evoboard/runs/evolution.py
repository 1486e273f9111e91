"""`evolve`: from a problem to a controller."""

import contextlib
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from evoboard.compiling import ProblemLike, as_problem, build_controller
from evoboard.runs import cluster, resuming
from evoboard.runs.result import Result, judge
from evoboard.runs.store.folder import Plan, RunFolder
from evoboard.runs.store.locking import locked_folder
from evoboard.runs.store.provenance import Provenance
from evoboard.scoring import Ports, Score, open_evaluator, port_names
from evoboard.search.breeder import Breeder
from evoboard.search.context import SearchContext
from evoboard.search.loop import EpochRunner, Reason, Search, make_context
from evoboard.search.settings import make_settings
from evoboard.search.statistics import Row
from evoboard.seeds import chosen_seed
from evoboard_sim.engine.external import AnyPlant, compiled, plant_for, simulator_for
from evoboard_sim.engine.jit import stopwatch
from evoboard_sim.engine.threads import Threads
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Evaluator
from evoboard_sim.problems import parameters_of, source_of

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
    overwrite: bool = False,
    port: Ports = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    notify: Callable[[str], None] = lambda text: None,
    **changes: Any,
) -> Result:
    """Search for a controller. Other keywords are the fields of `Settings`, changed from the preset.

    With `out`, the run is kept in that folder and can be resumed; `overwrite` lets a resumed run replace
    a best.evb that is not its own. With `port`, boards compute the controllers. Ctrl-C ends the search and
    returns the best so far.
    """
    folder = None if out is None else RunFolder(out, notify)
    with contextlib.ExitStack() as stack:
        if folder:
            stack.enter_context(locked_folder(folder.path))
        earlier = _earlier_plan(folder, resume, notify)
        if folder and earlier:
            folder.require_own_result(overwrite)
            problem = resuming.resumed_problem(earlier, problem)
            settings = resuming.resumed_settings(earlier, problem, preset, seed, changes)
            preset, seed = earlier.preset, earlier.seed
        else:
            problem, preset, seed = as_problem(problem), preset or "default", chosen_seed(seed)
            settings = make_settings(problem, preset, **changes)
        if scheduler and (port or settings.islands == 1):
            raise EvoboardError(
                "--scheduler spreads simulated islands; give --islands 2 or more, and no --port"
            )
        plant = plant_for(problem)
        with contextlib.ExitStack() as connections:
            evaluator = connections.enter_context(open_evaluator(plant, port, workers))
            if port and not earlier:
                from evoboard.runs.board_budget import fit_to_link

                settings, estimate = fit_to_link(compiled(plant), cast(Any, evaluator), settings, changes)
                notify(estimate)
            context = make_context(
                plant, Breeder(problem, settings, plant, Threads(workers)), evaluator, seed
            )
            run = _Run(context, seed, folder, problem.name)
            elsewhere = None
            if scheduler:
                elsewhere = cluster.epoch_runner(
                    connections.enter_context(cluster.connect(scheduler)), context
                )
            if folder:
                provenance = resuming.provenance_of(problem, context)
                if earlier:
                    run.resume(folder, earlier.provenance, provenance, simulator_for(plant, workers), notify)
                else:
                    stack.callback(folder.forget_if_unused)
                origin = (source_of(problem), parameters_of(problem), provenance)
                folder.write_plan(Plan(*origin, seed, preset, dataclasses.asdict(settings), port_names(port)))
            stopped = run.go(connections.enter_context(stopwatch()), progress, elsewhere)
        return _conclude(run, plant, seed, stopped, workers)


def _conclude(run: "_Run", plant: AnyPlant, seed: int, stopped: Reason, workers: int | None) -> Result:
    search, folder = run.search, run.folder
    result = Result(
        **vars(judge(plant, run.context, search, seed, workers)),
        seed=seed,
        solved=any(island.solved for island in search.islands),
        stopped=stopped,
        generations=search.generations,
        evaluations=search.evaluations,
        node_steps=sum(island.node_steps for island in search.islands),
        seconds=run.seconds,
        statistics=() if folder else run.rows,
        folder=folder.path if folder else None,
        problem=plant.problem,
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


class _Run:
    """The clock, the checkpoints and Ctrl-C around a search."""

    def __init__(
        self, context: SearchContext, seed: int, folder: RunFolder | None, problem_name: str
    ) -> None:
        self.context, self.folder, self.problem_name = context, folder, problem_name
        self.search = Search.begin(context, seed)
        self.seconds = 0.0
        self.rows: list[Row] = []

    def resume(
        self,
        folder: RunFolder,
        earlier: Provenance,
        now: Provenance,
        simulator: Evaluator,
        notify: Callable[[str], None],
    ) -> None:
        """Take up the checkpoint, if there is one, and hold its scores to today's."""
        if edit := now.edit_since(earlier):
            raise resuming.changed_problem(self.problem_name, folder.path, edit)
        self.search, self.seconds = folder.load(self.context.breeder.language) or (self.search, 0.0)
        simulated = dataclasses.replace(self.context, evaluator=simulator)
        if not resuming.has_stale_scores(self.search, simulated):
            return
        if now.engine == earlier.engine and resuming.is_repeatable(self.search, simulated):
            raise resuming.changed_problem(self.problem_name, folder.path, "its programs score differently")
        notify(f"The programs in {folder.path} score differently now; the run goes on with their new scores.")
        self.search = resuming.rescored(self.search, simulated)
        self._save(folder)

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
            folder.write_best(build_controller(language, best, self.problem_name))
