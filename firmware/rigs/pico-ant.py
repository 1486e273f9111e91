"""`ant` on a Raspberry Pi Pico: a rover on two continuous-rotation servos. Food is a post that it can topple.

Each action lasts one period. Adjust the speeds until MOVE covers one 20 cm cell and a turn is a quarter.
"""

from evoboard_vm.drivers.analog import Analog
from evoboard_vm.drivers.derived import Below
from evoboard_vm.drivers.mpu6050 import MPU6050
from evoboard_vm.drivers.ranger import Ranger
from evoboard_vm.drivers.servo import Servo
from evoboard_vm.rig import Input, Output, Rig

imu = MPU6050(sda=4, scl=5)

rig = Rig(
    period=1.0,
    inputs=[
        Input("FOOD-AHEAD", "", Below(Ranger(trigger=6, echo=7), 0.3)),
        Input("UPRIGHT", "m/s^2", imu.accel_z, trip=(5.0, None), ready=(8.5, None)),
        Input("TURNING", "rad/s", imu.gyro_z, ready=(-0.4, 0.4)),
        # Through a divider that passes a third of the voltage.
        Input("BATTERY", "V", Analog(26), gain=3 * 3.3, trip=(4.4, None)),
    ],
    outputs=[
        Output("LEFT-WHEEL", "m/s", Servo(14), full=0.4, slew=4.0),
        Output("RIGHT-WHEEL", "m/s", Servo(15), full=-0.4, slew=4.0),  # Mounted the other way round.
    ],
    actions={
        "MOVE": {"LEFT-WHEEL": 0.2, "RIGHT-WHEEL": 0.2},
        "LEFT": {"LEFT-WHEEL": -0.1, "RIGHT-WHEEL": 0.1},
        "RIGHT": {"LEFT-WHEEL": 0.1, "RIGHT-WHEEL": -0.1},
    },
)
