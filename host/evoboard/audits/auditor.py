"""Runs the trials and takes the figures."""

import functools
from collections.abc import Callable, Iterator

from evoboard.audits import (
    drift,
    idleness,
    margins,
    puzzles,
    responses,
    runaway,
    saturation,
    stuck_sensors,
    windup,
)
from evoboard.audits.hunting import StirredLoop
from evoboard.audits.result import Audit, Finding
from evoboard.audits.subject import Rival, Subject
from evoboard.compiling import compile_text
from evoboard.controller import Controller
from evoboard_sim.errors import EvoboardError
from evoboard_sim.simulation import Simulation

DECIDING_TRIALS = (
    runaway.usual_cases,
    idleness.against_doing_nothing,
    saturation.formula_against_bytecode,
    windup.blockages,
    runaway.setpoint_steps,
    runaway.other_starts,
    drift.long_runs,
)
"""Those that can fail a controller, the quickest first."""


class NothingPassed(EvoboardError):
    """No controller passes the audit. `rejected` is the one that scored best, and `failure` says why not."""

    def __init__(
        self,
        rejected: Controller,
        failure: Finding,
        remedy: str,
    ) -> None:
        super().__init__(
            f"nothing passes the audit, and the best has {failure.fault}. {failure.text} {remedy}"
        )
        self.rejected = rejected
        self.failure = failure


class Auditor:
    """Audits controllers for one problem.

    A baseline shows which trials can be survived. Give a function that makes one, if that is slow: it is
    called only when a trial is in doubt.
    """

    is_waived = False

    def __init__(
        self, simulation: Simulation, baseline: Controller | Callable[[], Controller | None] | None = None
    ) -> None:
        self._simulation = simulation
        self._baseline = baseline
        self._exemptions: dict[bytes, str | None] = {}
        self._subjects: dict[bytes, Subject] = {}
        self._findings: dict[tuple[bytes, object], list[Finding]] = {}

    @functools.cached_property
    def baseline(self) -> Controller | None:
        given = self._baseline
        return given if given is None or isinstance(given, Controller) else given()

    def exemption(self, controller: Controller) -> str | None:
        """Why the problem needs no audit, if it does not. A good controller shows best how its cases end."""
        if controller.image not in self._exemptions:
            self._exemptions[controller.image] = puzzles.exemption(self._simulation, controller)
        return self._exemptions[controller.image]

    def first_failure(self, controller: Controller) -> Finding | None:
        """Quicker than `audit`, for choosing among many. It does not ask for an `exemption`."""
        return next((each for each in self._deciding(controller) if each.fault), None)

    def audit(self, controller: Controller, *, beside_baseline: bool = True) -> Audit:
        if exemption := self.exemption(controller):
            return Audit(exemption=exemption, is_waived=self.is_waived)
        return self._audit(
            controller, self._audit(self.baseline) if beside_baseline and self.baseline else None
        )

    def _examples(self) -> Iterator[Rival]:
        problem = self._simulation.problem
        if problem.reference:
            yield Rival("the reference", compile_text(problem, problem.reference).image)
        if self.baseline:
            yield Rival("the baseline", self.baseline.image)

    def _audit(self, controller: Controller, baseline: Audit | None = None) -> Audit:
        subject = self._subject(controller)
        deciding, loop = list(self._deciding(controller)), StirredLoop(subject)
        room, margin_figures = margins.margins(subject, loop, Audit(deciding).faults)
        return Audit(
            [*deciding, room, *stuck_sensors.stuck_sensors(subject)],
            [
                *responses.response_figures(subject, loop.hunts),
                *responses.chatter_figures(subject),
                *margin_figures,
            ],
            baseline=baseline,
        )

    def _subject(self, controller: Controller) -> Subject:
        if controller.image not in self._subjects:
            self._subjects[controller.image] = Subject(self._simulation, controller, self._examples)
        return self._subjects[controller.image]

    def _deciding(self, controller: Controller) -> Iterator[Finding]:
        for trial in DECIDING_TRIALS:
            key = (controller.image, trial)
            if key not in self._findings:
                self._findings[key] = list(trial(self._subject(controller)))
            yield from self._findings[key]


class WaivedAuditor(Auditor):
    """It runs nothing, and its audits say so."""

    is_waived = True

    def exemption(self, controller: Controller) -> str:
        return "--env-steps keeps no steps for it; `evoboard audit` runs it"
