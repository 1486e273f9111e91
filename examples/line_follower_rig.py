"""The line follower on a Raspberry Pi Pico. docs/line-follower.md has the wiring."""

from evoboard_vm.drivers.analog import Analog
from evoboard_vm.drivers.hbridge import HBridge
from evoboard_vm.drivers.pairs import SensorPair
from evoboard_vm.drivers.switch import Switch
from evoboard_vm.rig import Input, Output, Rig

# What one sensor reads over the floor and over the line, as shares of 3.3 V.
FLOOR = 0.1
TAPE = 0.82
GAIN = 0.9 / (TAPE - FLOOR)

eyes = SensorPair(Analog(26), Analog(27))

rig = Rig(
    period=0.01,
    inputs=[
        Input("SIDE", "", eyes.difference, gain=GAIN, ready=(-0.5, 0.5)),
        # Too little means that the line is lost; too much, that the robot has been picked up.
        Input("LINE", "", eyes.mean, gain=GAIN, offset=-FLOOR * GAIN, trip=(0.08, 1.0)),
        Input("PACE", "m/s", Analog(28), gain=0.4, offset=0.1),
        Input("START", "", Switch(10), ready=(1, 1)),
    ],
    outputs=[
        Output("LEFT", "", HBridge(forward=12, backward=13), slew=20),
        Output("RIGHT", "", HBridge(forward=14, backward=15), slew=20),
    ],
)
