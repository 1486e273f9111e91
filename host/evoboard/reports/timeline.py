"""When each frame of a replay is, and how fast the frames can be played."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from evoboard.reports.drawing import Axis
from evoboard_sim.evaluator import Floats, Integers

SHORTEST_PLAY, LONGEST_PLAY = 2.0, 20.0
"""Seconds that a replay lasts at its usual speed."""
STEPS_PER_SECOND, CASES_PER_SECOND = 32, 2
SPEED_FACTORS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)


class Speed(NamedTuple):
    """A choice in the player's speed control."""

    label: str
    frames_per_second: float
    is_usual: bool


@dataclass(frozen=True)
class Timeline:
    """The frames of a replay, in seconds, steps or cases."""

    times: Floats
    label: str
    clock: Sequence[str]
    """Each time, as the player shows it."""
    natural_pace: float
    """How much of `times` would pass in a second."""
    pace_unit: str

    @classmethod
    def of_ticks(cls, ticks: Integers, period: float, is_machine: bool) -> Self:
        """A period of 1 is the default, which means a second only to a machine."""
        times = ticks.astype(np.float64) * period
        if period == 1 and not is_machine:
            return cls(times, "step", [f"step {tick:,}" for tick in ticks], STEPS_PER_SECOND, " steps/s")
        decimals = max(math.ceil(-math.log10(period)), 0)
        clock = [f"{time:,.{decimals}f} s" for time in times]
        return cls(times, "time (s)", clock, 1, "\N{MULTIPLICATION SIGN} real time")

    @classmethod
    def of_cases(cls, count: int) -> Self:
        clock = [f"case {case + 1:,}" for case in range(count)]
        return cls(np.arange(1, count + 1, dtype=np.float64), "case", clock, CASES_PER_SECOND, " cases/s")

    @property
    def span(self) -> float:
        return float(self.times[-1] - self.times[0]) or 1.0

    @property
    def axis(self) -> Axis:
        first = float(self.times[0])
        return Axis(self.label, (first, first + self.span))

    @property
    def speeds(self) -> list[Speed]:
        usual = self.natural_pace
        while self.span / usual > LONGEST_PLAY:
            usual *= 2
        while self.span / usual < SHORTEST_PLAY:
            usual /= 2
        frames_per_time = (len(self.times) - 1) / self.span
        paces = sorted({self.natural_pace, *(usual * factor for factor in SPEED_FACTORS)})
        return [
            Speed(_fraction(pace) + self.pace_unit, pace * frames_per_time, pace == usual) for pace in paces
        ]


def _fraction(power_of_two: float) -> str:
    return f"{power_of_two:,.0f}" if power_of_two >= 1 else f"1/{1 / power_of_two:,.0f}"
