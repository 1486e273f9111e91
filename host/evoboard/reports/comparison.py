"""A controller and its rival, run on the same cases, and the replays of those that tell the most."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evoboard.auditing import auditor_for
from evoboard.audits.auditor import Auditor
from evoboard.audits.result import Audit
from evoboard.controller import Controller
from evoboard.reports.content import Section
from evoboard.reports.drawing import number
from evoboard.reports.measure import Measure
from evoboard.reports.replay import MOST_FRAMES, Footage, Replay, replay_of, scene_function
from evoboard.reports.rival import BASELINE, Rival
from evoboard.scoring import Score
from evoboard_sim.engine.outside.endings import own_time_limit
from evoboard_sim.engine.recording import Recording
from evoboard_sim.evaluator import COST, HITS, RAW, Images, Integers, Scores
from evoboard_sim.simulation import Simulation, endings_of

OWN, RIVAL = 0, 1


@dataclass(frozen=True)
class Comparison:
    """Its scores have a row for the controller, then one for the rival if there is one."""

    simulation: Simulation
    cases: Integers
    kind: str
    """Of the cases, such as "unseen"."""
    controller: Controller
    rival: Rival | None
    scores: Scores

    @classmethod
    def run(
        cls,
        simulation: Simulation,
        cases: Integers,
        kind: str,
        controller: Controller,
        rival: Rival | None = None,
    ) -> Self:
        images = [controller.image, *([rival.controller.image] if rival else [])]
        return cls(simulation, cases, kind, controller, rival, simulation.evaluate(Images.of(images), cases))

    @property
    def score(self) -> Score:
        return Score.of(self.scores, OWN)

    @property
    def rival_score(self) -> Score | None:
        return Score.of(self.scores, RIVAL) if self.rival else None

    @property
    def lost_cases(self) -> Integers:
        """Those in which the rival does better, the widest gap first."""
        if not self.rival:
            return np.zeros(0, np.int64)
        own, rival = self.scores.case_costs
        lost = np.flatnonzero((rival < own) & ~np.isclose(rival, own))
        return lost[np.argsort(rival[lost] - own[lost], kind="stable")]

    @functools.cached_property
    def terminations(self) -> list[float] | None:
        """The raw scores of the cases that an outside simulator ended before their time, if it tells."""
        is_any_short = self.score.steps < len(self.cases) * self.simulation.problem.steps
        endings = endings_of(
            self.simulation, self.controller.image, self.cases if is_any_short else self.cases[:0]
        )
        if endings is None:
            return None
        limit = own_time_limit(endings) or self.simulation.problem.steps
        return [each.raw for each in endings if each.has_terminated and each.steps < limit]

    def worst_raw(self, row: int) -> float:
        """The raw score of the case that cost the most."""
        controller = self.rival.controller if self.rival and row == RIVAL else self.controller
        case = self.cases[self.scores.case_costs[row].argmax()]
        return Score.of(self.simulation.evaluate(Images.of([controller.image]), case[None])).raw

    def audit(self) -> Audit:
        if self.rival and self.rival.name == BASELINE:
            return Auditor(self.simulation, self.rival.controller).audit(self.controller)
        # A fault counts only where a rival copes, so without the baseline the verdict would be milder.
        return auditor_for(self.simulation).audit(self.controller, beside_baseline=False)

    def record(self, controller: Controller, case: int) -> Recording:
        return self.simulation.record(controller.image, self.cases[case], MOST_FRAMES)


def _outcome(recording: Recording, measure: Measure) -> str:
    if not recording.outcome[COST] < math.inf:
        return "the plant diverged"
    hits = int(recording.outcome[HITS])
    score = number(recording.outcome[RAW])
    if measure.hit_is_success:
        return score if hits else f"{score}, FAILED"
    return score if hits in (0, recording.outcome[RAW]) else f"{score} with {hits:,} hit{'s' * (hits > 1)}"


def _case_replay(comparison: Comparison, measure: Measure, case: int, title: str) -> Replay:
    problem = comparison.simulation.problem
    recording = comparison.record(comparison.controller, case)
    count = len(comparison.cases)
    which = (
        f"{title} of the {count:,} {comparison.kind} cases" if count > 1 else f"The {comparison.kind} case"
    )
    caption = f"{which}. {measure.heading('Score')}: {_outcome(recording, measure)}."
    overlay = None
    if comparison.rival:
        other = comparison.record(comparison.rival.controller, case)
        caption += f" The {comparison.rival.name}: {_outcome(other, measure)}."
        overlay = (comparison.rival.name, Footage.of_case(problem, other))
    if len(recording.ticks) <= recording.ticks[-1]:
        caption += f" A frame is {recording.ticks[1]:,} steps; grey bands show the range in between."
    footage = Footage.of_case(problem, recording)
    return replay_of(problem, comparison.controller.program, footage, title, caption, overlay)


def _tour(comparison: Comparison) -> Replay:
    problem = comparison.simulation.problem
    shown = range(min(len(comparison.cases), MOST_FRAMES))

    def footage(controller: Controller) -> Footage:
        return Footage.of_single_steps(problem, [comparison.record(controller, case) for case in shown])

    caption = f"A case lasts one step, so each frame shows another of the {comparison.kind} cases."
    overlay = (comparison.rival.name, footage(comparison.rival.controller)) if comparison.rival else None
    return replay_of(
        problem, comparison.controller.program, footage(comparison.controller), "Cases", caption, overlay
    )


def replays(comparison: Comparison, measure: Measure) -> Sequence[Replay]:
    """The median case, the worst, and the one lost by the most, so that nothing is picked to flatter."""
    problem = comparison.simulation.problem
    if problem.steps == 1:
        # Without a scene, such a case is a row of data, with nothing to watch.
        return [_tour(comparison)] if scene_function(problem) else []
    order = np.argsort(comparison.scores.case_costs[OWN], kind="stable").tolist()
    titles = {order[(len(order) - 1) // 2]: "Median case"}
    titles.setdefault(order[-1], "Worst case")
    if comparison.rival and len(lost := comparison.lost_cases):
        titles.setdefault(int(lost[0]), f"The {comparison.rival.name}'s widest lead")
    return [_case_replay(comparison, measure, case, title) for case, title in titles.items()]


def replay_sections(comparison: Comparison | None, measure: Measure, obstacle: str = "") -> list[Section]:
    if not comparison:
        return [Section("Replay", [f"There is no replay: {obstacle}"])]
    found = replays(comparison, measure)
    return [Section("Replay", replays=found)] if found else []
