"""Finds a problem's attribute that is almost one which Evoboard reads, and that nothing else reads."""

import ast
import difflib
import functools
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from evoboard_sim.errors import EvoboardError
from evoboard_sim.problem import Problem

HOOKS = "done raw hits observe extreme_start failed measure infer advance derivatives penalty"
"""Methods that a problem can do without, so that nothing else tells of a misspelt one."""
SHORTEST_DISTINCT = 6
"""A letter away from a shorter name is often another word: decay and delay, draw and raw."""
READS_EVERY_FIELD = {"asdict", "astuple", "fields", "vars", "__dict__"}


def check_spelling(problem: Problem[Any], helper_sources: Iterable[str] = ()) -> None:
    """Where the source cannot be had, as in some notebooks, nothing shows that a name is idle."""
    classes = [each for each in type(problem).__mro__ if not _is_ours(each)]
    bases = tuple(filter(_is_ours, type(problem).__mro__))
    given = {name: value for each in (*reversed(classes), problem) for name, value in vars(each).items()}
    guesses = {name: _meant(name, inspect.isfunction(value), bases) for name, value in given.items()}
    misses = {name: meant for name, meant in guesses.items() if meant and meant not in given}
    if not misses:
        return
    try:
        sources = [inspect.getsource(sys.modules[each.__module__]) for each in classes]
    except (OSError, TypeError, KeyError):
        return
    read = {name for source in {*sources, *helper_sources} for name in _names_read(ast.parse(source))}
    if read & READS_EVERY_FIELD:
        read |= set(getattr(problem, "__dataclass_fields__", ()))
    for name, meant in misses.items():
        if name not in read:
            raise EvoboardError(
                f"{type(problem).__name__} has {name}, which nothing reads; did you mean {meant}? "
                f"If not, remove it or call it _{name}"
            )


def _is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in ("evoboard_sim", "abc", "typing", "builtins")


@functools.lru_cache(1024)
def _meant(name: str, is_method: bool, bases: tuple[type, ...]) -> str | None:
    declared = [each for base in bases for each in inspect.get_annotations(base)]
    known = {*declared, *(each for base in bases for each in vars(base))}
    if name in known or name.startswith("_"):
        return None
    hooks = [*(each for each in HOOKS.split() if each in known), "scene"]
    alike = hooks if is_method else [each for each in declared if each not in (*hooks, "step")]
    written = re.sub(r"^(is|has|get)_", "", name.lower()) if is_method else name.lower()
    return next((each for each in alike if each != name and _is_near(written, each)), None)


def _is_near(written: str, known: str) -> bool:
    """Another ending, two letters swapped, or one letter too many, too few or wrong."""
    written, known = (each.replace("_", "") for each in (written, known))
    if re.sub(r"(s|ed|ure)$", "", written) == re.sub(r"(s|ed|ure)$", "", known):
        return True
    shared = sum(block.size for block in difflib.SequenceMatcher(None, written, known).get_matching_blocks())
    is_one_slip = shared >= max(len(written), len(known)) - 1
    return is_one_slip and (len(known) >= SHORTEST_DISTINCT or sorted(written) == sorted(known))


def _names_read(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Attribute(attr=name, ctx=ast.Load()) | ast.Constant(value=str(name)):
                yield name
            case ast.Call(func=ast.Name(id=name)):
                yield name
            case ast.ClassDef(body=body):
                parts = (
                    part for each in body if not isinstance(each, ast.FunctionDef) for part in ast.walk(each)
                )
                yield from (
                    each.id for each in parts if isinstance(each, ast.Name) and type(each.ctx) is ast.Load
                )
