"""A Functional Mock-up Unit as a problem."""

import functools
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.io.options import convert
from evoboard_sim.models.fmi import REALS, Fmu, Instance
from evoboard_sim.models.tracking import Demands, Port, Tracking

USUAL_STEPS, USUAL_SECONDS = 400, 10.0
UNBOUNDED = 1e30
PYTHON_TYPES = {**dict.fromkeys(REALS, float), "Boolean": bool, "String": str}


class Model(NamedTuple):
    """An FMU with its parameters set."""

    fmu: Fmu
    parameters: Mapping[str, Any]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    @classmethod
    def of(cls, path: Path, given: Mapping[str, Any], other_names: Sequence[str]) -> Self:
        fmu = Fmu(path)
        settable = [
            each
            for each in fmu.description.modelVariables
            if each.causality != "input" and each.variability != "constant" and each.start is not None
        ]
        types = dict.fromkeys(other_names, object) | {
            each.name: PYTHON_TYPES.get(each.type, int) for each in settable
        }
        parameters = {
            # Modelica tells `k` from `K`, so a name that is spelt exactly is looked up alone.
            key: value
            for name, text in given.items()
            for key, value in convert(
                {name: text}, {name: types[name]} if name in types else types, f"parameter of {path}"
            ).items()
        }
        try:
            first_outputs = Instance(fmu, parameters).outputs()
        except Exception as error:
            raise EvoboardError(f"{path} does not start: {error}") from error
        inputs = tuple(_port(each, float(each.start or 0)) for each in fmu.reals("input"))
        return cls(fmu, parameters, inputs, tuple(map(_port, fmu.reals("output"), first_outputs)))


def _port(variable: Any, start: float) -> Port:
    def stated(name: str) -> Any:
        return getattr(variable, name) or getattr(variable.declaredType, name, None)

    low, high = (float(stated(end) or math.inf) for end in ("min", "max"))
    ends = (end if abs(end) < UNBOUNDED else None for end in (low, high))
    return Port(variable.name, stated("unit") or "", start, *ends)


@functools.cache
def _warn_of_a_guess(path: Path, names: str) -> None:
    message = f"{path} gives no range for {names}, so it is taken as 1 from its start; --set limits=LOW,HIGH"
    warnings.warn(EvoboardWarning(message), stacklevel=1)


class Run:
    """The FMU starts at the first step, so drawing a case does not run it."""

    def __init__(self, outputs: list[float]) -> None:
        self.outputs = outputs
        self.instance: Instance | None = None


@dataclass(kw_only=True)
class State(Demands):
    run: Run


@dataclass(kw_only=True)
class FmuProblem(Tracking[State]):
    """Make the outputs of an FMU follow their targets.

    Source: the FMU, in co-simulation.
    Sensors: its real outputs, and TARGET for each that is followed.
    Actions: its real inputs, within `limits`.
    Score: the mean absolute error over half the range of `targets`, plus a charge for chatter.
    Start: as the FMU does. Targets and a load on the inputs change once or more; the gain varies by 10%.
    End: after `steps`, or in failure when a followed output is ten times as far out as the targets.
    """

    model: InitVar[Model]
    plain_python = True

    def __post_init__(self, model: Model) -> None:
        self._model = model
        experiment = model.fmu.description.defaultExperiment
        start, stop, step = (
            float(getattr(experiment, name, None) or 0) for name in ("startTime", "stopTime", "stepSize")
        )
        seconds = stop - start if stop > start else USUAL_SECONDS
        if self.period is None:
            usual = seconds / USUAL_STEPS
            self.period = float(f"{max(round(usual / step), 1) * step if step else usual:.12g}")
        if not self.period > 0:
            raise EvoboardError(f"the period must be above 0, not {self.period}")
        if self.steps is None:
            self.steps = max(round(seconds / self.period), 1)
        if self.targets is None:
            self.targets = _usual_targets(model.outputs[self.followed_among(model.inputs, model.outputs)[0]])
        if self.limits is None:
            self.limits = tuple(end for each in model.inputs for end in _usual_limits(each))
            if guessed := [each.name for each in model.inputs if None in (each.low, each.high)]:
                _warn_of_a_guess(model.fmu.path, ", ".join(guessed))
        self.set_task(model.inputs, model.outputs)

    def initial(self, rng: np.random.Generator) -> State:
        return State(run=Run([each.start for each in self._model.outputs]))

    def advance(self, state: State, /, *inputs: Any, **_: Any) -> None:
        run, model = state.run, self._model
        run.instance = run.instance or Instance(model.fmu, model.parameters)
        pairs = zip(model.inputs, self.disturbed(state, inputs), strict=True)
        run.instance.step([_within(port, value) for port, value in pairs], self.period)
        run.outputs = run.instance.outputs()

    def outputs_of(self, state: State) -> Sequence[float]:
        return state.run.outputs


def _within(port: Port, value: float) -> float:
    value = value if port.low is None else max(value, port.low)
    return value if port.high is None else min(value, port.high)


def _usual_targets(output: Port) -> tuple[float, float]:
    if output.low is None or output.high is None:
        return _usual_limits(output)
    quarter = (output.high - output.low) / 4
    return output.low + quarter, output.high - quarter


def _usual_limits(port: Port) -> tuple[float, float]:
    if port.low is None or port.high is None:
        return _within(port, port.start - 1), _within(port, port.start + 1)
    return port.low, port.high
