"""Finds a problem by name or file. Each module here, outside `common`, is one built-in problem."""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import os
import pkgutil
import sys
import typing
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.io.files import read_text
from evoboard_sim.io.options import convert, plain
from evoboard_sim.io.user_modules import Sources, compile_source, fresh_imports
from evoboard_sim.noise import global_generators_seeded
from evoboard_sim.problem import Problem
from evoboard_sim.recipe import Recipe, parameter

MAX_FILE_BYTES = 1_000_000
FILE_MODULE = "evoboard_problem_"
GYM = "gym:"
SOURCES = "_user_sources"


def problem_names() -> list[str]:
    return sorted(each.name.replace("_", "-") for each in pkgutil.iter_modules(__path__) if not each.ispkg)


def problem_class(name_or_path: str | Path) -> type[Problem[Any]]:
    if not isinstance(name_or_path, str | os.PathLike):
        raise EvoboardError("give a problem's name or file here; to use a class, call it with its parameters")
    name = str(name_or_path)
    if name.lower().startswith(GYM):
        module = importlib.import_module("evoboard_sim.gym.problem")
    elif name.lower().endswith(".py"):
        module = _run_file(Path(name))
    elif name.lower() in problem_names():
        module = importlib.import_module(f"{__name__}.{name.lower().replace('-', '_')}")
    else:
        raise EvoboardError(
            f"unknown problem {name!r}; give a .py file, gym:ID or one of {', '.join(problem_names())}"
        )
    found = [
        cls
        for cls in vars(module).values()
        if inspect.isclass(cls) and issubclass(cls, Problem) and cls.__module__ == module.__name__
    ]
    if not found:
        raise EvoboardError(f"{name} defines no subclass of Problem")
    return found[-1]


def load_problem(name_or_path: str | Path, /, **parameters: Any) -> Problem[Any]:
    """Make a built-in problem, or the last one defined in a file. Parameters may be given as text."""
    cls = problem_class(name_or_path)
    with _blaming(cls):
        hints = typing.get_type_hints(cls)
    values = convert(
        parameters, {name: hints[name] for name in _parameter_names(cls)}, f"parameter of {name_or_path}"
    )
    if str(name_or_path).lower().startswith(GYM):
        values["environment_id"] = str(name_or_path)[len(GYM) :]
    with _blaming(cls), global_generators_seeded(0):
        return cls(**values)


@contextlib.contextmanager
def _blaming(cls: type) -> Iterator[None]:
    try:
        yield
    except EvoboardError:
        raise
    except Exception as error:
        raise error_in_users_file(error, str(sys.modules[cls.__module__].__file__)) from error


def source_of(problem: Problem[Any] | str | Path) -> str:
    """The built-in name or absolute file that `load_problem` takes; for other problems, their own name."""
    if not isinstance(problem, Problem):
        return str(Path(problem).resolve()) if str(problem).lower().endswith(".py") else str(problem).lower()
    module = sys.modules[type(problem).__module__]
    return str(module.__file__) if module.__name__.startswith(FILE_MODULE) else problem.name.lower()


def _parameter_names(cls: type) -> list[str]:
    return (
        [field.name for field in dataclasses.fields(cls) if field.init]
        if dataclasses.is_dataclass(cls)
        else []
    )


def parameters_of(problem: Problem[Any]) -> dict[str, Any]:
    """Those of its parameters that JSON can hold."""
    found = {}
    for name in _parameter_names(type(problem)):
        value = plain(parameter(problem, name))
        items = value if isinstance(value, list) else [value]
        is_array = getattr(getattr(problem, name), "ndim", 0) > 0
        if not is_array and all(isinstance(each, str | int | float | None) for each in items):
            found[name] = value
    return found


def parameters_to_store(problem: Problem[Any]) -> dict[str, Any]:
    """Without those that are worked out, since given back as numbers they would no longer follow `Vary`."""
    found = parameters_of(problem)
    if not problem.control_task.robustness:
        return found
    recipe = Recipe(problem)
    return {name: value for name, value in found.items() if not recipe.is_worked_out(name)}


def user_sources(problem: Problem[Any]) -> Sources:
    """The user's code that ran when the problem was loaded. Empty for a class of their own program."""
    module = sys.modules[type(problem).__module__]
    return dict(getattr(problem, SOURCES, None) or getattr(module, SOURCES, {}))


def _run_file(path: Path) -> ModuleType:
    source, file = read_text(path, MAX_FILE_BYTES), str(path.resolve())
    module = ModuleType(f"{FILE_MODULE}{hashlib.sha256((file + source).encode()).hexdigest()[:16]}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    try:
        with fresh_imports(path.resolve().parent) as helpers:
            exec(compile_source(source, file), vars(module))
    except Exception as error:
        raise error_in_users_file(error, file) from error
    vars(module)[SOURCES] = {"the problem file": source, **helpers}
    return module
