"""`evolve`: from a problem to a controller."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from threadpoolctl import threadpool_limits

from evoboard.auditing import auditor_for
from evoboard.audits.auditor import NothingPassed, WaivedAuditor
from evoboard.compiling import ProblemLike, as_problem, compile_formula, formula_of
from evoboard.frugal.context import FrugalContext
from evoboard.frugal.generation import FrugalGeneration
from evoboard.frugal.preparing import fitted_to_steps, frugal_context, is_frugal, is_lean
from evoboard.laws.children import Workers
from evoboard.laws.context import LawContext
from evoboard.laws.generation import LawGeneration
from evoboard.laws.preparing import breeds_laws, law_context, with_patience_for_laws
from evoboard.laws.review import Review
from evoboard.loading import ProgramsLike, load_start, program_list
from evoboard.run_files import BEST_FILE
from evoboard.runs import cluster, resuming
from evoboard.runs.judging.choice import remedy
from evoboard.runs.result import Result, judge
from evoboard.runs.store.checkpoint import Checkpoint
from evoboard.runs.store.checkpointed import RunClock, writing
from evoboard.runs.store.origin import Origin
from evoboard.runs.store.plan import changed_problem, resumed_settings
from evoboard.runs.store.provenance import Provenance
from evoboard.runs.store.simulated import SimulationFolder, SimulationPlan
from evoboard.scoring import Ports, Score, open_evaluator, port_names
from evoboard.search.breeder import Breeder
from evoboard.search.context import SearchContext
from evoboard.search.loop import EpochRunner, Reason, Search, make_context
from evoboard.search.settings import SettingsLike, all_changes, make_settings
from evoboard.search.statistics import Row
from evoboard.seeds import chosen_seed
from evoboard.trees.notation import to_text
from evoboard_sim.command_scope import one_command
from evoboard_sim.engine.threads import Threads
from evoboard_sim.engine.waiting import stopwatch
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Evaluator
from evoboard_sim.simulation import Simulation, simulation_of, steps_so_far

LONGEST_DEFAULT_WORK = 180.0
"""Seconds of one core. With no budget, it ends a search for laws whose work was far underestimated."""


@dataclass(frozen=True)
class Progress:
    """Where a search stands, as `progress` is told after each generation."""

    generations: int
    evaluations: int
    seconds: float
    best: Score | None
    best_bytes: int


@one_command()
def evolve(
    problem: ProblemLike,
    *,
    preset: str | None = None,
    settings: SettingsLike = None,
    start_from: ProgramsLike = (),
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
    """Search for a controller. `settings`, and its fields as keywords, change the preset.

    With `out`, the run is kept in that folder and can be resumed; `overwrite` lets a resumed run replace
    a best.evb that is not its own. With `port`, boards compute the controllers. Ctrl-C ends the search and
    returns the best so far. If no controller passes the audit, it raises `NothingPassed`.
    """
    changes = all_changes(settings, changes, preset)
    preset = changes.pop("preset", None)
    folder = None if out is None else SimulationFolder(out, notify)
    with writing(folder, resume, overwrite) as earlier:
        problem = earlier.origin.resumed(problem) if earlier else as_problem(problem)
        if starts := program_list(start_from):
            changes["seeds"] = [load_start(program, problem) for program in starts]
        if earlier:
            earlier.require_given(seed=seed, preset=preset)
            settings = resumed_settings(earlier.upgraded(problem.interface).settings, changes)
            preset, seed = earlier.preset, earlier.seed
        else:
            preset, seed = preset or "default", chosen_seed(seed)
            settings = make_settings(problem, preset, **changes)
        if scheduler and (port or settings.islands == 1):
            raise EvoboardError(
                "--scheduler spreads simulated islands; give --islands 2 or more, and no --port"
            )
        simulation = simulation_of(problem, workers)
        has_laws = breeds_laws(problem, settings)
        is_slow = has_laws and is_frugal(simulation, settings)
        if is_slow and not earlier:
            settings = fitted_to_steps(simulation, settings, changes)
        if has_laws and not earlier and "patience" not in changes:
            settings = with_patience_for_laws(settings)
        with contextlib.ExitStack() as connections:
            evaluator = connections.enter_context(open_evaluator(simulation, port))
            if port and not earlier:
                from evoboard.runs.board_budget import fit_to_link

                settings, estimate = fit_to_link(simulation, cast(Any, evaluator), settings, changes)
                notify(estimate)
            if has_laws:
                # NumPy's own threads would compete with ours, and make its sums depend on the cores.
                connections.enter_context(threadpool_limits(1, "blas"))
            clock = stopwatch()
            breeder = Breeder(problem, settings, simulation, Threads(workers))
            prepare = frugal_context if is_slow else law_context if has_laws else make_context
            context = prepare(simulation, breeder, evaluator, seed)
            run = _Run(context, seed, folder, simulation)
            elsewhere = None
            if scheduler:
                elsewhere = cluster.epoch_runner(
                    connections.enter_context(cluster.connect(scheduler)), context
                )
            if folder:
                provenance = resuming.provenance_of(problem, context)
                if earlier:
                    run.resume(folder, earlier, provenance, simulation, notify)
                common = (Origin.of(problem), provenance, seed, dataclasses.asdict(settings))
                folder.write_plan(SimulationPlan(*common, preset, port_names(port)))
            stopped = run.go(clock, progress, elsewhere)
        return _conclude(run, simulation, seed, stopped)


def _conclude(run: "_Run", simulation: Simulation, seed: int, stopped: Reason) -> Result:
    search, folder = run.finished_search(), run.folder
    reported = folder.controllers.expected() if folder and folder.has_result else ()
    goal = run.context.for_island(search.islands[0]).goal
    steps_before = steps_so_far(simulation)
    try:
        verdict = judge(simulation, run.auditor, run.context, search, seed, reported)
    except NothingPassed as error:
        if not folder:
            raise
        kept = folder.reject(error.rejected)
        advice = f"{remedy(run.context.breeder.settings)} It is kept as {kept}; --resume searches on."
        raise NothingPassed(error.rejected, error.failure, advice) from None
    tests = (verdict.test, verdict.baseline_score, simulation.problem.reference and verdict.reference)
    judging_steps = steps_so_far(simulation) - steps_before - sum(each.steps for each in tests if each)
    result = Result(
        **vars(verdict),
        seed=seed,
        solved=goal is not None and any(each.training.hits >= goal for each in verdict.front),
        stopped=stopped,
        generations=search.generations,
        evaluations=search.evaluations,
        node_steps=sum(island.node_steps for island in search.islands),
        env_steps=search.steps + max(judging_steps, 0),
        seconds=run.seconds,
        statistics=() if folder else run.rows,
        folder=folder.path if folder else None,
        problem=simulation.problem,
        is_repeatable=len(run.search.islands) == 1 or not run.context.generation,
        starts=tuple(run.context.breeder.settings.seeds),
    )
    if folder:
        folder.conclude(result)
    return result


class _Run:
    """The clock, the checkpoints and Ctrl-C around a search."""

    def __init__(
        self, context: SearchContext, seed: int, folder: SimulationFolder | None, simulation: Simulation
    ) -> None:
        self.context = context
        self.folder = folder
        self.problem_name = simulation.problem.name
        is_slow = isinstance(context, FrugalContext)
        is_waived = is_slow and is_lean(simulation, context.breeder.settings)
        self.auditor = WaivedAuditor(simulation) if is_waived else auditor_for(simulation)
        self.review = (
            Review(context, self.auditor) if isinstance(context, LawContext) and not is_slow else None
        )
        self.search = Search.begin(context, seed)
        self.seconds = 0.0
        self.rows: list[Row] = []

    def resume(
        self,
        folder: SimulationFolder,
        earlier: SimulationPlan,
        now: Provenance,
        simulator: Evaluator,
        notify: Callable[[str], None],
    ) -> None:
        """Take up the checkpoint, if there is one, and hold its scores to today's."""
        earlier.require_unedited(now)
        language = self.context.breeder.language
        if state := folder.load(language):
            self.search, self.seconds = state.search, state.notes["seconds"]
            if not folder.has_result:
                front = self.search.front
                for at, tree in enumerate(map(front.programs.program, range(len(front)))):
                    programs = [
                        *front.formulas[at : at + 1],
                        formula_of(language, tree),
                        to_text(language, tree),
                    ]
                    folder.controllers.expect(folder.path / BEST_FILE, programs)
        simulated = dataclasses.replace(self.context, evaluator=simulator)
        if not resuming.has_stale_scores(self.search, simulated):
            return
        if now.engine == earlier.provenance.engine and resuming.is_repeatable(self.search, simulated):
            raise changed_problem()
        notify(f"The programs in {folder.path} score differently now; the run goes on with their new scores.")
        self.search = resuming.rescored(self.search, simulated)
        self._save()

    def go(
        self,
        clock: Callable[[], float],
        progress: Callable[[Progress], None] | None,
        elsewhere: EpochRunner | None,
    ) -> Reason:
        search, settings = self.search, self.context.breeder.settings
        # A first sitting counts its preparation, which is when the baseline is designed.
        run_clock = RunClock(clock, self.seconds or clock())
        most_seconds = settings.seconds or math.inf
        context = self.context

        def is_late() -> bool:
            return run_clock.seconds >= most_seconds

        workers = Workers(is_late)
        if isinstance(context, LawContext):
            if not settings.is_limited:
                most_seconds = LONGEST_DEFAULT_WORK / min(context.breeder.threads.size, 2)
            generation: Any = functools.partial(LawGeneration, workers=workers)
            if isinstance(context, FrugalContext):
                generation = functools.partial(FrugalGeneration, is_late=is_late)
            context = dataclasses.replace(context, generation=generation)
        try:
            while not (reason := search.reason_to_stop(settings, self.context.goal is not None)):
                if self.seconds >= most_seconds:
                    reason = "seconds"
                    break
                before = search.generations
                self.rows += search.advance(context, True, elsewhere)
                if self.review:
                    self.review.after_generations(search, search.generations - before)
                self.seconds = run_clock.seconds
                run_clock.save_if_due(self._save)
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
        finally:
            workers.close()
        self._save()
        return reason

    def finished_search(self) -> Search:
        return self.review.finished(self.search) if self.review else self.search

    def _save(self) -> None:
        if not (folder := self.folder):
            return
        language, front = self.context.breeder.language, self.search.front
        folder.save(Checkpoint(self.search, {"seconds": self.seconds}), language, self.rows)
        self.rows = []
        if len(front) and not folder.has_result:
            best = front.programs.program(len(front) - 1)
            formula = front.formulas[-1] if front.formulas else formula_of(language, best)
            controller = compile_formula(language, formula, self.problem_name)
            folder.controllers.save(folder.path / BEST_FILE, controller)
