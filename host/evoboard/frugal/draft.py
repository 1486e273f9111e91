"""A law in the making, which can gain terms and lose them."""

import numpy as np

from evoboard.baseline.law import reach_of
from evoboard.frugal.commands import Commands, can_score_actions
from evoboard.frugal.context import FrugalContext
from evoboard.frugal.narrowing import hold_bounds, narrowed
from evoboard.frugal.thinning import thin
from evoboard.laws.compiled import compiled
from evoboard.laws.expression import Expression, Term
from evoboard.laws.founding import founder, products
from evoboard.laws.inventing import Inventor
from evoboard.laws.places import Place, places_in
from evoboard.laws.samples import Samples
from evoboard.tuning.template import rounded
from evoboard_sim.evaluator import Floats, Integers

NEW_TERMS = 3
MOST_GAINS_WITH_PRODUCTS = 32
TOLERANCES_TO_FIT = (0.0, *np.geomspace(0.02, 2, 20).tolist())


class Draft:
    """`samples` are readings from its runs. With no formula, it is a founder."""

    def __init__(
        self,
        context: FrugalContext,
        formula: str,
        samples: Samples,
        rng: np.random.Generator,
        is_linear: bool,
    ) -> None:
        stock = context.stock
        language = stock.language
        self.samples = samples
        self._most_bytes = context.most_bytes
        duration = stock.case_steps * language.interface.period
        self._inventor = Inventor(stock.anatomy, stock.functions, samples, duration, rng)
        if formula:
            self.commands, sums = Commands.of(language, formula)
            self.law = self.commands.read(sums, stock.anatomy.held)
            hold_bounds(self.law, language.interface)
        if not formula or not self.law.tuned_terms():
            self.commands = Commands(language, can_score_actions(language.interface))
            self.law = founder(self.commands.interface, self._inventor, None, is_linear)
            for total in self.law.outputs:
                total.terms = [narrowed(each, samples, language.interface) for each in total.terms]

    def places(self, law: Expression | None = None) -> list[Place]:
        return places_in(law or self.law, self.samples, self.commands.interface.actuators)

    def outputs(self) -> list[Place]:
        return [each for each in self.places() if each.sum in self.law.outputs]

    def gains(self) -> Floats:
        return np.array([each.gain for each in self.law.tuned_terms()])

    def with_gains(self, gains: Floats, steps: Floats) -> str:
        """Its formula, once it has taken these gains. `steps` are large changes of each."""
        for term, gain, step in zip(self.law.tuned_terms(), gains.tolist(), steps.tolist(), strict=True):
            term.gain = rounded(gain, step)
        return self.formula()

    def kinds(self) -> Integers:
        """A number for each tuned gain, which like terms share across the outputs."""
        return np.unique([each.shape for each in self.law.tuned_terms()], return_inverse=True)[1]

    def add_products(self) -> bool:
        """Of every two signals, with gains of 0. False if the law has some, or they would be too many."""
        terms = self.law.tuned_terms()
        new = [(place, term) for place in self.outputs() for term in products(place, self._inventor, 2)]
        if any(len(each.factors) > 1 for each in terms) or len(terms) + len(new) > MOST_GAINS_WITH_PRODUCTS:
            return False
        for place, term in new:
            self._add(place, term)
        return bool(new)

    def _add(self, place: Place, term: Term) -> None:
        place.sum.terms.append(narrowed(term, self.samples, self.commands.interface))

    def grow(self) -> None:
        """The new terms have a gain of 0, and an integral is slow."""
        inventor, has_integral = self._inventor, "INTEGRAL" in self.law.text()
        for place, actuator in zip(self.outputs(), self.commands.interface.actuators, strict=True):
            if not has_integral and (term := inventor.integral(place, reach_of(actuator))):
                place.sum.terms.append(term)
            for _ in range(NEW_TERMS):
                if term := inventor.term(place, self.law.tuned_terms()):
                    self._add(place, term)

    def thinned(self, tolerance: float) -> str:
        """Its formula, without the terms that move a command by less than this share."""
        law = Expression([each.copy() for each in self.law.outputs], self.law.outline)
        if tolerance:
            thin(self.places(law), self.samples, tolerance)
        law.flatten()
        return self.commands.formula(law)

    def formula(self) -> str:
        """Thinned as far as the limit on bytes asks."""
        for formula in map(self.thinned, TOLERANCES_TO_FIT):
            if 0 < len(compiled(self.commands.language, formula).image) <= self._most_bytes:
                break
        return formula
