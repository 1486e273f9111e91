"""One climb: children of the best formulas so far, on one sample of the rows, until progress stops."""

import itertools
import math
import random
import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from evoboard.regression import moves
from evoboard.regression import nodes as n
from evoboard.regression.features import Features
from evoboard.regression.front import EXACT, Front, badness
from evoboard.regression.nodes import Sum, Tree
from evoboard.regression.rows import Rows

CHILDREN = 5
STEPS, FINAL_STEPS = 8, 30
PATIENCE, LONGEST_CLIMB = 400, 2000
"""In children: a climb ends after so many without progress, or so many in all."""
PROGRESS = 0.01
NEAR_SHARE, NEAR_SIZE, NEAR_COUNT = 0.25, 3, 30
"""This share of parents just missed the front: they beat what is so much smaller. So many are kept."""
FIRST_SIZE, GROWTH, SPARE_SIZE = 12, 0.05, 6
"""A fresh climb breeds small formulas first. None breeds from one much larger than its best."""
TOP_BIAS = 0.7
IDLE_TERM = 0.5
"""A child is also tried without a term that takes less than this share off its error."""
REDUNDANT = {
    *((kind, kind) for kind in (n.SHIFT, n.SCALE, n.INVERSE, n.POWER, n.EXP, n.ABS, n.AT_LEAST, n.AT_MOST)),
    *itertools.permutations((n.EXP, n.LOG)),
    *itertools.permutations((n.SQUARE, n.ROOT)),
    *itertools.product((n.SIN, n.COS), repeat=2),
}
"""Pairs of a node and its argument that say nothing that one node could not, or nothing readable."""


@dataclass(frozen=True)
class Limits:
    allowed: Collection[int]
    most_size: int
    tolerance: float | None = None
    """The search may stop once every error is within this."""


@dataclass
class Budget:
    evaluations: float
    seconds: float = math.inf
    """Of processor time."""

    def __post_init__(self) -> None:
        self._deadline = time.process_time() + self.seconds

    def part(self, share: float) -> "Budget":
        """Its time starts now."""
        return Budget(share * self.evaluations, share * self.seconds)

    @property
    def is_spent(self) -> bool:
        return self.evaluations <= 0 or time.process_time() > self._deadline


def refitted(rows: Rows, trees: Iterable[Tree]) -> list[Sum]:
    return [formula for tree in trees if (formula := rows.fitted(tree, FINAL_STEPS))]


class Climb:
    """Parents come from the front, and from the formulas that came nearest to it."""

    def __init__(self, rows: Rows, limits: Limits, rng: random.Random, donors: Sequence[Sum]) -> None:
        self._rows = rows
        self._limits = limits
        self._rng = rng
        self._features = Features(rows, limits.allowed, rng)
        self._donors = donors
        self._front = Front()
        self._near: list[Sum] = []
        self._tried: Counter[tuple[tuple[int, ...], ...]] = Counter()
        self._least_badness = math.inf
        self._idle = 0

    def run(self, starts: Sequence[Tree], budget: Budget) -> list[Sum]:
        for each in refitted(self._rows, [(), *starts]):
            self._keep(each)
        kinds, weights = list(moves.MOVES), list(itertools.accumulate(moves.MOVES.values()))
        for made in itertools.count(0, CHILDREN):
            if budget.is_spent or self._idle > PATIENCE or made > LONGEST_CLIMB:
                break
            donors = [*self._front.formulas, *self._near, *self._donors]
            stock = moves.Stock(self._rows, self._features, self._limits.allowed, self._rng, donors)
            parent = moves.Parent(self._parent(made), stock)
            chosen = (
                self._rng.choices(kinds, cum_weights=weights, k=CHILDREN)
                if parent.nodes
                else [moves.add_feature] * 2
            )
            for child in [move(parent) for move in chosen]:
                self._try(child)
            budget.evaluations -= CHILDREN
            self._idle += CHILDREN
        return self._front.formulas

    def _parent(self, made: int) -> Sum:
        if self._near and self._rng.random() < NEAR_SHARE:
            return self._rng.choice(self._near)
        best = min(self._front.formulas, key=self._badness)
        largest = (
            min(best.size + SPARE_SIZE, FIRST_SIZE + made * GROWTH)
            if not self._donors
            else best.size + SPARE_SIZE
        )
        fit_to_breed = [each for each in self._front.formulas if each.size <= largest]
        return fit_to_breed[int(len(fit_to_breed) * self._rng.random() ** TOP_BIAS)]

    def _badness(self, formula: Sum) -> float:
        return badness(formula, self._rows.count, 0.7)

    def _try(self, nodes: Tree) -> None:
        terms = [_bare(term) for term in n.terms_of(nodes)]
        nodes = [node for term in terms for node in term]
        kinds = [kind for kind, _ in nodes]
        size = n.size_of(nodes) + n.TERM_SIZE * len(terms) + 1
        if (
            size > self._limits.most_size
            or len(terms) > n.MOST_TERMS
            or n.size_of(nodes) - len(nodes) > n.MOST_CONSTANTS
        ):
            return
        if not REDUNDANT.isdisjoint(itertools.pairwise(kinds)):
            return
        if any(kind < n.INPUT and kind not in self._limits.allowed for kind in kinds):
            return
        form = tuple(sorted(tuple(kind for kind, _ in term) for term in terms))
        self._tried[form] += 1
        # Other first constants may lead elsewhere, but less and less often.
        if self._tried[form] > 1 and (
            self._tried[form] not in (3, 9) or size == len(nodes) + n.TERM_SIZE * len(terms) + 1
        ):
            return
        bar = self._front.bar(size)
        formula = self._rows.fitted(nodes, STEPS, max(bar, self._front.bar(size - NEAR_SIZE), 2 * EXACT))
        if formula is None:
            return
        if formula.error < bar * 0.999:
            self._keep(formula)
        else:
            self._near = [*self._near[-NEAR_COUNT:], formula]
        if len(terms) > 1 and min(formula.losses) < IDLE_TERM * formula.error + EXACT:
            weakest = formula.losses.index(min(formula.losses))
            self._try(
                [node for at, term in enumerate(n.terms_of(formula.nodes)) if at != weakest for node in term]
            )

    def _keep(self, formula: Sum) -> None:
        self._front.add(formula)
        if self._badness(formula) < self._least_badness - PROGRESS:
            self._least_badness = self._badness(formula)
            self._idle = 0


def _bare(term: Tree) -> Tree:
    """Without what its weight and the offset do anyway."""
    while term[0][0] in (n.SHIFT, n.SCALE):
        term = term[1:]
    return term
