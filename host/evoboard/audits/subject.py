"""A controller under audit, with what every trial needs: cases, yardsticks and rivals."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evoboard.audits.words import amount, duration
from evoboard.controller import Controller
from evoboard.seeds import AUDIT, stream
from evoboard_sim.declarations import Setpoint
from evoboard_sim.engine.phases import Phase, Trace
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Sensor
from evoboard_sim.simulation import Simulation, has_state, time_limit_of

USUAL_CASES = 32
STEADY_LEVELS = (0.0, 1.0, 0.25, 0.5, 0.75)
"""As shares of an actuator's range."""
SMALLEST_COST = 1e-9
SMALLEST_DISTANCE = 0.02
"""Of a sensor's range."""


@dataclass(frozen=True)
class Effort:
    cases: int
    long_run: int
    """This and the next are in lengths of a case."""
    blockage: int


FULL_EFFORT = Effort(cases=6, long_run=100, blockage=20)
OUTSIDE_EFFORT = Effort(cases=2, long_run=10, blockage=4)
"""An outside simulator's steps cost a hundred times as much."""
LENGTHS_IN_A_TIMED_CASE = 5
"""No trial but the long run needs more, given a blockage of 2."""


@dataclass(frozen=True)
class Rival:
    """Another way to drive the plant. If it copes with a trial, the trial is fair."""

    name: str
    image: bytes | None = None
    forced: Mapping[str, float] | None = None

    def taking(self, phase: Phase) -> Phase:
        return replace(phase, image=self.image or phase.image, forced=self.forced or {})


