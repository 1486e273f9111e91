"""`identify`: a plant's parameters and delay from logs of the real machine."""

import contextlib
import functools
import importlib.util
import itertools
import math
import typing
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evoboard.board.episodes import open_rig
from evoboard.board.rigs import RigFile, load_rig
from evoboard.board.transport.connection import PortLike
from evoboard.compiling import ProblemLike, as_problem
from evoboard.loading import ProgramLike, load_controller
from evoboard.overwriting import require_replaceable
from evoboard.reality.attendant import Attendant
from evoboard.reality.identify.excitation import excitations
from evoboard.reality.identify.prediction import Window, misses_of, windows_of
from evoboard.reality.identify.ranges import declared_ranges, reach, with_values
from evoboard.reality.identify.recordings import read_recording
from evoboard.reality.screen import Screen
from evoboard.runs.store.locking import locked_folder
from evoboard.seeds import chosen_seed
from evoboard_sim.command_scope import one_command
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.io.files import write_atomically
from evoboard_sim.io.options import convert
from evoboard_sim.logs import Log, require_scorable
from evoboard_sim.machines.machine import nominal
from evoboard_sim.problem import Problem
from evoboard_sim.problems import parameters_of

if TYPE_CHECKING:
    from evoboard.reality.identify.fitting import ParameterFit

PARAMETERS_FILE, PLOT_FILE = "parameters.toml", "fit.png"
WINDOW_TICKS = 30
LEAST_WINDOWS = 6
MOST_FITTED_WINDOWS = 200
HELD_OUT_SHARE = 0.25
LEAST_FIT = 0.3
LEAST_SPREAD = 0.3
MAX_EPISODES = 100


@dataclass(frozen=True)
class Agreement:
    """How well one sensor is predicted on the held-out part. A fit of 0: knowing the outputs is no help."""

    sensor: str
    unit: str
    error_before: float
    error: float
    fit_before: float
    fit: float


@dataclass(frozen=True)
class Identification:
    """A model fitted to logs, and how well it predicts the part held out."""

    problem: Problem[Any]
    """With the fitted parameters, ready for `evolve`."""
    parameters: dict[str, float]
    estimates: Sequence["ParameterFit"]
    held_out: Sequence[Agreement]
    fitted_seconds: float
    held_out_seconds: float

    def to_dict(self) -> dict[str, Any]:
        return {
            "problem": self.problem.name,
            "parameters": self.parameters,
            "estimates": [asdict(each) for each in self.estimates],
            "held_out": [asdict(each) for each in self.held_out],
            "fitted_seconds": self.fitted_seconds,
            "held_out_seconds": self.held_out_seconds,
        }


def require_identifiable(problem: Problem[Any], fit: Sequence[str] = ()) -> list[str]:
    """Find out before anything moves whether a fit is possible. Returns the parameters to fit."""
    if not all(map(importlib.util.find_spec, ("scipy", "matplotlib"))):
        raise EvoboardError("identify needs SciPy and Matplotlib; install Evoboard with the extra [identify]")
    if not problem.actuators:
        raise EvoboardError(f"{problem.name} has actions; identify needs a problem with actuators")
    require_scorable(problem)
    hints = typing.get_type_hints(type(problem))
    numbers = {name: float for name in parameters_of(problem) if hints[name] is float and name != "spread"}
    if fit:
        return list(convert(dict.fromkeys(fit, 0.0), numbers, f"float parameter of {problem.name}"))
    if not numbers:
        raise EvoboardError(f"{problem.name} has nothing to fit; make its constants fields of type float")
    varied = list(declared_ranges(problem))
    return list(dict.fromkeys([*varied, "delay"])) if set(varied) - {"delay"} else list(numbers)


