"""The law that is being tuned, and how its next stretch is paced."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from evoboard.frugal.climbing import GROUP, ROOM_FOR_ENDINGS, Memory, Stretch
from evoboard.frugal.tuner import Pace

CAREFUL = Pace(0.05, 0.05, 0.05, candidates=16, learning_rate=1.5)
"""Where lasting pays, few gains will do. A step that grew while all candidates fell would overshoot them."""
SEARCHING = Pace(0.12, 0.05, 1.0, candidates=24, lone_share=0.35)
"""Where a case may end well or badly."""
BOLD = Pace(0.5, 0.05, 1.0, candidates=12, lone_share=0.25)
"""Where nothing can be lost."""
REFINING = Pace(0.03, 0.02, 0.4, candidates=12)
"""For a law that already works."""
FEWEST_GENERATIONS, FEWEST_GROUPS = 60, 2
"""A small budget gets small generations, so that it pays for about this many."""
EVALUATIONS_TO_STALL = 200
"""Before that, a lack of gain says nothing against a law's terms."""
WAGE_FADES = (0.55, 0.85)
"""This and the next are shares of the lineage's planned steps."""
SETTLES_FROM = 0.6
LONGEST_SETTLING_STEP, SHRINK_FOR_A_STALL = 0.4, 0.4
SHORTEST_HORIZON, LAST_HORIZON = 100, 0.4
"""Steps, and a share of a case. The second is for laws that would otherwise put off the end for ever."""
ENDINGS_FADE = 0.7
EVALUATIONS_TO_GIVE_UP, STALLS_TO_GIVE_UP = 400, 4
HASTENED, NO_LONGER, LITTLE_GAIN = 0.8, 1.3, 0.15
"""Beside the steps and the cost of doing nothing."""
LASTING_BONUS = 3.0
"""Times the cost of a step of doing nothing."""
SHORTEST_STRETCH, LONGEST_STRETCH, STRETCH_GROWTH = 0.02, 0.09, 0.7
"""Of the planned steps, and of the lineage's so far."""
FEWEST_LENGTHS = 20
"""Of a case, in a stretch."""


class Idling(NamedTuple):
    """What comes of doing nothing."""

    ends_early: bool
    """Then the plant can be lost, and it shows soon. Otherwise a good start may say nothing of the rest."""
    wage: float
    """What merely lasting earns a step. It makes standing still a trap, so tuning leaves it out at first.

    If lasting costs, it is negative: a bonus, without which giving up at once is a trap.
    """
    steps: float = 0.0
    cost: float = 0.0
    """This and the steps are means for a case."""


