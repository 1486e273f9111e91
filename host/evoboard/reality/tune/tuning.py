"""`evolve_on_machine`: from the simulator's front to the controller that does best on the real machine."""

import dataclasses
import math
import os
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from evoboard.audits.auditor import Auditor, NothingPassed
from evoboard.audits.result import Audit
from evoboard.board.episodes import RigSession, open_rig
from evoboard.board.rigs import RigFile, load_rig
from evoboard.board.transport.connection import PortLike
from evoboard.board.transport.line import LinkLost
from evoboard.compiling import ProblemLike, as_problem, compile_text
from evoboard.controller import Controller
from evoboard.loading import ProgramLike, ProgramsLike, load_controller, program_list
from evoboard.reality.attendant import Attendant
from evoboard.reality.screen import Screen
from evoboard.reality.tune.advisor import Advisor, Standing
from evoboard.reality.tune.difficulty import difficulty
from evoboard.reality.tune.journal import SIMULATION_FOLDER, Journal, MachinePlan, Purpose, Trial
from evoboard.run_files import BEST_FILE
from evoboard.runs.evolution import Progress, evolve
from evoboard.runs.result import Result
from evoboard.runs.resuming import are_alike
from evoboard.runs.store.origin import Origin, require_same
from evoboard.runs.store.plan import changed_problem
from evoboard.runs.store.provenance import Provenance, digest
from evoboard.runs.store.simulated import FRONT_FOLDER, SimulationFolder
from evoboard.search.breeder import Breeder
from evoboard.search.settings import SettingsLike, all_changes, checked_changes, make_settings
from evoboard.seeds import chosen_seed
from evoboard_sim.command_scope import one_command
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.logs import Log, require_scorable, score_log
from evoboard_sim.problem import Problem

MAX_EPISODES = 1000

Ending = Literal["episodes", "tripped", "interrupted"]


@dataclass(frozen=True)
class MachineResult:
    """What a search on a real machine found."""

    standings: Sequence[Standing]
    """Every controller that ran and never tripped the rig, the best first."""
    first: Standing | None
    """The simulator's favourite, unless it tripped the rig."""
    trials: Sequence[Trial]
    stopped: Ending
    seed: int
    folder: Path
    audit: Audit
    """Of the best controller, in the simulator."""

    @property
    def controller(self) -> Controller:
        return self.standings[0].controller

    def to_dict(self) -> dict[str, Any]:
        def described(standing: Standing) -> dict[str, Any]:
            return {
                "program": standing.controller.program,
                "bytes": len(standing.controller.image),
                "cost": statistics.fmean(standing.costs),
                "estimate": standing.estimate,
                "trials": len(standing.costs),
            }

        return {
            "problem": self.controller.problem,
            **described(self.standings[0]),
            "first": self.first and described(self.first),
            "episodes": len(self.trials),
            "controllers": len({trial.program for trial in self.trials}),
            "trips": sum(bool(trial.trip) for trial in self.trials),
            "audit": self.audit.to_dict(),
            "stopped": self.stopped,
            "seed": self.seed,
            "folder": str(self.folder),
        }


