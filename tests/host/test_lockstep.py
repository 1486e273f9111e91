import functools
import random
import shutil
import threading

import numpy as np
import pytest

import evoboard
from cable import At, Cable, Noise
from evoboard.board.deploy.flash import flash
from evoboard.board.deploy.trial import flash_and_score
from evoboard.board.lockstep import Lockstep, slots
from evoboard.board.runtime import link
from evoboard.board.transport import connection
from evoboard.board.transport.connection import open_board, open_boards
from evoboard.board.transport.line import LinkLost
from evoboard.board.virtual import VirtualBoard
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Images
from evoboard_sim.problems import load_problem
from evoboard_vm import opcodes as op
from populations import population
from random_images import seal

SMALL_HEAP = 64 * 1024


@functools.cache
def plant_of(name):
    return Plant(load_problem(name))


def images_of(name, count):
    return population(plant_of(name).problem, name, count)


def assert_equal(scores, plant, images, cases):
    expected = Simulator(plant, 1).evaluate(Images.of(images), cases)
    for name, column in vars(expected).items():
        np.testing.assert_array_equal(getattr(scores, name), column, err_msg=name)


def check(ports, name, images, case_count=None):
    plant = plant_of(name)
    cases = plant.cases(1, case_count)
    with open_boards(ports) as boards:
        lockstep = Lockstep(plant, boards)
        scores = lockstep.evaluate(Images.of(images), cases)
    assert_equal(scores, plant, images, cases)
    return lockstep


def padded(size):
    """A cart controller of about `size` bytes."""
    code = [op.ZERO, op.POP] * (size // 2) + [op.PLUS_ONE, op.STORE, op.FIRST_SENSOR + 2, op.END]
    return seal(code, 2, 1, 0, 1, 0, plant_of("cart").problem.interface.fingerprint)


@pytest.fixture(scope="module")
def virtual():
    with VirtualBoard() as virtual:
        check([virtual.port], "cart", images_of("cart", 1))
        yield virtual


@pytest.fixture
def small(virtual, tmp_path):
    with VirtualBoard(shutil.copytree(virtual.root, tmp_path / "small"), heap=SMALL_HEAP) as small:
        yield small


@pytest.mark.parametrize(("name", "count"), [("cart", 4), ("ant", 120), ("wall", 12)])
def test_scores_equal_the_simulators_within_a_128_byte_buffer(virtual, name, count, monkeypatch):
    # On a loaded machine an impatient repeat would count as an overflow.
    monkeypatch.setattr(link, "SHORTEST_WAIT", 5)
    monkeypatch.setattr(link, "LONGEST_WAIT", 5)
    with Cable(virtual.port, buffer=128) as cable:
        lockstep = check([cable.port], name, [*images_of(name, count), b""])
    assert cable.dropped == 0
    assert lockstep.shares[0].recoveries == 0


def test_several_boards_share_a_population(virtual, small):
    lockstep = check([virtual.port, small.port], "ant", images_of("ant", 60))
    assert all(share.steps for share in lockstep.shares)


def test_166_cases_fit_a_64_kb_heap(small):
    check([small.port], "cart", images_of("cart", 1), case_count=166)


def test_a_2000_node_program_fits_a_64_kb_heap(small):
    rng = random.Random(0)
    terms = [rng.choice("XV") for _ in range(1001)]
    while len(terms) > 1:
        terms.append(f"({rng.choice('+-*%')} {terms.pop(0)} {terms.pop(0)})")
    image = evoboard.compile(plant_of("cart").problem, terms[0]).image
    assert len(image) > 2000
    check([small.port], "cart", [image] * 2, case_count=4)


def test_too_large_is_an_error_and_the_board_goes_on(small):
    plant = plant_of("cart")
    with open_board(small.port) as board:
        lockstep = Lockstep(plant, [board])
        with pytest.raises(EvoboardError, match=r"60,0\d\d bytes is too large"):
            lockstep.evaluate(Images.of([*images_of("cart", 1), padded(60_000)]), plant.cases(1, 2))
        images = images_of("cart", 1)
        assert_equal(lockstep.evaluate(Images.of(images), plant.cases(1)), plant, images, plant.cases(1))


def test_a_heap_that_fills_up_after_all_means_fewer_slots(small, monkeypatch):
    monkeypatch.setattr(slots, "HEAP_SHARE", 8)
    check([small.port], "cart", [padded(1000)] * 60, case_count=1)


def test_one_frame_in_50_damaged_over_100000_steps(virtual):
    with Cable(virtual.port, alter=Noise(1 / 50, seed=2)) as cable:
        lockstep = check([cable.port], "cart", images_of("cart", 14))
    assert lockstep.shares[0].steps >= 100_000
    assert cable.alter.damaged > 100


@pytest.mark.parametrize("fault", ["reset", "replug", "ctrl-c", "chatter"])
def test_a_fault_in_the_middle_changes_no_score(small, fault):
    (small.root / "boot.py").write_text("print('rst:0x1 (POWERON_RESET) ~\\x04~ entry 0x400805cc\\n' * 20)")

    def replug():
        cable.unplug()
        small.reset()
        threading.Timer(0.3, lambda: (cable.thread.join(), cable.plug_in())).start()

    actions = {"reset": small.reset, "replug": replug, "ctrl-c": lambda: b"\x03", "chatter": lambda: b"AT~\n"}
    with Cable(small.port, alter=At(20_000, actions[fault])) as cable:
        lockstep = check([cable.port], "cart", images_of("cart", 2))
    assert cable.alter.happened
    assert (lockstep.shares[0].recoveries > 0) == (fault != "chatter")


def test_a_board_that_stays_away_is_an_error(virtual, monkeypatch):
    monkeypatch.setattr(connection, "RECONNECT_SECONDS", 0.2)
    with Cable(virtual.port) as cable, pytest.raises(LinkLost, match="there is no port"):
        cable.alter = At(20_000, cable.unplug)
        check([cable.port], "cart", images_of("cart", 2))


def test_a_program_for_another_problem_is_refused(virtual):
    with pytest.raises(EvoboardError, match="another problem"):
        check([virtual.port], "cart", images_of("ant", 1))


def test_timing_stops_early_and_leaves_the_link_usable(virtual):
    plant, images = plant_of("cart"), images_of("cart", 2)
    with open_board(virtual.port) as board:
        lockstep = Lockstep(plant, [board])
        assert lockstep.steps_per_second(Images.of(images * 500), plant.cases(1), seconds=0.1) > 0
        assert lockstep.shares[0].steps < 1_000_000
        assert_equal(lockstep.evaluate(Images.of(images), plant.cases(1)), plant, images, plant.cases(1))


def test_trials_leave_the_users_controller_and_files_alone(small):
    (small.root / "main.py").write_text("print('mine')")
    flash(evoboard.compile(plant_of("cart").problem, "X"), small.port)
    before = {path: path.is_file() and path.read_bytes() for path in small.root.rglob("*")}
    with open_board(small.port) as board:
        for name in ("cart", "ant", "wall"):
            plant = plant_of(name)
            controller = evoboard.compile(plant.problem, plant.problem.reference)
            flashed, scores = flash_and_score(controller, plant, plant.cases(1), board)
            assert flashed.files_written == 1
            assert_equal(scores, plant, [controller.image], plant.cases(1))
    assert before == {path: path.is_file() and path.read_bytes() for path in small.root.rglob("*")}
