"""The changes that make children of a formula. Several are aimed, by its derivatives, at what it misses."""

import math
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.regression import nodes as n
from evoboard.regression.features import Features
from evoboard.regression.least_squares import orthonormalise
from evoboard.regression.nodes import Node, Sum, Tree
from evoboard.regression.rows import Rows
from evoboard.regression.shapes import Extent, wrapping
from evoboard_sim.evaluator import Floats

ADD, MULTIPLY = (n.ADD, 0.0), (n.MULTIPLY, 0.0)


@dataclass(frozen=True)
class Stock:
    """What children are made of."""

    rows: Rows
    features: Features
    allowed: Collection[int]
    rng: random.Random
    donors: Sequence[Sum]


class Parent:
    """It reads the bench, so all its children must be made before another formula is put there."""

    def __init__(self, formula: Sum, stock: Stock) -> None:
        self.formula = formula
        self.stock = stock
        self.rng = stock.rng
        self.nodes = list(formula.nodes)
        self.terms = n.terms_of(self.nodes)
        self.bench = bench = stock.rows.bench
        stock.rows.linearise(formula.nodes, formula.weights)
        self._known = bench.columns[: formula.constants].copy()
        self._known[-1] = 1 / math.sqrt(stock.rows.count)
        orthonormalise(self._known)
        self._residuals = bench.residuals - self._known @ bench.residuals @ self._known

    def some_node(self) -> int:
        return self.rng.randrange(len(self.nodes))

    def subtree(self, at: int) -> list[Node]:
        return self.nodes[at : n.end_of(self.nodes, at)]

    def replaced(self, at: int, tree: Tree) -> list[Node]:
        return [*self.nodes[:at], *tree, *self.nodes[n.end_of(self.nodes, at) :]]

    def without(self, terms: Collection[int]) -> list[Node]:
        return [node for at, term in enumerate(self.terms) if at not in terms for node in term]

    def best_feature(self, lever: Floats) -> tuple[Tree, float]:
        return self.stock.features.best(lever, self._known, self._residuals)

    def wrapping(self, values: Floats) -> list[Node]:
        return wrapping(Extent(float(values.min()), float(values.max())), self.stock.allowed, self.rng)

    def merged(self, share: float) -> tuple[list[int], list[Node], Floats]:
        """Some terms as one tree, in proportion to their weights: their numbers, the tree and its values."""
        chosen = [at for at in range(len(self.terms)) if self.rng.random() < share]
        first, *others = chosen = self.rng.sample(chosen, len(chosen)) or [
            self.rng.randrange(len(self.terms))
        ]
        weights, roots = self.formula.weights, self.bench.roots
        tree, values = list(self.terms[first]), self.bench.values[roots[first]]
        for at in others:
            ratio = weights[at] / (weights[first] or 1.0)
            tree = [ADD, *tree, (n.SCALE, ratio), *self.terms[at]]
            values = values + ratio * self.bench.values[roots[at]]
        return chosen, tree, values


def _product(tree: Tree, feature: Tree) -> list[Node]:
    if feature[0][0] == n.INVERSE:
        return [(n.DIVIDE, 0.0), *tree, *feature[1:]]
    return [MULTIPLY, *tree, *feature]


def add_feature(parent: Parent) -> Tree:
    return [*parent.nodes, *parent.best_feature(np.ones(parent.stock.rows.count))[0]]


def add_product(parent: Parent) -> Tree:
    at = (
        parent.some_node()
        if parent.rng.random() < 0.5
        else parent.rng.choice(parent.bench.roots[: len(parent.terms)])
    )
    return [*parent.nodes, *_product(parent.subtree(at), parent.best_feature(parent.bench.values[at])[0])]


def add_inside(parent: Parent) -> Tree:
    at = parent.some_node()
    feature, factor = parent.best_feature(parent.bench.adjoints[at])
    return parent.replaced(at, [ADD, *parent.subtree(at), (n.SCALE, factor), *feature])


def multiply_inside(parent: Parent) -> Tree:
    at = parent.some_node()
    feature, factor = parent.best_feature(parent.bench.adjoints[at] * parent.bench.values[at])
    if factor and parent.rng.random() < 0.4:
        return parent.replaced(
            at, _product(parent.subtree(at), [(n.SHIFT, 1.0), (n.SCALE, factor), *feature])
        )
    return parent.replaced(at, _product(parent.subtree(at), feature))


