"""How a machine's controller fares over many draws of what is uncertain."""

from dataclasses import dataclass
from typing import Self

from evoboard.scoring import Score


@dataclass(frozen=True)
class Reliability:
    """A score as cost per case and failure rate."""

    mean: float
    worst: float
    failure_rate: float
    """The share of cases that failed, tripped the rig or diverged."""
    cases: int

    @classmethod
    def of(cls, score: Score) -> Self:
        return cls(score.cost / score.cases, score.worst_case_cost, 1 - score.hits / score.cases, score.cases)

    def __str__(self) -> str:
        return (
            f"mean {self.mean:.4g}, worst {self.worst:.4g}, {self.failure_rate:.2%} of {self.cases:,} failed"
        )
