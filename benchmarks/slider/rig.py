"""The slider, simulated on the board. Its motor lags, which the host's model leaves out.

The true mass, friction, delay and lag are in truth.json on the board's flash, which the host never reads.
"""

import json
import random

from evoboard_vm.rig import Input, Output, Rig

PERIOD = 0.02
SUBSTEPS = 4
TARGET_TICKS, LOAD_TICKS = 75, 50


def noise(deviation):
    return 2 * deviation * (random.random() + random.random() + random.random() - 1.5)


class Slider:
    def start(self, seed):
        with open("/truth.json") as file:
            self.truth = json.load(file)
        random.seed(seed)
        self.x, self.target = random.uniform(-0.2, 0.2), random.uniform(-0.2, 0.2)
        self.v = self.force = self.command = 0.0
        self.load = random.uniform(-0.3, 0.3)
        self.target_left = random.randint(TARGET_TICKS // 2, TARGET_TICKS)
        self.load_left = random.randint(LOAD_TICKS // 2, LOAD_TICKS)
        self.commands = [0.0] * (int(self.truth["delay"] / PERIOD) + 2)

    def push(self, command):
        self.command = command

    def step(self):
        truth, seconds = self.truth, PERIOD / SUBSTEPS
        self.commands = [self.command] + self.commands[:-1]
        older = truth["delay"] / PERIOD % 1
        command = (1 - older) * self.commands[-2] + older * self.commands[-1]
        for _ in range(SUBSTEPS):
            self.force += seconds * (command - self.force) / truth["lag"]
            self.v += seconds * (self.force - truth["friction"] * self.v + self.load) / truth["mass"]
            self.x += seconds * self.v
        self.target_left -= 1
        self.load_left -= 1
        if not self.target_left:
            self.target, self.target_left = random.uniform(-0.2, 0.2), TARGET_TICKS
        if not self.load_left:
            self.load, self.load_left = random.uniform(-0.3, 0.3), LOAD_TICKS


slider = Slider()

rig = Rig(
    period=PERIOD,
    plant=slider,
    real_time=False,
    inputs=[
        Input("X", "m", lambda: slider.x + noise(0.001), trip=(-0.9, 0.9)),
        Input("V", "m/s", lambda: slider.v + noise(0.01)),
        Input("TARGET", "m", lambda: slider.target),
    ],
    outputs=[Output("FORCE", "N", slider.push, full=10.0)],
)
