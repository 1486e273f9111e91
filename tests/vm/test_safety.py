"""Each reason to stop, seen at the pins. Episodes' own reasons are in tests/host/test_episodes.py."""

import json

import pytest

from evoboard.board.firmware import SHIPPED
from rig_bench import PUSHING, REAL_RIGS, has_moved, is_safe, power_up, run_micropython, wiring

FAULT_AT = 1_500_000
INTERRUPT = "def interrupt():\n    raise KeyboardInterrupt\n"


def with_fault(folder, rig_name, fault, script="", **options):
    return power_up(folder, rig_name, f"{script}\nbench.at({FAULT_AT}, lambda: {fault})", **options)


def assert_stopped(rig_name, report, cause, within_ms):
    assert cause in report.printed
    assert report.ending == "reset"
    assert is_safe(rig_name, report.duties)
    assert not is_safe(rig_name, report.journal[-2][1])
    assert FAULT_AT <= report.changed <= FAULT_AT + 1000 * within_ms


@pytest.mark.parametrize("rig_name", REAL_RIGS)
def test_nothing_moves_without_autostart(tmp_path, rig_name):
    report = power_up(tmp_path, rig_name, autostart=False)
    assert report.ending == "returned"
    assert len(report.duties) >= 2
    assert not any(any(duties.values()) for _, duties in report.journal)


@pytest.mark.parametrize(
    ("rig_name", "obstacle"), [("esp32-cart", "presses_start = False"), ("pico-ant", "tilt = 0.6")]
)
def test_a_start_at_power_up_waits_until_ready(tmp_path, rig_name, obstacle):
    report = power_up(tmp_path, rig_name, f"bench.plant.{obstacle}", seconds=5)
    assert report.ending == "time up"
    assert not any(any(duties.values()) for _, duties in report.journal)


@pytest.mark.parametrize("rig_name", ["pico-ant", "esp32-ant"])
@pytest.mark.parametrize(
    ("fault", "cause", "within_ms"),
    [
        ("setattr(bench.plant, 'tilt', 1.3)", "UPRIGHT is 2.6", 21),
        ("bench.millivolts.update({bench.plant.battery: 1300})", "BATTERY is 3.", 21),
        ("bench.plant.imu.bus.clear()", "MPU6050(", 21),
        ("bench.plant.imu.fall_asleep()", "stopped changing", 150),
        ("setattr(bench.plant.ranger, 'is_connected', False)", "no echo", 480),
    ],
    ids=["tipped over", "flat battery", "MPU unplugged", "MPU asleep", "ranger unplugged"],
)
def test_a_trip_or_failed_sensor_stops_an_action_midway(tmp_path, rig_name, fault, cause, within_ms):
    assert_stopped(rig_name, with_fault(tmp_path, rig_name, fault), cause, within_ms)


@pytest.mark.parametrize("rig_name", ["pico-cart", "esp32-cart"])
def test_an_unplugged_encoder_stops_the_motor(tmp_path, rig_name):
    fault = "setattr(bench.plant.disc, 'is_connected', False)"
    assert_stopped(rig_name, with_fault(tmp_path, rig_name, fault), "X failed: it does not change", 560)


def test_missed_edges_stop_the_motor(tmp_path):
    script = """
def skip_edges():
    for _ in range(6):
        bench.levels[2] ^= 1
        bench.drive_pin(3, 1 - bench.levels[3])
"""
    assert_stopped("pico-cart", with_fault(tmp_path, "pico-cart", "skip_edges()", script), "edges come", 21)


def test_a_runaway_controller_trips_at_the_end_of_the_track(tmp_path):
    report = power_up(tmp_path, "pico-cart", controller=PUSHING)
    assert "X is 1.5" in report.printed
    assert has_moved("pico-cart", report) and is_safe("pico-cart", report.duties)


def cart_rig_with(folder, reading, script=""):
    """pico-cart with one more input, which calls `bench.reading`."""
    text = (SHIPPED / "pico-cart.py").read_text()
    extra = 'inputs=[Input("EXTRA", "", lambda: __import__("bench").reading()),'
    (folder / "mine.py").write_text(text.replace("inputs=[", extra))
    fault = f"setattr(bench, 'reading', lambda: {reading})"
    return with_fault(
        folder, "pico-cart", fault, f"{script}\nbench.reading = lambda: 0", rig=folder / "mine.py"
    )


def test_an_exception_stops_the_motor(tmp_path):
    assert_stopped("pico-cart", cart_rig_with(tmp_path, "1 // 0"), "line 18: ZeroDivisionError", 21)


def test_a_reading_that_is_not_a_number_stops_the_motor(tmp_path):
    assert_stopped("pico-cart", cart_rig_with(tmp_path, "float('nan')"), "EXTRA failed", 21)