def record(
    problem: ProblemLike,
    *,
    port: PortLike,
    rig: Path | str | RigFile,
    out: Path | str,
    overwrite: bool = False,
    episodes: int = 4,
    controller: ProgramLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    attendant: Attendant | None = None,
) -> list[Path]:
    """Shake the machine, and save a log of each episode in `out`. A `controller` keeps it safe meanwhile."""
    if not 1 <= episodes <= MAX_EPISODES:
        raise EvoboardError(f"episodes must be between 1 and {MAX_EPISODES}, not {episodes:,}")
    problem = as_problem(problem)
    rig = load_rig(rig)
    attendant = attendant or Attendant()
    require_identifiable(problem)
    keeper = None if controller is None else load_controller(controller, problem)
    paths = [Path(out, f"excitation-{number + 1}.csv") for number in range(episodes)]
    with contextlib.ExitStack() as stack:
        stack.enter_context(locked_folder(Path(out)))
        _require_new([*paths, Path(out, PARAMETERS_FILE), Path(out, PLOT_FILE)], overwrite)
        shakers = excitations(Screen(problem, rig, seed, workers), episodes, keeper)
        session = stack.enter_context(open_rig(port, rig, problem.interface))
        for number, (shaker, path) in enumerate(zip(shakers, paths, strict=True)):
            episode_seed = chosen_seed(seed) * MAX_EPISODES + number
            keep = functools.partial(Log.save_csv, path=path)
            log = attendant.run(session, shaker, problem.steps, episode_seed, on_cut_short=keep).log
            keep(log)
            attendant.notify(f"Recorded {path}.")
            if log.fault:
                raise EvoboardError(
                    f"the excitation tripped the rig ({log.fault}); check its signs with `board check`, "
                    f"give a --controller that keeps it safe, or fit the logs so far, which are in {out}"
                )
    return paths


def _require_new(paths: Sequence[Path], overwrite: bool) -> None:
    for path in paths:
        require_replaceable(path, lambda data: "exists already", overwrite)


@one_command()
def identify(
    problem: ProblemLike,
    logs: Sequence[Path | str] | Path | str,
    *,
    fit: Sequence[str] | str = (),
    out: Path | str | None = None,
    overwrite: bool = False,
    notify: Callable[[str], None] = lambda text: None,
) -> Identification:
    """Fit the parameters named in `fit`, by default the uncertain ones and the delay, to CSV logs.

    The last quarter of the data is held out to judge the fit. `out` gets the parameters and a plot.
    """
    problem = as_problem(problem)
    names = require_identifiable(problem, [fit] if isinstance(fit, str) else fit)
    if not out:
        return _identify(problem, logs, names, None, notify)
    with locked_folder(Path(out)):
        _require_new([Path(out, PARAMETERS_FILE), Path(out, PLOT_FILE)], overwrite)
        return _identify(problem, logs, names, Path(out), notify)


def _identify(
    problem: Problem[Any],
    logs: Sequence[Path | str] | Path | str,
    names: list[str],
    out: Path | None,
    notify: Callable[[str], None],
) -> Identification:
    from evoboard.reality.identify import fitting, plots

    guess = nominal(problem)
    fitted, held, used = _windows(guess, [logs] if isinstance(logs, str | Path) else logs, notify)
    estimates = fitting.fit(guess, names, fitted, used)
    values = {each.name: float(f"{each.value:.6g}") for each in estimates if math.isfinite(each.error)}
    model = with_values(guess, values)
    before, after = misses_of(guess, held, used), misses_of(model, held, used)
    agreements = _agreements(problem, before, after, misses_of(model, list(map(_steadied, held)), used), used)
    if out:
        write_atomically(Path(out, PLOT_FILE), plots.held_out_plot(problem, held, before, after, used))
    _require_sound(estimates, agreements, f"see {Path(out, PLOT_FILE)}, and " if out else "")
    parameters = values | _narrowed(model, estimates)
    if out:
        lines = [f"{name} = {float(value)!r}\n" for name, value in parameters.items()]
        write_atomically(Path(out, PARAMETERS_FILE), "".join(lines).encode())
    seconds = (sum(len(window.outputs) for window in part) * problem.period for part in (fitted, held))
    return Identification(with_values(problem, parameters), parameters, estimates, agreements, *seconds)


