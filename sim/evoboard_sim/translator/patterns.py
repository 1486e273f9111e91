"""Compiles the patterns of a `match` statement."""

import ast
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from evoboard_sim.translator.expressions import Expressions
from evoboard_sim.translator.faults import Raised, Unsupported
from evoboard_sim.translator.flow.things import UNUSED, Cell, Transient, class_of
from evoboard_sim.translator.semantics import iteration, objects, operators, sequences, subscripts

MATCH_THEMSELVES = (bool, int, float, str, list, tuple, dict)
Test = Callable[[], Any]


class Pattern:
    """One attempt. What it captures is bound only if the whole pattern matches."""

    def __init__(self, scope: Expressions) -> None:
        self._scope = scope
        self._context = scope.context
        self.captured: dict[str, Cell] = {}

    def matches(self, node: ast.pattern, subject: Any) -> Any:
        for each in ast.walk(node):
            if isinstance(each, ast.MatchAs | ast.MatchStar) and each.name:
                self.captured[each.name] = Cell(UNUSED)
        return self._test(node, subject)

    def _test(self, node: ast.pattern, subject: Any) -> Any:
        context = self._context
        match node:
            case ast.MatchValue():
                return operators.are_equal(context, subject, self._scope.value(node.value))
            case ast.MatchSingleton():
                return context.each_option(subject, lambda each: self._is(each, node.value))
            case ast.MatchOr(patterns=[first, *others]):
                rest = (
                    functools.partial(self._test, ast.MatchOr(others), subject) if others else lambda: False
                )
                return context.choose(self._test(first, subject), lambda: True, rest)
            case ast.MatchAs(name=name) | ast.MatchStar(name=name):
                if name:
                    context.set(self.captured[name], subject)
                inner = getattr(node, "pattern", None)
                return self._test(inner, subject) if inner else True
        return context.each_option(subject, lambda each: self._test_parts(node, each))

    def _is(self, thing: Any, singleton: bool | None) -> Any:
        is_alike = singleton is None or self._context.call(isinstance, thing, bool)
        return is_alike and operators.identical(self._context, thing, singleton)

    def _test_parts(self, node: ast.pattern, subject: Any) -> Any:
        if isinstance(subject, Transient) or class_of(subject) is Sequence:
            raise Unsupported("this cannot be matched by its parts here; make it a tuple")
        match node:
            case ast.MatchSequence():
                cls = class_of(subject)
                return (
                    issubclass(cls, Sequence)
                    and not issubclass(cls, str | bytes)
                    and iteration.with_collected(
                        self._context, subject, lambda items: self._test_items(node.patterns, items)
                    )
                )
            case ast.MatchMapping(rest=None):
                return issubclass(class_of(subject), Mapping) and self._test_entries(node, subject)
            case ast.MatchClass():
                return self._test_object(node, subject)
        raise Unsupported("`**` in a pattern is not compiled; name the keys")

    def _all(self, tests: Iterable[Test]) -> Any:
        first, *others = [*tests] or [lambda: True]
        return self._context.choose(first(), lambda: self._all(others), lambda: False) if others else first()

    def _test_items(self, patterns: Sequence[ast.pattern], items: tuple[Any, ...]) -> Any:
        star = next((at for at, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), None)
        lined_up = sequences.spread_over(len(patterns), star, items)
        return lined_up is not None and self._all(
            functools.partial(self._test, *pair) for pair in zip(patterns, lined_up, strict=True)
        )

    def _test_entries(self, node: ast.MatchMapping, subject: Any) -> Any:
        context, keys = self._context, [self._scope.value(key) for key in node.keys]
        return self._all(
            [
                *(functools.partial(operators.contains, context, subject, key) for key in keys),
                *(
                    functools.partial(self._test_part, pattern, subscripts.item, subject, key)
                    for key, pattern in zip(keys, node.patterns, strict=True)
                ),
            ]
        )

    def _test_part(self, pattern: ast.pattern, get: Callable[..., Any], owner: Any, key: Any) -> Any:
        return self._test(pattern, get(self._context, owner, key))

    def _test_object(self, node: ast.MatchClass, subject: Any) -> Any:
        context, cls = self._context, self._scope.value(node.cls)
        if not context.call(isinstance, subject, cls):
            return False
        if cls in MATCH_THEMSELVES and len(node.patterns) == 1 and not node.kwd_attrs:
            return self._test(node.patterns[0], subject)
        names = getattr(cls, "__match_args__", ())[: len(node.patterns)]
        if len(names) < len(node.patterns):
            raise Raised(f"TypeError: {cls.__name__}() takes {len(names)} patterns by position")
        pairs = zip([*names, *node.kwd_attrs], [*node.patterns, *node.kwd_patterns], strict=True)
        return self._all(
            functools.partial(self._test_part, pattern, objects.attribute, subject, name)
            for name, pattern in pairs
        )
