"""From the sensors up: how large each term can become."""

import functools
import itertools
import math
import operator

from evoboard.trees.primitives import SIGMA_TERMS
from evoboard.trees.scaling import terms
from evoboard.trees.scaling.intervals import EVERYTHING, LARGEST, ZERO, Interval, around_zero, between
from evoboard.trees.scaling.terms import Cell, Term, Tree

ONE = between(1.0)
USUAL_TICKS, USUAL_SECONDS = 10_000, 60.0
"""An integral is usually no larger than its largest input makes it in the longer of these."""
USUAL_DIVISOR = 0.25
"""A divisor that can be zero is usually at least this share of its reach."""
ROUNDS = 12
"""A cell that grows for longer than this is taken to grow for ever."""
FIXED_RANGES = {
    **dict.fromkeys(["GT", "SIG"], around_zero(1.0)),
    **dict.fromkeys(["LT", "EQ", "NOT", "DU"], between(0.0, 1.0)),
    **dict.fromkeys(["WRAP", "ATG"], around_zero(math.pi)),
    "ACOS": between(0.0, math.pi),
    "INDEX": between(0.0, SIGMA_TERMS - 1),
}


def find_ranges(tree: Tree) -> None:
    ranges, cells, growing = _Pass(tree, is_usual=False).settled(frozenset())
    usual, usual_cells, _ = _Pass(tree, is_usual=True).settled(growing)
    for term in tree.terms:
        term.range, term.usual = ranges.get(term, ZERO), usual.get(term, ZERO)
    for cell in tree.cells:
        cell.range, cell.usual = cells.get(cell, ZERO), usual_cells.get(cell, ZERO)


def usual_least(values: Interval) -> float:
    """The least magnitude, short of the neighbourhood of zero."""
    return values.least or USUAL_DIVISOR * values.reach


def _hull(intervals: list[Interval]) -> Interval:
    return functools.reduce(operator.or_, intervals)


