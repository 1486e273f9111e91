"""The shipped rigs and drivers, unchanged, on MicroPython and the test bench."""

import json
import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoboard.board.firmware import shipped_rigs
from evoboard_vm import fixed
from evoboard_vm.channels import Gain, Output
from evoboard_vm.drivers import Drive, RigError
from evoboard_vm.drivers.hbridge import HBridge
from evoboard_vm.drivers.pairs import MotorPair
from evoboard_vm.rig import Rig
from evoboard_vm.signal_path import scaled
from rig_bench import REAL_RIGS, bench_script, power_up, run_micropython


def on_bench(folder, rig_name, code):
    opening = "from evoboard_vm.rig import load\nimport json\nrig = load(source)\nrig.open()\n"
    return json.loads(run_micropython(folder, bench_script(rig_name) + opening + code))


def test_every_shipped_rig_is_tested():
    assert shipped_rigs() == sorted([*REAL_RIGS, "sim-ant", "sim-cart"])


@pytest.mark.parametrize("rig_name", ["pico-cart", "esp32-cart"])
def test_the_cart_is_centred(tmp_path, rig_name):
    report = power_up(tmp_path, rig_name, seconds=5)
    assert report.ending == "time up"
    assert math.hypot(report.plant["x"], report.plant["v"]) < 0.05


@pytest.mark.parametrize("rig_name", ["pico-ant", "esp32-ant"])
def test_the_rover_follows_the_food_round_a_corner(tmp_path, rig_name):
    report = power_up(tmp_path, rig_name, seconds=7)
    assert report.ending == "time up"
    assert report.plant["posts"] == 0
    assert (report.plant["x"], report.plant["y"]) == pytest.approx((0.4, -0.4), abs=0.03)


def test_a_simulated_rig_runs_standalone_from_its_own_start(tmp_path):
    script = """
from evoboard_vm import loop
def run(self):
    cart = self.rig.plant
    before = (cart.x, cart.v)
    cart.start(0)
    print("unmoved" if before == (cart.x, cart.v) else "moved")
    run_ticks(self, 400)
    print("centred" if abs(cart.x) < 0.05 else "astray")
run_ticks, loop.Loop.run = loop.Loop.run, run
"""
    printed = power_up(tmp_path, "pico-cart", script, rig="sim-cart").printed
    assert "unmoved\ncentred" in printed


def test_the_slew_rate_holds_within_a_long_action(tmp_path):
    report = power_up(tmp_path, "esp32-ant", seconds=5)
    speeds = [0.4 * (duties.get("32", 0) - duties.get("33", 0)) / 65535 for _, duties in report.journal]
    assert (min(speeds), max(speeds)) == pytest.approx((-0.1, 0.2), abs=1e-3)
    assert max(abs(b - a) for a, b in pairwise(speeds)) == pytest.approx(4.0 * 0.02, abs=1e-3)


@pytest.mark.parametrize("rig_name", ["pico-ant", "esp32-ant"])
def test_readings_are_in_physical_units(tmp_path, rig_name):
    code = """
plant = bench.plant
plant.ranger.show(1.234)
plant.step = lambda seconds: plant.imu.feel((-3.0, 20.0, 7.5), (0.5, -8.0, -1.25))
for _ in range(5):
    bench.advance(20000)
    rig.read()
imu = rig.inputs[1].source.built_on
sources = [imu.accel_x, imu.accel_y, imu.gyro_x, imu.gyro_y, rig.inputs[0].source.source]
for source in sources[:4]:
    source.sample()
print(json.dumps([each.value / 32768 for each in rig.inputs] + [s.value * s.resolution for s in sources]))
"""
    expected = [0, 7.5, -1.25, 6.0, -3.0, 20.0, 0.5, -8.0, 1.234]
    assert on_bench(tmp_path, rig_name, code) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("rig_name", ["pico-cart", "esp32-cart"])
