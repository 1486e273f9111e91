"""Finds the syntax tree of a function, and the names that it binds."""

import ast
import functools
import linecache
import types
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from evoboard_sim.translator.faults import Unsupported

Definition = ast.FunctionDef | ast.Lambda


class SourceModule(NamedTuple):
    file: str
    globals: Mapping[str, Any]


@functools.lru_cache(64)
def _definitions(text: str) -> dict[tuple[int, str], list[Definition]]:
    """By first line and name, as code objects give them."""
    found: dict[tuple[int, str], list[Definition]] = {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef):
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            found[first_line, node.name] = [node]
        elif isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
    return found


def definition_of(function: types.FunctionType) -> Definition:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    candidates = _definitions(text).get((code.co_firstlineno, code.co_name), [])
    if len(candidates) > 1:
        places = {(line, column) for line, _, column, end in code.co_positions() if end}
        candidates = [each for each in candidates if _holds_code_at(each, places)]
    if not candidates:
        raise Unsupported(f"the source of {function.__qualname__}() cannot be found; define it in a file")
    return candidates[-1]


def _holds_code_at(node: Definition, places: set[Any]) -> bool:
    end = (node.end_lineno, node.end_col_offset)
    return all((node.lineno, node.col_offset) <= place <= end for place in places)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All within a scope that is not in a scope of its own."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield child
            if not isinstance(child, Definition):
                yield from _own_nodes(child)


@functools.lru_cache(4096)
def local_names(definition: Definition) -> tuple[str, ...]:
    bound: list[str] = []
    outer: set[str] = set()
    for node in _own_nodes(definition):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                bound.append(name)
            case ast.MatchAs(name=str() as name) | ast.MatchStar(name=str() as name):
                bound.append(name)
            case ast.alias():
                bound.append(node.asname or node.name.partition(".")[0])
            case ast.Nonlocal() | ast.Global():
                outer.update(node.names)
            case ast.Yield() | ast.YieldFrom():
                raise Unsupported("`yield` is not compiled; return a list")
    return tuple(name for name in dict.fromkeys(bound) if name not in outer)


def names_in(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]
