"""CMA-ES, a generation at a time."""

import functools
import importlib.util
import math
from collections.abc import Sequence
from importlib.machinery import PathFinder
from typing import Any

import numpy as np

from evoboard_sim.evaluator import Floats

FEWEST_CANDIDATES = 16
CHECK_EVERY = 8


def smallest_population(dimensions: int) -> int:
    """Hansen's rule."""
    return 4 + int(3 * math.log(max(dimensions, 2)))


@functools.cache
def _cma_class() -> Any:
    """From its own file, since the package's other methods import scipy.stats, which takes a second."""
    package: Any = importlib.util.find_spec("cmaes")
    spec: Any = PathFinder.find_spec("cmaes._cma", package.submodule_search_locations)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.CMA


class Tuner:
    """Searches around the origin, where a distance of 1 is a large change. It starts again if it stalls."""

    def __init__(
        self, dimensions: int, step: float, rng: np.random.Generator, population: int | None = None
    ) -> None:
        self.population = population or max(FEWEST_CANDIDATES, smallest_population(dimensions))
        self._dimensions = dimensions
        self._step = step
        self._rng = rng
        self._search = self._started()
        self.centre: Floats = np.zeros(dimensions)
        """What the search has closed in on: a better guess than its best candidate if scores are noisy."""

    def _started(self) -> Any:
        # CMA-ES needs two dimensions, so a lone constant gets an idle companion.
        origin = np.zeros(max(self._dimensions, 2))
        seed = int(self._rng.integers(2**31))
        return _cma_class()(origin, self._step, seed=seed, population_size=self.population)

    def ask(self) -> Floats:
        """A row for each candidate of the next generation."""
        if self._search.generation % CHECK_EVERY == 0 and self._search.should_stop():
            self._search = self._started()
        self._asked = np.array([self._search.ask() for _ in range(self.population)])
        return self._asked[:, : self._dimensions]

    def tell(self, costs: Sequence[Any]) -> None:
        """Costs may be anything that sorts the best first."""
        order = sorted(range(self.population), key=costs.__getitem__)
        self._search.tell([(self._asked[at], float(rank)) for rank, at in enumerate(order)])
        self.centre = self._search.mean[: self._dimensions]
