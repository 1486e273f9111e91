"""Finds all that keeps a plant from being compiled, where translating it stops at the first."""

import ast
import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from llvmlite import ir

from evoboard_sim.interface import Interface
from evoboard_sim.problem import Problem
from evoboard_sim.translator import harness
from evoboard_sim.translator.calls import Translator
from evoboard_sim.translator.faults import NeverCompiled, Raised, Severity, Unsupported
from evoboard_sim.translator.flow.context import Findings
from evoboard_sim.translator.flow.loops import scrap_builder
from evoboard_sim.translator.flow.things import Function, Sharing, Transient, Unusable
from evoboard_sim.translator.llvm.codegen import entry_point
from evoboard_sim.translator.llvm.emitter import Emitter
from evoboard_sim.translator.llvm.memory import Memory, Place
from evoboard_sim.translator.numbers import Value
from evoboard_sim.translator.semantics import heap
from evoboard_sim.translator.state.layout import Layout
from evoboard_sim.translator.statements import Call


class _Unknown(Unusable, Transient):
    """The result of what could not be compiled. What goes wrong with it is not the user's doing."""


UNKNOWN = _Unknown("this follows from what is not compiled")


def all_causes(
    problem: Problem[Any], interface: Interface, layout: Layout, shared: Sharing
) -> dict[str, str]:
    """By file and line."""
    emit = Emitter(entry_point(ir.Module(), "survey"), 1)
    with scrap_builder(emit):
        place = Place(Memory(emit, None, 1), layout)
        surveyor = _Surveyor(emit, Findings(shared, False), Memory(emit, None, None), place.part("fault"))
        world = heap.read(surveyor, place)
        outputs = tuple(
            Value(float if interface.actuators else int, emit.builder) for _ in range(interface.outputs)
        )
        for stage, *arguments in (
            (harness.read, interface, world),
            (harness.act, interface, world, outputs),
            (harness.goes_on, world),
            (harness.finish, world),
        ):
            with contextlib.suppress(Raised), surveyor.carrying_on():
                surveyor.call(stage, problem, *arguments)
    return surveyor.causes


class _Surveyor(Translator):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.causes: dict[str, str] = {}
        self.unknowns_met = 0

    def new_call(self, function: Function, arguments: Mapping[str, Any]) -> Call:
        return _SurveyedCall(self, function, arguments)

    @contextlib.contextmanager
    def carrying_on(self) -> Iterator[None]:
        """Note what cannot be compiled in here, and go on after it."""
        path, depth, met = self.path, len(self.calls), self.unknowns_met
        try:
            yield
        except Exception as error:
            if isinstance(error, Raised) and error.severity is not Severity.MISUSE:
                raise
            follows = self.unknowns_met > met or str(error) == UNKNOWN.complaint
            if isinstance(error, NeverCompiled) or (isinstance(error, Unsupported) and not follows):
                self.causes.setdefault(self.position, str(error))
            self.unknowns_met += 1
            self.path = path
            del self.calls[depth:]


class _SurveyedCall(Call):
    context: _Surveyor

    def _or_unknown(self, get: Callable[[ast.expr], Any], node: ast.expr) -> Any:
        found = UNKNOWN
        with self.context.carrying_on():
            found = get(node)
        self.context.unknowns_met += found is UNKNOWN
        return found

    def value(self, node: ast.expr) -> Any:
        return self._or_unknown(super().value, node)

    def condition(self, node: ast.expr) -> Any:
        holds = self._or_unknown(super().condition, node)
        return Value(bool, self.context.emit.builder) if holds is UNKNOWN else holds

    def statement(self, node: ast.stmt) -> None:
        with self.context.carrying_on():
            return super().statement(node)
        if isinstance(node, ast.AugAssign):
            self.value(node.value)
        self._look_inside(node)

    def _look_inside(self, node: ast.AST) -> None:
        """Its variables are lost, but the statements within it may have causes of their own."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.context.choose(Value(bool, self.context.emit.builder), lambda: self.statement(child))  # noqa: B023
            elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store) and child.id in self.own:
                self.context.set(self.own[child.id], UNKNOWN)
            else:
                self._look_inside(child)
