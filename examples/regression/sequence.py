"""Find the rule behind 1, 6, 17, 34, ..., numbering the terms from 0."""

import numpy as np

from evoboard import Curve


class Sequence(Curve):
    functions = "+ - *"
    random_constants = (0, 3)
    tolerance = 0.0

    def __init__(self) -> None:
        terms = [1, 6, 17, 34, 57, 86, 121]
        self.use_samples({"N": np.arange(len(terms)), "TERM": terms})
