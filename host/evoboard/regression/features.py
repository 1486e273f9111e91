"""A stock of small terms, all of which can be tried at one place of a formula by two matrix products."""

import itertools
import random
from collections.abc import Collection, Iterator

import numpy as np

from evoboard.regression import nodes as n
from evoboard.regression.nodes import Tree
from evoboard.regression.rows import Rows
from evoboard.regression.shapes import BARE, Extent, wrapping
from evoboard_sim.evaluator import Floats

DRAWN_SHAPES, MOST_PAIRS = 100, 150
NOISE = 0.15
"""Of the logarithm of a feature's merit, so that the runners-up get their turn."""


class Features:
    def __init__(self, rows: Rows, allowed: Collection[int], rng: random.Random) -> None:
        trees = dict.fromkeys(_trees(rows, allowed, rng))
        found = [(tree, each) for tree in trees if (each := rows.values(tree)) is not None]
        found = [(tree, each) for tree, each in found if 1e-100 < np.abs(each).max() < 1e100]
        self.trees = [tree for tree, _ in found]
        values = np.array([each for _, each in found]).reshape(len(found), rows.count)
        self._reaches = np.abs(values).max(axis=1)
        self._values = (values / self._reaches[:, None]).astype(np.float32)
        self._squares = self._values**2
        self._sizes = np.array(list(map(n.size_of, self.trees)))
        self._handicaps = np.exp(
            np.random.default_rng(rng.getrandbits(32)).normal(0, NOISE, (64, len(found)))
        )
        self._rng = rng

    def best(self, lever: Floats, known: Floats, residuals: Floats) -> tuple[Tree, float]:
        """The feature which, times `lever`, best explains the residuals, and the factor that it needs.

        `known` has orthonormal rows: the directions in which the formula's own constants can move it.
        """
        reach = float(np.abs(lever).max())
        scale = float(np.abs(residuals).max())
        if not (0 < reach < 1e100 and scale):
            return self._rng.choice(self.trees), 0.0
        lever = (lever / reach).astype(np.float32)
        directions = np.vstack([known, residuals / scale], dtype=np.float32) * lever
        products = self._values @ directions.T
        lengths = self._squares @ lever**2
        novelty = (
            np.maximum(lengths - np.einsum("ij,ij->i", products[:, :-1], products[:, :-1]), 1e-5 * lengths)
            + 1e-30
        )
        merits = products[:, -1] ** 2 / novelty * self._handicaps[self._rng.randrange(64)] / (8 + self._sizes)
        at = int(merits.argmax())
        return self.trees[at], float(products[at, -1] / novelty[at]) * scale / reach / float(
            self._reaches[at]
        )


def _trees(rows: Rows, allowed: Collection[int], rng: random.Random) -> Iterator[Tree]:
    leaves = [(n.INPUT + at, 0.0) for at in range(rows.inputs)]
    extents = [Extent(float(column.min()), float(column.max())) for column in rows.bench.inputs]
    for leaf, extent in zip(leaves, extents, strict=True):
        yield (leaf,)
        for shape in [*BARE[:7], *[None] * (DRAWN_SHAPES // max(len(leaves), 2))]:
            wrapped = wrapping(extent, allowed, rng, shape)
            if wrapped and wrapped[0][0] not in (n.SHIFT, n.SCALE):
                yield (*wrapped, leaf)
    pairs: list[Tree] = []
    for a, b in itertools.combinations(leaves, 2):
        pairs += [((n.MULTIPLY, 0.0), a, b), ((n.DIVIDE, 0.0), a, b), ((n.DIVIDE, 0.0), b, a)]
        pairs += [((n.SQUARE, 0.0), (n.SUBTRACT, 0.0), a, b)]
    pairs = [each for each in pairs if all(kind in allowed or kind >= n.INPUT for kind, _ in each)]
    yield from rng.sample(pairs, min(MOST_PAIRS, len(pairs)))