def test_repeated_overruns_stop_the_motor(tmp_path):
    report = cart_rig_with(tmp_path, "bench.advance(25000) or 0")
    assert_stopped("pico-cart", report, "repeated overruns", 150)
    assert "5 overruns" in report.printed


def test_one_overrun_is_only_counted(tmp_path):
    script = INTERRUPT + "bench.at(3000000, interrupt)"
    report = cart_rig_with(
        tmp_path, "setattr(bench, 'reading', lambda: 0) or bench.advance(70000) or 0", script
    )
    assert "stopped by Ctrl-C" in report.printed and "1 overruns" in report.printed


@pytest.mark.parametrize("rig_name", REAL_RIGS)
def test_ctrl_c_stops_the_motors(tmp_path, rig_name):
    assert_stopped(rig_name, with_fault(tmp_path, rig_name, "interrupt()", INTERRUPT), "Ctrl-C", 1)


def test_a_second_ctrl_c_cannot_cut_the_stop_short(tmp_path):
    script = """
def interrupt_twice():
    def interrupted(pin):
        bench.on_duty = lambda pin: None
        raise KeyboardInterrupt
    bench.on_duty = interrupted
    raise KeyboardInterrupt
"""
    assert_stopped("esp32-ant", with_fault(tmp_path, "esp32-ant", "interrupt_twice()", script), "Ctrl-C", 1)


@pytest.mark.parametrize("paired", [False, True])
def test_a_failing_output_does_not_keep_the_others_running(tmp_path, paired):
    script = """
def break_left_motor():
    bench.on_duty = lambda pin: 1 // 0 if pin in (25, 26) else None
"""
    rig = rover_with_a_motor_pair(tmp_path) if paired else None
    report = with_fault(tmp_path, "esp32-ant", "break_left_motor()", script, rig=rig)
    assert report.journal[-2][1]["32"] > 0
    assert (report.duties[32], report.duties[33], report.ending) == (0, 0, "reset")


def rover_with_a_motor_pair(folder):
    text = (SHIPPED / "esp32-ant.py").read_text().replace("HBridge(25, 26)", "pair.drive")
    text = text.replace("HBridge(32, 33)", "pair.steer").replace('"RIGHT-WHEEL": 0.2', '"RIGHT-WHEEL": 0')
    pair = "from evoboard_vm.drivers.pairs import MotorPair\n"
    pair += "pair = MotorPair(HBridge(25, 26), HBridge(32, 33))\n"
    (folder / "pair.py").write_text(text.replace("imu = ", pair + "imu = "))
    return folder / "pair.py"


def test_a_motor_pair_opens_both_motors_even_if_nothing_steers(tmp_path):
    rig = rover_with_a_motor_pair(tmp_path)
    rig.write_text(rig.read_text().replace("pair.steer", "lambda speed: None"))
    assert power_up(tmp_path, "esp32-ant", rig=rig, autostart=False).duties == {25: 0, 26: 0, 32: 0, 33: 0}


def test_a_stop_leaves_a_motor_off_wherever_its_centre_is(tmp_path):
    text = (SHIPPED / "pico-cart.py").read_text()
    fan = 'outputs=[Output("FAN", "%", HBridge(12, 13), centre=50, full=50), '
    (tmp_path / "fan.py").write_text(text.replace("outputs=[", fan))
    report = with_fault(tmp_path, "pico-cart", "interrupt()", INTERRUPT, rig=tmp_path / "fan.py")
    assert report.duties == {12: 0, 13: 0, 14: 0, 15: 0}


def test_the_watchdog_catches_a_hung_loop_and_the_board_stays_disarmed(tmp_path):
    hung = cart_rig_with(tmp_path, "bench.advance(10**9)")
    assert hung.ending == "watchdog"
    assert hung.now < FAULT_AT + 280_000
    after = power_up(tmp_path, "pico-cart")
    assert "disarmed after a reset" in after.printed
    assert after.duties == {14: 0, 15: 0} and not has_moved("pico-cart", after)


@pytest.mark.parametrize("rig_name", ["pico-cart", "esp32-cart"])
def test_a_trip_latches_until_the_power_is_cut(tmp_path, rig_name):
    assert has_moved(rig_name, power_up(tmp_path, rig_name, controller=PUSHING))
    assert not has_moved(rig_name, power_up(tmp_path, rig_name, controller=PUSHING))
    (tmp_path / "reset.json").unlink()
    assert has_moved(rig_name, power_up(tmp_path, rig_name, controller=PUSHING))


def cut_the_power(folder):
    (folder / "reset.json").unlink()


