"""Chooses what to try next on the machine, from the trials so far and nothing else."""

import functools
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.audits.auditor import NothingPassed
from evoboard.compiling import compile_formula, machine_program
from evoboard.controller import Controller
from evoboard.reality.screen import Screen
from evoboard.reality.tune import variation
from evoboard.reality.tune.gap import GapModel, squared_distances
from evoboard.reality.tune.journal import Purpose, Trial
from evoboard.reality.tune.responses import Probe
from evoboard.search.breeder import Breeder
from evoboard.seeds import BREEDING, TRAINING, stream
from evoboard.tidying.bred import build_controller
from evoboard.trees.compiler import compile_programs
from evoboard.trees.programs import Programs
from evoboard.trees.syntax import number_form
from evoboard.tuning.constants import Constants
from evoboard.tuning.tuner import Tuner
from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.evaluator import Flags, Floats, Images, Scores, Words

CASES = 48
COST_LIMIT, WORST_CASE_LIMIT = 2.0, 3.0
"""In the simulator, as multiples of the best starting controller's."""
LONGEST_STEP = 1.0
"""From the nearest controller that has run without a trip, in units of the first one's response."""
SAME_BEHAVIOUR = 0.01
STARTS_SHARE, FINAL_SHARE = 0.08, 0.12
GENERATIONS = 3
CHILDREN = 40
TUNER_GENERATIONS, FIRST_STEP = 8, 0.2
PARENTS = 4
FINALISTS = 3
SHORTLIST = 12
OPTIMISM = 1.0
SIZE_COST = 0.0005
"""A node must save this share of the cost."""
LARGEST_SURPRISE = 1.2
"""Gaps are cut off this far above their median, lest one disaster drown all the small differences."""


@dataclass(frozen=True)
class Sketch:
    """What the simulator knows of some controllers, a row each."""

    level: Floats
    """The logarithm of the mean cost."""
    views: list[Floats]
    passes: Flags


@dataclass(frozen=True)
class Standing:
    """A controller that has run on the machine and never tripped it."""

    controller: Controller
    costs: tuple[float, ...]
    estimate: float
    """Its cost in an episode of usual difficulty, judged by its own trials and by those of its like."""
    merit: float
    doubt: float


