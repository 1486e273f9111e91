"""The controller that a report sets its subject beside."""

from typing import Any, NamedTuple

from evoboard.compiling import compile_text
from evoboard.controller import Controller
from evoboard.trees.views import formula
from evoboard_sim.problem import Problem

BASELINE, REFERENCE = "baseline", "reference"


class Rival(NamedTuple):
    """The baseline, or the problem's reference."""

    name: str
    controller: Controller
    caveat: str | None = None
    """Why it is not one to use, if it is not."""

    @property
    def listing(self) -> dict[str, list[str]]:
        heading = f"The {self.name}: {len(self.controller.image):,} bytes"
        return {heading: [formula(self.controller.program, self.controller.interface)]}


def rival_for(problem: Problem[Any], baseline: Rival | None) -> Rival | None:
    """The reference stands in for a baseline that is missing or unsound."""
    if problem.reference and (not baseline or baseline.caveat):
        return Rival(REFERENCE, compile_text(problem, problem.reference))
    return baseline
