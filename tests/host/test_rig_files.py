import dataclasses

import pytest

from evoboard.board.firmware import SHIPPED
from evoboard.board.rigs import load_rig
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator, Interface, Sensor
from evoboard_sim.problems.ant import Ant
from evoboard_sim.problems.cart import Cart
from evoboard_vm import rig as device_rig

CART = (SHIPPED / "pico-cart.py").read_text()
ANT = (SHIPPED / "esp32-ant.py").read_text()


def written(folder, text):
    path = folder / "mine.py"
    path.write_bytes(text.encode())
    return path


def test_the_pc_can_read_limits_and_slew_rates():
    output = load_rig("ESP32-ant").rig.outputs[0]
    assert (output.name, output.low, output.high, output.slew) == ("LEFT-WHEEL", -0.4, 0.4, 4.0)


def test_what_a_rig_prints_stays_out_of_standard_output(tmp_path, capsys):
    load_rig(written(tmp_path, "print('hello')\n" + CART))
    assert capsys.readouterr() == ("", "hello\n")


def test_a_bom_and_crlf_change_nothing(tmp_path):
    rig = load_rig(written(tmp_path, "\ufeff" + CART.replace("\n", "\r\n")))
    assert rig.bound_to(Cart().interface) == load_rig("pico-cart").bound_to(Cart().interface)


@pytest.mark.parametrize(
    ("text", "old", "new", "complaint"),
    [
        (
            CART,
            "Button(10)",
            "Button(14)",
            r"line \d+: pin 14 is used twice, by HBridge\(14, 15\) and Button",
        ),
        (CART, "Button(10)", "Button", "START: the source must be a sensor driver"),
        (CART, "Button(10)", "Swich(10)", r"line 21: NameError"),
        (CART, "ready=(1, 1)", "ready=1", r"START: write ready=\(low, high\)"),
        (CART, "(-1.5, 1.5)", "(1.5, -1.5)", "low first"),
        (CART, "(-1.5, 1.5)", "(float('nan'), 1.5)", "X: write trip="),
        (CART, "trip=", "trips=", "unexpected keyword argument 'trips'"),
        (CART, '"START"', '"X"', "the name X is used twice"),
        (CART, '"START"', '"start"', "bad name 'start'"),
        (CART, "full=1.0", "safe=3", "give a safe value from -1 to 1"),
        (CART, "period=0.02", "period=0.02, real_time=False", "only a simulated rig"),
        (CART, "period=0.02", "period=0", "period is from"),
        (CART, "rig = Rig(", "robot = Rig(", "does not define a rig"),
        (CART, "rig = Rig(", "rig = Rig((", r"line \d+"),
        (CART, "METRES_PER_EDGE = ", "import machine\nMETRES_PER_EDGE = ", "the PC reads this file too"),
        (ANT, '"LEFT-WHEEL": 0.2', '"LEFT": 0.2', "MOVE sets LEFT, which is not an output"),
        (ANT, '"LEFT-WHEEL": 0.2', '"LEFT-WHEEL": 2', "beyond its limits"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_mistake_gets_one_line(tmp_path, text, old, new, complaint):
    with pytest.raises(EvoboardError, match=complaint) as refusal:
        load_rig(written(tmp_path, text.replace(old, new)))
    assert "\n" not in str(refusal.value)


def test_an_unknown_name_lists_the_shipped_rigs():
    with pytest.raises(EvoboardError, match="pico-cart"):
        load_rig("pico")


@pytest.mark.parametrize(
    ("text", "old", "new", "problem", "complaint"),
    [
        (CART, "0.02", "0.01", Cart, "its period is 0.01 s and the controller's 0.02 s"),
        (CART, '"V"', '"SPEED"', Cart, "no input V; it has X, SPEED, START"),
        (CART, '"m/s"', '"cm/s"', Cart, "gives V in 'cm/s'"),
        (CART, '"FORCE"', '"MOTOR"', Cart, "no output FORCE"),
        (CART, "full=1.0", "safe=0.5", Cart, "FORCE is safe at 0.5, but should be at 0"),
        (CART, "full=1.0", "slew=1e-9", Cart, "slew is too slow"),
        (ANT, '"MOVE":', '"GO":', Ant, "no action MOVE"),
    ],
    ids=lambda value: "" if "\n" in str(value) else None,
)
def test_a_mismatch_with_the_controller_is_refused(tmp_path, text, old, new, problem, complaint):
    with pytest.raises(EvoboardError, match=complaint):
        load_rig(written(tmp_path, text.replace(old, new))).bound_to(problem().interface)


def test_scales_and_order_come_from_the_interface(tmp_path):
    text = """
from evoboard_vm.rig import Input, Output, Rig
rig = Rig(
    period=0.1,
    inputs=[Input("I", "A", lambda: 3e-6), Input("P", "Pa", lambda: 101325, trip=(None, 100000))],
    outputs=[Output("PUMP", "rpm", print, full=9000)],
)"""
    sensors = (Sensor("P", "Pa", 0, 200_000), Sensor("I", "A", 0, 1e-5))
    interface = Interface(sensors, (Actuator("PUMP", "rpm", 0, 8000),), period=0.1)
    rig = device_rig.load(load_rig(written(tmp_path, text)).bound_to(interface))
    rig.open()
    rig.read()
    assert [each.value for each in rig.sensors] == [sensors[0].encode(101325), sensors[1].encode(3e-6)]
    assert (rig.actuators[0].least, rig.actuators[0].most) == (0, interface.actuators[0].encode(8000))
    with pytest.raises(device_rig.Trip, match=r"P is 1\.013e\+05 Pa"):
        rig.check_trips()
    with pytest.raises(EvoboardError, match="packs many cases"):
        bits = dataclasses.replace(interface, sensors=(Sensor("I", "A", type="bits"),))
        load_rig(tmp_path / "mine.py").bound_to(bits)
