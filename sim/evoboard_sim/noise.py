"""Random numbers for plants, which a seed repeats."""

import contextlib
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

WORD = 0xFFFFFFFF


@dataclass
class Noise:
    """A random stream kept in the state, so that every program meets the same draws in the same case."""

    counter: int

    @classmethod
    def seeded(cls, rng: np.random.Generator) -> Self:
        return cls(int(rng.integers(WORD)))

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        self.counter = (self.counter + 0x9E3779B9) & WORD
        # The mixing constants are Chris Wellons's; both keep products within 63 bits.
        bits = (self.counter ^ self.counter >> 16) * 0x21F0AAAD & WORD
        bits = (bits ^ bits >> 15) * 0x735A2D97 & WORD
        return low + (high - low) * (((bits ^ bits >> 15) + 0.5) * 2.0**-32)

    def below(self, count: int) -> int:
        """One of 0 to count - 1."""
        return int(self.uniform() * count)

    def normal(self, mean: float = 0.0, deviation: float = 1.0) -> float:
        radius = math.sqrt(-2 * math.log(self.uniform()))
        return mean + deviation * radius * math.cos(self.uniform(0, math.tau))


@contextlib.contextmanager
def global_generators_seeded(seed: int | np.random.SeedSequence) -> Iterator[None]:
    """So that a seed also repeats code that calls `random` or `np.random` in place of `rng`."""
    before = random.getstate(), np.random.get_state()
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    first, second = sequence.generate_state(2).tolist()
    random.seed(first)
    np.random.seed(second)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])
