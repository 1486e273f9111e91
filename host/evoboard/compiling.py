"""From a problem and a program to a `Controller`."""

import functools
from dataclasses import replace
from typing import Any, Union

import numpy as np

from evoboard.controller import Controller
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import checked_formula, parse, to_text
from evoboard.trees.programs import Programs
from evoboard.trees.scaling import Hazard, Lowered, lift, lower
from evoboard.trees.simplifier import Simplifier
from evoboard.trees.syntax import read_forms
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Words
from evoboard_sim.problem import Problem
from evoboard_sim.problems import ProblemSource, load_problem, user_sources
from evoboard_sim.spelling import check_spelling
from evoboard_vm import opcodes as op

ProblemLike = Union[Problem[Any], ProblemSource]  # noqa: UP007 - the extras' types are only named


def as_problem(problem: ProblemLike) -> Problem[Any]:
    if not isinstance(problem, Problem):
        return load_problem(problem)
    check_spelling(problem, user_sources(problem).values())
    return problem


def machine_program(language: Language, formula: str) -> Words:
    """The tree in the machine's units that computes a formula. It can be compiled, or bred."""
    return _parsed(language, _lowered(language, checked_formula(language, formula)).program).copy()


def formula_of(language: Language, program: Words) -> str:
    """What a tree in the machine's units computes, in the signals' units and with its limits written out."""
    return _lifted(language, program.astype(np.int32).tobytes())


def hazards(language: Language, formula: str) -> list[Hazard]:
    """Where the bytecode can part from the formula, though the readings keep within their ranges."""
    return list(_lowered(language, checked_formula(language, formula)).hazards)


def compile_formula(language: Language, formula: str, problem_name: str) -> Controller:
    image = _image(language, machine_program(language, formula))
    program = checked_formula(language, formula)
    return Controller(image, language.interface, problem_name, program, primitives=language.defined)


def compile_text(problem: ProblemLike, program: str, *, simplify: bool = False) -> Controller:
    """Compile a formula or S-expression. Simplifying never changes what it does."""
    problem = as_problem(problem)
    language = Language.of(problem)
    controller = compile_formula(language, program, problem.name)
    return simplified(language, controller) if simplify else controller


# Tidying a front meets the same few texts again and again.
_parsed = functools.lru_cache(64)(parse)
_simplifier = functools.lru_cache(4)(Simplifier)


@functools.lru_cache(64)
def _lifted(language: Language, nodes: bytes) -> str:
    text = to_text(language, np.frombuffer(nodes, np.int32))
    return checked_formula(language, lift(text, language.interface, language.named_constants))


@functools.lru_cache(64)
def _lowered(language: Language, formula: str) -> Lowered:
    return lower(formula, language.interface, language.named_constants)


def _image(language: Language, program: Words) -> bytes:
    image = compile_programs(language.tables, Programs.of([program])).image(0)
    if not image:
        raise EvoboardError(
            f"the program does not fit the machine: the limits are {op.MAX_IMAGE_BYTES:,} bytes, "
            f"a stack of {op.MAX_STACK} and {op.MAX_SLOTS} slots; make it smaller or less deeply nested"
        )
    return image


def simplified(language: Language, controller: Controller) -> Controller:
    formula = shortened(language, controller.program)
    return replace(controller, image=_simplest_image(language, formula), program=formula)


def shortened(language: Language, formula: str) -> str:
    """The formula simplified, unless that would change how it is scaled."""
    formula = checked_formula(language, formula)
    shorter = checked_formula(language, _simplifier(language).text(read_forms(formula)))
    is_alike = shorter == formula or _simplest_image(language, shorter) == _simplest_image(language, formula)
    return shorter if is_alike else formula


def _simplest_image(language: Language, formula: str) -> bytes:
    return _image(language, _simplifier(language)(machine_program(language, formula)))
