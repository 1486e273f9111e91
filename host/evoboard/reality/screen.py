"""The simulator as a gatekeeper: nothing moves the real machine before it has behaved well here."""

import dataclasses
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoboard.auditing import auditor_for
from evoboard.audits.result import Finding
from evoboard.board.rigs import RigFile
from evoboard.controller import Controller
from evoboard.seeds import VALIDATION, stream
from evoboard_sim.evaluator import Flags, Images, Integers, Scores
from evoboard_sim.interface import Sensor
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import simulation_of

CASES = 256
MOST_MISHAPS = 0.05
"""The share of cases that even the best controller may fail or trip in."""


@dataclass(frozen=True)
class _Tripwire(Sensor):
    """A sensor whose range is the rig's trip range, so that the simulator counts would-be trips."""

    own_scale: float = 1.0

    @property
    def scale(self) -> float:
        return self.own_scale


def _tripwire(sensor: Sensor, rig: RigFile) -> Sensor:
    low, high = next(each.trip for each in rig.rig.inputs if each.name == sensor.name)
    ends = (-sys.float_info.max if low is None else low, sys.float_info.max if high is None else high)
    if sensor.type != "number" or ends[0] == ends[1]:
        return sensor
    return _Tripwire(sensor.name, sensor.unit, *ends, sensor.type, sensor.hidden, sensor.scale)


class Screen:
    def __init__(self, problem: Problem[Any], rig: RigFile, seed: int, workers: int | None) -> None:
        rig.bound_to(problem.interface)
        self.problem = problem
        sensors = tuple(_tripwire(sensor, rig) for sensor in problem.sensors)
        interface = dataclasses.replace(problem.interface, sensors=sensors)
        self.simulation = simulation_of(problem, workers, interface=interface)
        self.auditor = auditor_for(self.simulation)
        self.cases = self.simulation.cases(stream(seed, VALIDATION), CASES if problem.varied else None)

    def scores(self, controllers: Sequence[Controller]) -> Scores:
        return self.simulation.evaluate(Images.of([each.image for each in controllers]), self.cases)

    def failure(self, controller: Controller) -> Finding | None:
        """Why it fails the audit, which tries what no episode on the machine safely can."""
        return None if self.auditor.exemption(controller) else self.auditor.first_failure(controller)

    def are_safe(self, scores: Scores) -> Flags:
        return self.mishaps(scores) <= MOST_MISHAPS * len(self.cases)

    def mishaps(self, scores: Scores) -> Integers:
        """For each controller, no fewer than the cases in which it fails, diverges or would trip the rig."""
        cases = scores.case_costs.shape[1]
        failures = cases - scores.hits if self.problem.control_task.is_continuing else 0
        return np.where(np.isfinite(scores.cost), np.maximum(failures, scores.out_of_range), cases)
