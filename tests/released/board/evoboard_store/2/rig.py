"""`cart` with no hardware: the board simulates the cart itself, in real time."""

import random

from evoboard_vm.rig import Input, Output, Rig

PERIOD = 0.02
MASS = 2.0


class Cart:
    def start(self, seed):
        random.seed(seed)
        self.x = random.uniform(-0.75, 0.75)
        self.v = random.uniform(-0.75, 0.75)
        self.force = 0.0

    def push(self, force):
        self.force = force

    def step(self):
        self.x += PERIOD * self.v
        self.v += PERIOD / MASS * self.force


cart = Cart()

rig = Rig(
    period=PERIOD,
    plant=cart,
    inputs=[Input("X", "m", lambda: cart.x, trip=(-2.0, 2.0)), Input("V", "m/s", lambda: cart.v)],
    outputs=[Output("FORCE", "N", cart.push)],
)

rig.bind(1819233885, [(1.0, False), (1.0, False)], [(1.0, -1.0, 1.0)], [0, 1], [0], [])
