"""Picks the result of a search on validation cases, and reports it on test cases that nothing has seen."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import evoboard
from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.baseline import has_baseline
from evoboard.baseline.remembered import usual_baseline
from evoboard.compiling import compile_text, machine_program
from evoboard.controller import Controller
from evoboard.runs.judging.choice import Candidate, choose
from evoboard.runs.judging.formulas import compiled_front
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
    audit: Audit
    """Of `best`, which has passed it unless none is needed."""

    @property
    def is_baseline(self) -> bool:
        """Whether `best` is the baseline, because the search found nothing better that passes the audit."""
        is_same = self.baseline is not None and self.baseline.image == self.best.controller.image
        return is_same or self.best not in self.front


@dataclass(frozen=True)
class TeacherAndStudent:
    """The scores of a teacher and of what was distilled from it, on the same cases."""

    teacher: Score
    student: Score


@dataclass(frozen=True)
class Result(Verdict):
    """What `evolve` found, and what it took."""

    seed: int
    solved: bool
    stopped: Reason
    generations: int
    evaluations: int
    """A run with this as its budget repeats this one, if `is_repeatable`."""
    node_steps: int
    env_steps: int
    """Steps of the plant in the search, with repeating cycles that were skipped, as in `node_steps`.

    If the plant is not compiled, all its other steps count too, but for the test's.
    """
    seconds: float
    statistics: Sequence[Row]
    """A row per generation, if there is no folder to hold them."""
    folder: Path | None
    problem: Problem[Any] = field(repr=False, compare=False)
    constants: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """From `tune`: each that the formula names, before and after."""
    distilled: TeacherAndStudent | None = None
    """From `distil`: on the first of the test cases."""
    is_repeatable: bool = True
    """Not so for laws on several islands, which share a budget evenly but not their time."""
    starts: Sequence[str] = ()
    """The programs that `start_from` named, in its order."""

    @property
    def controller(self) -> Controller:
        return self.best.controller

    def _repr_html_(self) -> str:
        """Reports are built on results, so this one is looked up only when a notebook asks for it."""
        return evoboard.report(self)._repr_html_()

    def to_dict(self) -> dict[str, Any]:
        counts = (
            "seed",
            "solved",
            "stopped",
            "generations",
            "evaluations",
            "node_steps",
            "env_steps",
            "seconds",
        )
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
            "audit": self.audit.to_dict(),
            **({"constants": dict(self.constants)} if self.constants else {}),
            **({"distilled": asdict(self.distilled)} if self.distilled else {}),
            "is_baseline": self.is_baseline,
            "front": [candidate.to_dict() for candidate in self.front],
            "folder": self.folder and str(self.folder),
        }


def simplified_front(context: SearchContext, search: Search) -> Population:
    """Simplifying changes no score, so nothing is simulated again."""
    front = search.front if search.front.formulas else context.edited(search.front).front()
    if not len(front):
        if most := context.breeder.settings.max_bytes:
            raise EvoboardError(f"no program of at most {most} bytes was found that runs; raise max_bytes")
        raise EvoboardError(
            "the plant diverged or raised under every program tried; check its step and period"
        )
    return front


def judge(
    simulation: Simulation,
    auditor: Auditor,
    context: SearchContext,
    search: Search,
    seed: int,
    reported: Collection[str] = (),
) -> Verdict:
    problem, settings = simulation.problem, context.breeder.settings
    language = context.breeder.language
    trained = context.for_island(search.islands[0])
    front, controllers = compiled_front(simulation, trained, simplified_front(context, search), reported)
    training_cases = trained.cases
    validation_cases = None
    if problem.varied and settings.validation_cases != 0:
        count = affordable_cases(problem, settings.validation_cases, HELD_OUT_CASES)
        validation_cases = simulation.cases(stream(seed, VALIDATION), count)

    def validated(*some: Controller) -> Scores | None:
        images = Images.of([each.image for each in some])
        return None if validation_cases is None else simulation.evaluate(images, validation_cases)

    def as_candidate(controller: Controller) -> Candidate:
        training = Score.of(simulation.evaluate(Images.of([controller.image]), training_cases))
        scores = validated(controller)
        size = len(machine_program(language, controller.program))
        return Candidate(controller, size, training, Score.of(scores) if scores else None)

    validation = validated(*controllers)
    candidates = [
        Candidate(
            controller,
            int(front.sizes[at]),
            Score.of(front.scores, at),
            Score.of(validation, at) if validation else None,
        )
        for at, controller in enumerate(controllers)
    ]
    laws = front.scores if front.formulas else None
    best, candidates = choose(auditor, candidates, validation, as_candidate, settings, laws)
    is_tested = problem.varied and settings.test_cases != 0
    cases = (
        simulation.cases(stream(seed, TEST), affordable_cases(problem, settings.test_cases, HELD_OUT_CASES))
        if is_tested
        else training_cases
    )

    def tested(controller: Controller) -> Score:
        return Score.of(simulation.evaluate(Images.of([controller.image]), cases))

    is_compared = has_baseline(problem) and settings.test_cases != 0 and not auditor.is_waived
    tuned = usual_baseline(simulation) if is_compared else None
    audit = auditor.audit(best.controller, beside_baseline=tuned is not None)
    candidates = [each.with_verdict_of(audit) if each is best else each for each in candidates]
    best = best.with_verdict_of(audit)
    baseline_score = tested(tuned.controller) if tuned else None
    reference = tested(compile_text(problem, problem.reference)) if problem.reference else baseline_score
    test = tested(best.controller) if is_tested else None
    simulation.report_failures()
    simulation.check_controller(best.controller.image)
    baseline, caveat = (tuned.controller, tuned.caveat) if tuned else (None, None)
    return Verdict(best, candidates, test, reference, baseline, baseline_score, caveat, audit)
