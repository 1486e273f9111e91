"""The arrays that the kernels of regression work in."""

from typing import NamedTuple

import numpy as np

from evoboard.regression import nodes as n
from evoboard_sim.evaluator import Floats, Integers

MOST_COLUMNS = n.MOST_TERMS + n.MOST_CONSTANTS


class Bench(NamedTuple):
    """Rows to fit, one formula, and room to work. Arrays of two axes have the rows along the last."""

    inputs: Floats
    target: Floats
    kinds: Integers
    constants: Floats
    kept: Floats
    """The constants before a trial step."""
    second: Integers
    """For each node, where its second argument begins. The first follows it."""
    is_steady: Integers
    """Whether no constant lies below the node, so that it need not be worked out again."""
    roots: Integers
    fitted: Integers
    """The nodes that have a constant."""
    counts: Integers
    """Of the nodes, the roots and the fitted."""
    values: Floats
    adjoints: Floats
    """For each node, what a change of its value does to the sum."""
    columns: Floats
    """What each weight and then each constant does to the sum, less its mean, at length 1."""
    lengths: Floats
    means: Floats
    gram: Floats
    factor: Floats
    step: Floats
    weights: Floats
    losses: Floats
    residuals: Floats


def new_bench(inputs: Floats, target: Floats) -> Bench:
    rows = len(target)
    return Bench(
        inputs=np.ascontiguousarray(inputs.T, float),
        target=np.array(target, float),
        kinds=np.zeros(n.MOST_NODES, np.int64),
        constants=np.zeros(n.MOST_NODES),
        kept=np.zeros(n.MOST_NODES),
        second=np.zeros(n.MOST_NODES, np.int64),
        is_steady=np.zeros(n.MOST_NODES, np.int64),
        roots=np.zeros(n.MOST_NODES, np.int64),
        fitted=np.zeros(n.MOST_NODES, np.int64),
        counts=np.zeros(3, np.int64),
        values=np.zeros((n.MOST_NODES, rows)),
        adjoints=np.zeros((n.MOST_NODES, rows)),
        columns=np.zeros((MOST_COLUMNS, rows)),
        lengths=np.zeros(MOST_COLUMNS),
        means=np.zeros(MOST_COLUMNS),
        gram=np.zeros((MOST_COLUMNS, MOST_COLUMNS)),
        factor=np.zeros((MOST_COLUMNS, MOST_COLUMNS)),
        step=np.zeros(MOST_COLUMNS),
        weights=np.zeros(n.MOST_TERMS + 1),
        losses=np.zeros(n.MOST_TERMS),
        residuals=np.zeros(rows),
    )
