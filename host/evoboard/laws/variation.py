"""Changes the structure of a law. Most changes leave it doing what it did, so tuning starts from there."""

from collections.abc import Callable

import numpy as np

from evoboard.baseline.law import reach_of
from evoboard.laws.expression import Call, Expression, Factor, Sum, Term
from evoboard.laws.inventing import Inventor
from evoboard.laws.places import Place, places_in
from evoboard.laws.pruning import Pruning
from evoboard.laws.samples import size_of
from evoboard.laws.training import template_of
from evoboard.trees.language import Language
from evoboard.tuning.trainer import Trainer

MOST_GAINS = 32
"""A law with more is too slow to tune, so it does not grow by many terms at once."""
SATURATIONS, MOST_GAINS_IN_ALL = 2, 56
MOST_COPIED_GAINS = 6
LEAST_LIKENESS = 0.5
"""A changed term must be able to do this share of what it did."""
IDLE = 0.01
"""A function is idle if it changes its argument by more than this share at fewer than this share of times."""
NEVER = 1e-9


class Variation:
    """Each operator changes `law` in place, and says whether it could."""

    def __init__(
        self, law: Expression, donor: Expression, language: Language, inventor: Inventor, trainer: Trainer
    ) -> None:
        self._law = law
        self._donor = donor
        self._language = language
        self._inventor = inventor
        self._trainer = trainer
        self._rng = inventor.rng
        self._samples = inventor.samples
        self._actuators = language.interface.actuators
        self._places = places_in(law, self._samples, self._actuators)
        self._commands = [each for each in self._places if each.is_command]

    def retune(self) -> bool:
        return True

    def add_terms(self) -> bool:
        return self._add(self._place(), self._inventor.pick([1, 2, 3, 5]))

    def add_many_terms(self) -> bool:
        """Most often to the command that has most already."""
        place = self._inventor.pick(
            self._commands, [len(each.sum.terms) ** 3 + NEVER for each in self._commands]
        )
        return self._add(
            place, min(int(self._rng.integers(4, 12)), MOST_GAINS - len(self._law.tuned_terms()))
        )

    def add_saturations(self) -> bool:
        """Each output gets a few, of random sums of the signals that the law uses, as a network has units.

        They let a law answer a large error more gently than a small one, which no polynomial can.
        """
        outputs = [each for each in self._commands if each.sum in self._law.outputs]
        before = gains = len(self._law.tuned_terms())
        signals = self._plain_signals()
        for place in outputs * SATURATIONS:
            term = self._inventor.saturation(place, signals)
            if term and (gains := gains + len(Expression([Sum([term])]).tuned_terms())) <= MOST_GAINS_IN_ALL:
                place.sum.terms.append(term)
        return len(self._law.tuned_terms()) > before

    def _plain_signals(self) -> list[Factor]:
        """Those that are terms of a command, or else all."""
        terms = (term for place in self._commands for term in place.sum.terms if len(term.factors) == 1)
        anatomy = self._inventor.anatomy
        known = {Term(1.0, [each]).shape for each in (*anatomy.signals, *anatomy.wrapped_angles)}
        used = {
            each.shape: each.factors[0]
            for each in terms
            if each.is_tuned
            and (each.shape in known or not Expression([Sum.of(each.factors[0])]).tuned_terms())
        }
        return [*used.values()] if len(used) > 1 else [*anatomy.signals]

    def add_integral(self) -> bool:
        output = int(self._rng.integers(len(self._actuators)))
        place = next(each for each in self._places if each.output == output)
        term = self._inventor.integral(place, reach_of(self._actuators[output]))
        if not term or any(term.shape == each.shape for each in place.sum.terms):
            return False
        place.sum.terms.append(term)
        return True

    def add_switch(self) -> bool:
        """A command becomes a choice between itself and a copy, or an actuator's limit."""
        inventor = self._inventor
        place = inventor.pick(self._commands)
        test = inventor.test(place)
        if not test or len(Expression([place.sum]).tuned_terms()) > MOST_COPIED_GAINS:
            return False
        other = place.sum.copy()
        if not inventor.anatomy.mirror and self._rng.random() < 0.4:
            actuator = self._actuators[place.output]
            other = Sum.constant(inventor.pick([actuator.low, actuator.high]) - actuator.safe)
        test.arguments += inventor.pick([[place.sum.copy(), other], [other, place.sum.copy()]])
        place.sum.terms = Sum.of(test).terms
        return True

    def change_factor(self) -> bool:
        """One goes through a function, gives way to another, or gets another beside it."""
        if not (spot := self._factor()):
            return False
        place, term, at = spot
        inventor, factor, draw = self._inventor, term.factors[at], self._rng.random()
        if draw < 0.5 and inventor.callable:
            new = [inventor.applied(inventor.pick(inventor.callable), factor.copy(), place)]
        else:
            new = [inventor.factor(place)] if draw < 0.75 else [factor, inventor.factor(place)]
        return self._replace(place, term, [*term.factors[:at], *new, *term.factors[at + 1 :]])

    def wrap_terms(self) -> bool:
        """Some terms of a sum go through a function together."""
        inventor, place = self._inventor, self._place()
        chosen = [each for each in place.sum.terms if self._rng.random() < 0.7]
        if not any(each.factors for each in chosen) or not inventor.callable:
            return False
        inner = Sum([each.copy() for each in chosen])
        whole = Term(1.0, [inner], is_tuned=False)
        if not self._replace(
            place, whole, [inventor.applied(inventor.pick(inventor.callable), inner, place)]
        ):
            return False
        place.sum.terms = [whole, *(each for each in place.sum.terms if each not in chosen)]
        return True

    def cross(self) -> bool:
        """A branch or an output is taken from a donor of the same build."""
        ours = self._commands
        theirs = [each for each in places_in(self._donor, self._samples, self._actuators) if each.is_command]
        at = int(self._rng.integers(len(ours)))
        if len(ours) != len(theirs) or len(ours) < 2 or ours[at].output != theirs[at].output:
            return False
        ours[at].sum.terms = theirs[at].sum.copy().terms
        return True

    def prune(self) -> bool:
        pruning = Pruning(self._law, self._places, self._samples)
        return pruning.prune(template_of(self._language, self._law), self._trainer)

    def drop_factor(self) -> bool:
        """Or put one of its arguments in its place."""
        if not (spot := self._factor()):
            return False
        place, term, at = spot
        factor = term.factors[at]
        kept = (
            [self._inventor.pick(factor.arguments)] if isinstance(factor, Call) and factor.arguments else []
        )
        return self._replace(place, term, [*term.factors[:at], *kept, *term.factors[at + 1 :]])

    def drop_idle_function(self) -> bool:
        """Such as a switch with a branch that is hardly ever taken, or a clip that is never met."""
        idle = [
            (term, at, argument)
            for place, term, at in self._factors()
            if isinstance(call := term.factors[at], Call) and call.arguments
            for argument in (*call.arguments, self._mean_of(call, place))
            if self._are_alike(call, argument, place)
        ]
        if idle:
            term, at, argument = self._inventor.pick(idle)
            term.factors[at] = argument
        return bool(idle)

    def _mean_of(self, factor: Factor, place: Place) -> Sum:
        return Sum.constant(float(np.average(self._samples.value(factor), weights=place.weights)))

    def _are_alike(self, one: Factor, other: Factor, place: Place) -> bool:
        values = self._samples.value(one)
        differs = np.abs(values - self._samples.value(other)) > IDLE * size_of(values, place.weights)
        return bool(differs @ place.weights < IDLE * place.weights.sum())

    def drop_term(self) -> bool:
        """One that pruning cannot try, since it has no gain of its own: an integral, say."""
        sums = [each.sum for each in self._commands if len(each.sum.terms) > 1]
        options = [(total, term) for total in sums for term in total.terms if not term.is_tuned]
        if options:
            total, term = self._inventor.pick(options)
            total.terms.remove(term)
        return bool(options)

    def _place(self) -> Place:
        return self._inventor.pick(self._places, [_odds_of_change(each) for each in self._places])

    def _factors(self) -> list[tuple[Place, Term, int]]:
        terms = [(place, term) for place in self._places for term in place.sum.terms]
        return [(place, term, at) for place, term in terms for at in range(len(term.factors))]

    def _factor(self) -> tuple[Place, Term, int] | None:
        return self._inventor.pick(spots) if (spots := self._factors()) else None

    def _add(self, place: Place, count: int) -> bool:
        relatives = [*self._law.tuned_terms(), *self._donor.tuned_terms()]
        before = len(place.sum.terms)
        for _ in range(count):
            if term := self._inventor.term(place, relatives):
                place.sum.terms.append(term)
        return len(place.sum.terms) > before

    def _replace(self, place: Place, term: Term, factors: list[Factor]) -> bool:
        """The gain makes the new term as like the old one as it can be."""
        new, weights = Term(1.0, factors), place.weights
        before, after = term.gain * self._samples.product(term), self._samples.product(new)
        is_symmetric = self._inventor.is_of_parity(new, self._inventor.parity(term, place), place)
        if (
            not size_of(after, weights)
            or not is_symmetric
            or any(each.shape == new.shape for each in place.sum.terms)
        ):
            return False
        gain = float(np.sum(before * after * weights) / np.sum(after**2 * weights))
        if abs(gain) * size_of(after, weights) < LEAST_LIKENESS * size_of(before, weights):
            return False
        term.factors = factors
        if term.is_tuned or abs(gain - term.gain) > 0.1 * abs(term.gain):
            term.gain = gain
            term.is_tuned = True
        return True


