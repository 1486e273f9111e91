"""From a problem and a program to a `Controller`."""

from pathlib import Path
from typing import Any

from evoboard.controller import Controller
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import parse, to_text
from evoboard.trees.programs import Programs
from evoboard.trees.simplifier import Simplifier
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Words
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem
from evoboard_vm import opcodes as op

ProblemLike = Problem[Any] | str | Path


def as_problem(problem: ProblemLike) -> Problem[Any]:
    return problem if isinstance(problem, Problem) else load_problem(problem)


def build_controller(language: Language, program: Words, problem_name: str) -> Controller:
    image = compile_programs(language.tables, Programs.of([program])).image(0)
    if not image:
        raise EvoboardError(
            f"the program does not fit the machine: the limits are {op.MAX_IMAGE_BYTES:,} bytes, "
            f"a stack of {op.MAX_STACK} and {op.MAX_SLOTS} slots; make it smaller or less deeply nested"
        )
    return Controller(image, language.interface, problem_name, to_text(language, program))


def compile_text(problem: ProblemLike, program: str, *, simplify: bool = False) -> Controller:
    """Compile a formula or S-expression. Simplifying never changes what it does."""
    problem = as_problem(problem)
    language = Language.of(problem)
    nodes = parse(language, program)
    return build_controller(language, Simplifier(language)(nodes) if simplify else nodes, problem.name)
