"""The most accurate formula of each size, and how size is weighed against error."""

import bisect
import math
from collections.abc import Iterable

from evoboard.regression.nodes import Sum

EXACT = 1e-13
"""An error this small is the floats' own."""
NODE_COST = 4.0
"""What a node must add to twice the log-likelihood. Picked from thousands, some gain that much by chance."""
FEW_POINTS, FREE_SIZE = 12, 4
"""Through a handful of points a straight line is what anyone tries first, so it costs nothing."""
MOST_TELLING_ROWS = 1500
"""However many rows there are, a node must earn its place in a formula that people read."""


def badness(formula: Sum, rows: float, strictness: float = 1.0) -> float:
    """An information criterion, per row. With few rows, each constant and choice uses some of them up."""
    rows = min(rows, MOST_TELLING_ROWS)
    free_rows = rows - formula.constants - len(formula.nodes) / 3
    if free_rows <= 0 and formula.nodes:
        return (
            math.log(EXACT) + formula.size
            if formula.error <= EXACT and formula.constants < rows
            else math.inf
        )
    size = max(formula.size - FREE_SIZE, 0) if rows <= FEW_POINTS else formula.size
    return math.log(formula.error + EXACT) + strictness * NODE_COST * size / max(free_rows, 0.3)


class Front:
    """Formulas by size, each more accurate than all that are smaller."""

    def __init__(self, formulas: Iterable[Sum] = ()) -> None:
        self.formulas: list[Sum] = []
        self._sizes: list[int] = []
        for each in formulas:
            self.add(each)

    def bar(self, size: int) -> float:
        """The error that a formula of this size must beat."""
        at = bisect.bisect_right(self._sizes, size)
        error = self.formulas[at - 1].error if at else math.inf
        return error if error > EXACT else 0.0

    def add(self, formula: Sum) -> None:
        if formula.error < self.bar(formula.size):
            error = max(formula.error, EXACT)
            self.formulas = [
                each for each in self.formulas if each.size < formula.size or (each.error < error > EXACT)
            ]
            bisect.insort(self.formulas, formula, key=lambda each: each.size)
            self._sizes = [each.size for each in self.formulas]
