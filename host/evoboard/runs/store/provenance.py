"""What a run's scores came from, so that a resumed run can tell the user's edits from an upgrade."""

import ast
import functools
import hashlib
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

import evoboard_sim
import evoboard_vm
from evoboard import trees
from evoboard_sim.engine.sources import package_digest
from evoboard_sim.evaluator import Integers
from evoboard_sim.problem import Problem
from evoboard_sim.problems import user_sources


@dataclass(frozen=True)
class Provenance:
    """Digests of all that decides a score. They are empty for a run of format version 1."""

    sources: Mapping[str, str]
    """Of each file of the user's code. They mean the same to every release."""
    engine: str
    """Of the simulator and compiler. Another engine may score an unchanged problem differently."""
    setup: str
    """Of the interface, primitives and cases, as this engine holds them."""

    @classmethod
    def of(cls, problem: Problem[Any], setup: object, cases: Integers) -> Self:
        sources = {name: digest(_meaning(text)) for name, text in user_sources(problem).items()}
        return cls(sources, _engine(), digest(repr(setup).encode() + cases.tobytes()))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(dict(fields.get("sources", {})), fields.get("engine", ""), fields.get("setup", ""))

    def edit_since(self, earlier: "Provenance") -> str | None:
        """What the user has changed, as far as that shows without running anything."""
        for name, now in self.sources.items():
            if earlier.sources.get(name, now) != now:
                return name
        is_changed = self.engine == earlier.engine and self.setup != earlier.setup
        return "its signals, functions or cases" if is_changed else None


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


@functools.cache
def _engine() -> str:
    folders = [Path(package.__path__[0]) for package in (evoboard_sim, evoboard_vm, trees)]
    system = f"{platform.system()} {platform.machine()} {np.__version__}"
    return digest(f"{package_digest(*folders)} {system}".encode())


def _meaning(source: str) -> bytes:
    """The code without its layout, and without what takes no part in a search."""
    return repr(_outline(ast.parse(source))).encode()


def _outline(node: object) -> object:
    """Without empty fields, which differ between versions of Python."""
    if isinstance(node, list):
        return [_outline(each) for each in node if not _is_idle(each)]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _outline(value) for name, value in ast.iter_fields(node)}
    return type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}


def _is_idle(node: object) -> bool:
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.FunctionDef(name="scene"):
            return True
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return True
    return False
