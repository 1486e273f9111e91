"""Clips readings before they are multiplied, if their declared range is far too wide, as Gymnasium's can be.

Otherwise the compiler leaves room for products that never occur, and has too few digits for those that do.
"""

import math

import numpy as np

from evoboard.laws.expression import SYMMETRIC_CLIP, Call, Expression, Factor, Sum, Term
from evoboard.laws.samples import Samples
from evoboard_sim.interface import Interface

MARGIN = 2.0
"""The clip leaves room for at least so many times the largest reading so far."""
FAR_TOO_WIDE = 16.0


def narrowed(term: Term, samples: Samples, interface: Interface) -> Term:
    reaches = {each.name: max(-each.low, each.high) for each in interface.sensors}

    def within_bounds(factor: Factor) -> Factor:
        if isinstance(factor, Sum):
            return Sum([with_bounds(each) for each in factor.terms])
        if factor.name not in reaches:
            return Call(factor.name, [Sum([*map(with_bounds, each.terms)]) for each in factor.arguments])
        largest = float(np.abs(samples.readings[factor.name]).max()) or 1.0
        bound = 2.0 ** math.ceil(math.log2(MARGIN * largest))
        if reaches[factor.name] < FAR_TOO_WIDE * bound:
            return factor
        return Call(SYMMETRIC_CLIP, [Sum.of(factor), Sum.constant(bound, is_tuned=False)])

    def with_bounds(inner: Term) -> Term:
        return Term(inner.gain, [*map(within_bounds, inner.factors)], inner.is_tuned)

    return with_bounds(term) if len(term.factors) > 1 else term


def hold_bounds(law: Expression, interface: Interface) -> None:
    """A formula's text does not say that these are not to be tuned. Episodes seldom reach them."""
    names = {each.name for each in interface.sensors}
    for factor in (factor for total in law.sums() for term in total.terms for factor in term.factors):
        if isinstance(factor, Call) and factor.name == SYMMETRIC_CLIP:
            clipped, bound = factor.arguments
            if Expression([clipped]).text() in names:
                for term in bound.terms:
                    term.is_tuned = False
