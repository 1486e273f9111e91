"""The whole loop on the 32-bit board, where small integers are really 31 bits and ticks really wrap."""

import ast
import random

import pytest

from emulators import ArmBoard
from evoboard.board import episodes
from evoboard.board.episodes import RigSession
from evoboard.board.firmware import SHIPPED
from evoboard.board.rigs import load_rig
from evoboard.board.transport.connection import open_board
from evoboard_sim.logs import score_log
from evoboard_sim.problems.cart import Cart
from random_images import random_images, random_readings
from rig_bench import CENTRING, REAL_RIGS, put_bench_on, usual_controller

# The bench locks the heap once the loop runs; this unlocks it once the loop has been left.
LOCKING = """
import sys
sys.path.insert(0, '/bench')
import bench, plants
plants.set_up({!r})
bench.speed = 1
bench.locks_heap = True
from evoboard_vm import episode, loop
run = loop.Loop.run
def run_then_unlock(self, ticks, log, guard, stream):
    try:
        run(self, ticks, log, guard, stream)
    except MemoryError:
        self.rig.fault = 'MemoryError'
        log.add_row(0)
    bench.lock_heap(False)
loop.Loop.run = run_then_unlock
episode.serve()
"""


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """Opening a rig with the bench takes the emulator seconds, on a busy PC."""
    monkeypatch.setattr("evoboard.board.runtime.link.SILENCE_SECONDS", 60.0)


@pytest.fixture(scope="module")
def board():
    with ArmBoard() as arm:
        put_bench_on(arm)
        with open_board(arm.port) as opened:
            yield opened


@pytest.mark.parametrize("rig_name", REAL_RIGS)
def test_an_episode_allocates_nothing(board, monkeypatch, rig_name):
    monkeypatch.setattr(episodes, "SERVE", LOCKING.format(rig_name))
    ticks = 75 if rig_name.endswith("cart") else 2
    episode = RigSession(board, load_rig(rig_name)).run(usual_controller(rig_name), ticks)
    assert (episode.log.fault, episode.ticks, episode.overruns) == ("", ticks, 0)
    assert all(next(iter(episode.log.outputs.values()))[:-1])


def test_the_heap_lock_would_show_an_allocation(board, monkeypatch, tmp_path):
    monkeypatch.setattr(episodes, "SERVE", LOCKING.format("pico-cart"))
    text = (SHIPPED / "pico-cart.py").read_text().replace("Button(10)", "lambda: 1.0")
    (tmp_path / "floats.py").write_text(text)
    assert RigSession(board, load_rig(tmp_path / "floats.py")).run(CENTRING, 5).log.fault == "MemoryError"


@pytest.fixture(scope="module")
def counted():
    """Each instruction takes 8 ns on this board, however busy the PC is."""
    with ArmBoard(icount_shift=3) as arm:
        arm.install(["loop", "log", "engine"])
        yield arm


def test_the_rate_holds_across_the_wrap_of_the_tick_counter(counted):
    source = load_rig("sim-cart").bound_to(CENTRING.interface)
    printed = counted.run(f"""
import machine, time
from evoboard_vm import engine, loop, rig
cart = rig.load({source!r})
cart.open()
control = loop.Loop(cart, engine.load({CENTRING.image!r}))
times = []
machine.mem32[{ArmBoard.MICROSECONDS}] = 2**30 - 100000
control.run(10, None, lambda: times.append(time.ticks_us()))
print([cart.fault, control.overruns, control.jitter_us, times])
""")
    fault, overruns, jitter_us, times = ast.literal_eval(printed)
    assert (fault, overruns) == ("", 0) and jitter_us < 200
    assert times[-1] < times[0]
    assert (times[-1] - times[0]) % 2**30 == pytest.approx(9 * 20_000, abs=200)


def test_an_episode_is_scored(board, tmp_path):
    text = (SHIPPED / "sim-cart.py").read_text().replace("plant=cart,", "plant=cart, real_time=False,")
    (tmp_path / "fast.py").write_text(text)
    log = RigSession(board, load_rig(tmp_path / "fast.py")).run(CENTRING, 500, seed=3).log
    score = score_log(Cart(), log)
    assert score.hits == 1 and 0 < score.cost < 5


@pytest.mark.parametrize("tick", ["engine.tick", "interpreter.tick"])
def test_no_tick_takes_longer_than_its_bound(counted, tick):
    readings = random_readings(random.Random(0), 6)
    printed = counted.run(f"""
import time
from evoboard_vm import engine, interpreter, timing
def slowest(image):
    program = engine.load(image)
    tick = program.tick = {tick}
    memory = program.new_memory()
    worst = 0
    for row in {readings!r}:
        memory[3], memory[4], memory[5] = row
        began = time.ticks_us()
        tick(image, memory)
        worst = max(worst, time.ticks_diff(time.ticks_us(), began))
    return worst, timing.controller_time(program)
print([slowest(image) for image in {random_images(4, 12)!r}])
""")
    assert all(worst <= bound for worst, bound in ast.literal_eval(printed))
