"""The primitives with memory against 64-bit floats, and signals that do not fit Q14.15 as they are."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import evoboard
from evoboard_sim.interface import Interface
from evoboard_sim.machines import Actuator, Machine, Sensor
from evoboard_vm import engine, fixed
from evoboard_vm import opcodes as op

RATES = [50, 60, 100, 333, 500, 1000]
SIZES = [0.001, -0.001, 0.015, 1.0, -300.0]


@dataclass
class Level:
    x: float


@dataclass
class Wire(Machine[Level]):
    period: float = 0.01
    sensors = (Sensor("X", "", -1000, 1000),)
    actuators = (Actuator("Y", "", -4000, 4000),)

    def initial(self, rng):
        return Level(0.0)


def respond(program, rate, signal):
    """The inputs as the controller got them, and its outputs, on the reference interpreter."""
    loaded = engine.load(evoboard.compile(Wire(period=1 / rate), program).image)
    memory, inputs, outputs = loaded.new_memory(), [fixed.from_float(each) for each in signal], []
    for memory[op.FIRST_SENSOR] in inputs:
        loaded.tick(loaded.image, memory)
        outputs.append(memory[loaded.first_output])
    return np.array(inputs) / fixed.ONE, np.array(outputs) / fixed.ONE


def assert_matches(outputs, exact):
    assert (abs(outputs - exact) <= np.maximum(0.01 * abs(exact), 2 / fixed.ONE)).all()


def signals(rate, size):
    times = np.arange(2 * rate) / rate
    return np.full(len(times), size), size * np.cos(5 * times), size * (times < 0.5)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("size", SIZES)
def test_the_integral_matches_floats(rate, size):
    for signal in signals(rate, size):
        assert_matches(respond("(INTEGRAL X)", rate, signal)[1], signal.cumsum() / rate)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("seconds", [0.01, 0.3, 5.0])
def test_the_low_pass_matches_floats(rate, seconds):
    for size in (0.001, -0.001, 1.0):
        for signal in signals(rate, size):
            exact, level = [], 0.0
            for each in signal:
                level += (each - level) / (1 + seconds * rate)
                exact.append(level)
            assert_matches(respond(f"(LOWPASS X {seconds})", rate, signal)[1], np.array(exact))


def test_a_bounded_integral_leaves_its_limit_as_soon_as_the_input_turns():
    sums = respond("(BOUNDED-INTEGRAL X -0.5 2)", 100, [100.0] * 50 + [-100.0] * 4 + [25.0])[1]
    assert sums[[0, 1, 49, 50, 51, 52, 53, 54]].tolist() == [1, 2, 2, 1, 0, -0.5, -0.5, -0.25]


def test_an_angle_that_wraps_is_stored_and_keeps_the_fingerprint():
    plain, angle = (Interface((Sensor("A", wraps=wraps),), (Actuator("Y"),)) for wraps in (False, True))
    assert angle.fingerprint == plain.fingerprint
    assert [Interface.from_dict(each.to_dict()).sensors[0].wraps for each in (plain, angle)] == [False, True]


def test_delay_derivative_and_quotient():
    inputs, delayed = respond("(DELAY X)", 100, [3.0, 2.5, -1.0])
    assert delayed.tolist() == [0.0, 3.0, 2.5]
    assert respond("(DERIVATIVE X)", 100, inputs)[1].tolist() == [0.0, -50.0, -350.0]
    assert respond("(AQ 2 X)", 100, inputs)[1] == pytest.approx(2 / np.sqrt(1 + inputs**2), abs=1e-4)


@dataclass
class Follower(Machine[Level]):
    """The output should repeat the input, whose size is `size`."""

    size: float = 1.0
    steps = 5

    def __post_init__(self):
        self.sensors = (Sensor("X", "", -self.size, self.size),)
        self.actuators = (Actuator("Y", "", -self.size, self.size),)

    def initial(self, rng):
        return Level(self.size * rng.uniform(-1, 1))

    def advance(self, state, y):
        state.x *= 0.9

    def penalty(self, state, y):
        return abs(y - state.x) / self.size


@pytest.mark.parametrize("size", [2e-7, 101_325.0, 3e9])
def test_a_signal_that_would_vanish_or_saturate_is_scaled(size):
    score = evoboard.score(Follower(size), "X", workers=1)
    assert score.worst_case_cost < 1 / fixed.ONE
    assert score.out_of_range == 0


def test_readings_beyond_their_range_are_counted_and_not_clipped_to_it():
    @dataclass
    class Beyond(Follower):
        def initial(self, rng):
            return Level(8.0)

        def penalty(self, state, y):
            return abs(y - state.x / 10)

    score = evoboard.score(Beyond(), "(% X 10)", cases=1, workers=1)
    assert (score.out_of_range, score.cost) == (6, pytest.approx(0, abs=1e-4))


def test_a_plant_that_diverges_gets_the_worst_score():
    @dataclass
    class Runaway(Follower):
        steps = 50

        def advance(self, state, y):
            state.x = (abs(state.x) + 2) ** 2 if y > 0 else 0.0

        def penalty(self, state, y):
            return 0.0

    diverged = evoboard.score(Runaway(), "1", workers=1)
    assert (diverged.cost, diverged.hits) == (math.inf, 0)
    assert evoboard.score(Runaway(), "-1", workers=1).cost == 0
