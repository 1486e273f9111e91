"""How the episodes of an outside simulator end: by its own judgement, or because their time is up."""

from collections.abc import Sequence
from typing import NamedTuple

from evoboard_sim.engine.episode import Episode
from evoboard_sim.evaluator import RAW

SHORTEST_CLOCK = 20
"""Steps. A plant may well be lost after the same few from every start."""


class Ending(NamedTuple):
    steps: int
    raw: float
    has_terminated: bool
    readings: tuple[float, ...]


class EndingEpisode(Episode):
    def result(self) -> Ending:
        readings = tuple(self._controller.readings.tolist())
        return Ending(self.steps, self.outcome[RAW], self.has_terminated, readings)


def own_time_limit(endings: Sequence[Ending]) -> int | None:
    """The step at which the simulator's own clock ends an episode, if these show one.

    Some report that as a termination. It then shows in episodes that differ, and yet end together.
    """
    latest = max((each.steps for each in endings), default=0)
    longest = [each for each in endings if each.steps == latest]
    if len(longest) > 1 and not all(each.has_terminated for each in longest):
        return latest
    end_together = 2 * len(longest) > len(endings) and len({each.readings for each in longest}) > 1
    return latest if end_together and latest >= SHORTEST_CLOCK else None
