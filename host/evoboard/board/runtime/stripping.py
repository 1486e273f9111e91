"""Rewrites device source, which is written for readers, into source that is small and quick on a board."""

import ast
import functools
from collections import Counter
from pathlib import Path

import evoboard_vm

PACKAGE = evoboard_vm.__name__
DEVICE_FOLDER = Path(evoboard_vm.__file__).parent


def module_source(name: str) -> str:
    """The source of a device module, named without the package: `machine`, `drivers.servo`."""
    return module_path(name).read_text(encoding="utf-8")


def module_path(name: str) -> Path:
    stem = DEVICE_FOLDER.joinpath(*name.split("."))
    return stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")


def strip(source: str, native: bool = False) -> str:
    """Inline integer constants; drop docstrings, annotations and the imports that only they needed.

    With `native`, the functions that are marked so become machine code.
    """
    tree = _Undecorated(native).visit(ast.parse(source))
    tree = _Inlined(_visible_constants(tree)).visit(tree)
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and _is_device_import(node):
            node.names = [each for each in node.names if (each.asname or each.name) in used | {"*"}]
    for node in nodes:
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not isinstance(line, ast.ImportFrom) or line.names]
            if not body and node is not tree:
                body.append(ast.Pass())
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


def imported_modules(source: str) -> set[str]:
    """The device modules that a source imports, at the top or inside functions."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}", *(f"{node.module}.{each.name}" for each in node.names)}
    inside = {name.partition(".")[2] for name in names if name.startswith(f"{PACKAGE}.")}
    # Compared as text, because Windows and macOS would find `frames.py` for a class named `Frames`.
    return {name for name in inside if name.islower() and module_path(name).is_file()}


def _is_device_import(node: ast.ImportFrom) -> bool:
    return (node.module or "").partition(".")[0] == PACKAGE


def _own_constants(tree: ast.Module) -> dict[str, int]:
    """Upper-case names that are bound once, at the top level, to a literal integer."""
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    bindings = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
    constants = {}
    for line in tree.body:
        match line:
            case ast.Assign([ast.Name(name)], ast.Constant(int(value))):
                if name.isupper() and bindings[name] == 1:
                    constants[name] = value
    return constants


@functools.cache
def _module_constants(name: str) -> dict[str, int]:
    is_module = name.islower() and module_path(name).is_file()
    return _own_constants(ast.parse(module_source(name))) if is_module else {}


def _visible_constants(tree: ast.Module) -> dict[str, int]:
    """Constants by their spelling in this source: `LIMIT`, `op.ADD`."""
    constants = _own_constants(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and _is_device_import(node):
            parent = (node.module or "").partition(".")[2]
            for each in node.names:
                spelling = each.asname or each.name
                if each.name in _module_constants(parent):
                    constants[spelling] = _module_constants(parent)[each.name]
                for name, value in _module_constants(f"{parent}.{each.name}".lstrip(".")).items():
                    constants[f"{spelling}.{name}"] = value
    return constants


class _Inlined(ast.NodeTransformer):
    def __init__(self, constants: dict[str, int]) -> None:
        self.constants = constants

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        value = None
        match node:
            case ast.Name(name, ast.Load()):
                value = self.constants.get(name)
            case ast.Attribute(ast.Name(module), name, ast.Load()):
                value = self.constants.get(f"{module}.{name}")
        return self.generic_visit(node) if value is None else ast.Constant(value)

    visit_Attribute = visit_Name


class _Undecorated(ast.NodeTransformer):
    def __init__(self, native: bool) -> None:
        self.native = native

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        branches = {"TYPE_CHECKING": node.orelse, "not TYPE_CHECKING": node.body}
        return branches.get(ast.unparse(node.test), node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if ast.unparse(node.targets[0]) == "TYPE_CHECKING" else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.Assign([node.target], node.value)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        marks = [ast.unparse(each) for each in node.decorator_list]
        if marks in (["native"], ["viper"]):
            marks = [f"micropython.{marks[0]}"] if self.native else []
            node.decorator_list = [ast.parse(mark, mode="eval").body for mark in marks]
            node.returns = None
            for each in node.args.args:
                if each.annotation and ast.unparse(each.annotation) != "int":
                    each.annotation = None
        # Viper is the one reader of annotations on a board.
        if "micropython.viper" not in marks:
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self.generic_visit(node)