def multiply_terms(parent: Parent) -> Tree:
    """By a feature, or by a quotient that is near 1 at first."""
    chosen, tree, values = parent.merged(parent.rng.choice((0.5, 1)))
    weight, offset = parent.formula.weights[chosen[0]] or 1.0, parent.formula.weights[-1]
    if len(chosen) == len(parent.terms) and parent.rng.random() < 0.5:
        tree, values = [(n.SHIFT, offset / weight), *tree], values + offset / weight
    feature, factor = parent.best_feature(weight * values)
    if factor and parent.rng.random() < 0.6:
        sign = parent.rng.choice((1, -1))
        return [
            *parent.without(chosen),
            (n.MULTIPLY if sign > 0 else n.DIVIDE, 0.0),
            *tree,
            (n.SHIFT, sign / factor),
            *feature,
        ]
    return [*parent.without(chosen), *_product(tree, feature)]


def wrap_inside(parent: Parent) -> Tree:
    at = parent.some_node()
    return parent.replaced(at, [*parent.wrapping(parent.bench.values[at]), *parent.subtree(at)])


def add_wrapped(parent: Parent) -> Tree:
    at = parent.some_node()
    return [*parent.nodes, *parent.wrapping(parent.bench.values[at]), *parent.subtree(at)]


def wrap_terms(parent: Parent) -> Tree:
    chosen, tree, values = parent.merged(parent.rng.choice((0.5, 1)))
    return [*parent.without(chosen), *parent.wrapping(values), *tree]


def rewrap(parent: Parent) -> Tree:
    """Another function in place of a chain of them."""
    first = last = parent.some_node()
    while n.arity(parent.nodes[last][0]) == 1 and (last == first or parent.rng.random() < 0.7):
        last += 1
    return parent.replaced(first, [*parent.wrapping(parent.bench.values[last]), *parent.subtree(last)])


def hoist(parent: Parent) -> Tree:
    """A node gives way to one of its arguments."""
    at = parent.rng.choice([at for at, (kind, _) in enumerate(parent.nodes) if kind < n.INPUT] or [0])
    arity = n.arity(parent.nodes[at][0])
    argument = parent.bench.second[at] if arity == 2 and parent.rng.random() < 0.5 else at + bool(arity)
    if parent.rng.random() < 0.3 and (reach := float(np.abs(parent.bench.values[argument]).mean())):
        ratio = float(parent.bench.values[at].mean()) / math.copysign(
            reach, parent.bench.values[argument].mean()
        )
        return parent.replaced(at, [(n.SCALE, ratio), *parent.subtree(argument)])
    return parent.replaced(at, parent.subtree(argument))


def drop_term(parent: Parent) -> Tree:
    return parent.without([parent.rng.randrange(len(parent.terms))])


def join_terms(parent: Parent) -> Tree:
    """Two terms give way to their product, quotient, sum or difference."""
    a, b = (parent.rng.randrange(len(parent.terms)) for _ in range(2))
    kind = parent.rng.choice((n.MULTIPLY, n.MULTIPLY, n.DIVIDE, n.ADD, n.SUBTRACT))
    return [*parent.without([a, b]), (kind, 0.0), *parent.terms[a], *parent.terms[b]]


def change_node(parent: Parent) -> Tree:
    at = parent.some_node()
    if parent.nodes[at][0] < n.INVERSE:
        return [*parent.nodes[:at], (parent.rng.randrange(n.INVERSE), 0.0), *parent.nodes[at + 1 :]]
    leaf = (n.INPUT + parent.rng.randrange(parent.stock.rows.inputs), 0.0)
    if parent.rng.random() < 0.5:
        return parent.replaced(at, [leaf])
    return parent.replaced(at, [(parent.rng.randrange(n.INVERSE), 0.0), *parent.subtree(at), leaf])


def borrow(parent: Parent) -> Tree:
    """A part of another formula, as a term or in place of a subtree."""
    donor = parent.rng.choice(parent.stock.donors).nodes or parent.nodes
    if parent.rng.random() < 0.6:
        return [*parent.nodes, *parent.rng.choice(n.terms_of(donor))]
    first = parent.rng.randrange(len(donor))
    return parent.replaced(parent.some_node(), donor[first : n.end_of(donor, first)])


MOVES: dict[Callable[[Parent], Tree], float] = {
    add_feature: 1,
    add_product: 2,
    add_inside: 1.5,
    multiply_inside: 2,
    multiply_terms: 1,
    wrap_inside: 2,
    add_wrapped: 1,
    wrap_terms: 1.5,
    rewrap: 1.5,
    hoist: 3,
    drop_term: 1,
    join_terms: 0.7,
    change_node: 1.5,
    borrow: 1.5,
}
"""With how often each is used."""
