"""Cuts a faulty program down to the statements that its fault needs."""

import ast

from grammar.judge import judge
from grammar.program import Program


def smaller_versions(code):
    """The code with one statement deleted or replaced by its body, or with one result replaced by zero."""
    tree = ast.parse(code)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
            yield from _with_each_replaced(tree, node.value.elts, lambda _: [[ast.Constant(0)]])
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list):
                yield from _with_each_replaced(tree, block, _simpler_statements)


def _simpler_statements(statement):
    return [[], statement.body] if isinstance(statement, ast.If | ast.For | ast.While) else [[]]


def _with_each_replaced(tree, nodes, replacements):
    original = list(nodes)
    for at, node in enumerate(original):
        for replacement in replacements(node):
            nodes[:] = [*original[:at], *replacement, *original[at + 1 :]] or [ast.Pass()]
            yield ast.unparse(tree) + "\n"
    nodes[:] = original


def _is_whole(code):
    try:
        compile(code, "<shrunk>", "exec")
    except SyntaxError:
        return False
    return "def step(" in code


def shrink(program):
    outcome = judge(program).outcome
    while True:
        versions = sorted(set(smaller_versions(program.code)), key=lambda code: (len(code), code))
        smaller = (code for code in versions if len(code) < len(program.code) and _is_whole(code))
        candidates = (Program(program.seed, code) for code in smaller)
        best = next((each for each in candidates if _keeps(each, outcome)), None)
        if best is None:
            return program
        program = best


def _keeps(program, outcome):
    try:
        return judge(program).outcome == outcome
    except NameError:  # The module's own top level needed what was deleted.
        return False
