"""Episodes through the link: simulated rigs, and the shipped real ones on the test bench."""

import contextlib
import dataclasses
import time

import pytest

from evoboard.board import commissioning, episodes
from evoboard.board.deploy.flash import flash
from evoboard.board.episodes import RigSession, open_rig
from evoboard.board.firmware import SHIPPED
from evoboard.board.rigs import load_rig
from evoboard.board.transport.connection import open_board
from evoboard.board.transport.line import LinkLost
from evoboard.board.virtual import VirtualBoard
from evoboard_sim.errors import EvoboardError
from evoboard_sim.logs import score_log
from evoboard_sim.problems.ant import Ant
from evoboard_sim.problems.cart import Cart, State
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op
from rig_bench import (
    BENCH,
    CENTRING,
    FORAGING,
    PUSHING,
    SET_FORCE,
    controller_of,
    has_moved,
    is_safe,
    read_report,
)


@pytest.fixture(scope="module")
def plain_board():
    with open_board("virtual") as board:
        yield board


@pytest.fixture(scope="module")
def bench_board():
    with VirtualBoard(module_path=BENCH) as virtual:
        yield virtual


def wire(virtual, rig_name, script=""):
    (virtual.root / "reset.json").unlink(missing_ok=True)
    boot = f"import bench, plants\nplants.set_up({rig_name!r})\nbench.speed = 1\n{script}\n"
    (virtual.root / "_boot.py").write_text(boot)


@contextlib.contextmanager
def on_bench(virtual, rig_name, script=""):
    wire(virtual, rig_name, script)
    with open_rig(virtual.port, rig_name) as session:
        yield session


def last_report(virtual):
    return read_report((virtual.root / "reset.json").read_text())


def fast_cart(folder, *changes):
    text = (SHIPPED / "sim-cart.py").read_text().replace("plant=cart,", "plant=cart, real_time=False,")
    for old, new in changes:
        text = text.replace(old, new)
    (folder / "fast.py").write_text(text)
    return load_rig(folder / "fast.py")


def simulated(problem, controller, state):
    memory = interpreter.new_memory(controller.image)
    first_output = op.FIRST_SENSOR + len(problem.sensors)
    for _ in range(problem.steps):
        if problem.done(state):
            break
        for index, reading in enumerate(problem.sense(state)):
            memory[op.FIRST_SENSOR + index] = problem.sensors[index].encode(reading)
        interpreter.tick(controller.image, memory)
        output = memory[first_output]
        problem.step(state, problem.actuators[0].decode(output) if problem.actuators else output)
    return problem.cost(state)


def test_episodes_score_as_in_simulation_over_one_connection(plain_board, tmp_path):
    session = RigSession(plain_board, fast_cart(tmp_path))
    session.time(CENTRING)
    starts = plain_board.virtual.starts
    files = {path: path.stat().st_mtime_ns for path in plain_board.virtual.root.rglob("*")}
    costs = set()
    for seed in range(4):
        log = session.run(CENTRING, 500, seed=seed).log
        cost = score_log(Cart(), log).cost
        start = State(log.readings["X"][0], log.readings["V"][0])
        assert cost == pytest.approx(simulated(Cart(), CENTRING, start), abs=0.021)
        costs.add(cost)
    assert len(costs) == 4
    assert plain_board.virtual.starts == starts
    assert files == {path: path.stat().st_mtime_ns for path in plain_board.virtual.root.rglob("*")}


def test_an_acting_program_scores_as_in_simulation(plain_board):
    ant = Ant()
    log = RigSession(plain_board, load_rig("sim-ant")).run(FORAGING, ant.steps).log
    assert 0 < score_log(ant, log).cost == simulated(ant, FORAGING, ant.start(None, 0)) < 89


def test_the_end_is_noticed_even_if_its_first_notice_is_lost(plain_board, monkeypatch):
    def arm_and_miss_the_notice(session, *arguments):
        arm(session, *arguments)
        while b"over" not in session.board.line.read():
            session._link.heartbeat()

    arm = RigSession._arm
    monkeypatch.setattr(RigSession, "_arm", arm_and_miss_the_notice)
    heard = []
    read = plain_board.line.read
    monkeypatch.setattr(plain_board.line, "read", lambda: heard.append(read()) or heard[-1])
    assert RigSession(plain_board, load_rig("sim-ant")).run(FORAGING, 60).ticks == 60
    assert b"".join(heard).count(b"over") >= 2


def test_a_trip_ranks_last_and_latches(plain_board, tmp_path):
    session = RigSession(plain_board, fast_cart(tmp_path))
    log = session.run(PUSHING, 500).log
    assert "X is 2" in log.fault and log.readings["X"][-1] > 2 and log.outputs["FORCE"][-2:] == [1, 0]
    with pytest.raises(EvoboardError, match="still tripped"):
        session.run(CENTRING, 500)
    session.clear_trip()
    never_captured = score_log(Cart(radius=0), session.run(CENTRING, 500).log)
    assert never_captured.cost == 10 and never_captured.rank < score_log(Cart(), log).rank


def test_a_long_log_is_thinned_to_fit_the_heap(tmp_path):
    with VirtualBoard(heap=160_000) as virtual, open_board(virtual.port) as board:
        log = RigSession(board, fast_cart(tmp_path)).run(CENTRING, 15_000).log
        assert log.ticks[1] > 1 and log.ticks[-1] == 15_000 and len(log.readings["X"]) == len(log.ticks)
        assert score_log(Cart(), log).hits == 1
        with pytest.raises(EvoboardError, match="no room for a log"):
            RigSession(board, load_rig("sim-ant")).run(FORAGING, 50_000)


