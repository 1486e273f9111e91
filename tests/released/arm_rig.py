"""The pins, calibration and limits of the machine in arm.py, for a Raspberry Pi Pico."""

import math

from evoboard_vm.drivers.analog import Analog
from evoboard_vm.drivers.derived import Rate
from evoboard_vm.drivers.encoder import Encoder
from evoboard_vm.drivers.hbridge import HBridge
from evoboard_vm.drivers.switch import Switch
from evoboard_vm.rig import Input, Output, Rig

RADIANS_PER_EDGE = 2 * math.pi / 1200

shaft = Encoder(a=2, b=3)  # It counts from where the arm hangs at power-up.

rig = Rig(
    period=0.01,
    inputs=[
        Input("ANGLE", "rad", shaft, gain=RADIANS_PER_EDGE, trip=(-2.0, 2.0), stuck_after=0.5),
        Input("SPEED", "rad/s", Rate(shaft), gain=RADIANS_PER_EDGE, ready=(-0.5, 0.5)),
        Input("TARGET", "rad", Analog(26), gain=2.0, offset=-1.0),
        Input("START", "", Switch(10), ready=(1, 1)),
    ],
    outputs=[Output("VOLTS", "V", HBridge(forward=14, backward=15), full=6.0, limits=(-5.0, 5.0), slew=200)],
)