@one_command()
def evolve_on_machine(
    problem: ProblemLike,
    *,
    port: PortLike,
    rig: Path | str | RigFile,
    episodes: int,
    out: Path | str,
    start_from: ProgramsLike = (),
    settings: SettingsLike = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    attendant: Attendant | None = None,
    progress: Callable[[Progress], None] | None = None,
    **changes: Any,
) -> MachineResult:
    """Improve a controller in at most `episodes` episodes in all, each of them journalled in `out`.

    A run in `start_from` gives its whole front. With nothing to start from, the simulator's search
    runs first; `progress` follows it. Other keywords are the fields of `Settings`.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise EvoboardError(f"episodes must be between 1 and {MAX_EPISODES:,}, not {episodes:,}")
    changes = checked_changes(all_changes(settings, changes))
    rig = load_rig(rig)
    attendant = attendant or Attendant()
    journal = Journal(out, attendant.notify)
    with journal.writing(resume, overwrite) as earlier:
        problem = earlier.origin.resumed(problem) if earlier else as_problem(problem)
        require_scorable(problem)
        seed = chosen_seed(earlier.seed if earlier and seed is None else seed)
        screen = Screen(problem, rig, seed, workers)
        starts = _programs_of(program_list(start_from), problem)
        plan = MachinePlan(Origin.of(problem), _provenance(screen, rig), seed, changes, starts)
        plan = _resumed(earlier.upgraded(problem.interface), plan, screen) if earlier else plan
        journal.upgrade_trials(problem.interface)
        changes = dict(plan.settings)
        breeder = Breeder(problem, make_settings(problem, changes.pop("preset", "default"), **changes))
        advisor = Advisor(screen, breeder, plan.starts, seed) if plan.starts else None
        if advisor:
            _rescore(journal, problem, advisor.reference)
        with open_rig(port, rig, model=problem) as session:
            session.read(problem.interface)  # A wiring fault shows now, not after the simulator's search.
            if advisor is None:
                journal.write_plan(plan)
                folder = SimulationFolder(journal.path / SIMULATION_FOLDER)
                where: dict[str, Any] = {"out": folder.path, "resume": folder.has_plan, "workers": workers}
                found = evolve(problem, seed=seed, progress=progress, **where, **plan.settings)
                if found.stopped == "interrupted":
                    raise KeyboardInterrupt
                plan = dataclasses.replace(plan, starts=_programs_of([found], problem))
                advisor = Advisor(screen, breeder, plan.starts, seed)
            journal.write_plan(
                dataclasses.replace(plan, simulated_costs=_simulated_costs(screen, plan).tolist())
            )
            run = _Tuning(problem, session, advisor, screen.auditor, journal, attendant, seed)
            try:
                stopped = run.go(episodes)
            except KeyboardInterrupt:
                stopped = "interrupted"
            except EvoboardError as error:
                run.save("interrupted")
                kind = LinkLost if isinstance(error, LinkLost) else EvoboardError
                raise kind(
                    f"{error}; the trials so far are kept, and --resume --out {out} goes on"
                ) from error
        if result := run.save(stopped):
            return result
    if stopped == "interrupted":
        raise KeyboardInterrupt
    trip = next(
        (trial.trip for trial in reversed(journal.trials) if trial.trip), "no episode came to its end"
    )
    raise EvoboardError(
        f"no controller has run without a trip ({trip}); check the rig's signs with `board check`, "
        "and the model with `identify`"
    )


def _programs_of(sources: Sequence[ProgramLike], problem: Problem[Any]) -> list[str]:
    programs = []
    for source in sources:
        programs.append(load_controller(source, problem).program)
        if isinstance(source, Result):
            programs += [load_controller(each, problem).program for each in source.front]
        elif isinstance(source, str | Path) and os.path.isdir(source):  # noqa: PTH112 - long text is no error
            front = sorted(Path(source, FRONT_FOLDER).glob("*.evb"))
            programs += [load_controller(path, problem).program for path in front]
    return list(dict.fromkeys(programs))


def _provenance(screen: Screen, rig: RigFile) -> Provenance:
    problem = screen.problem
    provenance = Provenance.of(problem, (problem.interface, problem.functions), screen.cases)
    trips = {each.name: each.trip for each in rig.rig.inputs}
    ends = [None if end is None else float(end) for sensor in problem.sensors for end in trips[sensor.name]]
    limits = {"the rig's trip ranges": digest(repr(ends).encode())}
    return dataclasses.replace(provenance, sources={**provenance.sources, **limits})


def _simulated_costs(screen: Screen, plan: MachinePlan) -> Floats:
    return screen.scores([compile_text(screen.problem, program) for program in plan.starts]).cost


def _scored(trial: Trial, log: Log, problem: Problem[Any], reference: Controller) -> Trial:
    cost = score_log(problem, log).cost
    if not math.isfinite(cost):
        return dataclasses.replace(
            trial, cost=None, difficulty=None, trip=log.fault or "its cost is not a number"
        )
    return dataclasses.replace(trial, cost=cost, difficulty=difficulty(problem, reference, log))


def _rescore(journal: Journal, problem: Problem[Any], reference: Controller) -> None:
    """The logs are what was measured. Their costs may be another release's, so they are worked out anew."""
    for at, trial in enumerate(journal.trials):
        if trial.cost is not None and (path := journal.log_file(at + 1)).exists():
            journal.trials[at] = _scored(trial, Log.load_csv(path, problem.interface), problem, reference)


