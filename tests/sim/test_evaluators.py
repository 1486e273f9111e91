"""The compiled evaluators, with all their short cuts, against the reference interpreter."""

import os
import random
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import evoboard
from evoboard.search.breeder import Breeder
from evoboard_sim import Action, Actuator, Problem, Sensor
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.engine.worlds import Worlds
from evoboard_sim.evaluator import Images, Scores
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op
from random_images import random_image, random_readings, reference_outputs

TICKS = 5


def digest_after(digest, first, second):
    return (digest * 1021 + first * 7 + second) & 0xFFFFFFFFFF


@dataclass
class Tape:
    readings: list[list[float]]
    length: int
    tick: int = 0
    digest: int = 0


@dataclass
class Recorder(Problem):
    """Plays readings from a tape, and hashes the outputs into its cost."""

    reach: float = 4096
    stays_in_range: bool = False
    acts: bool = False
    low: float | None = None
    steps = TICKS

    def __post_init__(self):
        self.low = -self.reach if self.low is None else self.low
        self.sensors = [Sensor(name, "", self.low, self.reach) for name in "ABC"]
        if self.acts:
            self.actions = [Action(f"DO{number}", takes_argument=True) for number in range(63)]
        else:
            self.actuators = [Actuator(name, wrapper="bits") for name in "PQ"]

    def tape(self, case):
        readings = random_readings(random.Random(case), TICKS + 1)
        if self.stays_in_range:
            readings = np.clip(readings, self.low * fixed.ONE, self.reach * fixed.ONE).astype(int).tolist()
        return readings, 1 + case % TICKS

    def start(self, rng, case):
        readings, length = self.tape(case)
        return Tape([[value / fixed.ONE for value in row] for row in readings], length)

    def sense(self, state):
        return tuple(state.readings[state.tick])

    def step(self, state, first, second):
        state.digest = digest_after(state.digest, first, int(second * fixed.ONE) if self.acts else second)
        state.tick += 1

    def done(self, state):
        return state.tick == state.length

    def cost(self, state):
        return state.digest


@pytest.mark.parametrize(
    ("problem", "jumps", "count", "cases"),
    [
        (Recorder(), False, 1500, 7),
        (Recorder(stays_in_range=True), False, 1000, 7),
        (Recorder(reach=100, stays_in_range=True), False, 1000, 5),
        (Recorder(), False, 60, 75),
        (Recorder(), True, 600, 3),
        (Recorder(acts=True), True, 600, 3),
    ],
)
def test_random_images_give_the_reference_outputs(problem, jumps, count, cases):
    rng = random.Random(count + cases)
    assert_as_the_reference(
        problem, [random_image(rng, jumps=jumps, acts=problem.acts) for _ in range(count)], cases
    )


@pytest.mark.parametrize("stays_in_range", [False, True])
@pytest.mark.parametrize(("low", "reach"), [(-3, 3), (0, 200), (0.5, 4096)])
@pytest.mark.parametrize(
    "functions", ["+ - * % GT ABS NEG MIN MAX IFLTZ IFLTE", "- % ABS FLOOR SRT ATG SREXPT SIN"]
)
def test_simplifying_by_algebra_and_ranges_changes_nothing(functions, low, reach, stays_in_range):
    """Trees over few terminals repeat their subtrees and constants, as random images seldom do."""
    problem = Recorder(reach, stays_in_range, low=low)
    grammar = Recorder(reach, low=low)
    grammar.actuators = [Actuator(name, "", -4096, 4096) for name in "PQ"]
    grammar.constants = (-1, 0, 1, 2.5, 16383)
    breeder = Breeder(grammar, evoboard.Settings(functions=functions, least_depth=3, initial_depth=4))
    images = breeder.compile(breeder.initial_programs(120, np.random.default_rng(reach), False))
    assert_as_the_reference(problem, [images.image(at) for at in range(images.total)], 5)


def assert_as_the_reference(problem, images, cases):
    plant = Plant(problem)
    costs = Simulator(plant).evaluate(Images.of(images), plant.cases(0, cases)).case_costs
    tapes = [problem.tape(case) for case in range(cases)]
    for image, row in zip(images, costs.tolist(), strict=True):
        for (readings, length), cost in zip(tapes, row, strict=True):
            digest = 0
            for outputs in reference_outputs(image, readings[:length]):
                digest = digest_after(digest, *outputs)
            assert cost == digest, image.hex()


def stepped_by_the_reference(plant, image, case):
    worlds, memory = Worlds(plant, 1), interpreter.new_memory(image)
    first_output = op.FIRST_SENSOR + image[op.AT_SENSORS]
    running = worlds.start(0, case)
    while running:
        for at, reading in enumerate(worlds.sensors[0].tolist()):
            memory[op.FIRST_SENSOR + at] = reading
        interpreter.tick(image, memory)
        running = worlds.step(
            np.array([0]), np.array([memory[first_output : interpreter.first_cell(image)]])
        )[0]
    return worlds.outcome(0)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ant", {}),
        ("ant", {"adfs": (0, 1)}),
        ("ant", {"variables": 1}),
        ("wall", {}),
        ("wall", {"variables": 1}),
    ],
)
def test_remembered_decisions_and_skipped_laps_change_nothing(name, settings):
    plant = Plant(evoboard.load_problem(name, steps=130))
    breeder = Breeder(plant.problem, evoboard.Settings(initial_depth=4, **settings))
    images = breeder.compile(breeder.initial_programs(40, np.random.default_rng(1), False))
    cases = plant.cases(0)
    outcomes = [[stepped_by_the_reference(plant, images.image(at), cases[0])] for at in range(images.total)]
    expected, found = Scores.from_outcomes(np.array(outcomes)), Simulator(plant).evaluate(images, cases)
    for field, values in vars(expected).items():
        assert getattr(found, field).tolist() == values.tolist()


def test_a_cpu_without_wide_vectors_gets_the_same_scores(tmp_path):
    program = str(tmp_path / "law.evb")
    evoboard.compile("cart", "(- (% X (+ V 0.3)) (* (SIN V) (SRT (RLOG X))))").save(program)
    script = f"import evoboard; print(evoboard.score('cart', {program!r}, cases=99).raw)"
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    assert float(run.stdout) == evoboard.score("cart", program, cases=99).raw


def test_eight_lanes_to_an_instruction_get_the_same_scores(monkeypatch):
    program = "(- (% X (+ V 0.3)) (* (SIN V) (SRT (RLOG X))))"
    monkeypatch.setattr("evoboard_sim.engine.plant.vector_width", lambda: 8)
    wide = evoboard.score("broom", program.replace("X", "ANG").replace("V", "AVL"), cases=99)
    monkeypatch.setattr("evoboard_sim.engine.plant.vector_width", lambda: 4)
    assert wide == evoboard.score("broom", program.replace("X", "ANG").replace("V", "AVL"), cases=99)


def test_the_steps_of_skipped_cycles_are_counted_apart():
    wall = evoboard.load_problem("wall")
    simulator = Simulator(Plant(wall), 1)
    for program, skipped in ((wall.reference, range(1)), ("(TL)", range(360, 400))):
        simulator.evaluate(Images.of([evoboard.compile(wall, program).image]), simulator.cases(0))
        assert simulator.skipped_steps in skipped