@pytest.mark.parametrize("speed", [0.6, -0.3])
def test_the_encoder_gives_position_and_speed(tmp_path, rig_name, speed):
    code = f"""
bench.plant.is_held = False
bench.plant.v = {speed}
bench.plant.x = 0.0
for _ in range(110):
    bench.advance(20000)
    rig.read()
print(json.dumps([bench.plant.x] + [each.value / 32768 for each in rig.inputs[:2]]))
"""
    true_x, x, v = on_bench(tmp_path, rig_name, code)
    assert x == pytest.approx(true_x, abs=0.0005)
    assert v == pytest.approx(speed, abs=0.015)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("bench.plant.imu.bus.clear()", "cannot open MPU6050(4, 5)"),
        ("bench.plant.imu.registers[0x75] = 0x12", "not an MPU-6050"),
        ("source = source.replace('Analog(26)', 'Analog(20)')", "cannot open Analog(20)"),
        (
            "from evoboard_vm.drivers.hbridge import HBridge\nimport builtins\nbuiltins.HBridge = HBridge\n"
            "source = source.replace('Servo(15)', 'HBridge(15, 16)')",
            "pin 14 shares its PWM frequency",
        ),
        (
            "source = source.replace('Servo(14)', 'Servo(0)').replace('Servo(15)', 'Servo(16)')",
            "pins 0 and 16 share one PWM output",
        ),
    ],
)
def test_wiring_mistakes_are_named(tmp_path, change, complaint):
    code = """
from evoboard_vm.rig import load
try:
    load(source).open()
except ValueError as error:
    print(error)
"""
    assert complaint in run_micropython(tmp_path, bench_script("pico-ant") + change + code)


def test_an_output_function_adds_a_garbage_collection_to_the_time_bound(tmp_path):
    code = """
from evoboard_vm import timing
from evoboard_vm.channels import Output
output = Output("U", "", lambda value: None)
output.bind(1.0, -1.0, 1.0, 20000)
stand_in = output.writer(False)
print(json.dumps([timing.collection_time(work) for work in (rig.read, lambda: stand_in(1))]))
"""
    of_drivers, of_function = on_bench(tmp_path, "pico-cart", code)
    assert of_drivers == 0 < of_function


@settings(max_examples=200, derandomize=True)
@given(st.floats(-6, 7.9), st.sampled_from([-1, 1]), st.integers(-fixed.LIMIT, fixed.LIMIT))
def test_a_gain_matches_floats(exponent, sign, value):
    factor = sign * 10**exponent
    exact = max(-fixed.LIMIT, min(fixed.LIMIT, value * factor))
    names = {"x": value}
    exec("\n".join(scaled(Gain(factor))), names)
    assert names["x"] == pytest.approx(exact, rel=2e-4, abs=2)


def test_an_output_keeps_to_the_tighter_limit_and_to_its_slew_rate():
    driven = []
    output = Output("VALVE", "%", driven.append, centre=50, full=50, limits=(10, 90), slew=1000, safe=20)
    rig = Rig(period=0.02, inputs=[], outputs=[output])
    rig.bind(0, [], [(1.0, 0.0, 70.0)], [], [0], [])
    rig.open()
    rig.path.connect(armed=True)
    for wanted in [fixed.LIMIT] * 4 + [-fixed.LIMIT] * 4 + [fixed.LIMIT] * 2:
        rig.path.write(rig.signals, [0, 0, 0, wanted])
    output.make_safe()
    assert driven == [40, 60, 70, 70, 50, 30, 10, 10, 30, 50, 20]


def test_a_driver_that_cannot_write_or_release_is_refused():
    class NeverStops(Drive):
        def write(self, level):
            pass

    for driver in (NeverStops(), MotorPair(HBridge(1, 2), HBridge(3, 4))):
        with pytest.raises(RigError, match=f"FORCE: {type(driver).__name__} lacks"):
            Output("FORCE", "N", driver, full=1)
        with pytest.raises(RigError, match=f"MotorPair: {type(driver).__name__} lacks"):
            MotorPair(HBridge(5, 6), driver)
