"""A problem's plant driven by the outputs that a real machine logged, for many guesses at once."""

from collections.abc import Sequence
from typing import Any

from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem
from evoboard_sim.replay.compiled import CompiledReplay
from evoboard_sim.replay.plain import Replay


def replay_of(problem: Problem[Any], varied: Sequence[str]) -> Replay:
    """`varied` names the parameters that will differ between runs. What does not compile runs as Python."""
    try:
        return CompiledReplay(problem, varied)
    except EvoboardError:
        return Replay(problem)
