"""`ant` on an ESP32: a rover on two geared motors. Food is a post that it can topple.

Each action lasts one period. Adjust the speeds until MOVE covers one 20 cm cell and a turn is a quarter.
"""

from evoboard_vm.drivers.analog import Analog
from evoboard_vm.drivers.derived import Below
from evoboard_vm.drivers.hbridge import HBridge
from evoboard_vm.drivers.mpu6050 import MPU6050
from evoboard_vm.drivers.ranger import Ranger
from evoboard_vm.rig import Input, Output, Rig

imu = MPU6050(sda=21, scl=22)

rig = Rig(
    period=1.0,
    inputs=[
        Input("FOOD-AHEAD", "", Below(Ranger(trigger=18, echo=19), 0.3)),
        Input("UPRIGHT", "m/s^2", imu.accel_z, trip=(5.0, None), ready=(8.5, None)),
        Input("TURNING", "rad/s", imu.gyro_z, ready=(-0.4, 0.4)),
        # Through a divider that passes a third of the voltage.
        Input("BATTERY", "V", Analog(34), gain=3 * 3.3, trip=(4.4, None)),
    ],
    outputs=[
        Output("LEFT-WHEEL", "m/s", HBridge(25, 26), full=0.4, slew=4.0),
        Output("RIGHT-WHEEL", "m/s", HBridge(32, 33), full=0.4, slew=4.0),
    ],
    actions={
        "MOVE": {"LEFT-WHEEL": 0.2, "RIGHT-WHEEL": 0.2},
        "LEFT": {"LEFT-WHEEL": -0.1, "RIGHT-WHEEL": 0.1},
        "RIGHT": {"LEFT-WHEEL": 0.1, "RIGHT-WHEEL": -0.1},
    },
)
