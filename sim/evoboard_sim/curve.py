"""Symbolic regression: find a formula for one column of numbers in terms of others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem
from evoboard_vm import fixed

OWN_UNITS = (0.25, 128.0)
"""A column whose largest value lies outside is rescaled: its square would vanish or saturate."""
HEADROOM = 4
"""The output is clipped only this far beyond the data, so that clipping is no part of the fit."""
LEAST_LEVELS = 100


@dataclass
class State:
    inputs: list[float]
    wanted: float
    output: float = 0.0


class Curve(Problem[State]):
    """A case is one sample. The raw score is the absolute error; the cost is its square over the variance."""

    varied = False
    score_unit = "absolute error"
    higher_is_better = False
    functions = "+ - * % SRT EXP RLOG"
    random_constants: tuple[float, float] | None = (-2.0, 2.0)
    tolerance: float | None = None
    """A hit is an error within this, and all hits solve the problem."""

    def use_samples(self, columns: Mapping[str, ArrayLike], units: Mapping[str, str] | None = None) -> None:
        """The last column is the one to predict."""
        units = units or {}
        *inputs, (target, wanted) = ((name, np.asarray(each, float)) for name, each in columns.items())
        self.sensors = tuple(
            Sensor(name, units.get(name, ""), each.min(), each.max(), rescaled=_needs_scaling(name, each))
            for name, each in inputs
        )
        reach = HEADROOM * float(np.abs(wanted).max())
        rescaled = _needs_scaling(target, wanted)
        self.actuators = (Actuator(target, units.get(target, ""), -reach, reach, rescaled=rescaled),)
        self.samples: Floats = np.column_stack([*(each for _, each in inputs), wanted])
        self.variance, self.cases = float(wanted.var()), len(wanted)
        self.perfect_hits = None if self.tolerance is None else 1

    def start(self, rng: np.random.Generator, case: int) -> State:
        *inputs, wanted = self.samples[case % len(self.samples)].tolist()
        return State(inputs, wanted)

    def sense(self, state: State) -> list[float]:
        return state.inputs

    def step(self, state: State, output: float) -> None:
        state.output = output

    def cost(self, state: State) -> float:
        return (state.output - state.wanted) ** 2 / self.variance

    def raw(self, state: State) -> float:
        return abs(state.output - state.wanted)

    def hits(self, state: State) -> int:
        return self.tolerance is not None and self.raw(state) <= self.tolerance


def _needs_scaling(name: str, column: Floats) -> bool:
    extent = float(np.abs(column).max())
    rescaled = not OWN_UNITS[0] <= extent <= OWN_UNITS[1]
    require_levels(name, column, extent if rescaled else 1)
    return rescaled


def require_levels(name: str, column: Floats, scale: float) -> None:
    """Refuses a column whose changes would be lost in fixed point."""
    extent, spread = float(np.abs(column).max()), float(np.ptp(column))
    if spread == 0:
        raise EvoboardError(f"{name} never changes, so it can neither explain nor be explained; leave it out")
    if not 1e-100 < extent < 1e100:
        raise EvoboardError(f"{name} reaches {extent:g}; give it in units that bring it nearer to 1")
    if spread / scale * fixed.ONE < LEAST_LEVELS:
        raise EvoboardError(
            f"{name} changes by only {spread:g} around {extent:g}, too little for the board's numbers; "
            f"subtract {column.min():.12g} from it, or leave it out"
        )
