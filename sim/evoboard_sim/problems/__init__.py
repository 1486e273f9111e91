"""Finds a problem by name or file. Each module here, outside `common`, is one built-in problem."""

import contextlib
import dataclasses
import importlib
import inspect
import os
import pkgutil
import sys
import traceback
import typing
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.io.files import read_text
from evoboard_sim.io.options import convert, plain
from evoboard_sim.io.user_modules import FILE_MODULE, SOURCES, Sources, run_source
from evoboard_sim.noise import global_generators_seeded
from evoboard_sim.problem import Problem
from evoboard_sim.recipe import Recipe, parameter
from evoboard_sim.spelling import check_spelling

if TYPE_CHECKING:
    import control
    import gymnasium

ProblemSource: TypeAlias = (
    "str | Path | gymnasium.Env[Any, Any] | type[gymnasium.Env[Any, Any]] | control.LTI"
)
MAX_FILE_BYTES = 1_000_000
MODEL = "model."
"""Before a parameter of a model, where the problem has one of the same name."""
GYM = "gym:"


def problem_names() -> list[str]:
    return sorted(each.name.replace("_", "-") for each in pkgutil.iter_modules(__path__) if not each.ispkg)


def problem_class(name: str) -> type[Problem[Any]]:
    """Of a built-in problem."""
    if name.lower() not in problem_names():
        known = ", ".join(problem_names())
        raise EvoboardError(f"unknown problem {name!r}; give a .py or .fmu file, gym:ID or one of {known}")
    return _classes_in(importlib.import_module(f"{__name__}.{name.lower().replace('-', '_')}"))[-1]


def _classes_in(module: ModuleType) -> list[type[Problem[Any]]]:
    return [
        cls
        for cls in vars(module).values()
        if inspect.isclass(cls) and issubclass(cls, Problem) and cls.__module__ == module.__name__
    ]


