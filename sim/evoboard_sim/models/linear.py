"""A python-control transfer function or state-space system as a problem."""

import math
from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from typing import Any, NamedTuple, Self

import control
import numpy as np
import scipy.linalg

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import LONGEST_PERIOD, SHORTEST_PERIOD
from evoboard_sim.models.tracking import Demands, Port, Tracking

TIME_CONSTANTS_PER_CASE = 20
FEWEST_STEPS, MOST_STEPS = 400, 4000
STEPS_PER_FASTEST_TIME_CONSTANT = 5
SPARE_EFFORT = 4
"""By default an input can be so many times what the highest target needs."""
AT_THE_ORIGIN = 1e-5
"""Of the fastest pole. A double integrator's poles come out only this near to 0."""


class Matrices(NamedTuple):
    a: Floats
    b: Floats
    c: Floats
    d: Floats
    sample_time: float
    """0 for a continuous system."""
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    @classmethod
    def of(cls, system: Any) -> Self:
        if not isinstance(system, control.StateSpace | control.TransferFunction):
            raise EvoboardError(
                f"a {type(system).__name__} is not a transfer function or a state-space system; "
                "linearize it, or call it from a Machine's derivatives()"
            )
        if not is_proper(system):
            raise EvoboardError("the transfer function has more zeros than poles; add a pole for each")
        realised = _realised(system) if isinstance(system, control.TransferFunction) else system
        if not realised.nstates:
            raise EvoboardError("the system is a plain gain, with nothing to control; give it a pole")
        a, b, c, d = (np.array(each, float) for each in (realised.A, realised.B, realised.C, realised.D))
        inputs, outputs = (tuple(map(Port, each)) for each in (system.input_labels, system.output_labels))
        return cls(a, b, c, d, float(system.dt or 0), inputs, outputs)

    def speeds(self) -> tuple[float, float]:
        """Of the slowest and the fastest pole, integrators apart, in radians a second."""
        poles = np.linalg.eigvals(self.a).astype(complex)
        if self.sample_time:
            poles = np.log(poles[abs(poles) > 1e-3]) / self.sample_time
        speeds = abs(poles)
        speeds = speeds[speeds > AT_THE_ORIGIN * max(speeds.max(initial=0), 0.01)]
        if len(speeds):
            return float(speeds.min()), float(speeds.max())
        return (TIME_CONSTANTS_PER_CASE / FEWEST_STEPS / self.sample_time if self.sample_time else 1.0,) * 2

    def response(self, speed: float) -> Any:
        point = np.exp(1j * speed * self.sample_time) if self.sample_time else 1j * speed
        return self.c @ np.linalg.solve(point * np.eye(len(self.a)) - self.a, self.b) + self.d

    def stepping(self, period: float) -> tuple[Floats, Floats, Floats]:
        """A, B and C for inputs that are held for a period. With a direct term, the state ends with them."""
        states, inputs = self.b.shape
        joined = np.block([[self.a, self.b], [np.zeros((inputs, states + inputs))]])
        if self.sample_time:
            samples = round(period / self.sample_time)
            if not samples or not math.isclose(samples * self.sample_time, period):
                raise EvoboardError(f"the period must be a multiple of the system's {self.sample_time:g} s")
            joined[states:, states:] = np.eye(inputs)
            held = np.linalg.matrix_power(joined, samples)
        else:
            held = scipy.linalg.expm(joined * period)
        if not self.d.any():
            return held[:states, :states].copy(), held[:states, states:].copy(), self.c
        forgetting = np.hstack([held[:, :states], np.zeros((states + inputs, inputs))])
        return forgetting, held[:, states:].copy(), np.hstack([self.c, self.d])


def is_proper(system: Any) -> bool:
    if not isinstance(system, control.TransferFunction):
        return True
    rows = zip(system.num, system.den, strict=True)
    return all(len(above) <= len(below) for row in rows for above, below in zip(*row, strict=True))


