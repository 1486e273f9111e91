"""`run_episode`: one controller on the real machine, once, scored with its problem's own cost."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evoboard.board.episodes import Episode, open_rig
from evoboard.board.rigs import RigFile
from evoboard.board.transport.connection import PortLike
from evoboard.compiling import ProblemLike, as_problem
from evoboard.loading import ProgramLike, load_controller
from evoboard.overwriting import require_replaceable
from evoboard.reality.attendant import Attendant
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import write_atomically
from evoboard_sim.logs import Log, LogScore, require_scorable, score_log
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem, problem_names


@dataclass(frozen=True)
class ScoredEpisode(Episode):
    """An episode's log and timing, and its score on the problem."""

    score: LogScore

    def to_dict(self) -> dict[str, Any]:
        timing = {name: value for name, value in vars(self).items() if name not in ("log", "score")}
        return {**asdict(self.score), **timing, "fault": self.log.fault or None, "rows": len(self.log.ticks)}


def run_episode(
    program: ProgramLike,
    port: PortLike,
    rig: Path | str | RigFile,
    *,
    problem: ProblemLike | None = None,
    log: Path | str | None = None,
    overwrite: bool = False,
    seed: int = 0,
    attendant: Attendant | None = None,
) -> ScoredEpisode:
    """`problem` is by default the program's own, if that is built in. `log` names a new CSV file."""
    problem = own_problem(program) if problem is None else as_problem(problem)
    controller = load_controller(program, problem)
    attendant = attendant or Attendant()
    require_scorable(problem)
    if log:
        _require_new_file(Path(log), overwrite)

    def keep_partial(partial: Log) -> None:
        partial.save_csv(Path(str(log)))
        attendant.notify(f"Saved the {partial.ticks[-1]:,} ticks so far in {log}.")

    with open_rig(port, rig, controller.interface, model=problem) as session:
        if session.bench:
            attendant.notify(f"The virtual board's pins are wired to the model, {problem.name}.")
        seconds = f", {problem.steps * problem.period:g} s" if session.rig.rig.real_time else ""
        attendant.notify(f"Running {problem.steps:,} ticks{seconds}, once the rig is ready. Ctrl-C stops it.")
        episode = attendant.run(session, controller, problem.steps, seed, keep_partial if log else None)
        if log:
            episode.log.save_csv(Path(log))
    return ScoredEpisode(**vars(episode), score=score_log(problem, episode.log))


def built_in_name(program: ProgramLike) -> str:
    """A file never gets to choose which Python file is run, so only a built-in name is taken from it."""
    name = load_controller(program).problem
    if name not in problem_names():
        raise EvoboardError(f"the controller was built for {name}; give that file with --problem")
    return name


def own_problem(program: ProgramLike) -> Problem[Any]:
    """With the parameters of the run that made the program, if it is given as one."""
    from evoboard.runs.store.simulated import SimulationFolder  # It brings the whole search with it.

    name = built_in_name(program)
    if isinstance(own := getattr(program, "problem", None), Problem):
        return own
    if isinstance(program, str | Path) and (folder := SimulationFolder(program)).has_plan:
        return folder.read_plan().origin.load(name)
    return load_problem(name)


def _require_new_file(path: Path, overwrite: bool) -> None:
    """Before anything moves."""
    require_replaceable(path, lambda data: "exists already", overwrite)
    if not path.exists():
        write_atomically(path, b"")
        path.unlink()