def load_problem(source: ProblemSource, /, **parameters: Any) -> Problem[Any]:
    """Make a problem from its name or file, or from a model. Parameters may be given as text."""
    if not isinstance(source, str | os.PathLike):
        return _of_a_model(source, parameters)
    name = str(source)
    if name.lower().startswith(GYM):
        return _of_an_environment(name[len(GYM) :], parameters)
    if name.lower().endswith(".fmu"):
        return _named_after(Path(name), _of_an_fmu(Path(name), parameters))
    if not name.lower().endswith(".py"):
        return _made(problem_class(name), parameters, name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")
        module = run_source(read_text(Path(name), MAX_FILE_BYTES), Path(name))
    if classes := _classes_in(module):
        problem = _made(classes[-1], parameters, name)
        check_spelling(problem, user_sources(problem).values())
        return problem
    problem = _named_after(Path(name), _of_the_model_in(module, parameters, name))
    setattr(problem, SOURCES, getattr(module, SOURCES))
    return problem


def _made(cls: Any, parameters: Mapping[str, Any], name: str, **fixed: Any) -> Problem[Any]:
    with _blaming(cls):
        hints = typing.get_type_hints(cls)
    values = convert(
        parameters, {each: hints[each] for each in _parameter_names(cls)}, f"parameter of {name}"
    )
    with _blaming(cls), global_generators_seeded(0):
        problem: Problem[Any] = cls(**values, **fixed)
    return problem


def _named_after(path: Path, problem: Problem[Any]) -> Problem[Any]:
    problem.model_file = str(path.resolve())
    return problem


def _is_from(package: str, thing: Any) -> bool:
    classes = (thing if inspect.isclass(thing) else type(thing)).__mro__
    return any(each.__module__.partition(".")[0] == package for each in classes)


def _of_a_model(model: Any, parameters: Mapping[str, Any]) -> Problem[Any]:
    if _is_from("gymnasium", model) and hasattr(model, "reset"):
        return _of_an_environment(model, parameters)
    if _is_from("control", model) and not inspect.isclass(model):
        from evoboard_sim.models.linear import LinearSystem, Matrices

        return _made(LinearSystem, parameters, "a linear system", model=Matrices.of(model))
    raise EvoboardError(
        "give a problem's name or file, a Gymnasium environment or a python-control system here; "
        "to use a Problem's class, call it with its parameters"
    )


def _of_the_model_in(module: ModuleType, parameters: dict[str, Any], name: str) -> Problem[Any]:
    things = list(vars(module).values())
    if any(_is_from("gymnasium", each) for each in things):
        environment = importlib.import_module("evoboard_sim.gym.sources").environment_in(module)
        if environment is not None:
            return _of_an_environment(environment, parameters)
    if any(_is_from("control", each) for each in things):
        from evoboard_sim.models.linear import system_among

        chosen = parameters.pop("system", None)
        if (system := system_among(vars(module), chosen, name)) is not None:
            problem = _of_a_model(system, parameters)
            problem.model_arguments = {"system": chosen} if chosen else {}
            return problem
    raise EvoboardError(
        f"{name} defines no subclass of Problem, Gymnasium environment or python-control system"
    )


def _of_an_environment(environment: Any, parameters: Mapping[str, Any]) -> Problem[Any]:
    cls = importlib.import_module("evoboard_sim.gym.problem").GymProblem
    own, arguments = _own_and_the_models(cls, parameters)
    return _made(cls, own, "the environment", model=environment, arguments=arguments)


def _of_an_fmu(path: Path, parameters: Mapping[str, Any]) -> Problem[Any]:
    from evoboard_sim.models.fmu import FmuProblem, Model

    own, arguments = _own_and_the_models(FmuProblem, parameters)
    model = Model.of(path, arguments, _parameter_names(FmuProblem))
    problem = _made(FmuProblem, own, str(path), model=model)
    problem.model_arguments = model.parameters
    return problem


def _own_and_the_models(cls: type, parameters: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    names = _parameter_names(cls)
    own = {name: each for name, each in parameters.items() if name.strip().lower().replace("-", "_") in names}
    return own, {name.removeprefix(MODEL): each for name, each in parameters.items() if name not in own}


@contextlib.contextmanager
def _blaming(cls: type) -> Iterator[None]:
    try:
        yield
    except EvoboardError:
        raise
    except Exception as error:
        files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        own = str(sys.modules[cls.__module__].__file__)
        # A model's problem is ours, and the fault is then in what that called.
        is_adapter = cls.__module__.startswith(("evoboard_sim.gym", "evoboard_sim.models"))
        raise error_in_users_file(error, files[-1] if is_adapter else own) from error


def source_of(problem: Problem[Any] | str | Path) -> str:
    """The built-in name or absolute file that `load_problem` takes; for other problems, their own name."""
    if not isinstance(problem, Problem):
        is_file = str(problem).lower().endswith((".py", ".fmu"))
        return str(Path(problem).resolve()) if is_file else str(problem).lower()
    if problem.model_file:
        return problem.model_file
    module = type(problem).__module__
    return str(sys.modules[module].__file__) if module.startswith(FILE_MODULE) else problem.name.lower()


def _parameter_names(cls: type) -> list[str]:
    return (
        [field.name for field in dataclasses.fields(cls) if field.init]
        if dataclasses.is_dataclass(cls)
        else []
    )


def parameters_of(problem: Problem[Any]) -> dict[str, Any]:
    """Those of its parameters that JSON can hold."""
    names = _parameter_names(type(problem))
    given = {name: parameter(problem, name) for name in names}
    for name, value in problem.model_arguments.items():
        given[MODEL + name if name.lower() in names else name] = value
    found = {}
    for name, held in given.items():
        value = plain(held)
        items = value if isinstance(value, list) else [value]
        is_array = getattr(held, "ndim", 0) > 0
        if not is_array and all(isinstance(each, str | int | float | None) for each in items):
            found[name] = value
    return found


def parameters_to_store(problem: Problem[Any]) -> dict[str, Any]:
    """Without those that are worked out, since given back as numbers they would no longer follow `Vary`."""
    found = parameters_of(problem)
    if not problem.control_task.robustness:
        return found
    recipe, own = Recipe(problem), _parameter_names(type(problem))
    return {name: value for name, value in found.items() if name not in own or not recipe.is_worked_out(name)}


def user_sources(problem: Problem[Any]) -> Sources:
    """The user's code that ran when the problem was loaded. Empty for a class of their own program."""
    module = inspect.getmodule(type(problem))
    return dict(getattr(problem, SOURCES, None) or getattr(module, SOURCES, {}))
