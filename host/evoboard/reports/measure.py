"""How to read a problem's scores: their unit, which way is better, and what counts as a failure."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from evoboard.reports.content import CellKind, Table
from evoboard.reports.drawing import number
from evoboard.scoring import Score, is_higher_better, mean_cost
from evoboard_sim.problem import Problem


def stored_score(stored: Mapping[str, Any]) -> Score:
    """JSON has null where a plant diverged."""
    values: list[Any] = [
        math.inf if stored[each.name] is None else stored[each.name] for each in fields(Score)
    ]
    return Score(*values)


def _hit_is_success(problem: Problem[Any], scores: Sequence[Score]) -> bool:
    if problem.perfect_hits:
        return problem.perfect_hits == 1
    counts_hits = problem.counts_hits or any(each.hits for each in scores)
    return counts_hits and problem.steps > 1 and all(each.hits <= each.cases for each in scores)


@dataclass(frozen=True)
class Measure:
    """What the problem declares of its score, or else what its scores show."""

    unit: str = ""
    higher_is_better: bool | None = None
    hit_is_success: bool = False
    """A case without a hit has failed."""
    perfect_hits: int | None = None

    @classmethod
    def of(cls, problem: Problem[Any] | None, scores: Sequence[Score]) -> Self:
        if problem is None:
            return cls(higher_is_better=is_higher_better(None, scores))
        direction = is_higher_better(problem.higher_is_better, scores)
        return cls(problem.score_unit, direction, _hit_is_success(problem, scores), problem.perfect_hits)

    @property
    def direction(self) -> str:
        return {True: "higher is better", False: "lower is better", None: ""}[self.higher_is_better]

    def heading(self, name: str) -> str:
        """Such as "mean score (s, lower is better)"."""
        remarks = ", ".join(filter(None, (self.unit, self.direction)))
        return f"{name} ({remarks})" if remarks else name

    def amount(self, raw: float) -> str:
        return f"{number(raw)} {self.unit}".strip() if math.isfinite(raw) else number(raw)

    def failures(self, score: Score) -> int | None:
        return score.cases - score.hits if self.hit_is_success else None

    def has_outcomes(self, scores: Iterable[Score]) -> bool:
        return self.hit_is_success or bool(self.perfect_hits) or any(each.hits for each in scores)

    @property
    def outcome_heading(self) -> str:
        return "failures" if self.hit_is_success else "hits"

    def outcome(self, score: Score) -> str:
        """The failures, or where a hit is not the success of a whole case, the hits."""
        if (failures := self.failures(score)) is not None:
            return f"{failures:,} of {score.cases:,}"
        return f"{score.hits:,}" + (f" of {self.perfect_hits * score.cases:,}" if self.perfect_hits else "")

    def table(self, named: Mapping[str, Score | None]) -> Table:
        scores = {name: score for name, score in named.items() if score}
        columns = {
            "cases": [f"{each.cases:,}" for each in scores.values()],
            self.heading("mean score"): [number(each.raw / each.cases) for each in scores.values()],
            "mean cost (lower is better)": [number(mean_cost(each)) for each in scores.values()],
            "worst cost": [number(each.worst_case_cost) for each in scores.values()],
            self.outcome_heading: [self.outcome(each) for each in scores.values()],
        }
        if not self.has_outcomes(scores.values()):
            del columns[self.outcome_heading]
        if all(each.raw == each.cost for each in scores.values()):
            del columns["mean cost (lower is better)"]
            columns = {name.replace("worst cost", "worst score"): cells for name, cells in columns.items()}
        kinds: dict[str, CellKind] = {"": "text", **dict.fromkeys(columns, "number")}
        return Table(kinds, list(zip(scores, *columns.values(), strict=True)))