def test_a_controller_that_could_miss_its_period_is_refused(plain_board, tmp_path):
    interface = dataclasses.replace(Cart().interface, period=0.0001)
    # It would loop only if X were over 100, which no trial run would show.
    slow_branch = [op.LOAD + op.FIRST_SENSOR, op.WHOLE, 100, op.SUB, op.NEG, *[op.PLUS_ONE, op.DIV] * 50]
    code = [*slow_branch, op.JUMP_UNLESS, op.AT_CODE, 0, op.ZERO, *SET_FORCE]
    rig = fast_cart(tmp_path, ("real_time=False,", ""), ("PERIOD = 0.02", "PERIOD = 0.0001"))
    session = RigSession(plain_board, rig)
    assert not session.time(controller_of(code, interface, fuel=4000)).fits
    with pytest.raises(EvoboardError, match="only 95 us are free"):
        session.run(controller_of(code, interface, fuel=4000), 10)


def test_the_end_of_an_episode_is_safe_and_the_host_reconnects_after_the_reset(bench_board):
    with on_bench(bench_board, "pico-cart") as session:
        episode = session.run(CENTRING, 110)
        report = last_report(bench_board)
        assert report.ending == "reset" and is_safe("pico-cart", report.duties)
        began = next(when for when, duties in report.journal if any(duties.values()))
        assert report.changed - began == pytest.approx(110 * 20_000, abs=1000)
        assert (episode.ticks, episode.overruns) == (110, 0) and episode.jitter_us < 50
        ideal = simulated(Cart(), CENTRING, State(0.5, 0.0))
        assert score_log(Cart(), episode.log).cost == pytest.approx(ideal, rel=0.1)
        assert session.run(PUSHING, 2).log.outputs["FORCE"] == [1, 1, 0]


def test_a_silent_host_stops_the_motors(bench_board, monkeypatch):
    monkeypatch.setattr(episodes.Link, "heartbeat", lambda link: None)
    with on_bench(bench_board, "esp32-ant") as session, pytest.raises(LinkLost, match="fell silent"):
        session.run(FORAGING, 100)
    report = last_report(bench_board)
    began = next(when for when, duties in report.journal if any(duties.values()))
    assert is_safe("esp32-ant", report.duties) and report.changed - began < 530_000


def test_ctrl_c_on_the_host_stops_the_motors(bench_board, monkeypatch):
    def interrupt(link):
        time.sleep(0.3)
        raise KeyboardInterrupt

    monkeypatch.setattr(episodes.Link, "heartbeat", interrupt)
    with on_bench(bench_board, "pico-ant") as session, pytest.raises(KeyboardInterrupt):
        session.run(FORAGING, 100)
    report = last_report(bench_board)
    assert report.ending == "reset" and has_moved("pico-ant", report) and is_safe("pico-ant", report.duties)


def test_a_watchdog_reset_is_an_error_and_never_a_score(bench_board):
    hang = """
def hang_once_moving():
    bench.advance(10**9) if any(bench.duties.values()) else bench.at(100000, hang_once_moving)
hang_once_moving()
"""
    with on_bench(bench_board, "esp32-ant", hang) as session:
        with pytest.raises(LinkLost, match="during the episode"):
            session.run(FORAGING, 100)
        assert last_report(bench_board).ending == "watchdog" and session.fault


def test_an_episode_waits_for_the_ready_condition(bench_board):
    with on_bench(bench_board, "pico-cart", "bench.plant.presses_start = False") as session:
        with pytest.raises(EvoboardError, match="START is 0, outside its ready range"):
            session.run(CENTRING, 10, wait=0.3)
        assert not (bench_board.root / "reset.json").exists()


def test_a_nudge_shows_which_way_an_output_acts(bench_board):
    with on_bench(bench_board, "esp32-ant") as session:
        readings = commissioning.read_inputs(session).readings
        assert readings["BATTERY"] == pytest.approx(6, abs=0.01)
        with pytest.raises(EvoboardError, match="it has LEFT-WHEEL, RIGHT-WHEEL"):
            commissioning.nudge(session, "FORCE")
        result = commissioning.nudge(session, "left-wheel")
    assert result.value == pytest.approx(0.12) and not result.fault
    assert result.changes["TURNING"] == pytest.approx(-0.12 / 0.127, abs=0.01)
    assert last_report(bench_board).plant["heading"] < -0.5


def test_a_flashed_controller_starts_at_power_up_and_stop_gets_back_in():
    moved = "def note():\n    open('moved', 'w').close() if bench.plant.v else bench.at(50000, note)\nnote()"
    with VirtualBoard(module_path=BENCH) as virtual:
        flash(CENTRING, virtual.port, rig="pico-cart", autostart=True)
        wire(virtual, "pico-cart", moved)
        virtual.reset()
        deadline = time.monotonic() + 60
        while not (virtual.root / "moved").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert "stopped by Ctrl-C after" in commissioning.stop_board(virtual.port)
        report = last_report(virtual)
        assert (
            report.ending == "reset"
            and has_moved("pico-cart", report)
            and is_safe("pico-cart", report.duties)
        )
        assert commissioning.stop_board(virtual.port) == ""
