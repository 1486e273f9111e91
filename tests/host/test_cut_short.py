"""An episode that is cut short stops the machine and keeps its log."""

import signal
import subprocess
import sys
import threading
import time

import pytest

import evoboard
from cable import Cable
from evoboard.board.episodes import HEARTBEAT_SECONDS, open_rig
from evoboard.board.runtime.link import Link
from evoboard.board.transport.line import LinkLost
from evoboard.board.virtual import VirtualBoard
from rig_bench import BENCH, FORAGING, has_moved, is_safe, read_report

CENTRING = evoboard.compile("cart", "(- (- 0 X) V)")


def after_heartbeats(monkeypatch, count, action):
    heartbeat, sent = Link.heartbeat, []

    def counting(link):
        sent.append(link)
        action() if len(sent) == count * round(0.1 / HEARTBEAT_SECONDS) else heartbeat(link)

    monkeypatch.setattr(Link, "heartbeat", counting)


def press_ctrl_c():
    raise KeyboardInterrupt


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_board_run_keeps_its_log(ending, tmp_path):
    script = (
        "from evoboard.board.runtime.link import Link; from evoboard.cli import main; import os, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "beat, beats = Link.heartbeat, iter(range(999))\n"
        f"end = lambda: os.kill(os.getpid(), {int(ending)})\n"
        "Link.heartbeat = lambda link: end() if next(beats) == 20 else beat(link)\n"
        "main()"
    )
    options = ["--problem", "cart", "--port", "virtual", "--rig", "sim-cart", "--log", tmp_path / "log.csv"]
    ran = subprocess.run(
        [sys.executable, "-c", script, "board", "run", "(- 0 V)", *options], capture_output=True
    )
    heading, *rows = (tmp_path / "log.csv").read_text().splitlines()
    assert ran.returncode == 130 and b"so far" in ran.stderr
    assert heading == "time,X,V,FORCE" and 5 < len(rows) < 400 and rows[-1].endswith(",0.0")


def test_a_second_ctrl_c_does_not_cost_the_log(monkeypatch):
    def interrupt():
        signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    reattach, logs = Link.reattach, []
    monkeypatch.setattr(Link, "reattach", lambda link: (interrupt(), reattach(link)))
    after_heartbeats(monkeypatch, 3, interrupt)
    with open_rig("virtual", "sim-cart") as session, pytest.raises(KeyboardInterrupt):
        session.run(CENTRING, 500, on_cut_short=logs.append)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert logs[0].ticks[-1] > 0


def test_the_motors_are_off_before_the_log_is_fetched(monkeypatch):
    after_heartbeats(monkeypatch, 5, press_ctrl_c)
    logs = []
    with VirtualBoard(module_path=BENCH) as board:
        (board.root / "_boot.py").write_text(
            "import bench, plants\nplants.set_up('esp32-ant')\nbench.speed = 1\n"
        )
        with open_rig(board.port, "esp32-ant") as session, pytest.raises(KeyboardInterrupt):
            session.run(FORAGING, 100, on_cut_short=logs.append)
        report = read_report((board.root / "reset.json").read_text())
    assert has_moved("esp32-ant", report) and is_safe("esp32-ant", report.duties)
    assert logs[0].fault == "stopped by the host" and 0 < logs[0].ticks[-1] < 5


@pytest.mark.parametrize("fault", ["silence", "replug"])
def test_a_log_outlives_a_lost_link(fault, monkeypatch):
    logs = []
    with VirtualBoard() as board, Cable(board.port) as cable, open_rig(cable.port, "sim-cart") as session:

        def replug():
            cable.unplug()
            cable.thread.join()
            threading.Timer(1, cable.plug_in).start()

        after_heartbeats(monkeypatch, 3, replug if fault == "replug" else lambda: time.sleep(1))
        with pytest.raises(LinkLost):
            session.run(CENTRING, 500, on_cut_short=logs.append)
    assert 5 < logs[0].ticks[-1] < 400 and logs[0].outputs["FORCE"][-1] == 0


def test_recording_and_evolving_keep_the_episode_under_way(monkeypatch, tmp_path):
    options = {"port": "virtual", "rig": "sim-cart", "episodes": 1}
    after_heartbeats(monkeypatch, 4, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        evoboard.record("cart", out=tmp_path / "fit", controller=CENTRING, **options)
    after_heartbeats(monkeypatch, 4, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        evoboard.evolve_on_machine("cart", out=tmp_path / "real", start_from=[CENTRING], **options)
    for log in ("fit/excitation-1.csv", "real/logs/0001.csv"):
        assert 5 < (tmp_path / log).read_text().count("\n") < 400


def test_a_power_cut_loses_only_the_end_of_the_log(monkeypatch):
    logs = []
    with open_rig("virtual", "sim-cart") as session:
        whole = session.run(CENTRING, 50).log
        after_heartbeats(monkeypatch, 6, session.board.virtual.reset)
        with pytest.raises(LinkLost):
            session.run(CENTRING, 500, on_cut_short=logs.append)
    rows = min(len(logs[0].ticks), 50)
    assert rows > 10 and logs[0].fault and logs[0].readings["X"][:rows] == whole.readings["X"][:rows]
