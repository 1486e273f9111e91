"""Operations that add or remove a defined function or one of its parameters.

Duplicating and creating leave behaviour as it was. They are rare, so they work on forms, not in a kernel.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from evoboard.search.genes import Genes, keeps_the_rules
from evoboard.trees.language import Language
from evoboard.trees.notation import parse, to_forms
from evoboard.trees.syntax import Form
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Words

Item = TypeVar("Item")
NEW_FUNCTION, NEW_PARAMETER = "NEW.FUNCTION", "NEW.PARAMETER"


class NotPossible(Exception):
    """This program gives the operation nothing to work on."""


@dataclass(eq=False)
class Branch:
    name: str
    parameters: list[str]
    body: Form

    def __str__(self) -> str:
        definition = f"(DEFUN {self.name} ({' '.join(self.parameters)}) {self.body})"
        return definition if self.name else str(self.body)

    def with_arguments(self, form: Form, arguments: Sequence[Form]) -> Form:
        """A copy of part of the body, with a call's arguments in place of the parameters."""
        given = dict(zip(self.parameters, arguments, strict=False))
        return form.fold(lambda each, parts: given.get(each.name) or Form(each.name, parts))


def _replace(form: Form, by: Form) -> None:
    form.name, form.arguments = by.name, list(by.arguments)


class Alteration:
    def __init__(self, language: Language, program: Words, rng: np.random.Generator) -> None:
        *definitions, main = to_forms(language, program)
        self.branches = [
            Branch(name.name, [each.name for each in parameters.arguments], body)
            for name, parameters, body in (definition.arguments for definition in definitions)
        ]
        self.branches.append(Branch("", [], main))
        primitives = (language.primitives[node] for node in program if node < len(language.primitives))
        self.has_effects = any(each.has_effect for each in primitives)
        self.sensors = {sensor.name for sensor in language.interface.sensors if sensor.type != "flag"}
        self.rng = rng

    def pick(self, items: Sequence[Item]) -> Item:
        if not items:
            raise NotPossible
        return items[int(self.rng.integers(len(items)))]

    def calls(self, function: Branch) -> Iterator[Form]:
        """Inner calls come before the calls that hold them."""
        forms = [form for branch in self.branches for form in branch.body.walk()]
        return (form for form in reversed(forms) if form.name == function.name)

    def function_with_movable_arguments(self) -> Branch:
        """Copying or moving an argument would repeat or reorder effects; recursion counts as one."""
        return self.pick([] if self.has_effects else self.branches[:-1])

    def duplicate_function(self) -> None:
        old = self.pick(self.branches[:-1])
        own_calls = set(old.body.walk())
        renamed = {old.name: NEW_FUNCTION}
        body = old.body.fold(lambda each, parts: Form(renamed.get(each.name, each.name), parts))
        for call in self.calls(old):
            call.name = old.name if call in own_calls else self.pick([old.name, NEW_FUNCTION])
        self.branches.insert(self.branches.index(old) + 1, Branch(NEW_FUNCTION, old.parameters, body))

    def create_function(self) -> None:
        branch = self.pick(self.branches)
        lifted = self.pick([form for form in branch.body.walk() if form.arguments])
        # An action between the call and a sensor's use would make a passed reading stale.
        passable = {*branch.parameters, *(() if self.has_effects else self.sensors)}
        parameters = list(dict.fromkeys(form.name for form in lifted.walk() if form.name in passable))
        function = Branch(NEW_FUNCTION, parameters, Form(lifted.name, lifted.arguments))
        self.branches.insert(self.branches.index(branch), function)
        _replace(lifted, Form(NEW_FUNCTION, [Form(name) for name in parameters]))

    def delete_function(self) -> None:
        function = self.pick(self.branches[:-1])
        self.branches.remove(function)
        # Inlining nested calls multiplies size, so a call among arguments of another gives way to its first.
        calls = list(self.calls(function))
        nested = {each for call in calls for argument in call.arguments for each in argument.walk()}
        for call in calls:
            inlined = call.arguments[0] if call in nested and call.arguments else None
            _replace(call, inlined or function.with_arguments(function.body, call.arguments))

    def duplicate_parameter(self) -> None:
        function = self.function_with_movable_arguments()
        old = self.pick(function.parameters)
        for form in function.body.walk():
            form.name = self.pick([old, NEW_PARAMETER]) if form.name == old else form.name
        self.add_parameter(function, Form(old))

    def create_parameter(self) -> None:
        function = self.function_with_movable_arguments()
        lifted = self.pick(list(function.body.walk()))
        self.add_parameter(function, Form(lifted.name, lifted.arguments))
        _replace(lifted, Form(NEW_PARAMETER))

    def add_parameter(self, function: Branch, meaning: Form) -> None:
        calls = list(self.calls(function))
        # Each level of nested calls multiplies the size of the copies.
        if max((sum(each.name == function.name for each in call.walk()) for call in calls), default=0) > 4:
            raise NotPossible
        for call in calls:
            call.arguments = [*call.arguments, function.with_arguments(meaning, call.arguments)]
        function.parameters = [*function.parameters, NEW_PARAMETER]

    def delete_parameter(self) -> None:
        function = self.pick([each for each in self.branches[:-1] if len(each.parameters) > 1])
        index = self.pick(range(len(function.parameters)))
        gone = function.parameters.pop(index)
        for call in self.calls(function):
            del call.arguments[index]
        for form in function.body.walk():
            form.name = self.pick(function.parameters) if form.name == gone else form.name


OPERATIONS: tuple[Callable[[Alteration], None], ...] = (
    Alteration.duplicate_function,
    Alteration.create_function,
    Alteration.delete_function,
    Alteration.duplicate_parameter,
    Alteration.create_parameter,
    Alteration.delete_parameter,
)


def alter(
    language: Language,
    genes: Genes,
    program: Words,
    rng: np.random.Generator,
    operations: Sequence[Callable[[Alteration], None]] = OPERATIONS,
) -> Words:
    """The program after one of the operations, or itself if the result would not be legal."""
    alteration = Alteration(language, program, rng)
    try:
        alteration.pick(operations)(alteration)
        child = parse(language, " ".join(map(str, alteration.branches)))
    except (NotPossible, EvoboardError):
        return program
    return child if keeps_the_rules(genes, child) else program