class _Pass:
    def __init__(self, tree: Tree, is_usual: bool) -> None:
        self.tree = tree
        self.is_usual = is_usual
        self.period = tree.interface.period
        self.found: dict[Term, Interval] = {}
        self.cells = {cell: ZERO for cell in tree.cells if cell.starts_at_zero}

    def settled(
        self, frozen: frozenset[Cell]
    ) -> tuple[dict[Term, Interval], dict[Cell, Interval], frozenset[Cell]]:
        """The terms, the cells, and those that grow for ever. A frozen cell keeps the first size it gets."""
        growing: set[Cell] = set()
        for turn in itertools.count():
            self._visit_terms()
            grown = {
                cell: wider
                for cell in self.tree.cells
                if not (cell in frozen and self.cells.get(cell, ZERO).reach)
                and (written := self._written(cell))
                and (wider := written | self.cells.get(cell, written)) != self.cells.get(cell)
            }
            if not grown or (turn >= ROUNDS and self.is_usual):
                break
            if turn >= ROUNDS:
                growing |= grown.keys()
                grown = {cell: _widened(self.cells.get(cell, wider), wider) for cell, wider in grown.items()}
            self.cells |= grown
        # What is clipped before it is stored stays within the clip, however long it grows.
        for _ in growing:
            self.cells |= {cell: self._written(cell) or ZERO for cell in growing}
            self._visit_terms()
        return self.found, self.cells, frozenset(growing)

    def _written(self, cell: Cell) -> Interval | None:
        known = [ZERO if cell.starts_at_zero else None, *map(self.found.get, cell.writers)]
        return _hull([each for each in known if each]) if any(known) else None

    def _visit_terms(self) -> None:
        """Those inside a function wait until a call has given its parameters a range."""
        for term in self.tree.terms:
            if term.cell in self.cells and term.operation != terms.SET:
                self.found[term] = self.cells[term.cell]
            elif term.operation not in (terms.READ, terms.CALL) and all(
                each in self.found for each in term.arguments
            ):
                self.found[term] = self._range(term, [self.found[each] for each in term.arguments])

    def _range(self, term: Term, arguments: list[Interval]) -> Interval:
        match term.operation, arguments:
            case operation, _ if operation in FIXED_RANGES:
                return FIXED_RANGES[operation]
            case terms.GIVEN | terms.ACTION, _:
                return _hull([term.range, *arguments])
            case terms.BRANCH, [*_, yes, no]:
                return yes | no
            case terms.SEQUENCE | terms.SET, [*_, last]:
                return last
            case "+", [a, b]:
                return a + b
            case "-", [a, b]:
                return ZERO if term.is_square else a - b
            case "*", [a, b]:
                return abs(a) * abs(a) if term.is_square else a * b
            case "%", [a, b]:
                return ONE if term.is_square else self._quotient(a, b)
            case "AQ", [a, b]:
                return a * between(1 / math.hypot(1, b.least), 1 / math.hypot(1, b.reach))
            case "MIN" | "AND", [a, b]:
                return a.minimum(b)
            case "MAX" | "OR", [a, b]:
                return a.maximum(b)
            case "CLIP", [a, low, high]:
                return a.maximum(low).minimum(high)
            case "SREXPT", [a, b]:
                return self._power(a, b)
            case "LOWPASS", [a, _]:
                return self._smoothed(term, a)
            case "BOUNDED-INTEGRAL", [_, low, high]:
                return low | high
        (argument,) = arguments
        return self._of_one_argument(term, argument)

    def _of_one_argument(self, term: Term, a: Interval) -> Interval:
        match term.operation:
            case "NEG":
                return -a
            case "ABS":
                return abs(a)
            case "SQ":
                return abs(a) * abs(a)
            case "CUB":
                return between(a.low * a.low * a.low, a.high * a.high * a.high)
            case "SRT":
                return between(math.sqrt(a.least), math.sqrt(a.reach))
            case "FLOOR":
                return between(*(end // 1 if math.isfinite(end) else end for end in (a.low, a.high)))
            case "SIN":
                return (
                    between(math.sin(a.low), math.sin(a.high)) if a.reach < math.pi / 2 else around_zero(1.0)
                )
            case "COS":
                return (
                    between(math.cos(a.least), math.cos(a.reach)) if a.reach < math.pi else around_zero(1.0)
                )
            case "TANH":
                return between(math.tanh(a.low), math.tanh(a.high))
            case "EXP":
                return a.exp()
            case "RLOG":
                return a.log() if a.least else self._near_zero_logarithm(a) | ZERO
            case "SIGMA":
                return a * between(0.0, SIGMA_TERMS)
            case "DELAY":
                return a | ZERO
            case "INTEGRAL":
                seconds = max(USUAL_TICKS * self.period, USUAL_SECONDS) if self.is_usual else math.inf
                return a * between(0.0, seconds)
            case "DERIVATIVE":
                return self._slope(term.arguments[0])
        raise KeyError(term.operation)

    def _quotient(self, a: Interval, b: Interval) -> Interval:
        if b.least:
            return a * b.inverse()
        if self.is_usual and b.reach:
            return a * b.inverse().clipped(around_zero(1 / usual_least(b))) | ONE
        return a * b.inverse() | ONE if b.reach else ONE

    def _near_zero_logarithm(self, a: Interval) -> Interval:
        least = usual_least(a) if self.is_usual else 1 / LARGEST
        return between(least, a.reach).log() if a.reach else ZERO

    def _power(self, a: Interval, b: Interval) -> Interval:
        if a.least:
            return (a.log() * b).exp()
        logarithm = self._near_zero_logarithm(a) if self.is_usual else a.log()
        return (logarithm * b).exp() | ZERO | (ZERO if b.least else ONE)

    def _smoothed(self, term: Term, a: Interval) -> Interval:
        signal, seconds = term.arguments
        lag = self.found[seconds].least
        if signal.operation == "DERIVATIVE" and self.found[seconds].width == 0:
            # The filter's response to the largest step.
            return a * between(self.period / (self.period + lag))
        return a | ZERO

    def _slope(self, signal: Term) -> Interval:
        lag = self.found[signal.arguments[1]].least if signal.operation == "LOWPASS" else 0.0
        before = self.found[signal.arguments[0]] | ZERO if lag else self.found[signal]
        return around_zero(before.width / (self.period + lag))


def _widened(before: Interval, after: Interval) -> Interval:
    return Interval(
        EVERYTHING.low if after.low < before.low else before.low,
        EVERYTHING.high if after.high > before.high else before.high,
    )
