"""Cuts the reference interpreter down to what one image needs, so that a 16 KB board can compile it."""

import ast
import re

from evoboard.board.runtime.stripping import module_source, strip
from evoboard_vm import opcodes as op
from evoboard_vm import timing

# The functions that branch on an opcode named `code`, and the opcodes that can reach each.
DISPATCHERS = {"tick": range(256), "binary": range(op.NEG), "unary": range(op.NEG, op.MINUS_ONE)}


def pruned_interpreter(image: bytes, entry_points: set[str]) -> str:
    """Source of the entry points and all that they call, with an underscore before each name."""
    source = strip(module_source("fixed")) + strip(module_source("interpreter")).replace("fixed.", "")
    functions = {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    codes = {image[pc] for pc in timing.addresses(image)} - {op.ROUTINE}
    for name, reachable in DISPATCHERS.items():
        functions[name].body = _pruned(functions[name].body, codes.intersection(reachable))
    needed: set[str] = set()
    waiting = set(entry_points)
    while waiting:
        needed |= waiting
        waiting = {name for each in waiting for name in _names(functions[each]) if name in functions} - needed
    kept = "\n\n".join(ast.unparse(function) for name, function in functions.items() if name in needed)
    return re.sub(rf"\b({'|'.join(needed)})\(", r"_\1(", kept)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _pruned(block: list[ast.stmt], codes: set[int]) -> list[ast.stmt]:
    """The block without the branches that none of the opcodes takes."""
    kept: list[ast.stmt] = []
    for statement in block:
        if not codes:
            break
        if isinstance(statement, ast.If) and _names(statement.test) == {"code"}:
            test = compile(ast.Expression(statement.test), "interpreter.py", "eval")
            taken = {code for code in codes if eval(test, {"code": code})}
            body, orelse = _pruned(statement.body, taken), _pruned(statement.orelse, codes - taken)
            kept += [ast.If(statement.test, body, orelse)] if taken and taken != codes else body + orelse
            if body and isinstance(body[-1], ast.Return):
                codes = codes - taken
            continue
        if isinstance(statement, ast.While):
            statement.body = _pruned(statement.body, codes)
        kept.append(statement)
    return kept