class Advisor:
    """Ranks the controllers that have run on the machine, and proposes the next one to try."""

    def __init__(self, screen: Screen, breeder: Breeder, starts: Sequence[str], seed: int) -> None:
        self._screen = screen
        self._breeder = breeder
        self._seed = seed
        count = CASES if screen.problem.varied else None
        self._cases = screen.simulation.cases(stream(seed, TRAINING), count)
        self.controller = functools.cache(
            lambda text: compile_formula(breeder.language, text, screen.problem.name)
        )
        self._tree = functools.cache(lambda text: machine_program(breeder.language, text))
        self._sketch_of = functools.cache(lambda text: self._sketch(Images.of([self.controller(text).image])))
        controllers = [self.controller(text) for text in starts]
        scores = screen.scores(controllers)
        is_safe = screen.are_safe(scores)
        if not is_safe.any():
            raise EvoboardError(
                "every starting controller fails or trips the rig in the simulator, so none may move the "
                "machine; evolve for longer, or check the rig's trip ranges against the problem's starts"
            )
        order = np.argsort(scores.cost, kind="stable")
        self.reference = self._first_to_pass([controllers[at] for at in order if is_safe[at]])
        self._screening_bar = screen.scores([self.reference])
        self._training_bar = screen.simulation.evaluate(Images.of([self.reference.image]), self._cases)
        self._floor = 0.02 * abs(float(self._training_bar.case_costs.mean())) or 1.0
        self._probe = Probe(screen.simulation, self._cases, self.reference.image)
        passes = self._passes(scores, self._screening_bar)
        others = [controllers[at] for at in order if passes[at] and controllers[at] != self.reference]
        self.starts = [self.reference, *(each for each in others if not screen.failure(each))]
        """Those that may move the machine, the best first."""

    def _first_to_pass(self, starts: Sequence[Controller]) -> Controller:
        """Or else the baseline."""
        screen = self._screen
        if passing := next((each for each in starts if not screen.failure(each)), None):
            return passing
        baseline = screen.auditor.baseline
        if baseline and not screen.failure(baseline) and screen.are_safe(screen.scores([baseline]))[0]:
            warning = "no starting controller passes the audit, so the search starts from the baseline"
            warnings.warn(EvoboardWarning(warning), stacklevel=1)
            return self.controller(baseline.program)
        failure = screen.failure(starts[0])
        assert failure is not None
        raise NothingPassed(starts[0], failure, "So none may move the machine.")

    def _build(self, program: Words) -> Controller:
        return build_controller(self._breeder.language, program, self._screen.problem.name)

    def _passes(self, scores: Scores, bar: Scores) -> Flags:
        def within(limit: float, costs: Floats, bars: Floats) -> Flags:
            return np.asarray(costs <= bars + (limit - 1) * abs(bars))

        return (
            (self._screen.mishaps(scores) <= self._screen.mishaps(bar))
            & within(COST_LIMIT, scores.cost, bar.cost)
            & within(WORST_CASE_LIMIT, scores.case_costs.max(axis=1), bar.case_costs.max(axis=1))
        )

    def _may_run(self, candidate: Controller) -> bool:
        scores = self._screen.scores([candidate])
        return bool(self._passes(scores, self._screening_bar)[0]) and not self._screen.failure(candidate)

    def _level(self, costs: Floats) -> Floats:
        return np.log(np.maximum(costs, 0) + self._floor)

    def _sketch(self, images: Images) -> Sketch:
        scores = self._screen.simulation.evaluate(images, self._cases)
        passes = self._passes(scores, self._training_bar)
        return Sketch(self._level(scores.cost / len(self._cases)), self._probe.views(images), passes)

    def _sketches(self, programs: Sequence[str]) -> Sketch:
        rows = [self._sketch_of(program) for program in programs]
        views = [np.vstack(view) for view in zip(*(row.views for row in rows), strict=True)]
        return Sketch(np.hstack([row.level for row in rows]), views, np.hstack([row.passes for row in rows]))

    def _learn(self, trials: Sequence[Trial]) -> GapModel:
        trials = [trial for trial in trials if not trial.interruption]
        sketch = self._sketches([trial.program for trial in trials])
        ran = [not each.trip for each in trials]
        gaps = self._level(np.array([trial.cost or 0.0 for trial in trials])) - sketch.level
        hardships = self._level(np.array([trial.difficulty or 0.0 for trial in trials]))
        hardships = np.where(ran, hardships - hardships[ran].mean(), 0)
        worst = np.median((gaps - hardships)[ran]) + LARGEST_SURPRISE + hardships
        return GapModel(sketch.views, np.where(ran, np.minimum(gaps, worst), worst), hardships)

    def standings(self, trials: Sequence[Trial], model: GapModel | None = None) -> list[Standing]:
        """The best first. Doubt counts against a controller, so that one lucky episode does not win."""
        tripped = {trial.program for trial in trials if trial.trip}
        costs: dict[str, list[float]] = {}
        for trial in trials:
            if trial.cost is not None and trial.program not in tripped:
                costs.setdefault(trial.program, []).append(trial.cost)
        # A journal may hold trials of controllers that were never audited.
        costs = {
            program: row
            for program, row in costs.items()
            if not self._screen.failure(self.controller(program))
        }
        if not costs:
            return []
        sketch = self._sketches(list(costs))
        gaps, doubts = (model or self._learn(trials)).predict(sketch.views)
        standings = []
        for program, level, doubt in zip(costs, (sketch.level + gaps).tolist(), doubts.tolist(), strict=True):
            merit = level + SIZE_COST * len(self._tree(program))
            estimate = max(float(np.exp(level)) - self._floor, 0.0)
            controller = self.controller(program)
            standings.append(Standing(controller, tuple(costs[program]), estimate, merit, doubt))
        return sorted(standings, key=lambda each: each.merit + each.doubt)

    def next_trial(
        self, trials: Sequence[Trial], budget: int, barred: Collection[str] = ()
    ) -> tuple[Controller, Purpose] | None:
        """None when no controller is left that may run. `barred` holds those too slow for the board."""
        tried = [trial.program for trial in trials if not trial.interruption]
        interrupted = [trial.program for trial in trials if trial.interruption]
        # One that was cut short twice may be the cause, as when it browns the board out.
        barred = {*barred, *(program for program in interrupted if interrupted.count(program) > 1)}
        model = self._learn(trials) if any(trial.cost is not None for trial in trials) else None
        standings = [each for each in self.standings(trials, model) if each.controller.program not in barred]
        if not standings or len(set(tried)) < STARTS_SHARE * budget:
            for start in self.starts:
                if start.program not in barred and self._is_new(start.program, tried):
                    return start, "start"
        if not standings or not model:
            return None
        if len(standings[0].costs) < 2:
            return standings[0].controller, "repeat"
        if budget - len(trials) > max(FINAL_SHARE * budget, 2):
            rng = np.random.default_rng(stream(self._seed, BREEDING, len(trials), len(barred)))
            for program in self._shortlist(standings, model, rng):
                candidate = self._build(self._breeder.simplify(program))
                is_new = self._is_new(candidate.program, tried + interrupted)
                if is_new and candidate.program not in barred and self._may_run(candidate):
                    return candidate, "new"
        finalists = sorted(standings, key=lambda each: each.merit)[:FINALISTS]
        return min(finalists, key=lambda each: (len(each.costs), each.merit)).controller, "repeat"

    def _distances(self, sketch: Sketch, programs: Sequence[str]) -> Floats:
        """From each of the sketched to the nearest of these."""
        squares = squared_distances(sketch.views, self._sketches(programs).views).sum(axis=0)
        return np.asarray(np.sqrt(squares.min(axis=1)))

    def _is_new(self, program: str, tried: Sequence[str]) -> bool:
        return not tried or self._distances(self._sketches([program]), tried)[0] > SAME_BEHAVIOUR

    def _shortlist(
        self, standings: Sequence[Standing], model: GapModel, rng: np.random.Generator
    ) -> list[Words]:
        """Breed and tune for a few generations against the simulator, as corrected by the trials."""
        language = self._breeder.language
        proven = [each.controller.program for each in standings]
        leaders = [self._tree(program) for program in proven[:PARENTS]]
        found: list[tuple[float, Words]] = []
        for _ in range(GENERATIONS):
            promising = [program for _, program in found[:PARENTS]]
            parents = Programs.of(leaders[:1] + promising if promising else leaders)
            offspring = variation.children(self._breeder, parents, CHILDREN, rng)
            images = compile_programs(language.tables, offspring)
            fitting = np.flatnonzero(np.diff(images.starts)).tolist()
            promise, steps = self._promise(Images.of([images.image(at) for at in fitting]), proven, model)
            promise += SIZE_COST * offspring.lengths[fitting]
            found += [
                (float(promise[at]), offspring.program(fitting[at])) for at in _within_reach(promise, steps)
            ]
            found.sort(key=lambda each: each[0])
        found += self._retuned(proven, model, rng)
        return [program for _, program in sorted(found, key=lambda each: each[0])[:SHORTLIST]]

    def _retuned(
        self, proven: Sequence[str], model: GapModel, rng: np.random.Generator
    ) -> list[tuple[float, Words]]:
        """The leader with the most promising constants that the tuner met."""
        constants = Constants(proven[0])
        start = constants.values
        if not start.any() or not self._breeder.language.interface.actuators:
            return []
        template, tuner = constants.template(self._breeder.language), Tuner(len(start), FIRST_STEP, rng)
        tried: list[tuple[float, Floats]] = []
        for _ in range(TUNER_GENERATIONS):
            rows = start * np.exp(tuner.ask())
            promise, steps = self._promise(template.images(rows), proven, model)
            tuner.tell(list(zip(np.maximum(steps - LONGEST_STEP, 0).tolist(), promise.tolist(), strict=True)))
            tried += [(float(promise[at]), rows[at]) for at in _within_reach(promise, steps)]
        size_cost = SIZE_COST * len(self._tree(proven[0]))
        return [
            (promise + size_cost, self._tree(constants.text([number_form(each) for each in row.tolist()])))
            for promise, row in sorted(tried, key=lambda each: each[0])[:FINALISTS]
        ]

    def _promise(self, images: Images, proven: Sequence[str], model: GapModel) -> tuple[Floats, Floats]:
        """The level that each may hope for, infinite if it may not run; and its distance from the proven."""
        sketch = self._sketch(images)
        gaps, doubts = model.predict(sketch.views)
        return np.where(sketch.passes, sketch.level + gaps - OPTIMISM * doubts, np.inf), self._distances(
            sketch, proven
        )


def _within_reach(promise: Floats, steps: Floats) -> list[int]:
    return list(
        np.flatnonzero(np.isfinite(promise) & (steps > SAME_BEHAVIOUR) & (steps <= LONGEST_STEP)).tolist()
    )
