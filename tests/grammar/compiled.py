"""Runs a random program as a compiled plant."""

import functools

import numpy as np

import evoboard
from evoboard_sim import Sensor
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.evaluator import Images
from evoboard_sim.translator.faults import Severity
from grammar.program import STEPS
from grammar.writer import RESULTS
from snippets import Snippet, compile_plant


class RandomPlant(Snippet):
    """A case's cost is one number: a result of one of its steps, or a part of its final state."""

    steps = STEPS
    sensors = (Sensor("ZERO", type="bits"),)
    """Unlike a number, it needs no code for its range, which is slow to compile."""

    def __init__(self, module, states, in_lanes):
        super().__init__(module.step, states, STEPS * RESULTS, in_lanes)
        self.snapshot = module.snapshot

    def step(self, run, output):
        run.results = [*run.results[RESULTS:], *self.function(run.state)]

    def cost(self, run):
        return [*run.results, *self.snapshot(run.state)][run.which]

    def raw(self, run):
        return 0.0


@functools.cache
def idle_controller(in_lanes):
    problem = Snippet(None, [], 0, in_lanes)
    problem.sensors = RandomPlant.sensors
    return Images.of([evoboard.compile(problem, "0").image])


class Compiled:
    def __init__(self, program, module, starts, in_lanes):
        problem = RandomPlant(module, [module.State(**start) for start in starts], in_lanes)
        self.plant = compile_plant(problem)
        self.rows = self.plant.cases(0, len(starts))
        self.numbers = len(program.labels)
        self.controller = idle_controller(in_lanes)
        self.simulator = Simulator(self.plant, 1)

    def run(self, cases):
        """A row of numbers for each of these cases. Neighbouring lanes hold different cases."""
        rows = np.tile(self.rows[cases], (self.numbers, 1))
        self.plant.states(rows)["which"] = np.repeat(np.arange(self.numbers), len(cases))
        return self.simulator.evaluate(self.controller, rows).case_costs.reshape(self.numbers, -1).T

    def limits_met(self):
        """What the plant reported in place of following Python to numbers that it cannot hold."""
        counts = zip(self.plant.faults, self.plant.code.failures, strict=True)
        return [fault.message for fault, count in counts if count and fault.severity is Severity.LIMIT]
