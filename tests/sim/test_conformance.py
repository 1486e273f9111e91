"""What must hold for every built-in problem. A new module in problems/ is tested without further ado."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import evoboard
from evoboard.board.lockstep import Lockstep
from evoboard.board.transport.connection import open_boards
from evoboard.search.breeder import Breeder
from evoboard.seeds import TRAINING, stream
from evoboard.trees.compiler import compile_programs
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.engine.worlds import Worlds
from evoboard_sim.evaluator import COST, HITS, RAW, Images
from evoboard_sim.problems import load_problem, problem_names
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

ROOT = Path(__file__).parents[2]
REQUIRED_PARAMETERS = {"table": {"file": ROOT / "examples/regression/kepler.csv"}}
# Plain Python is slow, and a chaotic plant magnifies the last digit in which the two may differ.
PLAIN_ACTIONS, PLAIN_PERIODS = 2000, 150
BOARD_STEPS = 2000

pytestmark = pytest.mark.parametrize("name", problem_names())


def problem_of(name):
    return load_problem(name, **REQUIRED_PARAMETERS.get(name, {}))


@functools.cache
def plant_of(name):
    return Plant(problem_of(name))


@functools.cache
def images_of(name):
    """The reference, if there is one, and some random programs."""
    problem = plant_of(name).problem
    breeder = Breeder(problem, evoboard.Settings(least_depth=3, initial_depth=4))
    drawn = compile_programs(
        breeder.language.tables, breeder.initial_programs(2, np.random.default_rng(0), False)
    )
    known = [evoboard.compile(problem, problem.reference).image] if problem.reference else []
    return [*known, *map(drawn.image, range(drawn.total))]


def assert_same_scores(found, expected):
    for column, values in vars(expected).items():
        np.testing.assert_array_equal(getattr(found, column), values, err_msg=column)


def documented_score(name):
    page = (ROOT / "docs/references.md").read_text(encoding="utf-8")
    return re.search(rf"^\| `{name}` \| (-?[\d,]+(?:\.(\d+))?)", page, re.MULTILINE)


@pytest.fixture(scope="module")
def boards():
    with open_boards(["virtual"]) as boards:
        yield boards


def test_its_name_and_description_follow_the_pattern(name):
    problem = plant_of(name).problem
    assert problem.name == name
    headings = re.findall(r"^\s*(Source|Sensors|Actions|Score|Start|End):", problem.__doc__, re.MULTILINE)
    assert headings == ["Source", "Sensors", "Actions", "Score", "Start", "End"]


def test_the_seed_alone_decides_the_scores(name):
    plant, images = plant_of(name), Images.of(images_of(name))
    cases = plant.cases(5)
    np.testing.assert_array_equal(plant.cases(5), cases)
    assert np.array_equal(plant.cases(6), cases) != plant.problem.varied
    simulator = Simulator(plant, 1)
    first = simulator.evaluate(images, cases)
    assert_same_scores(simulator.evaluate(images, cases), first)
    assert_same_scores(Simulator(plant, 3).evaluate(images, cases), first)


def test_the_reference_scores_as_documented(name):
    plant, figure = plant_of(name), documented_score(name)
    problem = plant.problem
    assert bool(figure) == bool(problem.reference), "give the reference's score in docs/references.md"
    if figure:
        cases = plant.cases(stream(0, TRAINING))
        raw = Simulator(plant, 1).evaluate(Images.of(images_of(name)[:1]), cases).raw[0]
        assert round(raw, len(figure[2] or "")) == float(figure[1].replace(",", ""))


def test_the_compiled_plant_agrees_with_plain_python(name):
    plant = plant_of(name)
    problem, worlds, rng = plant.problem, Worlds(plant, 1), np.random.default_rng(3)
    limit = min(problem.steps, PLAIN_ACTIONS if problem.actions else PLAIN_PERIODS)
    first_output = op.FIRST_SENSOR + len(problem.sensors)
    for case, (image, row) in enumerate(zip(images_of(name), plant.cases(3, 3), strict=False)):
        state, memory = problem.start(rng, case), interpreter.new_memory(image)
        running = worlds.start(0, row)
        for step in range(limit + 1):
            readings = zip(problem.sensors, problem.sense(state), strict=True)
            expected = [sensor.encode(reading) for sensor, reading in readings]
            rounding = np.array([sensor.type == "number" for sensor in problem.sensors])
            assert (abs(worlds.sensors[0] - expected) <= rounding).all(), f"case {case}, step {step}"
            assert running == (not problem.done(state) and step < problem.steps)
            if not running or step == limit:
                break
            for slot, reading in enumerate(worlds.sensors[0].tolist(), op.FIRST_SENSOR):
                memory[slot] = reading
            interpreter.tick(image, memory)
            outputs = memory[first_output : interpreter.first_cell(image)]
            if problem.actions:
                problem.step(state, outputs[0], *(argument / fixed.ONE for argument in outputs[1:]))
            else:
                pairs = zip(problem.actuators, outputs, strict=True)
                problem.step(state, *(actuator.decode(output) for actuator, output in pairs))
            running = worlds.step(np.array([0]), np.array([outputs], np.int32))[0]
        plain = np.array([problem.cost(state), problem.raw(state), problem.hits(state)], float)
        assert worlds.outcome(0)[[COST, RAW, HITS]] == pytest.approx(plain, rel=1e-6, abs=1e-9)


def test_a_board_in_lockstep_scores_as_the_simulator_does(name, boards):
    plant, images = plant_of(name), Images.of(images_of(name))
    if plant.steps > BOARD_STEPS:
        shortened = problem_of(name)
        shortened.steps = BOARD_STEPS
        plant = Plant(shortened)
    cases = plant.cases(1, 2)
    expected = Simulator(plant, 1).evaluate(images, cases)
    assert expected.steps.any()
    assert_same_scores(Lockstep(plant, boards).evaluate(images, cases), expected)
