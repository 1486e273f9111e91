"""The nodes of a term, and a formula as a weighted sum of terms."""

from collections.abc import Sequence
from typing import NamedTuple

ADD, SUBTRACT, MULTIPLY, DIVIDE = range(4)
INVERSE, SQUARE, ROOT, EXP, LOG, SIN, COS, ABS = range(4, 12)
SHIFT, SCALE, POWER, AT_LEAST, AT_MOST = range(12, 17)
"""Of one argument and a constant, which least squares fits."""
INPUT = 17
"""Input i is the node INPUT + i."""

PRIMITIVES = {
    ADD: "+",
    SUBTRACT: "-",
    MULTIPLY: "*",
    DIVIDE: "%",
    INVERSE: "%",
    SQUARE: "SQ",
    ROOT: "SRT",
    EXP: "EXP",
    LOG: "RLOG",
    SIN: "SIN",
    COS: "COS",
    ABS: "ABS",
    SHIFT: "+",
    SCALE: "*",
    POWER: "SREXPT",
    AT_LEAST: "MAX",
    AT_MOST: "MIN",
}
MOST_NODES, MOST_TERMS, MOST_CONSTANTS = 200, 24, 32
TERM_SIZE = 2
"""A term's weight, and the sign that adds it."""

Node = tuple[int, float]
"""Its kind and its constant."""
Tree = Sequence[Node]
"""In prefix order."""


def arity(kind: int) -> int:
    return 2 if kind < INVERSE else 1 if kind < INPUT else 0


def end_of(nodes: Tree, first: int) -> int:
    """Where the subtree that begins at `first` ends."""
    end, missing = first, 1
    while missing:
        kind = nodes[end][0]
        missing += 1 if kind < INVERSE else 0 if kind < INPUT else -1
        end += 1
    return end


def terms_of(nodes: Tree) -> list[Tree]:
    terms, first = [], 0
    while first < len(nodes):
        end = end_of(nodes, first)
        terms.append(nodes[first:end])
        first = end
    return terms


def size_of(nodes: Tree) -> int:
    """The names, numbers and operators that it is written with."""
    return len(nodes) + sum(SHIFT <= kind < INPUT for kind, _ in nodes)


class Sum(NamedTuple):
    """offset + the sum of weight * term, with its constants fitted to some rows."""

    nodes: Tree
    """The terms, end to end."""
    weights: Sequence[float]
    """The offset comes last."""
    size: int
    error: float
    """The mean square with each row left out in turn, as a share of the target's variance."""
    losses: Sequence[float]
    """For each term, what the error would grow by without it."""

    @property
    def constants(self) -> int:
        return len(self.weights) + sum(SHIFT <= kind < INPUT for kind, _ in self.nodes)