@dataclass(frozen=True)
class Lineage:
    """Plain data, for the checkpoint."""

    formula: str
    """Empty until it is founded."""
    born_at: int
    """The island's steps then."""
    idling: Idling
    pace: Pace
    memory: Memory
    scales: Sequence[float] = ()
    """A large change of each command."""
    neighbours: Sequence[str] = ()
    """Formulas such as tuning will try next."""
    episode_steps: float = 0.0
    ending: float = 0.0
    """How late its episodes have lately ended by themselves."""
    record: float = math.inf
    """Its least cost on the training cases."""
    evaluations: int = 0
    stalls: int = 0
    """Stretches in a row that brought no clear gain."""

    @classmethod
    def of(cls, formula: str, steps: int, idling: Idling) -> Self:
        if formula:
            return cls(formula, steps, idling._replace(wage=0.0), REFINING, Memory(REFINING.first_step))
        pace = CAREFUL if idling.wage else SEARCHING if idling.ends_early else BOLD
        return cls(formula, steps, idling, pace, Memory(pace.first_step))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        parts = {"idling": Idling, "pace": Pace, "memory": Memory}
        return cls(**{**data, **{name: kind(*data[name]) for name, kind in parts.items()}})

    @property
    def is_careful(self) -> bool:
        return self.pace == CAREFUL

    @property
    def least_horizon(self) -> int:
        return round(max(ROOM_FOR_ENDINGS * self.ending, SHORTEST_HORIZON))

    def having_lasted(self, lengths: Sequence[int], case_steps: int) -> Self:
        """Where lasting pays, any late ending must be seen. Elsewhere, only if they are all late."""
        endings = [each for each in lengths if each < case_steps] or [0]
        ending = max(ENDINGS_FADE * self.ending, max(endings) if self.is_careful else min(endings))
        return replace(self, episode_steps=sum(lengths) / max(len(lengths), 1), ending=ending)

    def after_stretch(self, evaluations: int, has_gained: bool) -> Self:
        evaluations += self.evaluations
        stalls = 0 if has_gained or evaluations < EVALUATIONS_TO_STALL else self.stalls + 1
        return replace(self, evaluations=evaluations, stalls=stalls)

    def has_given_up(self, steps: float, cost: float) -> bool:
        """Whether it has learnt only to lose the plant soon, which pays if every step costs something.

        Its law's cases last so many steps, and cost so much.
        """
        idling = self.idling
        if (
            self.pace != SEARCHING
            or self.evaluations < EVALUATIONS_TO_GIVE_UP
            or not 0 < idling.cost < math.inf
        ):
            return False
        is_stuck, is_hastened = self.stalls >= STALLS_TO_GIVE_UP, steps < HASTENED * idling.steps
        if cost > (1 - LITTLE_GAIN) * idling.cost:
            return is_hastened or (is_stuck and steps < NO_LONGER * idling.steps)
        # An end that doing nothing comes to is no goal, however much is saved by getting there sooner.
        return is_hastened and is_stuck and idling.ends_early

    def paid_for_lasting(self, steps: int) -> Self:
        """A new lineage, for which a step is worth more than it costs."""
        bonus = LASTING_BONUS * self.idling.cost / max(self.idling.steps, 1)
        return self.of("", steps, self.idling._replace(wage=-bonus))

    def stretch(self, steps: int, planned: int, case_steps: int, may_cut: bool) -> Stretch:
        """For an island that has taken so many steps."""
        ends_early, wage = self.idling.ends_early, self.idling.wage
        lived = steps - self.born_at
        progress = min(lived / max(planned - self.born_at, planned / 2, 1), 1.0)
        horizon = case_steps
        if may_cut and ends_early:
            growing = 0 if self.is_careful else round(LAST_HORIZON * progress * case_steps)
            horizon = min(max(self.least_horizon, growing), case_steps)
        episode_steps = max(min(self.episode_steps if ends_early else horizon, horizon), 1)
        groups = max(round(planned / FEWEST_GENERATIONS / episode_steps / GROUP), FEWEST_GROUPS)
        is_settling = progress > SETTLES_FROM or self.pace == REFINING
        pace = self.pace._replace(
            candidates=min(self.pace.candidates, GROUP * groups), longest_step=self._longest_step(is_settling)
        )
        begins, ends = WAGE_FADES
        return Stretch(
            steps=min(
                max(FEWEST_LENGTHS * case_steps, SHORTEST_STRETCH * planned, STRETCH_GROWTH * lived),
                LONGEST_STRETCH * planned,
            ),
            pace=pace,
            horizons=(horizon, case_steps),
            is_settling=is_settling,
            is_wary=is_settling and self.pace != BOLD,
            wage=wage * min(max((ends - progress) / (ends - begins), 0.0), 1.0),
        )

    def _longest_step(self, is_settling: bool) -> float:
        """Long steps favour a law that is bolder or more cautious than it need be."""
        longest = min(self.pace.longest_step, LONGEST_SETTLING_STEP if is_settling else math.inf)
        if self.pace in (BOLD, REFINING):
            longest *= SHRINK_FOR_A_STALL**self.stalls
        return max(longest, self.pace.shortest_step)