def test_an_esp32_is_switched_off_by_the_first_line_that_it_runs_after_a_watchdog_reset(tmp_path):
    (tmp_path / "boot.py").write_text(own := "print('own boot.py', bench.duties)\n")
    hung = with_fault(tmp_path, "esp32-cart", "bench.advance(10**9)")
    assert hung.ending == "watchdog" and any(hung.duties.values())
    script = wiring("esp32-cart") + "print(bench.duties)\nexec(open('boot.py').read())"
    before, after = run_micropython(tmp_path, script).splitlines()
    assert "65535" in before and after.startswith("own boot.py") and "65535" not in after
    assert (tmp_path / "boot.py").read_text() == own and not (
        tmp_path / "evoboard_store/switch_off.py"
    ).exists()


@pytest.mark.parametrize("rig_name", ["pico-ant", "esp32-ant"])
def test_a_brown_out_does_not_start_the_machine_again(tmp_path, rig_name):
    assert has_moved(rig_name, power_up(tmp_path, rig_name, seconds=2))
    for seconds in (1, 3):  # The supply fails again before it is steady, and then holds.
        cut_the_power(tmp_path)
        report = power_up(tmp_path, rig_name, seconds=seconds)
        assert "the power failed while it ran" in report.printed and not has_moved(rig_name, report)
    cut_the_power(tmp_path)
    assert has_moved(rig_name, power_up(tmp_path, rig_name, seconds=2))


def test_after_a_brown_out_only_a_fresh_press_of_the_button_starts_it(tmp_path):
    jammed = "bench.plant.x = 0.5\nbench.levels[10] = 0\n"
    assert has_moved("pico-cart", power_up(tmp_path, "pico-cart", seconds=2))
    cut_the_power(tmp_path)
    assert not has_moved("pico-cart", power_up(tmp_path, "pico-cart", jammed, seconds=3))
    cut_the_power(tmp_path)
    assert has_moved("pico-cart", power_up(tmp_path, "pico-cart", seconds=2))


def test_a_rig_may_ask_to_resume_after_a_power_cut(tmp_path):
    text = (SHIPPED / "pico-ant.py").read_text().replace("period=1.0,", "period=1.0, resumes=True,")
    (tmp_path / "resumes.py").write_text(text)
    for _ in range(2):
        assert has_moved("pico-ant", power_up(tmp_path, "pico-ant", rig=tmp_path / "resumes.py", seconds=2))
        cut_the_power(tmp_path)


WATCHED = """
import json
from evoboard_vm.rig import Input, Output, Rig, Trip, Warming
now = [0, 0]
rig = Rig(period=0.02, inputs=[Input("X", "", lambda: now[0], {})], outputs=[Output("U", "", lambda u: None)])
rig.bind(0, [(1.0, False)], [(1.0, -1.0, 1.0)], [], [0], [])
rig.open()
tripped_at = None
for beat in range(1000):
    now[:] = ({})(beat)
    try:
        rig.read()
    except Trip:
        tripped_at = beat
        break
    rig.signals[rig.outputs[0].slot] = round(now[1] * 32768)
print(json.dumps(tripped_at))
"""
STUCK, WARMING = "stuck_after=0.5", 'warming=Warming("U", by=2, within=2)'


@pytest.mark.parametrize(
    ("watch", "reading_and_output", "beat"),
    [
        pytest.param(STUCK, "min(t, 50), 0.6", None, id="holds its target"),
        pytest.param(STUCK, "min(t, 50), 0.6 if t > 52 else -0.5", None, id="brakes, then holds"),
        pytest.param(STUCK, "0, 0.6", 26, id="never moves"),
        pytest.param(STUCK, "min(t, 50) ** 2, 0.6", 76, id="freezes at speed"),
        pytest.param(STUCK, "min(t, 50), 0.3 + max(0, t - 100) / 500", 252, id="the push keeps growing"),
        pytest.param(STUCK, "min(t, 50), 1.0", 76, id="at its limit"),
        pytest.param(STUCK, "0, 0.2", None, id="a weak push"),
        pytest.param(WARMING, "20 + t / 40, 1.0", None, id="warms"),
        pytest.param(WARMING, "60, 0.5", None, id="holds its heat"),
        pytest.param(WARMING, "60 - min(t, 30) / 3 + max(0, t - 30) / 20, 1.0", None, id="cold food goes in"),
        pytest.param(WARMING, "20 + t / 100, 1.0", 101, id="warms too slowly"),
        pytest.param(WARMING, "20, 1.0 if t % 10 else 0.5", 126, id="dips hide nothing"),
    ],
)
def test_a_reading_that_does_not_answer_the_drive(tmp_path, watch, reading_and_output, beat):
    script = WATCHED.format(watch, f"lambda t: ({reading_and_output})")
    assert json.loads(run_micropython(tmp_path, script)) == (beat and pytest.approx(beat, abs=2))
