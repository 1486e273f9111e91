"""From the sums that are tuned to a controller's formula."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from evoboard.laws.expression import Expression, Writer
from evoboard.laws.training import template_of
from evoboard.trees.language import Language
from evoboard.trees.primitives import VARIABLES
from evoboard.trees.syntax import Form, number_form, read_forms
from evoboard.tuning.template import Template
from evoboard_sim.interface import MAX_OUTPUTS, Actuator, Interface


def can_score_actions(interface: Interface) -> bool:
    """Two actions need only the sign of one sum."""
    first = interface.actuators[0]
    return len(interface.actuators) == 1 and first.wrapper == "clip" and 2 < first.choices <= MAX_OUTPUTS + 1


@dataclass(frozen=True)
class Commands:
    """A sum for each actuator. Or a score for each numbered action, 0 for the first, and the highest wins."""

    language: Language
    are_scores: bool

    @classmethod
    def of(cls, language: Language, formula: str) -> tuple[Self, str]:
        """The kind that wrote this formula, and the text of its sums."""
        scoring = cls(language, True)
        if can_score_actions(language.interface) and len(forms := read_forms(formula)) == 1:
            scores = _scores_in(forms[0])
            if len(scores) == len(scoring.interface.actuators):
                sums = f"(LIST{len(scores)} {' '.join(scores)})"
                if str(read_forms(scoring._choosing(scores))[0]) == str(forms[0]):
                    return scoring, sums
        return cls(language, False), formula

    @property
    def interface(self) -> Interface:
        """With an actuator for each sum."""
        interface = self.language.interface
        if not self.are_scores:
            return interface
        numbers = range(1, interface.actuators[0].choices)
        return replace(interface, actuators=tuple(Actuator(f"A{at}", wrapper="bang-bang") for at in numbers))

    def read(self, sums: str, held: Collection[float] = ()) -> Expression:
        return Expression.read(sums, len(self.interface.actuators), held)

    def formula(self, law: Expression, write: Writer = lambda term: number_form(term.gain)) -> str:
        if not self.are_scores:
            return law.text(write)
        return self._choosing([Expression([each]).text(write) for each in law.outputs])

    def _choosing(self, scores: Sequence[str]) -> str:
        """A score that no variable is left for is written out wherever it is compared."""
        kept = [f"(SET-M{at} {each})" for at, each in enumerate(scores[:VARIABLES])]
        names = ["0", *(f"M{at}" for at in range(len(kept))), *scores[VARIABLES:]]
        actuator = self.language.interface.actuators[0]
        part = (actuator.high - actuator.low) / actuator.choices
        values = [f"{actuator.low + (at + 0.5) * part - actuator.safe:.3g}" for at in range(len(names))]
        return f"(PROGN{len(kept) + 1} {' '.join(kept)} {_of_the_highest(names, values)})"

    def template(self, law: Expression) -> Template:
        return template_of(self.language, law, lambda write: self.formula(law, write))


def _scores_in(form: Form) -> list[str]:
    """Undoes `_choosing`, if that wrote it."""
    if not form.name.startswith("PROGN") or form.arguments[-1].name != "IFLTE":
        return []
    *kept, choice = form.arguments
    names = []
    for highest in choice.arguments[1::-1]:
        while highest.name == "MAX":
            names.append(highest.arguments[0])
            highest = highest.arguments[1]
        names.append(highest)
    return [str(score) for each in kept for score in each.arguments] + [*map(str, names[len(kept) + 1 :])]


def _highest(scores: Sequence[str]) -> str:
    return scores[0] if len(scores) == 1 else f"(MAX {scores[0]} {_highest(scores[1:])})"


def _of_the_highest(scores: Sequence[str], values: Sequence[str]) -> str:
    if len(scores) == 1:
        return values[0]
    half = len(scores) // 2
    earlier, later = (
        _of_the_highest(scores[part], values[part]) for part in (slice(half), slice(half, None))
    )
    return f"(IFLTE {_highest(scores[half:])} {_highest(scores[:half])} {earlier} {later})"
