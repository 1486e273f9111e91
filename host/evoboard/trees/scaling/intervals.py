"""Interval arithmetic. An end may be infinite."""

import math
from dataclasses import dataclass

LARGEST = 1e150
"""Ends beyond this count as infinite, and those below its inverse as zero, so no product of two overflows."""


@dataclass(frozen=True, slots=True)
class Interval:
    low: float
    high: float

    @property
    def reach(self) -> float:
        """The greatest magnitude."""
        return max(-self.low, self.high)

    @property
    def least(self) -> float:
        """The least magnitude."""
        return max(self.low, -self.high, 0.0)

    @property
    def width(self) -> float:
        return self.high - self.low

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(self.least, self.reach)

    def __add__(self, other: "Interval") -> "Interval":
        return between(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        corners = (a * b if a and b else 0.0 for a in (self.low, self.high) for b in (other.low, other.high))
        return between(*corners)

    def __or__(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def inverse(self) -> "Interval":
        if self.least:
            return between(1 / self.low, 1 / self.high)
        return Interval(-math.inf if self.low < 0 else 0.0, math.inf if self.high > 0 else 0.0)

    def minimum(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), min(self.high, other.high))

    def maximum(self, other: "Interval") -> "Interval":
        return Interval(max(self.low, other.low), max(self.high, other.high))

    def clipped(self, bounds: "Interval") -> "Interval":
        return between(*(min(max(end, bounds.low), bounds.high) for end in (self.low, self.high)))

    def exp(self) -> "Interval":
        return between(*(math.exp(min(end, 2 * math.log(LARGEST))) for end in (self.low, self.high)))

    def log(self) -> "Interval":
        """Of the magnitude."""
        return between(*(math.log(end) if end else -math.inf for end in (self.least, self.reach)))


def between(*values: float) -> Interval:
    """The smallest interval that holds them."""
    low, high = (0.0 if abs(end) < 1 / LARGEST else end for end in (min(values), max(values)))
    return Interval(
        -math.inf if low < -LARGEST else min(low, LARGEST),
        math.inf if high > LARGEST else max(high, -LARGEST),
    )


def around_zero(reach: float) -> Interval:
    return between(-reach, reach)


ZERO = between(0.0)
EVERYTHING = around_zero(math.inf)
