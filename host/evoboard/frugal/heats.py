"""With steps to spare, several lineages each get a short heat, and only the best goes on.

Where lasting pays, a lineage settles early on one way of moving, and tuning seldom finds it a better one.
"""

from dataclasses import asdict, replace
from typing import Any

from evoboard.frugal.lineage import Lineage

LENGTHS_FOR_HEATS = 2000
"""Of a case, in the planned steps."""
RIVALS = 3
HEAT = 0.11
"""Of the planned steps."""


def next_to_run(
    lineage: Lineage, finished: list[dict[str, Any]], steps: int, planned: int, case_steps: int
) -> Lineage:
    """For an island that has taken so many steps. `finished` gains each lineage whose heat is over."""
    has_heats = lineage.is_careful and planned >= LENGTHS_FOR_HEATS * case_steps
    lived = steps - lineage.born_at
    if not has_heats or len(finished) == RIVALS or lived < HEAT * planned:
        return lineage
    finished.append(asdict(lineage))
    if len(finished) < RIVALS:
        return Lineage.of("", steps, lineage.idling)
    winner = min(map(Lineage.from_dict, finished), key=lambda each: each.record)
    return replace(winner, born_at=steps - lived)
