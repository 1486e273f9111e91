"""The teacher as the controller of a case."""

from dataclasses import dataclass

import numpy as np

from evoboard.distilling.teacher import Teacher
from evoboard_sim.evaluator import Floats, Integers
from evoboard_sim.simulation import Simulation, steppable, worlds_of
from evoboard_vm import fixed


@dataclass(frozen=True)
class Course:
    """A row for each step."""

    readings: Floats
    labels: Floats
    outcome: Floats


def driven_by(teacher: Teacher, simulation: Simulation, case: Integers) -> Course:
    interface = simulation.problem.interface
    scales = np.array([each.scale / fixed.ONE for each in interface.sensors])
    worlds = worlds_of(steppable(simulation), 1)
    readings, labels = list[Floats](), list[Floats]()
    teacher.reset()
    try:
        goes_on = worlds.start(0, case)
        while goes_on:
            readings.append(worlds.sensors[0] * scales)
            labels.append(teacher(readings[-1]))
            commands = zip(interface.actuators, labels[-1].tolist(), strict=True)
            outputs = [each.encode(value) for each, value in commands]
            goes_on = bool(worlds.step(np.zeros(1, np.int64), np.array([outputs], np.int32))[0])
        return Course(np.array(readings), np.array(labels), worlds.outcome(0).copy())
    finally:
        worlds.abandon()
