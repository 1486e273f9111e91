"""Scenes and time plots show the case that was scored."""

import pkgutil
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

import evoboard
from evoboard.reports import scenes
from evoboard.reports.comparison import replays
from evoboard.reports.measure import Measure
from evoboard.reports.svg import lay_out
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import COST, STEPS, Images
from evoboard_sim.problems.arm import TARGETS
from report_runs import TANK, compared, first_replay, section

RELEASED_SCENE = """
def scene(self, states):
    from evoboard.reports.drawing import Chart, Mark, box, growing, moving, placed, xy

    x, y = states["x"], states["y"]
    path = growing(Mark(xy(x, y), "blue"))
    robot = moving(placed(box(-0.1, -0.05, 0.1, 0.05), x, y, states["heading"]), "orange")
    return [Chart("From above", [path, robot], to_scale=True)]
```"""


def moves(chart):
    """Whether something in it is elsewhere in the last frame than in the first."""
    ends = [
        [mark.points[slice(*mark.spans[at])] for at in (0, -1)]
        for mark in chart.marks
        if mark.spans is not None
    ]
    return any(a.shape == b.shape and not np.allclose(a, b, equal_nan=True) for a, b in ends)


LAWS = {
    "acrobot": "SPIN2",
    "box": "(MF)",
    "cartpole": "(+ ANGLE SPIN)",
    "mountain_car": "V",
    "mountain_car_continuous": "(* 100 V)",
    "pendulum": "SPIN",
}


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(scenes.__path__)])
def test_a_scene_shows_the_very_case_that_was_scored(name):
    problem = evoboard.load_problem(name.replace("_", "-"))
    comparison = compared(problem, LAWS.get(name, problem.reference), cases=3)
    recording = comparison.record(comparison.controller, 0)
    scores = comparison.simulation.evaluate(Images.of([comparison.controller.image]), comparison.cases[:1])
    assert recording.outcome[COST] == scores.cost[0]
    assert recording.ticks[-1] == recording.outcome[STEPS] == scores.steps[0]
    assert recording.states[0] == comparison.simulation.plant.states(comparison.cases)[0]
    replay = replays(comparison, Measure())[0]
    assert replay.scene
    for chart in replay.scene:
        animated = [stroke for stroke in lay_out(chart).strokes if stroke.spans]
        assert {len(stroke.mark.spans) for stroke in animated} == {len(replay.timeline.clock)}
        assert moves(chart)


@pytest.mark.parametrize(
    ("example", "law"),
    [("arm", "2"), ("balancer", "(LIST2 (* 5 TILT) 0.1)"), ("line-follower", "(LIST2 0.3 0.3)")],
)
def test_a_templates_robot_moves(tmp_path, example, law):
    replay = first_replay(evoboard.load_problem(evoboard.new(tmp_path / "robot", example)[0]), law)
    assert replay.scene
    assert all(map(moves, replay.scene))


def test_the_drawn_arm_reaches_where_the_plant_says():
    arm = evoboard.load_problem("arm")
    (replay,) = replays(compared(arm, arm.reference, cases=25), Measure())
    links = next(mark for mark in replay.scene[0].marks if mark.style == "line")
    assert links.points[2::3] == pytest.approx(np.array(TARGETS), abs=0.01)


def test_a_long_case_is_thinned_without_hiding_a_spike(tmp_path):
    (tmp_path / "tank.py").write_text(TANK)
    replay = first_replay(evoboard.load_problem(tmp_path / "tank.py", steps=60_000), "0")
    assert replay.timeline.times.tolist() == list(range(0, 60_001, 100))
    band, line, _ = replay.plots[0].marks
    assert band.points[:, 1].max() == 77 > line.points[:, 1].max()


def test_a_case_that_diverges_is_drawn_as_far_as_it_can_be(tmp_path):
    (tmp_path / "tank.py").write_text(TANK.replace("0.9 *", "1e30 *"))
    report = evoboard.report("0", problem=tmp_path / "tank.py")
    assert report.content.answer.verdict == "No: the plant diverges under it."
    replay = section(report, "Replay").replays[0]
    assert "diverged" in replay.caption
    strokes = [stroke for chart in (*replay.scene, *replay.plots) for stroke in lay_out(chart).strokes]
    assert not any(re.search("nan|inf", stroke.path + stroke.steps) for stroke in strokes)


def test_the_overlay_keeps_time_with_a_case_of_another_length():
    problem = evoboard.load_problem("mountain-car-continuous")
    idle, quick = "0", "(* 100 V)"
    for own, other in ((idle, quick), (quick, idle)):
        replay, alone = first_replay(problem, own, other), first_replay(problem, other)
        ghost = next(mark for mark in replay.scene[0].marks if mark.is_overlay)
        car = next(mark for mark in alone.scene[0].marks if mark.colour == "blue")
        frame, same_time = (each.timeline.times.tolist().index(40) for each in (replay, alone))
        assert len(ghost.spans) == len(replay.timeline.times) != len(alone.timeline.times)
        assert ghost.points[slice(*ghost.spans[frame])] == pytest.approx(
            car.points[slice(*car.spans[same_time])]
        )


def test_setpoints_and_the_rigs_limits_are_drawn(tmp_path):
    comparison = compared(
        evoboard.load_problem(evoboard.new(tmp_path / "arm")[0], robust=False), "(* 3 TARGET)"
    )
    targets = comparison.record(comparison.controller, 0).states["target"]
    angle, speed, _, volts = replays(comparison, Measure())[0].plots
    assert angle.marks[0].points[::2, 1] == pytest.approx(targets, abs=1e-4)
    assert [mark.label for mark in angle.marks if mark.label] == ["TARGET", "trips at ±2"]
    assert not any(mark.label for mark in speed.marks)
    assert np.nanmax(volts.marks[-1].points[:, 1]) == 5


def with_scene(folder, method):
    source = evoboard.new(folder / "robot", "line-follower")[0].read_text()
    method = method.replace('"x"', '"offset"').replace('"y"', '"left_speed"')
    (folder / "robot.py").write_text(f"{source}\n{textwrap.indent(method, '    ')}")
    return evoboard.load_problem(folder / "robot.py")


@pytest.mark.parametrize(
    "manual",
    [RELEASED_SCENE, (Path(__file__).parents[3] / "docs/reports.md").read_text()],
    ids=["released", "today"],
)
def test_the_manuals_scene_draws_a_machine(tmp_path, manual):
    problem = with_scene(tmp_path, re.search(r"def scene.*?(?=```)", manual, re.DOTALL)[0])
    comparison = compared(problem, "(LIST2 0.5 0.5)", "(LIST2 0.2 0.3)")
    (chart,) = replays(comparison, Measure())[0].scene
    trail = next(mark for mark in chart.marks if mark.colour == "blue")
    assert (
        trail.points[:, 0].tolist() == comparison.record(comparison.controller, 0).states["offset"].tolist()
    )
    assert sum(mark.is_overlay for mark in chart.marks) == 2


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("Scene('').disc((0, 0), 1, colour='pink')", "robot.py.*no colour 'pink'"),
        ("Scene('')", "must return a Scene"),
    ],
)
def test_a_faulty_scene_gets_one_line(tmp_path, line, complaint):
    problem = with_scene(tmp_path, f"def scene(self, states):\n    from evoboard import Scene\n    {line}\n")
    with pytest.raises(EvoboardError, match=complaint):
        first_replay(problem, "(LIST2 0.5 0.5)")
