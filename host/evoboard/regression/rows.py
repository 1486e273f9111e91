"""Rows of samples, on which sums of terms are evaluated and fitted."""

import math
from collections.abc import Sequence

from evoboard.regression import least_squares
from evoboard.regression import nodes as n
from evoboard.regression.bench import new_bench
from evoboard.regression.nodes import Sum, Tree
from evoboard_sim.evaluator import Floats


class Rows:
    def __init__(self, inputs: Floats, target: Floats) -> None:
        self.bench = new_bench(inputs, target)
        self.count, self.inputs = inputs.shape
        self.variance = float(target.var()) or 1.0

    def _load(self, nodes: Tree) -> None:
        if nodes:
            self.bench.kinds[: len(nodes)], self.bench.constants[: len(nodes)] = zip(*nodes, strict=True)

    def fitted(self, nodes: Tree, most_steps: int, bar: float = math.inf) -> Sum | None:
        """None if its error does not get below `bar`, or it has a pole or no value among the rows."""
        bench = self.bench
        self._load(nodes)
        error = (
            least_squares.fit_constants(bench, len(nodes), most_steps, bar * self.variance) / self.variance
        )
        if error < bar:
            error = least_squares.left_out_error(bench) / self.variance
        if not error < bar:
            return None
        terms = int(bench.counts[1])
        constants = bench.constants[: len(nodes)].tolist()
        return Sum(
            tuple(zip((kind for kind, _ in nodes), constants, strict=True)),
            bench.weights[: terms + 1].tolist(),
            n.size_of(nodes) + n.TERM_SIZE * terms + 1,
            error,
            (bench.losses[:terms] / self.variance).tolist(),
        )

    def linearise(self, nodes: Tree, weights: Sequence[float]) -> bool:
        """Fills the bench's values, adjoints, columns and residuals. False if it has a pole or no value."""
        self._load(nodes)
        self.bench.weights[: len(weights)] = weights
        return least_squares.linearise(self.bench, len(nodes)) and math.isfinite(self.bench.residuals.sum())

    def warm_up(self) -> None:
        """Load or compile the kernels, which is no part of a search's time."""
        self.fitted((), 0)
        self.linearise((), (0.0,))
        least_squares.orthonormalise(self.bench.columns[:0])

    def values(self, tree: Tree) -> Floats | None:
        return self.bench.values[0].copy() if self.linearise(tree, (1.0, 0.0)) else None
