"""The units that suit a term. In a unit `u` the machine holds value / u, so a small unit is a fine one."""

import math
from typing import NamedTuple

from evoboard.trees.scaling.intervals import LARGEST
from evoboard.trees.scaling.terms import LEAST_BIT, LIMIT, Quantity, Term, Tree

TOO_COARSE = 40
"""An error of so many tolerances is about 1% of an output."""
SAFETY = 16
"""Where a unit has to be chosen anyway, it is this much finer than the tolerance asks."""
HEADROOM = 4
"""And it leaves this much room for readings beyond their ranges."""


class Window(NamedTuple):
    finest: float
    """Anything finer saturates."""
    coarsest: float
    """Anything coarser loses digits that matter."""

    def admits(self, unit: float) -> bool:
        return self.finest <= abs(unit) <= self.coarsest

    def nearest(self, unit: float) -> float:
        """The magnitude of `unit`, moved into the window by a power of two where there is room for that."""
        unit = abs(unit)
        if self.admits(unit):
            return unit
        roomy = min(HEADROOM * self.finest, self.coarsest)
        wanted = roomy if unit < self.finest else max(self.coarsest / 2, roomy)
        shift = math.log2(wanted) - math.log2(unit)
        exact = (bounded(unit * 2.0 ** min(each(shift), 1000)) for each in (math.ceil, math.floor))
        return next((each for each in exact if self.admits(each)), wanted)


def bounded(unit: float) -> float:
    """Keeps absurd formulas from dividing by zero or infinity here."""
    return math.copysign(min(max(abs(unit), 1 / LARGEST), LARGEST), unit)


def window(quantity: Quantity, *others: Quantity) -> Window:
    """The others have to fit the same unit."""
    finest = max(map(finest_unit, (quantity, *others)))
    return Window(finest, max(finest, bounded(quantity.tolerance / LEAST_BIT / SAFETY)))


def finest_unit(quantity: Quantity) -> float:
    tolerable = quantity.tolerance / LEAST_BIT
    unit = quantity.held / LIMIT
    if math.isinf(unit):
        unit = max(quantity.size / LIMIT, min(tolerable / SAFETY, 1.0))
    # If the extremes leave no digits for ordinary values, the extremes give way.
    return bounded(max(tolerable, 1.0) if unit > max(TOO_COARSE * tolerable, 1.0) else unit)


def integral_window(term: Term, tree: Tree) -> Window:
    """With room to wind up in, as far as that costs the outputs no digit."""
    shares = [
        LEAST_BIT * actuator.scale / root.tolerance
        for root, actuator in zip(tree.roots, tree.interface.actuators, strict=True)
        if root.tolerance
    ]
    lossless = term.tolerance * min(1.0, *shares) / LEAST_BIT if term.tolerance < math.inf else math.inf
    finest = max(finest_unit(term), min(term.usual.reach / LIMIT, lossless))
    return Window(finest, max(finest, bounded(term.tolerance / LEAST_BIT)))
