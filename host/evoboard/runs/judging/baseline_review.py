"""The baseline with its scores on unseen cases and its audit."""

from dataclasses import asdict, dataclass
from typing import Any

from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.baseline import best_attempt
from evoboard.baseline.choosing import require_sound
from evoboard.baseline.law import Law
from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.loading import formula
from evoboard.runs.judging.reliability import Reliability
from evoboard.scoring import Score
from evoboard.seeds import TEST, stream
from evoboard_sim.command_scope import one_command
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of

UNSEEN_CASES, EXTERNAL_UNSEEN_CASES = 1000, 20


@dataclass(frozen=True)
class BaselineReview:
    """What `evoboard baseline` prints."""

    attempt: Controller
    """The best law that was found, sound or not."""
    method: str
    caveat: str | None
    """Why it is not one to use, if it is not."""
    score: Score
    idle_score: Score
    """That of leaving every output at its safe value, on the same cases."""
    audit: Audit
    is_unseen: bool
    can_fail: bool

    @property
    def controller(self) -> Controller:
        """Raises unless it is one to use."""
        require_sound(self.attempt.problem, self.caveat)
        return self.attempt

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.attempt.summary(),
            "formula": formula(self.attempt),
            "method": self.method,
            "passed": not self.caveat,
            "caveat": self.caveat,
            "score": asdict(self.score),
            "idle_score": asdict(self.idle_score),
            "reliability": asdict(Reliability.of(self.score)) if self.can_fail else None,
            "audit": self.audit.to_dict(),
        }

    def __str__(self) -> str:
        score, idle = (
            Reliability.of(each) if self.can_fail else each for each in (self.score, self.idle_score)
        )
        lines = [
            formula(self.attempt),
            "",
            f"{'design':14} {self.method}, {len(self.attempt.image)} bytes",
            f"{'unseen' if self.is_unseen else 'training':14} {score}",
            f"{'doing nothing':14} {idle}",
            "",
            str(self.audit),
        ]
        return "\n".join(lines) + f"\nThere is no baseline to use: {self.caveat}." * bool(self.caveat)


@one_command()
def review_baseline(
    problem: ProblemLike, *, budget: int | None = None, seed: int = 0, workers: int | None = None
) -> BaselineReview:
    """Design the baseline, score it on unseen cases and audit it. Print the result, or see its `caveat`."""
    problem = as_problem(problem)
    simulation = simulation_of(problem, workers)
    found = best_attempt(simulation, budget=budget, seed=seed)
    count = UNSEEN_CASES if simulation.plant else EXTERNAL_UNSEEN_CASES
    cases = simulation.cases(stream(seed, TEST), count if problem.varied else None)
    images = Images.of([found.controller.image, Law.idle(problem).controller().image])
    scores = simulation.evaluate(images, cases)
    audit = Auditor(simulation).audit(found.controller)
    simulation.check_controller(found.controller.image)
    return BaselineReview(
        audit.stamped(found.controller),
        found.law.method,
        found.caveat,
        Score.of(scores, 0),
        Score.of(scores, 1),
        audit,
        is_unseen=problem.varied,
        can_fail=problem.control_task.is_continuing,
    )
