"""The balancer on a Raspberry Pi Pico. docs/balancer.md has the wiring."""

import math

from evoboard_vm.drivers.analog import Analog
from evoboard_vm.drivers.attitude import Attitude
from evoboard_vm.drivers.derived import Rate
from evoboard_vm.drivers.encoder import Encoder
from evoboard_vm.drivers.hbridge import HBridge
from evoboard_vm.drivers.mpu6050 import MPU6050
from evoboard_vm.drivers.pairs import MotorPair, SensorPair
from evoboard_vm.rig import Input, Output, Rig

METRES_PER_EDGE = 2 * math.pi * 0.034 / 660

attitude = Attitude(MPU6050(sda=4, scl=5))
wheels = SensorPair(Encoder(a=6, b=7), Encoder(a=8, b=9))
motors = MotorPair(HBridge(forward=12, backward=13), HBridge(forward=14, backward=15))

rig = Rig(
    period=0.01,
    inputs=[
        Input("TILT", "rad", attitude.tilt, trip=(-0.6, 0.6), ready=(-0.1, 0.1)),
        Input("TILT-RATE", "rad/s", attitude.tilt_rate, ready=(-0.3, 0.3)),
        Input("SPEED", "m/s", Rate(wheels.mean, 4), gain=METRES_PER_EDGE, trip=(-0.9, 0.9), stuck_after=0.5),
        Input("TURN", "rad/s", attitude.turn_rate, trip=(-6.0, 6.0)),
        Input("WANT-SPEED", "m/s", Analog(26), gain=0.6, offset=-0.3),
        Input("WANT-TURN", "rad/s", Analog(27), gain=4.0, offset=-2.0),
        Input("CALIBRATED", "", attitude.calibrated, ready=(1, 1)),
    ],
    outputs=[Output("DRIVE", "", motors.drive), Output("STEER", "", motors.steer)],
)
