"""What `new` writes: tuned in the simulator, then run through their rigs on real MicroPython."""

import math
import subprocess
import sys
from pathlib import Path

import pytest

import evoboard
from emulators import ArmBoard
from evoboard.baseline import baseline
from evoboard.board.rigs import load_rig
from evoboard.board.runtime.stripping import imported_modules
from evoboard.templates import EXAMPLES, new
from evoboard_sim.interface import Interface
from rig_bench import bench_script, power_up, put_bench_on, run_micropython, wiring


@pytest.fixture
def run(tmp_path, tmp_path_factory):
    def run(name, script="", seconds=8):
        model, rig = new(tmp_path_factory.mktemp("example") / name)
        controller = baseline(model, workers=1).controller
        return power_up(tmp_path, name, script, controller=controller, rig=rig, seconds=seconds)

    return run


def test_the_examples_keep_the_projects_style_under_any_name(tmp_path):
    for example, name in zip(EXAMPLES, ("none", "filter", "state", "none", "state"), strict=True):
        problem = evoboard.load_problem(new(tmp_path / example / name, example)[0])
        assert type(problem).__name__ == f"My{name.title()}"
    config = ["--no-cache", "--config", Path(__file__).parents[2] / "pyproject.toml"]
    for command in (["check"], ["format", "--check"]):
        assert subprocess.call([sys.executable, "-m", "ruff", *command, *config, tmp_path]) == 0


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize(("board", "port"), [("pico", "rp2"), ("esp32", "esp32"), ("esp32-s3", "esp32s3")])
def test_each_rig_opens_on_the_board_that_it_is_written_for(tmp_path, example, board, port):
    rig = load_rig(new(tmp_path / "mine", example, board=board)[1])
    source = rig.bound_to(Interface((), tuple(rig.actuators()), period=rig.rig.period))
    code = f"""
import bench, sensors, wiring
bench.plant = None
from evoboard_vm.rig import load
rig = load({source!r})
wiring.Wiring(rig, {{}}, [], [])
rig.open()
print(__import__("evoboard_vm.chip").chip.NAME)
"""
    assert run_micropython(tmp_path, wiring("arm", port) + code).strip() == port


def test_the_heater_holds_its_water_and_stops_if_the_probe_falls_out(tmp_path):
    model, rig = new(tmp_path / "heater")
    controller = baseline(model, workers=1).controller
    log = evoboard.run_episode(controller, "virtual", rig, problem=model).log
    assert not log.fault and log.readings["TEMP"][-1] == pytest.approx(log.readings["TARGET"][-1], abs=0.5)
    probe_in_the_air = evoboard.load_problem(model, power=0.0)
    log = evoboard.run_episode(controller, "virtual", rig, problem=probe_in_the_air).log
    assert "moved by less than 2 C in 90 s" in log.fault and log.ticks[-1] < 120


@pytest.mark.parametrize(("speed", "turn"), [(0.2, -1.0), (-0.15, 1.5)])
def test_the_balancer_follows_commands_with_a_biased_gyro(run, speed, turn):
    report = run("balancer", f"bench.at(4000000, lambda: bench.plant.command({speed}, {turn}))\n", 10)
    assert report.ending == "time up", report.printed
    assert report.plant["most_tilt"] < 0.25
    assert report.plant["speed"] == pytest.approx(speed, abs=0.03)
    assert report.plant["turn"] == pytest.approx(turn, abs=0.2)


def test_the_balancer_is_not_armed_until_it_has_been_still(run):
    report = run("balancer", "bench.plant.waving_us = 10000000\n")
    assert not any(any(duties.values()) for _, duties in report.journal)


def test_a_balancer_that_is_knocked_over_stops_both_motors(run):
    report = run("balancer", "bench.at(4000000, lambda: setattr(bench.plant, 'tilt_rate', 8.0))\n")
    assert "outside its trip range" in report.printed
    assert report.duties == dict.fromkeys((12, 13, 14, 15), 0)


def test_the_line_follower_laps_a_ring_and_stops_where_the_tape_ends(run):
    script = "bench.at(8500000, lambda: setattr(bench.plant, 'has_tape', False))\n"
    report = run("line-follower", script, 10)
    assert report.plant["heading"] > 2.5 * math.pi
    assert report.plant["distance"] == pytest.approx(8 * 0.3, rel=0.15)
    assert "LINE is" in report.printed
    assert 8_500_000 < report.changed < 8_520_000
    assert not any(report.duties.values())


def test_the_template_holds_its_arm_where_the_knob_says(run):
    report = run("arm", seconds=3)
    assert report.plant["angle"] == pytest.approx(0.7, abs=0.04)


@pytest.mark.parametrize("name", ["balancer", "line-follower"])
def test_an_example_allocates_nothing_on_the_32_bit_board(name, tmp_path):
    model, rig_file = new(tmp_path / name)
    rig = load_rig(rig_file)
    code = f"""
import sys
sys.path.insert(0, '/bench')
{bench_script(name, baseline(model, workers=1).controller, rig)}
from evoboard_vm import engine, loop, rig, standalone
bench.plant.waving_us = 0
bench.locks_heap = True
opened = rig.load(source)
opened.open()
running = loop.Loop(opened, engine.load(image))
standalone.wait_until_ready(opened)
running.run(100)
was_locked = bench.is_locked
bench.lock_heap(False)
print((was_locked, opened.fault, running.ticks, len(bench.journal) > 20))
"""
    with ArmBoard() as board:
        board.install(["standalone", *imported_modules(rig.source)])
        put_bench_on(board)
        assert board.run(code).splitlines()[-1] == "(True, '', 100, True)"


def test_the_models_tilt_filter_removes_the_gyros_bias(tmp_path):
    problem = evoboard.load_problem(
        new(tmp_path / "balancer")[0], robust=False, pitch_bias=0.1, yaw_bias=-0.1
    )
    rows = problem.replay([[0.0, 0.0]] * 100, [0.0] * 6)
    assert abs(rows).max() < 0.001