def _windows(
    problem: Problem[Any], logs: Sequence[Path | str], notify: Callable[[str], None]
) -> tuple[list[Window], list[Window], list[bool]]:
    """Those to fit, those to hold out, and which sensors count: the ones that the machine itself moved."""
    setpoints = [each.name for each in problem.control_task.setpoints]
    measured = [sensor.name not in setpoints for sensor in problem.sensors]
    stretches = [each for log in logs for each in read_recording(log, problem.interface, measured, notify)]
    windows = windows_of(stretches, WINDOW_TICKS)
    if len(windows) < LEAST_WINDOWS:
        seconds = LEAST_WINDOWS * WINDOW_TICKS * problem.period
        raise EvoboardError(
            f"that is too little to fit and test a model on; give logs of {seconds:g} s or more"
        )
    split = round(len(windows) * (1 - HELD_OUT_SHARE))
    early = windows[:split][:MOST_FITTED_WINDOWS]
    if np.ptp(np.vstack([window.outputs for window in early]), axis=0).max() < 1e-9:
        raise EvoboardError(
            "the outputs hardly change in the part to be fitted; record the machine being driven"
        )
    moved = np.ptp(np.vstack([window.readings for window in early]), axis=0) > 0
    used = [bool(needed and moves) for needed, moves in zip(measured, moved, strict=True)]
    if not any(used):
        raise EvoboardError("no sensor changes in the log; check the wiring with `board check`")
    return early, windows[split:][-MOST_FITTED_WINDOWS:], used


def _steadied(window: Window) -> Window:
    """With its outputs held at their mean, which shows how much a free choice of start explains alone."""
    steady = np.broadcast_to(window.outputs.mean(axis=0), window.outputs.shape)
    return Window(window.readings, steady, steady)


def _agreements(
    problem: Problem[Any], before: Floats, after: Floats, steadied: Floats, used: list[bool]
) -> list[Agreement]:
    old, new, blind = (np.sqrt((misses**2).mean(axis=0)) + 1e-12 for misses in (before, after, steadied))
    figures = np.column_stack([old, new, 1 - old / blind, 1 - new / blind]).tolist()
    sensors = itertools.compress(problem.sensors, used)
    return [Agreement(sensor.name, sensor.unit, *row) for sensor, row in zip(sensors, figures, strict=True)]


def _require_sound(estimates: Sequence["ParameterFit"], agreements: Sequence[Agreement], see: str) -> None:
    """Parameters that do not describe the machine would do more harm in `evolve` than the first guess."""
    remedy = f"{see}check the signs and units of the log and the model's equations"
    best = max(agreements, key=lambda each: each.fit)
    if not best.fit >= LEAST_FIT:
        raise EvoboardError(
            f"the fitted model does not predict the held-out part "
            f"(at best {best.fit:.0%}, for {best.sensor}); {remedy}"
        )
    for each in estimates:
        if each.at_limit:
            raise EvoboardError(
                f"{each.name} ran from {each.before:g} to its limit of {each.value:.3g}; {remedy}"
            )
    vague = [
        each.name
        for each in estimates
        if each.name != "delay"
        and max(abs(each.value), abs(each.before)) * 3 < each.error < math.inf
        and each.before
    ]
    if vague:
        raise EvoboardError(
            f"the logs do not pin down {' and '.join(vague)}, which may only act together; "
            "measure one, give it with --set, and name the others with --fit"
        )
    if all(math.isinf(each.error) for each in estimates):
        raise EvoboardError("none of these parameters changes what the sensors read; name others with --fit")


def _narrowed(problem: Problem[Any], estimates: Sequence["ParameterFit"]) -> dict[str, float]:
    """The least spread that leaves every varied parameter three standard errors either way."""
    errors = {each.name: each.error for each in estimates}
    needs = [
        3 * errors.get(name, math.inf) / reach(problem, name)
        for name in declared_ranges(problem)
        if reach(problem, name)
    ]
    return {"spread": round(min(max(*needs, LEAST_SPREAD), 1.0), 2)} if needs else {}
