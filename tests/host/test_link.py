import random

import pytest

from cable import At, Cable, Noise
from evoboard.board.lockstep.slots import AGENT
from evoboard.board.runtime import link as link_module
from evoboard.board.runtime.link import Link, OutOfMemory, Refused
from evoboard.board.transport.connection import BoardError, open_board
from evoboard.board.transport.line import LinkLost
from evoboard.board.virtual import VirtualBoard
from evoboard_vm import frames

COUNT, ECHO, FAIL, GREEDY, SLOW, HANG = range(32, 38)
SERVER = """
import time
from evoboard_vm.endpoint import Endpoint
calls = []
def count(payload):
    calls.append(0)
    return str(len(calls)).encode()
def slow(payload):
    for _ in range(25):
        time.sleep_ms(100)
        endpoint.keep_alive()
    return count(payload)
endpoint = Endpoint({32: count, 33: bytes, 34: lambda _: 1 / 0, 35: lambda _: bytes(1 << 28), 36: slow,
                     37: lambda _: time.sleep(600)})
"""


@pytest.fixture(scope="module")
def virtual():
    with VirtualBoard() as virtual:
        with open_board(virtual.port) as board:
            Link(board, AGENT).open()
        yield virtual


@pytest.fixture
def cable(virtual):
    with Cable(virtual.port) as cable:
        yield cable


@pytest.fixture
def link(cable):
    with open_board(cable.port) as board:
        link = Link(board, SERVER + "endpoint.serve()")
        link.open()
        yield link


def test_long_requests_arrive_whole(link):
    for size in [0, 1, 114, 115, 116, 230, 3000]:
        for payload in (random.Random(size).randbytes(size), b"\x03" * size):
            assert link.request(ECHO, payload) == payload


def test_a_request_takes_effect_once_on_a_very_noisy_line(link, cable):
    cable.alter = Noise(1 / 5, seed=1)
    assert [int(link.request(COUNT, b"x" * 150)) for _ in range(60)] == list(range(1, 61))
    assert cable.alter.damaged > 30


def test_an_abandoned_request_does_not_leak_into_the_next(link):
    link._exchange(frames.FIRST_PART, b"left over")
    assert link.request(ECHO, b"fresh") == b"fresh"


def test_a_handlers_failure_is_a_refusal_and_the_link_goes_on(link):
    with pytest.raises(Refused, match="ZeroDivisionError"):
        link.request(FAIL)
    with pytest.raises(OutOfMemory):
        link.request(GREEDY)
    with pytest.raises(Refused):
        link.request(63)
    assert link.request(COUNT) == b"1"


def test_a_slow_board_is_waited_for_and_a_hung_one_is_not(link, monkeypatch):
    monkeypatch.setattr(link_module, "SILENCE_SECONDS", 2.0)
    assert link.request(SLOW) == b"1"
    monkeypatch.setattr(link_module, "SILENCE_SECONDS", 0.2)
    with pytest.raises(LinkLost, match="stopped answering"):
        link.request(HANG)


@pytest.mark.parametrize("fault", ["reset", "ctrl-c"])
def test_a_board_that_left_the_link_is_noticed(link, cable, virtual, fault):
    cable.alter = At(3, virtual.reset if fault == "reset" else lambda: b"\x03")
    with pytest.raises(LinkLost, match="was reset"):
        link.request(COUNT)
    link.open()
    assert link.request(COUNT) == b"1"


def test_code_that_cannot_start_reports_why(link):
    with pytest.raises(BoardError, match="ImportError"):
        Link(link.board, "import missing").open()


def test_polling_hears_heartbeats_without_allocating(link):
    listen = """
import micropython
def listen():
    heard = 0
    while not calls:
        endpoint.poll()
    micropython.heap_lock()
    while heard < 3:
        heard += endpoint.poll()
    micropython.heap_unlock()
    print('heard', heard)
listen()
"""
    link = Link(link.board, SERVER + listen)
    link.open()
    assert link.request(COUNT) == b"1"
    for _ in range(3):
        link.board.line.write(b"noise~")
        link.heartbeat()
    assert link.board.finish().endswith("heard 3\n")


def test_the_agent_survives_nonsense_with_valid_checksums(link):
    link = Link(link.board, AGENT)
    link.open()
    rng = random.Random(0)
    refusals = 0
    for _ in range(1000):
        try:
            link.request(rng.randrange(frames.CLEAR, frames.STEP + 2), rng.randbytes(rng.randrange(12)))
        except Refused:
            refusals += 1
    assert refusals > 500
    assert link.request(frames.HELLO)
