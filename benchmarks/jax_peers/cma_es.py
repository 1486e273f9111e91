"""A small network under CMA-ES, which starts again when it stalls. A generation is one jitted call."""

import jax
import jax.numpy as jnp
import numpy as np
from cmaes import CMA

from jax_peers.twins import costs, taken

GENERATIONS_PER_ROUND = 10
SMALLEST_GAIN = 0.01


class Learner:
    """One layer of tanh units, and a linear path beside it."""

    def __init__(self, twin, hidden=4, population=32, at_once=4, step=0.5, hold=2, patience=10, gentle=True):
        self.twin, self.hold, self.hidden = twin, hold, hidden
        self.population, self.at_once, self.step = population, at_once, step
        self.patience, self.gentle = patience, gentle
        self.size = hidden * (twin.inputs + 1) + twin.outputs * (hidden + twin.inputs + 1)

    def policy(self, weights, readings):
        """Written out sum by sum, which XLA fuses into vector code; a product of tiny matrices is slower."""
        rest = iter(weights)

        def weighed(signals):
            return sum((next(rest) * each for each in signals), next(rest))

        units = [jnp.tanh(weighed(readings)) for _ in range(self.hidden)]
        return [weighed(units + readings) for _ in range(self.twin.outputs)]

    def rounds(self, case, tapes, seed):
        """Yields the centre of the search as it goes."""
        rng = np.random.default_rng(seed)

        @jax.jit
        def scored(candidates, places, case, tapes):
            weights = list(jnp.repeat(candidates.T, self.at_once, axis=1))
            places = jnp.tile(places, len(candidates))
            lanes = taken(case, places), taken(tapes, places)
            each = costs(
                self.twin, lambda readings: self.policy(weights, readings), *lanes, self.hold, self.gentle
            )
            return each.reshape(len(candidates), -1).mean(axis=1)

        while True:
            search = CMA(
                np.zeros(self.size), self.step, seed=int(rng.integers(2**31)), population_size=self.population
            )
            record, misses = np.inf, 0
            while misses < self.patience:
                medians = []
                for _ in range(GENERATIONS_PER_ROUND):
                    candidates = np.array([search.ask() for _ in range(self.population)])
                    places = rng.integers(len(case["x"]), size=self.at_once)
                    scores = np.asarray(scored(candidates.astype(np.float32), places, case, tapes))
                    search.tell(list(zip(candidates, scores.tolist(), strict=True)))
                    medians.append(np.median(scores))
                misses = 0 if np.mean(medians) < (1 - SMALLEST_GAIN) * record else misses + 1
                record = min(record, np.mean(medians))
                yield search.mean.astype(np.float32)
