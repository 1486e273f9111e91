"""`cart` on a Raspberry Pi Pico: a motor pulls the cart along a track, and an encoder follows it.

X is 0 wherever the cart stands when the rig opens, so put it in the middle first. Then move it to its
start and hold the button.
"""

from evoboard_vm.drivers.derived import Rate
from evoboard_vm.drivers.encoder import Encoder
from evoboard_vm.drivers.hbridge import HBridge
from evoboard_vm.drivers.switch import Button
from evoboard_vm.rig import Input, Output, Rig

METRES_PER_EDGE = 0.0005
track = Encoder(a=2, b=3)

rig = Rig(
    period=0.02,
    inputs=[
        Input("X", "m", track, gain=METRES_PER_EDGE, trip=(-1.5, 1.5), stuck_after=0.5),
        Input("V", "m/s", Rate(track), gain=METRES_PER_EDGE, trip=(-1.5, 1.5)),
        Input("START", "", Button(10), ready=(1, 1)),
    ],
    outputs=[Output("FORCE", "N", HBridge(forward=14, backward=15), full=1.0)],
)
