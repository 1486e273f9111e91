"""DAgger: the teacher drives first, then its students, and the teacher says what it would have done."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from evoboard.distilling.driving import Course, driven_by
from evoboard.distilling.imitation import Imitation, Loss, Misses, Surprises
from evoboard.distilling.teacher import Teacher
from evoboard.frugal.commands import Commands, can_score_actions
from evoboard.frugal.narrowing import narrowed
from evoboard.laws.anatomy import Anatomy
from evoboard.laws.compiled import compiled
from evoboard.laws.expression import Call, Expression, Factor, Sum, Term
from evoboard.laws.samples import Samples
from evoboard.trees.language import Language
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import RAW, Floats, Images, Integers
from evoboard_sim.simulation import Simulation
from evoboard_vm import fixed

ROUNDS = 6
CASES_PER_ROUND, STEPS_PER_ROUND = 12, 3000
"""A round ends with the case that passes either."""
MOST_SAMPLES, MOST_PRODUCTS = 5000, 400
MOST_TERMS_PER_COMMAND = 10
STUDENTS = 3
SMALLER = 0.65
"""Each student that is handed on has this share of the terms of the one before."""


class Lessons:
    def __init__(
        self,
        simulation: Simulation,
        teacher: Teacher,
        anatomy: Anatomy,
        functions: Sequence[str],
        rng: np.random.Generator,
    ) -> None:
        self._simulation = simulation
        self._teacher = teacher
        self._rng = rng
        self._language = language = Language.of(simulation.problem)
        self._interface = language.interface
        self._commands = Commands(language, can_score_actions(language.interface))
        self._scales = np.array([each.scale / fixed.ONE for each in self._interface.sensors])
        self._terms = _terms(anatomy, functions, rng)
        # A teacher that cannot answer says so before any episode is begun.
        teacher.labels(np.array([[each[0] for each in anatomy.samples.readings.values()]]))
        self._courses: list[Course] = []

    def students(self, most_bytes: int | None, steps: float, notify: Callable[[str], None]) -> list[str]:
        """The formulas of the best student and of some smaller ones. Lessons end after about `steps`."""
        steps = min(steps / (2 * ROUNDS + 1), STEPS_PER_ROUND)
        compared = self._gather(functools.partial(driven_by, self._teacher, self._simulation), steps)
        mean = np.mean([each.outcome[RAW] for each in self._courses])
        notify(f"The teacher scores {mean:.5g} on {len(compared)} cases.")
        best: tuple[float, float, list[str]] | None = None
        for _ in range(ROUNDS):
            formulas = self._fitted(most_bytes or math.inf)
            image = compiled(self._language, formulas[0]).image
            scores = self._simulation.evaluate(Images.of([image]), compared)
            if not best or scores.cost[0] <= best[0]:
                best = float(scores.cost[0]), float(scores.raw[0]) / len(compared), formulas
            self._gather(functools.partial(self._watched, image), steps)
        assert best
        notify(
            f"Its best student scores {best[1]:.5g} on them. The search goes on from there, on the true cost."
        )
        return best[2]

    def _gather(self, run: Callable[[Integers], Course], steps: float) -> Integers:
        """Returns the cases that were run."""
        problem = self._simulation.problem
        cases = self._simulation.cases(
            int(self._rng.integers(2**63)), CASES_PER_ROUND if problem.varied else None
        )
        count = 0
        while count < len(cases) and steps > 0:
            self._courses.append(run(cases[count]))
            steps -= len(self._courses[-1].readings)
            count += 1
        return cases[:count]

    def _watched(self, image: bytes, case: Integers) -> Course:
        recording = self._simulation.record(image, case, self._simulation.problem.steps + 1)
        readings = recording.wires[:-1, : len(self._scales)] * self._scales
        return Course(readings, self._teacher.labels(readings), recording.outcome)

    def _fitted(self, most_bytes: float) -> list[str]:
        """The largest first."""
        courses = [each for each in self._courses if len(each.readings)]
        if not courses:
            raise EvoboardError("every case ended before its first step, so there is nothing to learn from")
        readings = np.vstack([each.readings for each in courses])
        seconds = (
            np.concatenate([np.arange(len(each.readings)) > 0 for each in courses]) * self._interface.period
        )
        names = (each.name for each in self._interface.sensors)
        samples = Samples(dict(zip(names, readings.T, strict=True)), seconds, np.ones(len(seconds)))
        # A case that lingers in one state must not drown the others.
        odds = np.concatenate([np.full(len(each.readings), len(each.readings) ** -0.5) for each in courses])
        rows = self._rng.choice(len(odds), min(MOST_SAMPLES, len(odds)), replace=False, p=odds / odds.sum())
        values = np.array([samples.product(each)[rows] for each in self._terms]).T
        prices = np.array([max(len(Expression([Sum([each])]).text().split()), 3) for each in self._terms])
        count = len(self._commands.interface.actuators)
        loss = self._loss(np.vstack([each.labels for each in courses])[rows])
        path = [np.zeros((len(self._terms), count))]
        path += itertools.islice(
            Imitation(values, prices, loss, count).ever_larger(), MOST_TERMS_PER_COMMAND * count
        )
        formulas: list[str] = []
        at = len(path) - 1
        while len(formulas) < STUDENTS and at >= bool(formulas):
            # Only the order of scores counts, and fitting makes them ever larger.
            size = np.sqrt(np.mean((values @ path[at]) ** 2)) if isinstance(loss, Surprises) else 1.0
            formula = self._formula(path[at] / (size or 1.0), samples)
            found = compiled(self._language, formula)
            if not at or (0 < len(found.image) <= most_bytes and not found.has_hazard):
                formulas.append(formula)
                at = math.ceil(SMALLER * at)
            at -= 1
        return formulas

    def _loss(self, labels: Floats) -> Loss:
        actuators = self._interface.actuators
        first = actuators[0]
        if self._commands.are_scores:
            return Surprises(
                np.array([first.choice(each) - first.first_choice for each in labels[:, 0]]), first.choices
            )
        if len(actuators) == 1 and first.wrapper == "bang-bang" and first.choices <= 2:
            return Surprises((labels[:, 0] > first.safe).astype(np.int64), 2)
        return Misses(labels, actuators)

    def _formula(self, gains: Floats, samples: Samples) -> str:
        sums = [
            Sum(
                [
                    narrowed(Term(float(f"{gain:.4g}"), term.factors), samples, self._interface)
                    for term, gain in zip(self._terms, column, strict=True)
                    if gain
                ]
            )
            for column in gains.T
        ]
        return self._commands.formula(Expression(sums))


def _terms(anatomy: Anatomy, functions: Sequence[str], rng: np.random.Generator) -> list[Term]:
    """Signals and their magnitudes, and as many products of two or three as there is room for."""
    signals = list(anatomy.signals)
    plain: list[Factor] = [*signals, *anatomy.wrapped_angles]
    if "ABS" in functions:
        plain += [Call("ABS", [Sum.of(each)]) for each in signals]
    if "DERIVATIVE" in functions:
        plain += anatomy.unsensed_rates
    products: list[Sequence[Factor]] = []
    magnitudes = [each for each in plain if isinstance(each, Call) and each.name == "ABS"]
    for group in (
        list(itertools.combinations_with_replacement(signals, 2)),
        list(itertools.product(signals, magnitudes)),
        list(itertools.combinations_with_replacement(signals, 3)),
    ):
        products += [group[at] for at in sorted(rng.permutation(len(group))[: MOST_PRODUCTS - len(products)])]
    return [Term(1.0, list(each)) for each in ((), *zip(plain), *products)]
