"""What a PROGRAM argument may be: a formula or S-expression, a file holding one, an .evb or a run folder.

The simulator and the baseline are imported only where they are needed, since many commands need neither.
"""

import dataclasses
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from evoboard.compiling import ProblemLike, as_problem, compile_formula, compile_text, hazards
from evoboard.controller import Controller
from evoboard.run_files import BEST_FILE, require_not_rejected, stored_parameters
from evoboard.trees import views
from evoboard.trees.language import Language
from evoboard.trees.renaming import for_signals_of
from evoboard.trees.syntax import DECIMAL, MAX_CHARACTERS
from evoboard_sim.command_scope import one_command
from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.interface import Interface
from evoboard_sim.io.files import read_bytes, read_text
from evoboard_sim.problem import Problem
from evoboard_sim.problems import MODEL, parameters_of, problem_names
from evoboard_vm import opcodes as op

BASELINE = "baseline"
MOST_WARNINGS = 3


@runtime_checkable
class HasController(Protocol):
    """The result of any search or fit."""

    @property
    def controller(self) -> Controller: ...


ProgramLike = Controller | HasController | str | Path
ProgramsLike = ProgramLike | Sequence[ProgramLike]


def program_list(programs: ProgramsLike) -> list[ProgramLike]:
    return list(programs) if isinstance(programs, Sequence) and not isinstance(programs, str) else [programs]


def compile(problem: ProblemLike, program: ProgramLike, *, simplify: bool = False) -> Controller:
    """Compile a program for a problem. Simplifying never changes what it does."""
    problem = as_problem(problem)
    return compile_text(problem, load_program(program, problem), simplify=simplify)


def formula(program: ProgramLike, interface: Interface | ProblemLike | None = None) -> str:
    """The program in infix form. Text needs its interface or its problem."""
    if (
        isinstance(interface, Interface)
        and isinstance(program, str)
        and not _names_a_file(program, interface)
    ):
        return views.formula(program, interface)
    controller = load_controller(program, None if isinstance(interface, Interface) else interface)
    return views.formula(controller.program, controller.interface, controller.primitives)


def disassemble(image: bytes | ProgramLike, interface: Interface | ProblemLike | None = None) -> list[str]:
    """A line per instruction. An image needs its interface or problem, and text its problem."""
    if isinstance(image, bytes):
        if not isinstance(interface, Interface):
            interface = _required(None if interface is None else as_problem(interface), "an image").interface
        return views.disassemble(image, interface)
    controller = load_controller(image, None if isinstance(interface, Interface) else interface)
    return views.disassemble(controller.image, controller.interface)


def load_controller(program: ProgramLike, problem: ProblemLike | None = None) -> Controller:
    """Text needs the problem. Anything compiled is checked against it, if it is given."""
    problem = None if problem is None else as_problem(problem)
    if isinstance(program, Controller):
        controller = program
    elif isinstance(program, HasController):
        controller = program.controller
    elif not isinstance(program, str | os.PathLike):
        raise EvoboardError(f"a program is text, a path, a Controller or a result, not {program!r:.40}")
    elif _names_the_baseline(program):
        controller = _baseline(_required(problem, "the baseline"), must_be_sound=True)
    elif str(program).lower().endswith(".py") or (program in problem_names() and not Path(program).exists()):
        raise EvoboardError(f"{program} is a problem; give a run folder, an .evb file or a formula here")
    elif _names_a_file(program, problem.interface if problem else None):
        controller = _load(Path(program), problem)
    else:
        controller = _written_by_a_user(_required(problem), str(program))
    return controller if problem is None else _matched(controller, problem)


def load_program(program: ProgramLike, problem: Problem[Any]) -> str:
    """The S-expression, to be compiled again for this problem."""
    controller = load_controller(program, problem)
    if controller.interface.fingerprint != problem.interface.fingerprint:
        code = slice(op.AT_SENSORS, -op.CHECKSUM_BYTES)
        own = Language(controller.interface, problem.constants, problem.typed)
        before = compile_formula(own, controller.program, problem.name)
        if compile_text(problem, controller.program).image[code] != before.image[code]:
            period = controller.interface.period
            raise EvoboardError(
                f"the controller's filters count on a period of {period:g} s, and {problem.name} has "
                f"{problem.period:g} s; add --set period={period:g}"
            )
    return controller.program


def load_start(program: ProgramLike, problem: Problem[Any]) -> str:
    """A program for a search to improve on. A baseline that is not fit for use will do for that."""
    if _names_the_baseline(program):
        return _baseline(problem, must_be_sound=False).program
    return load_program(program, problem)


