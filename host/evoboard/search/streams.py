"""Random numbers inside kernels. Each child has its own stream, so no result depends on batching."""

import math

from evoboard.trees.programs import mix
from evoboard_sim.engine.jit import inlined_part
from evoboard_sim.evaluator import Integers

GOLDEN = 0x1E3779B97F4A7C15


@inlined_part
def start_stream(stream: Integers, seed: int, index: int) -> None:
    stream[0] = mix(mix(seed, index), seed)


@inlined_part
def uniform(stream: Integers) -> float:
    """In [0, 1)."""
    stream[0] += GOLDEN
    bits = mix(mix(mix(stream[0], 0), 0), 0)
    return (bits >> 11 & (1 << 53) - 1) * 2.0**-53


@inlined_part
def below(stream: Integers, count: int) -> int:
    return int(uniform(stream) * count)


@inlined_part
def normal(stream: Integers) -> float:
    return math.sqrt(-2 * math.log(1 - uniform(stream))) * math.cos(math.tau * uniform(stream))
