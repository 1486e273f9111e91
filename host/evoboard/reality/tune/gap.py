"""Learns how much worse than in the model a controller does on the machine, from how it behaves.

A Gaussian process predicts log(real cost / simulated cost). Its inputs are responses to readings, not
constants, so trials of one program inform it about programs of any other shape.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from evoboard_sim.evaluator import Floats

LENGTHS = (0.25, 0.7, 2.0)
"""In units of the first controller's own response."""
NOISE_SHARES = (0.001, 0.01, 0.05, 0.25, 1.0)
USUAL_SPREAD = 0.3
USUAL_WEIGHT = 3
"""The usual spread counts as this many trials, which keeps the first few from making the process sure."""
OFFSET_VARIANCE = 10.0

Views = Sequence[Floats]
"""Several descriptions of the same controllers, each with a row per controller."""


def squared_distances(first: Views, second: Views) -> Floats:
    pairs = zip(first, second, strict=True)
    squares = [(a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T for a, b in pairs]
    return np.asarray(np.maximum(squares, 0))


def _likeness(squares: Floats, lengths: Sequence[float]) -> Floats:
    """Matérn 3/2, which allows for the sudden rise of cost where a loop begins to oscillate."""
    distance = np.sqrt(3 * np.tensordot(np.array(lengths) ** -2, squares, 1))
    likeness: Floats = (1 + distance) * np.exp(-distance) + OFFSET_VARIANCE
    return likeness


class GapModel:
    """A Gaussian process, fitted to the gaps that trials have measured."""

    def __init__(self, views: Views, gaps: Floats, hardships: Floats) -> None:
        """Takes the lengths and the noise under which the gaps measured are likeliest.

        `hardships` says how much of each gap may be due to a hard episode; the trials show how much is.
        """
        gaps = gaps - hardships
        self._views = views
        self._mean = float(np.median(gaps))
        distances = squared_distances(views, views)
        count = len(gaps) + USUAL_WEIGHT
        least_surprise = np.inf
        for lengths in itertools.product(LENGTHS, repeat=len(views)):
            values, vectors = np.linalg.eigh(_likeness(distances, lengths) + np.outer(hardships, hardships))
            projected = vectors.T @ (gaps - self._mean)
            for noise in NOISE_SHARES:
                variances = np.maximum(values, 0) + noise
                variance = ((projected**2 / variances).sum() + USUAL_WEIGHT * USUAL_SPREAD**2) / count
                surprise = count * np.log(variance) + np.log(variances).sum()
                if surprise < least_surprise:
                    least_surprise = surprise
                    self._lengths = lengths
                    self._variance = variance
                    self._whitening = vectors / np.sqrt(variances)
                    self._whitened_gaps = projected / np.sqrt(variances)

    def predict(self, views: Views) -> tuple[Floats, Floats]:
        """Each controller's likely gap, and the standard deviation of that."""
        whitened = _likeness(squared_distances(views, self._views), self._lengths) @ self._whitening
        unexplained = np.maximum(1 + OFFSET_VARIANCE - (whitened**2).sum(axis=1), 0)
        return self._mean + whitened @ self._whitened_gaps, np.sqrt(self._variance * unexplained)
