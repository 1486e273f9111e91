"""The terms that PID and state feedback are both made of, with scales that suit the plant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evoboard.baseline.law import ONE, Constant, Law, Term, number, reach_of, smoothing_name
from evoboard.baseline.linearisation import LinearModel
from evoboard.baseline.survey import Survey
from evoboard_sim.problem import Problem

NEGLIGIBLE = 0.01
"""An operating point this near zero, as a share of the signal's size, is zero."""
LONGEST_RESET, LONGEST_RESET_WHILE_AIMING = 2.0, 0.25
"""The longest integral time, in cases. With a slower one, a wrong aim would not show in training."""
SMALLEST_BAND = 0.005
"""The least error that may swing an actuator from end to end, as a share of the signal's size."""


@dataclass(frozen=True)
class Loop:
    """A sensor to be held at the reading of another, or at a constant. Both are numbered."""

    sensor: int
    setpoint: int | None = None


def readable_sensors(problem: Problem[Any]) -> list[int]:
    return [at for at, each in enumerate(problem.sensors) if each.type == "number" and not each.hidden]


def declared_loops(problem: Problem[Any]) -> list[Loop]:
    names = [sensor.name for sensor in problem.sensors]
    loops = [
        Loop(names.index(each.followed_by), names.index(each.name))
        for each in problem.control_task.setpoints
        if each.followed_by
    ]
    return [loop for loop in loops if {loop.sensor, loop.setpoint} <= {*readable_sensors(problem)}]


def wrapped(angle: str, turn: float) -> str:
    if math.isclose(turn, math.tau):
        return f"(WRAP {angle})"
    return f"(- {angle} (* {turn:g} (FLOOR (+ (% {angle} {turn:g}) 0.5))))" if turn else angle


class Draft:
    """Collects the terms of one law. A gain is positive if more input raises the reading."""

    def __init__(self, problem: Problem[Any], survey: Survey, model: LinearModel | None) -> None:
        self._problem = problem
        self._survey = survey
        self._model = model
        self._terms: list[Term] = []
        self._constants: dict[str, Constant] = {}

    def proportional(self, output: int, loop: Loop, gain: float) -> None:
        self._held(Term(output, self._error(loop)), gain, self._survey.sizes[loop.sensor])

    def integral(self, output: int, loop: Loop, gain: float) -> None:
        error = self._error(loop)
        duration = self._problem.steps * self._problem.period
        proportional = self._constants.get(Term(output, error).name)
        longest = duration * (LONGEST_RESET_WHILE_AIMING if "{aim" in error else LONGEST_RESET)
        least = abs(proportional.value) / longest if proportional else 0.0
        size = self._survey.sizes[loop.sensor] * duration / 20
        self._held(Term(output, error, "integral"), gain, size, least)

    def inner(self, output: int, sensor: int, gain: float) -> None:
        """Feedback from a sensor that has no aim of its own, such as a speed."""
        centre = self._operating_point(sensor)
        deviation = self._deviation(sensor, centre)
        declared, turn = self._problem.sensors[sensor], self._survey.turns[sensor]
        if centre or max(-declared.low, declared.high) > 0.55 * turn:
            deviation = wrapped(deviation, turn)
        self._held(Term(output, deviation), -gain, self._survey.sizes[sensor])

    def derivative(self, output: int, sensor: int, gain: float, filter_time: float) -> None:
        """Of the measurement, so that a step in the setpoint gives no kick."""
        name, period = self._problem.sensors[sensor].name, self._problem.period
        rate = f"(DERIVATIVE {name})"
        if turn := self._survey.turns[sensor]:
            rate = f"(% {wrapped(f'(* {period:g} {rate})', turn)} {period:g})"
        self._constants.setdefault(f"filter {name}", self._time(filter_time))
        size = self._survey.sizes[sensor] / (10 * max(filter_time, period))
        self._held(Term(output, f"(LOWPASS {rate} {{filter {name}}})"), -gain, size)

    def law(self, method: str, loops: Sequence[Loop], smoothing: float) -> Law:
        """Adds the holding effort, feed-forward from all that the actuators cannot move, and smoothing."""
        problem, survey = self._problem, self._survey
        commands = {each.name: (each.low + each.high) / 2 for each in problem.control_task.setpoints}
        followers = {loop.setpoint: loop.sensor for loop in loops}
        for output, actuator in enumerate(problem.actuators):
            own = [term.signal for term in self._terms if term.output == output]
            if own:
                self._constants[smoothing_name(output)] = self._time(smoothing)
            holding = self._model.inputs[output] if self._model else (actuator.low + actuator.high) / 2
            offset = holding - actuator.safe
            if not self._model or abs(offset) > NEGLIGIBLE * reach_of(actuator):
                self._free(Term(output, ONE, "feed-forward"), offset, 1.0)
            for sensor in readable_sensors(problem):
                if survey.responds(sensor):
                    continue
                if sensor in followers:
                    follower = followers[sensor]
                    if survey.turns[follower] or self._error(Loop(follower, sensor)) not in own:
                        continue
                centre = commands.get(problem.sensors[sensor].name, survey.centres[sensor])
                signal = self._deviation(sensor, centre if abs(centre) > survey.sizes[sensor] else 0.0)
                self._free(Term(output, signal, "feed-forward"), 0.0, survey.sizes[sensor])
        return Law(problem, method, self._terms, self._constants).without()

    def _operating_point(self, sensor: int) -> float:
        size = self._survey.sizes[sensor]
        if self._model:
            reading = float(self._model.readings[sensor])
            return reading if abs(reading) > NEGLIGIBLE * size else 0.0
        declared = self._problem.sensors[sensor]
        return 0.0 if declared.low == -declared.high else float(self._survey.centres[sensor])

    def _deviation(self, sensor: int, centre: float) -> str:
        name = self._problem.sensors[sensor].name
        return f"({'-' if centre > 0 else '+'} {name} {number(abs(centre), 4)})" if centre else name

    def _error(self, loop: Loop) -> str:
        name = self._problem.sensors[loop.sensor].name
        if loop.setpoint is not None:
            aim = self._problem.sensors[loop.setpoint].name
        elif self._model and self._model.is_goal:
            aim = number(self._operating_point(loop.sensor), 4)
        else:
            aim = f"{{aim {name}}}"
            scale = self._survey.sizes[loop.sensor] / 2
            self._constants[f"aim {name}"] = Constant(self._operating_point(loop.sensor), scale, digits=4)
        return wrapped(
            f"(NEG {name})" if aim == "0" else f"(- {aim} {name})", self._survey.turns[loop.sensor]
        )

    def _time(self, seconds: float) -> Constant:
        period = self._problem.period
        longest = period * max(self._problem.steps / 10, 1)
        return Constant(min(max(seconds, period / 2), longest), period, True, period / 4, longest, digits=2)

    def _held(self, term: Term, gain: float, size: float, least: float = 0.0) -> None:
        scale = reach_of(self._problem.actuators[term.output]) / size
        most = min(2 * scale / SMALLEST_BAND, Constant.most)
        constant = Constant(gain, scale, True, min(least, most), most)
        self._terms.append(term)
        self._constants[term.name] = Constant(constant.at(0), scale, True, constant.least, most)

    def _free(self, term: Term, gain: float, size: float) -> None:
        self._terms.append(term)
        self._constants[term.name] = Constant(gain, reach_of(self._problem.actuators[term.output]) / size / 4)
