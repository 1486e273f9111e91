"""The slider as it really is. Only the controller that sets the benchmark's yardstick is evolved on it."""

from dataclasses import dataclass

import numpy as np
from model import Slider, State

SUBSTEPS = 4


@dataclass
class TrueState(State):
    force: float = 0.0


@dataclass
class TrueSlider(Slider):
    lag: float = 0.08
    spread: float = 0.0

    def initial(self, rng: np.random.Generator) -> TrueState:
        return TrueState(super().initial(rng).x)

    def advance(self, state: TrueState, command: float) -> None:
        seconds = self.period / SUBSTEPS
        for _ in range(SUBSTEPS):
            state.force += seconds * (command - state.force) / self.lag
            state.v += seconds * (state.force - self.friction * state.v + state.load) / self.mass
            state.x += seconds * state.v
