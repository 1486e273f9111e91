"""Episodes differ in their starts and setpoints. The model tells how much, so that trials compare fairly."""

import math
from typing import Any

import numpy as np

from evoboard.controller import Controller
from evoboard_sim.logs import Log
from evoboard_sim.machines.machine import Machine, nominal
from evoboard_sim.machines.wiring import field_of
from evoboard_sim.problem import Problem
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op


def difficulty(problem: Problem[Any], controller: Controller, log: Log) -> float:
    """The nominal model's cost under this controller, from the log's start and with its setpoints."""
    if not problem.varied or not problem.actuators:
        return 1.0
    problem = nominal(problem)
    state = problem.start(np.random.default_rng(0), 0)
    problem.observe(state, [log.readings[sensor.name][0] for sensor in problem.sensors])
    rows = np.searchsorted(log.ticks, np.arange(problem.steps), "right") - 1
    memory = interpreter.new_memory(controller.image)
    first_output = op.FIRST_SENSOR + len(problem.sensors)
    for row in rows.tolist():
        if isinstance(problem, Machine) and problem.setpoints:
            for setpoint in problem.setpoints:
                setattr(state.state, field_of(setpoint.name), log.readings[setpoint.name][row])
            state.read(problem.wiring.inputs)
        if problem.done(state):
            break
        for slot, (sensor, reading) in enumerate(zip(problem.sensors, problem.sense(state), strict=True)):
            memory[op.FIRST_SENSOR + slot] = sensor.encode(reading)
        interpreter.tick(controller.image, memory)
        outputs = [each.decode(memory[at]) for at, each in enumerate(problem.actuators, first_output)]
        problem.step(state, *outputs)
    cost = float(problem.cost(state))
    return cost if math.isfinite(cost) else 1.0
