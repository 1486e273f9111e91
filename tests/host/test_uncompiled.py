"""A plant that cannot be compiled runs as it is, in workers, and loses only speed."""

import copy
import dataclasses
import math
import re
import threading
import warnings

import numpy as np
import pytest

import evoboard
from commands import facts
from evoboard import EvoboardError, EvoboardWarning
from evoboard.search.settings import make_settings
from evoboard.templates import new
from evoboard_sim.engine.phases import Phase
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of
from tanks import BRIEF, write_tank

LAW = "(* 3 (- 1.1 LEVEL))"
UNCOMPILED = "statistics.fmean([0.5]) * 0.6 * state.level"
pytestmark = pytest.mark.filterwarnings("ignore:.*runs uncompiled")


def warned(call, *args, **keywords):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call(*args, **keywords)
    return result, [str(each.message) for each in caught if each.category is EvoboardWarning]


def line_of(path, text):
    return next(at for at, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def as_plain_python(problem):
    plain = copy.copy(problem)
    plain.plain_python = True
    return simulation_of(plain, 1)


@pytest.mark.parametrize("name", ["cart", "ant", "wall", "mux", "truck"])
def test_plain_python_scores_as_compiled_code_does(name):
    problem = evoboard.load_problem(name)
    program = problem.reference or problem.sensors[0].name
    images = Images.of([evoboard.compile(problem, program).image])
    compiled, plain = (
        each.evaluate(images, each.cases(3, 4)) for each in (simulation_of(problem), as_plain_python(problem))
    )
    for field, expected in vars(compiled).items():
        assert getattr(plain, field) == pytest.approx(expected, rel=1e-6), field


def test_a_machines_trials_and_recordings_are_those_of_compiled_code(tmp_path):
    problem = evoboard.load_problem(new(tmp_path / "arm")[0], steps=40)
    (setpoint,) = problem.setpoints
    image = evoboard.compile(problem, f"(- {setpoint.name} {setpoint.followed_by})").image
    phases = [
        Phase(30, image, setpoints={setpoint.name: setpoint.high}, most_frames=7),
        Phase(5, is_held=True),
        Phase(60, setpoints={setpoint.name: setpoint.low}, gain=0.5, delay=2),
    ]
    both = [(each, each.cases(1, 2)[1]) for each in (simulation_of(problem), as_plain_python(problem))]
    for expected, found in zip(*(each.run_trial(case, phases) for each, case in both), strict=True):
        for field, value in vars(expected).items():
            assert getattr(found, field) == pytest.approx(value, rel=1e-6), field
    expected, found = (each.record(image, case, 10) for each, case in both)
    assert (found.wires == expected.wires).all()
    for field in expected.states.dtype.names:
        assert found.states[field] == pytest.approx(expected.states[field])


def test_one_line_names_the_cause_and_the_price(tmp_path, capsys):
    path = write_tank(tmp_path / "slow", "import statistics", leak=UNCOMPILED)
    found = facts(capsys, "score", path, LAW)
    assert found["raw"] == pytest.approx(evoboard.score(write_tank(tmp_path / "fast"), LAW).raw)
    (warning,) = found["warnings"]
    cause = rf"tank.py, line {line_of(path, 'fmean')}: fmean\(\) is not compiled"
    assert re.match(rf"tank runs uncompiled, .* [\d,]+ steps a second .*{cause}", warning)


MANY_CAUSES = """
import fractions, math, random, statistics

def leak(level):
    rough = statistics.fmean([level, level])  # cause
    if rough > 0.5:
        rough = float(fractions.Fraction(rough))  # cause
    total = math.sqrt(abs(rough)) + rough.real
    for _ in range(int(total) % 2):
        total += random.random()  # cause
    with memoryview(b"") as nothing:  # cause
        total += len(nothing) + math.lgamma(2 + abs(level))  # cause
    return 0.1 * total
"""


def test_all_the_causes_are_listed_at_once(tmp_path):
    path = write_tank(tmp_path, MANY_CAUSES, leak="leak(state.level)")
    lines = [at for at, line in enumerate(path.read_text().splitlines(), 1) if "# cause" in line]
    first, (summary, *causes) = warned(evoboard.score, path, LAW)
    assert "because of these 5 things" in summary
    assert [int(re.search(r"tank.py, line (\d+)", each)[1]) for each in causes] == lines
    assert warned(evoboard.score, path, LAW, workers=1)[0] == first


@pytest.mark.parametrize(
    ("leak", "message"),
    [
        (f"{UNCOMPILED} + [0.0][1]", "IndexError"),
        (f"{UNCOMPILED} + lvel", "NameError"),
        ("lvel if state.level > 100 else 0.0", "NameError"),
        (f"{UNCOMPILED} + 1 / (state.error - state.error).__int__()", "even with the outputs at rest"),
    ],
)
def test_a_mistake_still_stops_the_run_at_its_line(leak, message, tmp_path):
    path = write_tank(tmp_path, "import statistics", leak=leak)
    with pytest.raises(EvoboardError, match=rf"tank.py, line {line_of(path, leak)}: .*{message}"):
        evoboard.score(path, LAW)


def test_every_command_works_on_it(tmp_path):
    path = write_tank(tmp_path, "import statistics", leak=UNCOMPILED)
    assert [
        getattr(make_settings(evoboard.load_problem(path)), each) for each in ("population", "cases")
    ] == [50, 4]
    options = {**BRIEF, "seed": 1, "out": tmp_path / "run"}
    evoboard.evolve(path, **options)
    result = evoboard.evolve(path, resume=True, **options | {"generations": 3})
    assert result.generations == 3
    assert result.audit.passed
    assert "Worst case" in evoboard.report(tmp_path / "run").html
    assert evoboard.score(path, result, port="virtual") == evoboard.score(path, result)


MISHAPS = """
import ctypes, os, time

def leak(inflow, error):
    if inflow == 1 and error > 0:
        {mishap}
    return 0.3
"""


@pytest.mark.parametrize(
    ("mishap", "report"),
    [
        ("ctypes.string_at(0)", r"line \d+: the simulator crashed \(Segmentation fault\)"),
        ("os._exit(3)", r"the simulator crashed \(exit code 3\)"),
        ("time.sleep(1000)", r"line \d+: the simulator hung"),
        ("raise RuntimeError('no luck')", r"line \d+: RuntimeError: no luck"),
    ],
)
def test_a_crash_or_a_hang_costs_one_case_and_is_reported(mishap, report, tmp_path):
    fields = "plain_python, hang_seconds = True, 1.5"
    path = write_tank(tmp_path, MISHAPS.format(mishap=mishap), fields, leak="leak(inflow, state.error)")
    problem = evoboard.load_problem(path)
    simulation = simulation_of(problem, 2)
    cases = simulation.cases(0, 4)
    levels = sorted(
        simulation.record(evoboard.compile(problem, "0").image, each, 2).states[0][0] for each in cases
    )
    # Only the case that starts highest ever gets the full inflow.
    fatal = f"(IFLTE LEVEL {(levels[-1] + levels[-2]) / 2} 0.1 1)"
    images = Images.of([evoboard.compile(problem, each).image for each in ("0.1", fatal, "0.1")])
    costs = simulation.evaluate(images, cases).case_costs
    assert np.isinf(costs).sum(axis=1).tolist() == [0, 1, 0]
    assert (costs[1] == costs[0]).sum() == 3
    (warning,) = warned(simulation.report_failures)[1]
    assert re.search(f"{report}.*gave 1 case the worst cost", warning)


def test_each_case_starts_afresh_though_start_shares_its_arrays(tmp_path):
    imports = "import numpy as np, statistics\nSTART = np.ones(1)"
    path = write_tank(tmp_path, imports, "visits = 0", "self.visits += 1; return State(START)", UNCOMPILED)
    text = path.read_text().replace("(state.level,)", "state.level")
    path.write_text(text.replace("abs(state.level - 1)", "self.visits * state.level[0]"))
    score, (_,) = warned(evoboard.score, path, "0")
    assert score.cost == pytest.approx(4 * sum(0.97**step for step in range(1, 21)))


def test_a_plant_that_remembers_earlier_cases_is_reported(tmp_path):
    path = write_tank(tmp_path, "import itertools\nCOUNT = itertools.count()", leak="1e-3 * next(COUNT)")
    assert "scores one case differently each time" in warned(evoboard.score, path, LAW)[1][-1]


def test_a_file_that_holds_a_c_library_is_loaded_again_in_each_worker(tmp_path):
    imports = "import ctypes, ctypes.util\nLIBRARY = ctypes.CDLL(ctypes.util.find_library('c'))"
    path = write_tank(tmp_path, imports, "size: int = 1", leak="0.1 * LIBRARY.abs(-self.size) * state.level")
    score, (_,) = warned(evoboard.score, evoboard.load_problem(path, size=3), LAW)
    assert score.cost == pytest.approx(evoboard.score(write_tank(tmp_path / "fast"), LAW).cost)


def test_a_view_stays_a_view_and_what_cannot_travel_runs_here(tmp_path):
    tank = type(evoboard.load_problem(write_tank(tmp_path)))

    @dataclasses.dataclass
    class Viewing(tank):
        plain_python = True

        def __post_init__(self):
            self.whole = np.zeros(3)
            self.part = self.whole[1:]

        def cost(self, state):
            self.whole[2] = state.error
            return self.part[1]

    expected, problem = evoboard.score(tank(), LAW).cost, Viewing()
    score, messages = warned(evoboard.score, problem, LAW)
    assert (score.cost, messages) == (pytest.approx(expected), [])
    problem.lock = threading.Lock()
    score, (message,) = warned(evoboard.score, problem, LAW, port="virtual")
    assert math.isclose(score.cost, expected)
    assert "cannot be sent to worker processes" in message