def _resumed(earlier: MachinePlan, now: MachinePlan, screen: Screen) -> MachinePlan:
    """Only the number of episodes may differ. The rig may be mended, but not its trip ranges changed."""
    earlier.require_given(seed=now.seed)
    require_same(checked_changes(earlier.settings), now.settings)
    earlier.require_unedited(now.provenance)
    if now.starts not in ([], earlier.starts):
        raise EvoboardError("the run began with another --start-from; leave it out, or use another --out")
    is_comparable = earlier.simulated_costs and now.provenance.engine == earlier.provenance.engine
    if is_comparable and not are_alike(np.array(earlier.simulated_costs), _simulated_costs(screen, earlier)):
        raise changed_problem()
    return dataclasses.replace(earlier, origin=now.origin, provenance=now.provenance)


@dataclass
class _Tuning:
    """Runs the advisor's choices on the machine, and journals each."""

    problem: Problem[Any]
    session: RigSession
    advisor: Advisor
    auditor: Auditor
    journal: Journal
    attendant: Attendant
    seed: int

    def go(self, budget: int) -> Ending:
        trials = self.journal.trials
        too_slow = set[str]()
        while len(trials) < budget:
            advice = self.advisor.next_trial(trials, budget, too_slow)
            if advice is None and too_slow and not trials:
                raise EvoboardError("every starting controller is too slow for this board; see `board time`")
            if advice is None or not self.attendant.may_go_on(self.session):
                return "tripped"
            controller, purpose = advice
            if self.session.rig.rig.real_time and not self.session.time(controller).fits:
                too_slow.add(controller.program)
                continue
            self._try(controller, purpose)
            trial = trials[-1]
            outcome = f"tripped ({trial.trip})" if trial.trip else f"cost {trial.cost:.5g}"
            self.attendant.notify(f"Episode {len(trials)} of {budget}, {purpose}: {outcome}")
        return "episodes"

    def _try(self, controller: Controller, purpose: Purpose) -> None:
        trial = Trial(controller.program, purpose)
        seed = self.seed * MAX_EPISODES + len(self.journal.trials)
        partial_logs: list[Log] = []
        try:
            episode = self.attendant.run(
                self.session, controller, self.problem.steps, seed, partial_logs.append
            )
        except (LinkLost, KeyboardInterrupt) as error:
            self.journal.add(dataclasses.replace(trial, interruption=str(error) or "Ctrl-C"), *partial_logs)
            raise
        timing = {name: getattr(episode, name) for name in ("worst_tick_us", "jitter_us", "overruns")}
        trial = dataclasses.replace(trial, trip=episode.log.fault, **timing)
        try:
            trial = _scored(trial, episode.log, self.problem, self.advisor.reference)
        except BaseException as error:
            trial = dataclasses.replace(trial, interruption=str(error) or "Ctrl-C")
            raise
        finally:
            # The machine has moved, so its log and any trip are kept whatever becomes of the scoring.
            self.journal.add(trial, episode.log)

    def _refuse_unaudited(self) -> None:
        """A journal from before there was an audit may hold only controllers that fail it. Its files stay."""
        trials = self.journal.trials
        tripped = {each.program for each in trials if each.trip}
        for trial in trials:
            controller = self.advisor.controller(trial.program)
            if (
                trial.cost is not None
                and trial.program not in tripped
                and (failure := self.auditor.first_failure(controller))
            ):
                raise NothingPassed(controller, failure, "Go on with more --episodes.")

    def save(self, stopped: Ending) -> MachineResult | None:
        standings = self.advisor.standings(self.journal.trials)
        folder = self.journal.path
        if not standings:
            self._refuse_unaudited()
            # What an earlier sitting saved has since tripped the rig, and must not be flashed.
            self.journal.controllers.remove(folder / BEST_FILE)
            (folder / self.journal.result_file).unlink(missing_ok=True)
            return None
        first = next((each for each in standings if each.controller == self.advisor.reference), None)
        best = standings[0].controller
        audit = self.auditor.audit(best, beside_baseline=False)
        standings[0] = dataclasses.replace(standings[0], controller=audit.stamped(best))
        result = MachineResult(
            standings, first, tuple(self.journal.trials), stopped, self.seed, folder, audit
        )
        self.journal.write_result(result.to_dict(), result.controller, {})
        return result
