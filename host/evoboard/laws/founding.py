"""Draws the first law of a lineage: a polynomial in the signals, which may hand over to a catching law."""

import itertools

from evoboard.laws.catching import Catch
from evoboard.laws.expression import Expression, Sum, Term
from evoboard.laws.inventing import Inventor
from evoboard.laws.places import Place, places_in
from evoboard_sim.interface import Interface

CATCHING_ODDS = 0.85
MOST_GAINS = 24
"""Products of signals are added up to about this many gains in all."""
NEAREST_SWITCH, FURTHEST_SWITCH = 0.1, 0.3
"""As shares of the way from the goal to the starts."""


def founder(interface: Interface, inventor: Inventor, catch: Catch | None, is_linear: bool) -> Expression:
    """Its own gains are 0. Those of a catching law are held, lest tuning undo it before it is of use."""
    law = Expression([Sum() for _ in interface.actuators])
    for place in places_in(law, inventor.samples, interface.actuators):
        _fill(place, inventor, 0 if is_linear else MOST_GAINS // len(law.outputs))
    if catch and not is_linear and inventor.rng.random() < CATCHING_ODDS:
        _hand_over(law, inventor, catch)
    return law


def products(place: Place, inventor: Inventor, degree: int) -> list[Term]:
    """Of so many signals, with gains of 0: all that are true to the plant's symmetry."""
    parity = inventor.parity_of(place)
    combinations = itertools.combinations_with_replacement(inventor.anatomy.signals, degree)
    candidates = (Term(0.0, [each.copy() for each in factors]) for factors in combinations)
    return [each for each in candidates if inventor.is_of_parity(each, parity, place)]


def _fill(place: Place, inventor: Inventor, most: int) -> None:
    anatomy, rng, terms = inventor.anatomy, inventor.rng, place.sum.terms
    parity = inventor.parity_of(place)
    terms += products(place, inventor, 0) + products(place, inventor, 1)
    terms += [Term(0.0, [each.copy()]) for each in anatomy.wrapped_angles]
    if "DERIVATIVE" in inventor.functions and rng.random() < 1 / max(len(anatomy.unsensed_rates), 1):
        rates = (Term(0.0, [inventor.smoothed(each.copy())]) for each in anatomy.unsensed_rates)
        terms += [each for each in rates if inventor.is_of_parity(each, parity, place)]
    if (
        len(terms) < most
        and len(squares := products(place, inventor, 2)) + len(terms) <= most
        and rng.random() < 0.5
    ):
        terms += squares
    for _ in range(min(int(rng.integers(2, 10)), most - len(terms))):
        if term := inventor.term(place, []):
            terms.append(term)


def _hand_over(law: Expression, inventor: Inventor, catch: Catch) -> None:
    near = Expression.read(inventor.pick(catch.laws), len(law.outputs), inventor.anatomy.held)
    share = inventor.rng.uniform(NEAREST_SWITCH, FURTHEST_SWITCH)
    for at, (holding, far) in enumerate(zip(near.outputs, law.outputs, strict=True)):
        if catch.at_goal:
            # Such a signal, like a cosine, is at its extreme at the goal, and moves with the square.
            threshold = catch.at_goal + 2 * share**2 * (catch.at_starts - catch.at_goal)
            test = inventor.at_most(catch.signal.copy(), threshold)
        else:
            threshold = (share * catch.at_starts) ** (1 if "ABS" in inventor.functions else 2)
            test = inventor.at_most(inventor.magnitude(catch.signal.copy()), threshold)
        if not test:
            return
        for term in Expression([holding, *test.arguments]).tuned_terms():
            term.gain, term.is_tuned = float(f"{term.gain:.3g}"), False
        test.arguments += [holding, far] if catch.at_starts > catch.at_goal else [far, holding]
        law.outputs[at] = Sum.of(test)