@one_command()
def _baseline(problem: Problem[Any], must_be_sound: bool) -> Controller:
    from evoboard.baseline.choosing import require_sound
    from evoboard.baseline.remembered import usual_baseline
    from evoboard_sim.simulation import simulation_of

    found = usual_baseline(simulation_of(problem))
    if must_be_sound:
        require_sound(problem.name, found.caveat)
    return found.controller


def source_text(program: ProgramLike) -> str:
    """The formula as its author wrote it, names and all; nothing for one that is compiled."""
    if not isinstance(program, str | Path):
        return ""
    if not os.path.isfile(program):  # noqa: PTH113 - Path.is_file raises on long text
        return str(program)
    return "" if Path(program).suffix.lower() == ".evb" else read_text(Path(program), 4 * MAX_CHARACTERS)


def _names_the_baseline(program: ProgramLike) -> bool:
    return program == BASELINE and not Path(BASELINE).exists()


def _written_by_a_user(problem: Problem[Any], text: str) -> Controller:
    controller = compile_text(problem, text)
    found = hazards(Language.of(problem), controller.program)
    for hazard in found[:MOST_WARNINGS]:
        warnings.warn(str(hazard), EvoboardWarning, stacklevel=2)
    return controller


def _matched(controller: Controller, problem: Problem[Any]) -> Controller:
    interface = controller.interface
    if interface.period != problem.period:
        from evoboard_sim.engine.external import ExternalProblem

        if isinstance(problem, ExternalProblem) and interface.period == problem.unstated_period:
            problem = problem.with_unstated_period()
    if interface.fingerprint != problem.interface.fingerprint:
        if controller.problem == "table":
            return _written_by_a_user(
                problem, for_signals_of(controller.program, interface, problem.interface)
            )
        built_for = (
            f"another version of {problem.name}" if controller.problem == problem.name else controller.problem
        )
        raise EvoboardError(
            f"the controller was built for {built_for}, whose sensors, outputs or period differ from "
            f"{problem.name}'s; evolve or compile one for {problem.name}"
        )
    if not any(each.choices for each in problem.actuators):
        return controller
    # One that was made on a twin learns here which of the environment's actions its output stands for.
    actuators = tuple(
        dataclasses.replace(own, choices=declared.choices, first_choice=declared.first_choice)
        for own, declared in zip(interface.actuators, problem.actuators, strict=True)
    )
    return dataclasses.replace(controller, interface=dataclasses.replace(interface, actuators=actuators))


def _names_a_file(program: str | Path, interface: Interface | None) -> bool:
    if isinstance(program, Path) or os.path.exists(program):  # noqa: PTH110 - Path.exists raises on long text
        return True
    if re.search(r"[(=*+^<>#\n]| [-/] |^-", program):
        return False
    # X/V is a quotient where X is a sensor, and runs/cart is a folder that is missing.
    first = Path(program).parts[0].strip().upper() if Path(program).parts else ""
    sensors = [each.name for each in interface.sensors] if interface else []
    is_quotient = DECIMAL.fullmatch(first) or first in sensors or first.partition("-")[0] in sensors
    return Path(program).suffix[1:].isalpha() or (len(Path(program).parts) > 1 and not is_quotient)


def _required(problem: Problem[Any] | None, what: str = "a formula") -> Problem[Any]:
    if problem is None:
        raise EvoboardError(f"{what} does not say which problem it is for; give --problem")
    return problem


def _warn_of_parameters_left_out(folder: Path, problem: Problem[Any]) -> None:
    present, given = parameters_of(problem), {*problem.made_with, *problem.model_arguments}
    left_out = [
        f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in stored_parameters(folder).items()
        if name.removeprefix(MODEL) not in given and present.get(name) != value
    ]
    if left_out:
        text = f"{folder} was evolved with {' and '.join(left_out)}; give that with --set for the same task"
        warnings.warn(text, EvoboardWarning, stacklevel=2)


def _load(path: Path, problem: Problem[Any] | None) -> Controller:
    if path.is_dir():
        require_not_rejected(path)
        controller = Controller.load(path / BEST_FILE)
        if problem and problem.name == controller.problem:
            _warn_of_parameters_left_out(path, problem)
        return controller
    if path.suffix.lower() == ".evb" or read_bytes(path, 4 * MAX_CHARACTERS)[:1] == bytes([op.MAGIC]):
        return Controller.load(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise EvoboardError(
            f"{path} is a log or a table, not a controller; give a run folder, an .evb file or a formula. "
            "`board run` scores a log as it records it, and `identify` fits a model to one"
        )
    text, problem = read_text(path, 4 * MAX_CHARACTERS), _required(problem)
    try:
        return _written_by_a_user(problem, text)
    except EvoboardError as error:
        raise EvoboardError(f"{path}, {error}") from error