def _realised(system: Any) -> Any:
    """Entry by entry, since python-control needs Slycot for a whole matrix."""
    outputs, inputs = system.noutputs, system.ninputs
    if outputs == inputs == 1:
        return control.ss(system)
    entries = control.append(
        *(control.ss(system[row, column]) for row, column in np.ndindex(outputs, inputs))
    )
    return np.kron(np.eye(outputs), np.ones(inputs)) * entries * np.tile(np.eye(inputs), (outputs, 1))


def _round_below(number: float) -> float:
    """1, 2 or 5 times a power of ten."""
    decade = math.floor(math.log10(number) + 1e-9)
    return max(each for digit in (1, 2, 5) if (each := float(f"{digit}e{decade}")) <= number * (1 + 1e-8))


@dataclass(kw_only=True)
class State(Demands):
    x: Floats


@dataclass(kw_only=True)
class LinearSystem(Tracking[State]):
    """Make the outputs of a linear system follow their targets.

    Source: a python-control system, stepped exactly for inputs that are held for a period.
    Sensors: the outputs, and TARGET for each that is followed.
    Actions: the inputs, within `limits`.
    Score: the mean absolute error over half the range of `targets`, plus a charge for chatter.
    Start: at rest. Targets and a load on the inputs change once or more; the gain varies by 10%.
    End: after `steps`, or in failure when a followed output is ten times as far out as the targets.
    """

    model: InitVar[Matrices]

    def __post_init__(self, model: Matrices) -> None:
        slowest, fastest = model.speeds()
        seconds = TIME_CONSTANTS_PER_CASE / slowest
        if self.period is None:
            fine = max(1 / (STEPS_PER_FASTEST_TIME_CONSTANT * fastest), 2.5 * seconds / MOST_STEPS)
            period = min(
                max(_round_below(min(seconds / FEWEST_STEPS, fine)), SHORTEST_PERIOD), LONGEST_PERIOD
            )
            self.period = model.sample_time or period
        if not self.period > 0:
            raise EvoboardError(f"the period must be above 0, not {self.period}")
        if self.steps is None:
            self.steps = min(max(round(seconds / self.period), FEWEST_STEPS // 4), MOST_STEPS)
        if self.targets is None:
            self.targets = (-1.0, 1.0)
        if self.limits is None:
            self.limits = self._limits_for(model, slowest)
        self.set_task(model.inputs, model.outputs)
        self._a, self._b, self._c = model.stepping(self.period)

    def _limits_for(self, model: Matrices, slowest: float) -> tuple[float, float]:
        followed = self.followed_among(model.inputs, model.outputs)
        # Not quite at the slowest pole, which may be an undamped one.
        responses = [model.response(share * slowest)[followed] for share in (0.1, 0.9)]
        gain = min(np.linalg.svd(each, compute_uv=False).min() for each in responses)
        if not gain > 1e-12 * max(abs(each).max() for each in responses):
            raise EvoboardError("the inputs cannot move each followed output on its own; --set follow=NAME")
        limit = float(f"{SPARE_EFFORT * max(map(abs, self.targets), default=1) / gain:.1g}")
        return -limit, limit

    def initial(self, rng: np.random.Generator) -> State:
        return State(x=np.zeros(len(self._a)))

    def advance(self, state: State, /, *inputs: Any, **_: Any) -> None:
        state.x = self._a @ state.x + self._b @ np.array(self.disturbed(state, inputs))

    def outputs_of(self, state: State) -> Sequence[float]:
        outputs: list[float] = (self._c @ state.x).tolist()
        return outputs


def system_among(variables: dict[str, Any], name: str | None, file: str) -> Any:
    """The one that a file's author means. None if it has none."""
    systems = {
        key: each
        for key, each in variables.items()
        if isinstance(each, control.InputOutputSystem) and is_proper(each)
    }
    if name is None and len(set(map(id, systems.values()))) <= 1:
        return next(iter(systems.values()), None)
    if (name or "plant") not in systems:
        raise EvoboardError(f"say which system of {file} is the plant: --set system={'|'.join(systems)}")
    return systems[name or "plant"]
