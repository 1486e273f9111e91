"""From a tree that a search bred to the controller that users get."""

from evoboard.compiling import compile_formula, formula_of, hazards
from evoboard.controller import Controller
from evoboard.tidying import TOLERANCE, tidy
from evoboard.trees.language import Language
from evoboard_sim.evaluator import Words

FINE_TOLERANCE = 2e-6
"""For tasks that tell apart less than a thousandth of an output's range."""


def build_controller(
    language: Language, program: Words, problem_name: str, tolerance: float = TOLERANCE
) -> Controller:
    """It is compiled from the tree's tidied formula, so it has to be scored anew."""
    formula = formula_of(language, program)
    constants = list(language.named_constants.items())
    tidied = tidy(formula, language.interface, constants, language.typed, tolerance=tolerance)
    keeps_its_limits = len(hazards(language, tidied)) <= len(hazards(language, formula))
    return compile_formula(language, tidied if keeps_its_limits else formula, problem_name)
