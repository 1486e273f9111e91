"""What a PROGRAM argument may be: an S-expression, a file holding one, an .evb or a run folder."""

import os
from pathlib import Path
from typing import Any

from evoboard.controller import Controller
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import parse, to_text
from evoboard.trees.programs import Programs
from evoboard.trees.simplifier import Simplifier
from evoboard.trees.syntax import MAX_CHARACTERS
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Words
from evoboard_sim.files import read_bytes, read_text
from evoboard_sim.problem import Problem
from evoboard_sim.problems import load_problem, problem_names
from evoboard_vm import opcodes as op

ProblemLike = Problem[Any] | str | Path
ProgramLike = Controller | str | Path
BEST_FILE = "best.evb"
BASELINE = "baseline"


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


def compile(problem: ProblemLike, program: str, *, simplify: bool = False) -> Controller:
    """Compile an S-expression. Simplifying never changes what it does."""
    problem = as_problem(problem)
    language = Language.of(problem)
    nodes = parse(language, program)
    return build_controller(language, Simplifier(language)(nodes) if simplify else nodes, problem.name)


def load_controller(program: ProgramLike, problem: ProblemLike | None = None) -> Controller:
    """S-expressions need the problem. Anything compiled is checked against it, if it is given."""
    problem = None if problem is None else as_problem(problem)
    if isinstance(program, Controller):
        controller = program
    elif program == BASELINE and not Path(BASELINE).exists():
        from evoboard.baseline import baseline

        controller = baseline(_required(problem, "the baseline")).controller
    elif str(program).lower().endswith(".py") or (program in problem_names() and not Path(program).exists()):
        raise EvoboardError(
            f"{program} is a problem; give a run folder, an .evb file or an S-expression here"
        )
    elif _names_a_file(program):
        controller = _load(Path(program), problem)
    else:
        controller = compile(_required(problem), str(program))
    if problem is not None and controller.interface.fingerprint != problem.interface.fingerprint:
        built_for = (
            f"another version of {problem.name}" if controller.problem == problem.name else controller.problem
        )
        raise EvoboardError(
            f"the controller was built for {built_for}, whose sensors, outputs or period differ from "
            f"{problem.name}'s; evolve or compile one for {problem.name}"
        )
    return controller


def _names_a_file(program: str | Path) -> bool:
    if isinstance(program, Path) or os.path.exists(program):  # noqa: PTH110 - Path.exists raises on long text
        return True
    return "(" not in program and (Path(program).suffix[1:].isalpha() or len(Path(program).parts) > 1)


def _required(problem: Problem[Any] | None, what: str = "an S-expression") -> Problem[Any]:
    if problem is None:
        raise EvoboardError(f"{what} does not say which problem it is for; give --problem")
    return problem


def _load(path: Path, problem: Problem[Any] | None) -> Controller:
    if path.is_dir():
        return Controller.load(path / BEST_FILE)
    if path.suffix.lower() == ".evb" or read_bytes(path, 4 * MAX_CHARACTERS)[:1] == bytes([op.MAGIC]):
        return Controller.load(path)
    text, problem = read_text(path, 4 * MAX_CHARACTERS), _required(problem)
    try:
        return compile(problem, text)
    except EvoboardError as error:
        raise EvoboardError(f"{path}, {error}") from error