def _odds_of_change(place: Place) -> float:
    match place.sum.terms:
        case [Term(factors=[], is_tuned=is_tuned)] if not place.is_command:
            return 0.1 if is_tuned else NEVER
        case [Term(is_tuned=False)]:
            return 0.05
    return 1.0 if place.is_command else 0.4


Operator = Callable[[Variation], bool]
# Each table gives the operators' odds.
MENDING: dict[Operator, float] = {Variation.retune: 0.5, Variation.add_terms: 0.5}
GROWING: dict[Operator, float] = {Variation.add_many_terms: 0.6, Variation.retune: 0.4}
SHRINKING: dict[Operator, float] = {
    Variation.prune: 0.6,
    Variation.drop_idle_function: 0.5,
    Variation.drop_factor: 0.3,
    Variation.drop_term: 0.1,
}
ANY: dict[Operator, float] = {
    Variation.add_terms: 0.3,
    Variation.prune: 0.25,
    Variation.drop_idle_function: 0.15,
    Variation.change_factor: 0.1,
    Variation.retune: 0.08,
    Variation.drop_factor: 0.08,
    Variation.wrap_terms: 0.06,
    Variation.add_switch: 0.03,
    Variation.cross: 0.03,
    Variation.add_integral: 0.02,
    Variation.drop_term: 0.02,
}
