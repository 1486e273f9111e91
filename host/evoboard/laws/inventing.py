"""Draws new factors and terms that suit a plant: sized for its signals, and true to its symmetry."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from evoboard.laws.anatomy import Anatomy
from evoboard.laws.expression import SYMMETRIC_CLIP, Call, Expression, Factor, Sum, Term
from evoboard.laws.places import Place
from evoboard.laws.samples import Samples, size_of
from evoboard.trees.meanings import NUMERIC
from evoboard.trees.syntax import read_forms
from evoboard_sim.evaluator import Floats

Item = TypeVar("Item")

BUILT_IN = {"+", "-", "*", "NEG", "INTEGRAL", "BOUNDED-INTEGRAL", "DERIVATIVE"}
"""Sums are made of these, or they have a way of their own to come in."""
SCALE_FREE = {"ABS", "SIG", "SQ", "CUB", "SRT", "RLOG", "%", "ATG", "DELAY", "LOWPASS"}
SCALE_FREE |= {"GT", "MIN", "MAX", "CLIP", "IFLTE", "IFLTZ"}
"""A gain on their first argument would add nothing."""
DEGREE_ODDS = (0.3, 0.35, 0.3, 0.05)
FUNCTION_ODDS, FUNCTION_ODDS_ALONE = 0.2, 0.7
"""That a new factor is a function of a signal, not the signal itself; most sums have those alone already."""
ATTEMPTS = 30
MOST_LIKENESS = 0.9995
"""A new term must be less like the ones beside it than this."""


class Inventor:
    def __init__(
        self,
        anatomy: Anatomy,
        functions: Sequence[str],
        samples: Samples,
        duration: float,
        rng: np.random.Generator,
    ) -> None:
        """`duration` is that of a case, in seconds."""
        self.anatomy = anatomy
        self.functions = functions
        self.samples = samples
        self.rng = rng
        self._duration = duration
        self._period = float(samples.seconds[samples.seconds > 0].min(initial=duration))
        self._mirrored = samples.mirrored(anatomy.mirror) if anatomy.mirror else None
        # Variables and loops are for trees.
        pure = {name for name, meaning in NUMERIC.items() if meaning.floats or meaning.update}
        self.callable = [name for name in functions if name in pure - BUILT_IN]
        if own := [*anatomy.own_functions]:
            # The problem's author gave these for a reason, so they come up as often as all others together.
            self.callable += own * max(len(self.callable) // len(own), 1)

    def pick(self, items: Sequence[Item], odds: Sequence[float] | None = None) -> Item:
        if odds is None:
            return items[int(self.rng.integers(len(items)))]
        return items[self.rng.choice(len(items), p=np.array(odds) / sum(odds))]

    def size(self, factor: Factor, place: Place) -> float:
        return size_of(self.samples.value(factor), place.weights) or 1.0

    def seconds(self, longest_share: float = 0.03) -> float:
        """A time constant: from half a period up to this share of a case."""
        longest = max(longest_share * self._duration, self._period)
        return float(np.exp(self.rng.uniform(np.log(self._period / 2), np.log(longest))))

    def signal(self) -> Factor:
        rates = self.anatomy.unsensed_rates if "DERIVATIVE" in self.functions else ()
        if rates and self.rng.random() < 0.5 * len(rates) / (len(rates) + len(self.anatomy.signals)):
            return self.smoothed(self.pick(rates).copy())
        return self.pick(self.anatomy.signals).copy()

    def smoothed(self, factor: Factor) -> Factor:
        if "LOWPASS" not in self.functions:
            return factor
        return Call("LOWPASS", [Sum.of(factor), Sum.constant(self.seconds())])

    def factor(self, place: Place, function_odds: float = FUNCTION_ODDS) -> Factor:
        if not self.callable or self.rng.random() > function_odds:
            return self.signal()
        return self.applied(self.pick(self.callable), self.signal(), place)

    def applied(self, name: str, factor: Factor, place: Place) -> Factor:
        """The function of this factor, and of whatever more it takes."""
        size, rng = self.size(factor, place), self.rng

        def scaled(inner: Factor, wanted: float) -> Sum:
            return Sum([Term(wanted / self.size(inner, place), [inner])])

        def other(wanted: float) -> Sum:
            wanted *= rng.lognormal(0, 0.7) * self.pick([-1, 1])
            return Sum.constant(wanted) if rng.random() < 0.5 else scaled(self.signal(), wanted)

        first = Sum.of(factor) if name in SCALE_FREE else scaled(factor, rng.lognormal(0, 0.7))
        if own := self.anatomy.own_functions.get(name):
            # Its author may have meant it for a signal in its own units, or for one near 1.
            first = Sum.of(factor) if rng.random() < 0.5 else first
            arguments = [first, *(other(1.0) for _ in own.parameters[1:])]
            forms = [read_forms(Expression([each]).text())[0] for each in arguments]
            return Expression.read(str(own.applied(forms)), 1, self.anatomy.held).outputs[0].as_factor()
        match name:
            case "LOWPASS":
                return Call(name, [first, Sum.constant(self.seconds(0.1))])
            case "CLIP":
                return Call(SYMMETRIC_CLIP, [first, Sum.constant(size * rng.lognormal(0, 0.7))])
            case "IFLTE" | "IFLTZ" if "SIG" not in self.functions and rng.random() < 0.6:
                tested = [first, Sum()] if name == "IFLTE" else [first]
                return Call(name, [*tested, Sum.constant(-1.0, False), Sum.constant(1.0, False)])
            case "IFLTE":
                return Call(name, [first, other(size), Sum.constant(1.0, False), other(1.0)])
            case "IFLTZ":
                return Call(
                    name, [Sum(first.terms + other(size).terms), Sum.constant(1.0, False), other(1.0)]
                )
            case "AQ" if rng.random() < 0.5:
                return Call(name, [Sum.of(factor.copy()), first])
        more = NUMERIC[name].arity - 1
        return Call(name, [first, *(other(size if name in SCALE_FREE else 1.0) for _ in range(more))])

    def test(self, place: Place) -> Call | None:
        """A conditional that lacks its branches, and takes each at times. Mirror images take the same."""
        signal = self.signal()
        if self.parity(Term(1.0, [signal]), place) < 0 or (
            "ABS" in self.functions and self.rng.random() < 0.3
        ):
            signal = self.magnitude(signal)
        values = self.samples.value(signal)
        share = self.rng.uniform(0.1, 0.9)
        threshold = np.quantile(values, share, weights=self.samples.weights, method="inverted_cdf")
        return self.at_most(signal, float(threshold))

    def magnitude(self, factor: Factor) -> Factor:
        if "ABS" in self.functions:
            return Call("ABS", [Sum.of(factor)])
        return Sum([Term(1.0, [factor, factor.copy()], is_tuned=False)])

    def at_most(self, factor: Factor, threshold: float) -> Call | None:
        if "IFLTE" in self.functions:
            return Call("IFLTE", [Sum.of(factor), Sum.constant(threshold)])
        if "IFLTZ" in self.functions:
            return Call("IFLTZ", [Sum([*Sum.of(factor).terms, Term(-threshold)])])
        return None

    def integral(self, place: Place, reach: float) -> Term | None:
        """A slow one, with bounds that keep it from winding up."""
        if not self.anatomy.errors or not {"INTEGRAL", "BOUNDED-INTEGRAL"} & {*self.functions}:
            return None
        error = self.pick(self.anatomy.errors).copy()
        gain = self.pick([-1, 1]) * 0.3 * place.size / self.size(error, place) / self._duration
        bound = float(f"{reach * self.pick([0.25, 0.5, 1.0]):.2g}")
        arguments = [Sum([Term(gain, [error])]), Sum.constant(-bound, False), Sum.constant(bound, False)]
        return Term(1.0, [Call("BOUNDED-INTEGRAL", arguments)], is_tuned=False)

    def saturation(self, place: Place, signals: Sequence[Factor]) -> Term | None:
        """Of a random sum of those signals that suit the place, with a gain of 0."""
        parity = self.parity_of(place)
        suited = [each for each in signals if self.is_of_parity(Term(1.0, [each]), parity, place)]
        if "TANH" not in self.functions or not suited:
            return None
        gains = self.rng.normal(0, len(suited) ** -0.5, len(suited)).tolist()
        terms = [
            Term(gain / self.size(each, place), [each.copy()])
            for gain, each in zip(gains, suited, strict=True)
        ]
        return Term(0.0, [Call("TANH", [Sum(terms)])])

    def term(self, place: Place, relatives: Sequence[Term]) -> Term | None:
        """One that the sum lacks, with a gain of 0: drawn afresh, or a variation on one of `relatives`."""
        beside = [self.samples.product(each) for each in place.sum.terms]
        parity = self.parity_of(place)
        for _ in range(ATTEMPTS):
            term = Term(0.0, self._factors(place, relatives))
            if self.is_of_parity(term, parity, place) and self._is_new(
                self.samples.product(term), beside, place
            ):
                return term
        return None

    def _factors(self, place: Place, relatives: Sequence[Term]) -> list[Factor]:
        if not relatives or self.rng.random() < 0.5:
            degree = self.pick(range(len(DEGREE_ODDS) + 1), [0.05, *DEGREE_ODDS])
            odds = FUNCTION_ODDS_ALONE if degree == 1 else FUNCTION_ODDS
            return [self.factor(place, odds) for _ in range(degree)]
        factors = self.pick(relatives).copy().factors
        dropped, added = self.pick([(0, 0), (0, 1), (0, 1), (0, 2), (1, 1), (1, 0)])
        if dropped and factors:
            factors.pop(self.rng.integers(len(factors)))
        if added == 1 and factors and "ABS" in self.functions and self.rng.random() < 0.2:
            return [*factors, Call("ABS", [Sum.of(self.pick(factors).copy())])]
        return [*factors, *(self.factor(place) for _ in range(added))][: len(DEGREE_ODDS)]

    def parity_of(self, place: Place) -> int:
        """-1 if the sum's mirror image is its opposite, 1 if it is the same, and 0 if neither need hold."""
        if self._mirrored is None or place.is_command:
            return -(self._mirrored is not None)
        return self.parity(Term(1.0, [place.sum]), place)

    def parity(self, term: Term, place: Place) -> int:
        if self._mirrored is None:
            return 0
        likeness = _likeness(self.samples.product(term), self._mirrored.product(term), place.weights)
        return int(np.sign(likeness)) if abs(likeness) > 0.95 else 0

    def is_of_parity(self, term: Term, parity: int, place: Place) -> bool:
        return not parity or self.parity(term, place) == parity

    def _is_new(self, values: Floats, beside: Sequence[Floats], place: Place) -> bool:
        return bool(values.any()) and all(
            abs(_likeness(values, each, place.weights)) < MOST_LIKENESS for each in beside
        )


def _likeness(one: Floats, other: Floats, weights: Floats) -> float:
    """The cosine of the angle between them."""
    norms = np.sqrt((one**2 @ weights) * (other**2 @ weights))
    return float(one * other @ weights / norms) if norms else 0.0
