"""Checks named values from the command line, a settings file or Python against their annotations."""

import difflib
import math
import numbers
import os
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from evoboard_sim.errors import EvoboardError

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
WANTED = {bool: "true or false", int: "a whole number", float: "a finite number such as 0.5", str: "text"}


def hint_at(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among the known ones."""
    known = list(known)
    if close := difflib.get_close_matches(name, known, 1):
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(known)}" if known else "there are none"


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, paths and tuples as the numbers, text and lists that JSON holds."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def convert(given: Mapping[str, Any], annotations: Mapping[str, Any], what: str) -> dict[str, Any]:
    """Values of the annotated types. Letter case, and - for _, make no difference to a name."""
    names = {name.lower(): name for name in annotations}
    values = {}
    for spelling, value in given.items():
        name = names.get(spelling.strip().lower().replace("-", "_"))
        if name is None:
            raise EvoboardError(f"{spelling!r} is not a {what}; {hint_at(spelling.lower(), annotations)}")
        try:
            values[name] = _as_type(value, annotations[name])
        except ValueError as error:
            raise EvoboardError(f"{name} must be {error}, not {value!r}") from error
    return values


def _as_type(value: Any, annotation: Any) -> Any:
    origin, options = typing.get_origin(annotation), typing.get_args(annotation)
    word = value.strip().lower() if isinstance(value, str) else value
    if origin in (types.UnionType, typing.Union):
        is_none = type(None) in options and isinstance(word, str | None) and word in (None, "none")
        return None if is_none else _as_type(value, options[0])
    if origin is Literal:
        for option in options:
            if str(word).replace("_", "-") == str(option):
                return option
        raise ValueError(f"one of {', '.join(map(str, options))}")
    if origin in (tuple, list):
        items = plain(value)
        if not isinstance(items, list):
            items = [item for item in str(value).split(",") if item.strip()]
        return origin(_as_type(item, options[0]) for item in items)
    if annotation is Path and isinstance(value, str):
        return Path(value)
    if annotation not in WANTED:
        return value
    try:
        if annotation is str:
            return os.fspath(value)
        if annotation is bool:
            return TRUTHS[str(word).lower()]
        number = math.nan if isinstance(value, bool) else float(value)
        if math.isfinite(number) and (annotation is float or number.is_integer()):
            return annotation(value if isinstance(value, numbers.Integral) else number)
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    raise ValueError(WANTED[annotation])
