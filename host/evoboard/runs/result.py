"""Picks the result of a search on validation cases, and reports it on test cases that nothing has seen."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import evoboard
from evoboard.baseline import best_attempt, has_baseline
from evoboard.compiling import build_controller, compile_text
from evoboard.controller import Controller
from evoboard.runs.judging.endurance import Endurance
from evoboard.runs.judging.reliability import Reliability
from evoboard.scoring import Score
from evoboard.search.context import SearchContext
from evoboard.search.loop import Reason, Search, affordable_cases
from evoboard.search.population import Population
from evoboard.search.statistics import Row
from evoboard.seeds import TEST, VALIDATION, stream
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Images, Scores
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import Simulation

HELD_OUT_CASES = 2000
NEGLIGIBLE_GAIN = 0.002


@dataclass(frozen=True)
class Candidate:
    """A controller on the front: no smaller one did as well in training."""

    controller: Controller
    size: int
    training: Score
    validation: Score | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "program": self.controller.program,
            "size": self.size,
            "bytes": len(self.controller.image),
            **asdict(self.training),
            "validation": self.validation and asdict(self.validation),
        }


@dataclass(frozen=True)
class Verdict:
    """The front of a search, the controller chosen from it, and how that compares."""

    best: Candidate
    front: Sequence[Candidate]
    test: Score | None
    """On unseen cases; None if the problem has no others."""
    reference: Score | None
    """The problem's reference controller, or else the baseline, on the test cases if there are any."""
    baseline: Controller | None
    """For a problem with actuators, a tuned PID or state feedback."""
    baseline_score: Score | None
    baseline_caveat: str | None
    """Why the baseline is not one to use, if it is not."""


@dataclass(frozen=True)
class Result(Verdict):
    """What `evolve` found, and what it took."""

    seed: int
    solved: bool
    stopped: Reason
    generations: int
    evaluations: int
    """A run with this as its budget repeats this one."""
    node_steps: int
    seconds: float
    statistics: Sequence[Row]
    """A row per generation, if there is no folder to hold them."""
    folder: Path | None
    problem: Problem[Any] = field(repr=False, compare=False)

    @property
    def controller(self) -> Controller:
        return self.best.controller

    def _repr_html_(self) -> str:
        """Reports are built on results, so this one is looked up only when a notebook asks for it."""
        return evoboard.report(self)._repr_html_()

    def to_dict(self) -> dict[str, Any]:
        counts = ("seed", "solved", "stopped", "generations", "evaluations", "node_steps", "seconds")
        comparison: dict[str, Any] = {}
        if self.baseline and self.baseline_score:
            comparison["baseline"] = {
                "program": self.baseline.program,
                "bytes": len(self.baseline.image),
                "score": asdict(self.baseline_score),
                "caveat": self.baseline_caveat,
            }
            if self.test and self.problem.control_task.is_continuing:
                comparison["baseline"] |= asdict(Reliability.of(self.baseline_score))
                comparison["reliability"] = asdict(Reliability.of(self.test))
        return {
            "problem": self.controller.problem,
            **self.best.to_dict(),
            **{name: getattr(self, name) for name in counts},
            "test": self.test and asdict(self.test),
            "reference": self.reference and asdict(self.reference),
            **comparison,
            "front": [candidate.to_dict() for candidate in self.front],
            "folder": self.folder and str(self.folder),
        }


def simplified_front(context: SearchContext, search: Search) -> Population:
    """Simplifying changes no score, so nothing is simulated again."""
    front = context.edited(search.front).front()
    if not len(front):
        raise EvoboardError(
            "the plant diverged or raised under every program tried; check its step and period"
        )
    return front


def smallest_as_good_as_best(validation: Scores) -> int:
    """Extra bytes must earn a gain that is above both the noise of the cases and a negligible share."""
    best = int(validation.cost.argmin())
    with np.errstate(invalid="ignore"):
        losses = validation.case_costs - validation.case_costs[best]
        noise = losses.std(axis=1) / np.sqrt(losses.shape[1])
        negligible = NEGLIGIBLE_GAIN * validation.magnitude(best) / losses.shape[1]
        as_good = losses.mean(axis=1) <= np.maximum(noise, negligible)
    return int(as_good.argmax()) if as_good.any() else len(as_good) - 1


def judge(
    simulation: Simulation, context: SearchContext, search: Search, seed: int, workers: int | None
) -> Verdict:
    problem, settings = simulation.problem, context.breeder.settings
    front = simplified_front(context, search)
    language = context.breeder.language
    controllers = [
        build_controller(language, front.programs.program(at), problem.name) for at in range(len(front))
    ]
    validation = None
    if problem.varied and settings.validation_cases != 0:
        cases = simulation.cases(
            stream(seed, VALIDATION), affordable_cases(problem, settings.validation_cases, HELD_OUT_CASES)
        )
        validation = simulation.evaluate(Images.of([each.image for each in controllers]), cases)
    candidates = [
        Candidate(
            controller,
            int(front.sizes[at]),
            Score.of(front.scores, at),
            Score.of(validation, at) if validation else None,
        )
        for at, controller in enumerate(controllers)
    ]
    if problem.control_task.is_continuing:
        usual_case_costs = (validation or front.scores).case_costs
        lasting = np.flatnonzero(Endurance(problem, seed, workers).passes(controllers, usual_case_costs))
        # A task that nothing keeps up for long says nothing about drift.
        if len(lasting):
            candidates = [candidates[at] for at in lasting]
            validation = validation and validation.take(lasting)
    best = candidates[smallest_as_good_as_best(validation) if validation else -1]
    is_tested = problem.varied and settings.test_cases != 0
    cases = (
        simulation.cases(stream(seed, TEST), affordable_cases(problem, settings.test_cases, HELD_OUT_CASES))
        if is_tested
        else context.with_cases(search.islands[0].cases).cases
    )

    def tested(controller: Controller) -> Score:
        return Score.of(simulation.evaluate(Images.of([controller.image]), cases))

    tuned = best_attempt(simulation) if has_baseline(problem) and settings.test_cases != 0 else None
    baseline_score = tested(tuned.controller) if tuned else None
    reference = tested(compile_text(problem, problem.reference)) if problem.reference else baseline_score
    test = tested(best.controller) if is_tested else None
    simulation.report_failures()
    simulation.check_controller(best.controller.image)
    classical = (tuned.controller, baseline_score, tuned.caveat) if tuned else (None, None, None)
    return Verdict(best, candidates, test, reference, *classical)