class Subject:
    def __init__(
        self, simulation: Simulation, controller: Controller, examples: Callable[[], Iterator[Rival]]
    ) -> None:
        self.simulation = simulation
        self.problem = simulation.problem
        self.task = self.problem.control_task
        self.controller = controller
        self.image = controller.image
        self._examples = examples
        self.is_compiled = simulation.plant is not None
        self.has_state = has_state(self.problem)
        self.effort = FULL_EFFORT if self.is_compiled else OUTSIDE_EFFORT
        self.cases = range(self.effort.cases)
        self.setpoints: Sequence[Setpoint] = self.task.setpoints if self.has_state else ()
        self.columns = {each.name: at for at, each in enumerate(self.problem.sensors)}
        commands = [each.name for each in self.task.setpoints]
        self.measured = [
            each for each in self.problem.sensors if each.type == "number" and each.name not in commands
        ]
        self.spans = np.array([each.high - each.low for each in self.problem.actuators])
        """Of the actuators' ranges."""
        self.followed = [self.sensor(each.followed_by) for each in self.task.setpoints if each.followed_by]
        self._starts = simulation.cases(stream(0, AUDIT), USUAL_CASES if self.is_compiled else 8)
        self.length = self.case_steps = time_limit_of(simulation, self.image, self._starts)
        """The unit in which trials are measured."""
        self.is_timed = self._ends_with_a_case()
        if self.is_timed:
            self.case_steps -= 2
            self.length = max(self.case_steps // LENGTHS_IN_A_TIMED_CASE, 1)
            self.effort = replace(self.effort, blockage=2)
        self.usual = [self.run(at, Phase(self.case_steps, self.image))[0] for at in range(len(self._starts))]
        """The controller on cases like those that it was trained on."""

    def _ends_with_a_case(self) -> bool:
        """Whether the problem keeps time itself, as one does that follows a table to its end."""
        phases = Phase(self.length - 2, self.image), Phase(5)
        endings = [trace.has_ended for case in self.cases if (trace := self.finale(case, *phases))]
        return len(endings) > 1 and all(endings)

    def run(self, case: int, *phases: Phase) -> list[Trace]:
        return self.simulation.run_trial(self._starts[case], phases)

    def finale(self, case: int, *phases: Phase) -> Trace | None:
        """The last phase, or None if the case ends before it."""
        traces = self.run(case, *phases)
        return traces[-1] if len(traces) == len(phases) else None

    def has_failed(self, trace: Trace) -> bool:
        return trace.has_ended and not self.has_succeeded(trace)

    def has_succeeded(self, trace: Trace) -> bool:
        """Whether the case ended because its task was done."""
        if not trace.has_ended or trace.costs[-1] == math.inf:
            return False
        return bool(len(trace.hits) > 1 and trace.hits[-1] > trace.hits[-2]) or self._ends_at_a_goal

    @functools.cached_property
    def _ends_at_a_goal(self) -> bool:
        """No steady output blunders into a goal, and getting there costs no more than doing nothing."""
        if self.task.is_continuing:
            return False
        phase = Phase(self.steps(self.effort.blockage), self.image, most_frames=1)
        for rival in self.steady_outputs():
            if np.mean([self.run(case, rival.taking(phase))[0].has_ended for case in self.cases]) >= 0.5:
                return False
        savings = []
        for case in self.cases:
            own = self.run(case, replace(phase, steps=self.steps(self.effort.long_run)))[0]
            if own.has_ended:
                idle = self.doing_nothing().taking(replace(phase, steps=max(int(own.ticks[-1]), 1)))
                savings.append(self.run(case, idle)[0].costs[-1] - own.costs[-1])
        return bool(savings and np.median(savings) >= 0)

    def steps(self, lengths: float) -> int:
        return max(round(lengths * self.length), 1)

    def time(self, steps: float) -> str:
        return duration(steps * self.problem.period)

    def setpoints_at(self, share: float) -> dict[str, float]:
        return {each.name: each.low + share * (each.high - each.low) for each in self.setpoints}

    def rivals(self) -> Iterator[Rival]:
        yield self.doing_nothing()
        yield from (each for each in self._examples() if each.image != self.image)
        yield from self.steady_outputs()

    def doing_nothing(self) -> Rival:
        return Rival("doing nothing", forced={each.name: each.safe for each in self.problem.actuators})

    def steady_outputs(self) -> Iterator[Rival]:
        actuators = self.problem.actuators
        for share in STEADY_LEVELS if self.is_compiled else STEADY_LEVELS[:2]:
            forced = {each.name: each.low + share * (each.high - each.low) for each in actuators}
            yield Rival("a steady output", forced=forced)

    def readings(self, trace: Trace, sensor: Sensor) -> Floats:
        return trace.readings[:, self.columns[sensor.name]]

    def efforts(self, trace: Trace) -> Floats:
        """How far each command is from its safe value, as a share of how far it can get."""
        actuators = self.problem.actuators
        reaches = np.array([max(each.high - each.safe, each.safe - each.low) for each in actuators])
        return np.asarray(np.abs(trace.commands - [each.safe for each in actuators]) / reaches)

    def sensor(self, name: str) -> Sensor:
        return self.problem.sensors[self.columns[name]]

    def badness(self, case: int, trace: Trace, start: float = 0.0, end: float = 1.0) -> float:
        """How badly a part of a phase went, given by shares of its length. Infinite if the case failed.

        It is what a case like that part would cost. Where the cost is no sum over time, it is how far the
        readings are from their setpoints, or else from where a usual case leaves them. That is only a guess
        at the target, so ask `cost_agrees` before holding it against the controller.
        """
        return math.inf if self.has_failed(trace) else self._badness(case, trace, start, end)

    @property
    def guesses_target(self) -> bool:
        return not self.followed and not self.has_running_cost

    def cost_agrees(self, better: Trace, worse: Trace) -> bool:
        """Whether the problem's own cost bears out `badness`, for the ends of two trials of one length."""
        return not self.guesses_target or self.has_failed(worse) or bool(better.costs[-1] < worse.costs[-1])

    def _badness(self, case: int, trace: Trace, start: float, end: float) -> float:
        frames = window(trace, start, end)
        if self.has_running_cost:
            return _cost_per_step(trace, frames) * self.length
        if self.followed:
            return max(
                self.tracking_error(trace, frames, each) for each in self.task.setpoints if each.followed_by
            )
        homes = [
            self.readings(self.usual[case], each)[window(self.usual[case], 0.9)] for each in self._settling
        ]
        distances = [
            np.abs(self.readings(trace, each)[frames] - home.mean()).mean() / (each.high - each.low)
            for each, home in zip(self._settling, homes, strict=True)
        ]
        return float(max(distances, default=0.0))

    @functools.cached_property
    def _settling(self) -> list[Sensor]:
        """The measured sensors, but for any like an odometer, which never comes to rest."""

        def runs_on(readings: Floats) -> bool:
            is_monotonic = np.ptp(np.sign(np.diff(readings))) < 2
            return bool(is_monotonic and np.ptp(readings[len(readings) * 3 // 4 :]) > 0.2 * np.ptp(readings))

        settling = [
            each
            for each in self.measured
            if not all(runs_on(self.readings(trace, each)) for trace in self.usual if len(trace.ticks) > 1)
        ]
        return settling or self.measured

    def tracking_error(self, trace: Trace, frames: slice, setpoint: Setpoint) -> float:
        """The mean, as a share of the sensor's range."""
        sensor = self.sensor(str(setpoint.followed_by))
        errors = errors_of(
            sensor, self.readings(trace, sensor), self.readings(trace, self.sensor(setpoint.name))
        )
        return float(np.abs(errors[frames]).mean()) / (sensor.high - sensor.low)

    @functools.cached_property
    def usual_badness(self) -> float:
        typical = float(np.median([self._badness(at, each, 0, 1) for at, each in enumerate(self.usual)]))
        return max(abs(typical), SMALLEST_COST if self.has_running_cost else SMALLEST_DISTANCE)

    @functools.cached_property
    def has_running_cost(self) -> bool:
        """Whether the cost is a sum over time, in which every moment counts alike."""
        if not self.has_state and any(np.isnan(each.costs).any() for each in self.usual):
            return False
        if self.task.is_continuing:
            return True
        if not all((np.diff(each.costs[np.isfinite(each.costs)]) >= 0).all() for each in self.usual):
            return False
        idle = self.run(0, self.doing_nothing().taking(Phase(self.steps(16), self.image)))[0]
        if idle.has_ended:
            return any(each.costs[-2] > each.costs[1] for each in self.usual if len(each.costs) > 2)
        earlier, later = (_cost_per_step(idle, window(idle, start, start + 0.25)) for start in (0.25, 0.75))
        return earlier > 0 and 0.8 < later / earlier < 1.25

    def course(self, trace: Trace) -> str:
        """How a phase ended, by the reading that tells most: "TEMP goes from 62 C to 95 C"."""
        sensors = self.followed if self.followed and not self.has_failed(trace) else self.measured
        if not sensors:
            return "the case fails" if self.has_failed(trace) else "the cost rises"
        sensor = max(sensors, key=lambda each: np.ptp(self.readings(trace, each)) / (each.high - each.low))
        values = self.readings(trace, sensor)
        late = values[window(trace, 0.75)]
        text = f"{sensor.name} goes from {amount(values[0], sensor)} to {amount(values[-1], sensor)}"
        if self.has_failed(trace):
            return f"{text}, and the case fails after {self.time(trace.ticks[-1])}"
        if np.ptp(late) > 0.6 * np.ptp(values):
            return f"{sensor.name} swings from {amount(late.min(), sensor)} to {amount(late.max(), sensor)}"
        return text


def is_far_better(cost: float, other: float) -> bool:
    """Half the cost, or half as much reward again."""
    return other - cost > abs(other) / 2


def window(trace: Trace, start: float, end: float = 1.0) -> slice:
    """The frames between two shares of a phase's length: at least two, if it has them."""
    last = len(trace.ticks) - 1
    first = max(min(round(start * last), last - 1), 0)
    return slice(first, max(round(end * last), first + 1) + 1)


def _cost_per_step(trace: Trace, frames: slice) -> float:
    is_known = np.isfinite(trace.costs[frames])
    costs, ticks = trace.costs[frames][is_known], trace.ticks[frames][is_known]
    return float((costs[-1] - costs[0]) / (ticks[-1] - ticks[0])) if len(ticks) > 1 else 0.0


def errors_of(sensor: Sensor, readings: Floats, target: float | Floats) -> Floats:
    """An angle whose range is a whole turn is compared the short way round."""
    turn = 360.0 if sensor.unit.lower().startswith(("deg", "°")) else math.tau
    is_angle = turn == 360 or sensor.unit.lower().startswith("rad")
    if sensor.wraps or (is_angle and math.isclose(sensor.high - sensor.low, turn, rel_tol=0.03)):
        return (readings - target + turn / 2) % turn - turn / 2
    return readings - target
