"""A search asks for the same law's program many times, and scaling it is slow."""

import functools
from typing import NamedTuple

from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import parse
from evoboard.trees.programs import Programs
from evoboard.trees.scaling import lower
from evoboard_sim.evaluator import Words


class Compiled(NamedTuple):
    program: Words
    image: bytes
    """Empty if it does not fit the machine."""
    has_hazard: bool


@functools.lru_cache(512)
def compiled(language: Language, formula: str) -> Compiled:
    """`formula` is an S-expression that is known to parse."""
    lowered = lower(formula, language.interface, language.named_constants)
    program = parse(language, lowered.program)
    image = compile_programs(language.tables, Programs.of([program])).image(0)
    return Compiled(program, image, bool(lowered.hazards))
