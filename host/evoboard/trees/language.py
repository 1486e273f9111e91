"""The primitives that programs for one problem may hold, numbered, with tables for compiled code.

A program is an int32 array in prefix order. It is a row of branches: defined functions, then one per
output. Each branch opens with a header node, which no operator moves and no size counts.
"""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evoboard.trees import primitives
from evoboard.trees.assembler import Row, assemble
from evoboard.trees.definitions import read_definitions
from evoboard.trees.primitives import (
    BITS,
    MAX_ARITY,
    MAX_FUNCTIONS,
    MAX_PARAMETERS,
    NUMBER,
    TRUTH,
    Primitive,
    conditional,
)
from evoboard.trees.syntax import MAX_NODES as MAX_NODES
from evoboard_sim.engine.jit import inlined_part
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Integers
from evoboard_sim.interface import Action, Actuator, Interface
from evoboard_sim.problem import Problem
from evoboard_vm import fixed
from evoboard_vm import opcodes as op

CONSTANT_OFFSET = 1 << 30
"""A node this near 2**30 is a constant: subtract it for the value. Smaller nodes number primitives."""

# The first primitives have fixed numbers. Those of defined functions come in blocks: see `variant`.
VARIANTS = MAX_FUNCTIONS * (MAX_PARAMETERS + 1)
CONSTANT = 0
FIRST_DEFINITION = 1
FIRST_OUTPUT = FIRST_DEFINITION + VARIANTS
FIRST_CALL = FIRST_OUTPUT + 8
FIRST_SELF_CALL = FIRST_CALL + VARIANTS
FIRST_PARAMETER = FIRST_SELF_CALL + VARIANTS
PROLOGUE = FIRST_PARAMETER + MAX_PARAMETERS
FIRST_ROUTINE = PROLOGUE + 1
FIRST_NAMED = FIRST_ROUTINE + len(primitives.ROUTINES)
CAPSULE = FIRST_NAMED
# Calls and parameters need the scope bit `node - FIRST_CALL`; filters need this one.
IN_MAIN = 1 << (PROLOGUE - FIRST_CALL)

# Columns of the table.
ARITY, RESULT, NEEDS, TRAITS, CODE, LAZY_CODE, STATEMENT_CODE, FIRST_ARGUMENT = range(8)
HAS_EFFECT, IS_FILTER, REPEATS, IS_SENSOR = (1 << bit for bit in range(4))


class Tables(NamedTuple):
    primitives: Integers
    templates: Integers
    header: Integers
    """The bytes that start every image."""
    is_acting: bool


@inlined_part
def variant(function: int, arity: int) -> int:
    """Where ADF<function> with this many parameters lies in each block."""
    return function * (MAX_PARAMETERS + 1) + arity


@inlined_part
def primitive_of(node: int) -> int:
    return CONSTANT if node > fixed.LIMIT else node + 0


@inlined_part
def constant_node(value: float) -> int:
    return CONSTANT_OFFSET + fixed.from_float(value)


@inlined_part
def is_header(node: int) -> bool:
    return FIRST_DEFINITION <= node < FIRST_CALL


def _wrapper(actuator: Actuator) -> str:
    low, high = (actuator.encode(end) / fixed.ONE for end in (actuator.low, actuator.high))
    return {"clip": f"{low} MAX {high} MIN", "bang-bang": f"{high} {low} SELECT", "bits": ""}[
        actuator.wrapper
    ]


def _action(action: Action, number: int, slots: dict[str, int], first_output: int) -> Primitive:
    act = f"$0 !{first_output + 1} ACT:{number}" if action.takes_argument else f"ACT:{number}"
    valued = f"{act} @{slots[action.result]}" if action.result else f"{act} 1"
    if action.branches_on:
        branching = conditional(
            action.name, (NUMBER, NUMBER), f"{act} @{slots[action.branches_on]}", "$0", "$1"
        )
        return dataclasses.replace(branching, has_effect=True)
    if action.only_if:
        guarded = conditional(action.name, (NUMBER,), f"@{slots[action.only_if]}", valued, "$0")
        statement = str(guarded.statement_code).replace(valued, act)
        return dataclasses.replace(guarded, statement_code=statement, has_effect=True)
    return Primitive(
        action.name, (NUMBER,) * action.takes_argument, valued, statement_code=act, has_effect=True
    )


class Language:
    def __init__(
        self,
        interface: Interface,
        constants: Sequence[float | tuple[str, float]] = (),
        typed: bool = False,
        defined: Sequence[str] = (),
    ) -> None:
        self.interface, self.typed = interface, typed
        self.value_type = BITS if any(each.wrapper == "bits" for each in interface.actuators) else NUMBER
        self.named_constants = dict(each for each in constants if isinstance(each, tuple))
        self.definitions = read_definitions(defined, interface, self.named_constants)
        self.defined = tuple(map(str, defined))
        self.primitives = [*self._fixed_primitives(), *self._catalogue()]
        self.first_own = len(self.primitives)
        """The problem's own primitives start here. Their names hide the catalogue's."""
        self.catalogue = {each.name: at for at, each in enumerate(self.primitives) if at >= FIRST_NAMED}
        self.primitives += self._own_primitives()
        self.numbers = {each.name: at for at, each in enumerate(self.primitives) if at >= FIRST_NAMED}
        self.tables = self._tables(wrapped=True)

    @staticmethod
    def of(problem: Problem[Any]) -> "Language":
        return language_for(problem.interface, problem.constants, problem.typed, problem.primitives)

    @functools.cached_property
    def unwrapped_tables(self) -> Tables:
        """Compiles outputs without clipping or bang-bang, which shows more of what a program computes."""
        return self._tables(wrapped=False)

    def _type(self, declared: int) -> int:
        return NUMBER if declared == TRUTH and not self.typed else declared

    def _fixed_primitives(self) -> list[Primitive]:
        kind = self.value_type
        variants = [(f"ADF{k}", arity) for k in range(MAX_FUNCTIONS) for arity in range(MAX_PARAMETERS + 1)]
        calls, self_calls = [], []
        for at, (name, arity) in enumerate(variants):
            call = " ".join(f"${index}" for index in range(arity)) + f" CALL:{name}/{arity}"
            calls.append(Primitive(name, (kind,) * arity, call, kind, needs=1 << at))
            guarded = (
                f"@depth @repeats MIN JUMP_UNLESS>no {primitives.SPEND_A_REPEAT} @depth 1 SUB !depth {call} "
                "@depth 1 ADD !depth JUMP>end no: 0 end:"
            )
            self_calls.append(
                Primitive(name, (kind,) * arity, guarded, kind, has_effect=True, needs=1 << VARIANTS + at)
            )
        return [
            Primitive("", (), "CONSTANT"),
            *(Primitive(name, (kind,), "$0 RETURN") for name, _ in variants),
            *(Primitive("", (kind,), "") for _ in range(FIRST_CALL - FIRST_OUTPUT)),
            *calls,
            *self_calls,
            *(
                Primitive(f"ARG{n}", (), f"ARG:{n}", kind, needs=1 << 2 * VARIANTS + n)
                for n in range(MAX_PARAMETERS)
            ),
            Primitive(
                "", (), f"{primitives.REPEATS_PER_PASS} !repeats {primitives.RECURSION_DEPTH} !depth 0 !index"
            ),
            *(Primitive(name, (), f"{code} RETURN") for name, (_, code) in primitives.ROUTINES.items()),
            Primitive("CAPSULE", (kind,), "$0", kind, statement_code="_0"),
        ]

    def _catalogue(self) -> list[Primitive]:
        if self.value_type == BITS:
            return primitives.BITWISE
        filters = [*primitives.filters(1 / self.interface.period), *primitives.WIDE_FILTERS]
        in_main = [dataclasses.replace(each, needs=IN_MAIN) for each in filters if not self.interface.actions]
        arithmetic = [*primitives.ARITHMETIC, *primitives.WIDE_ARITHMETIC]
        return [*arithmetic, *primitives.LOGIC, *primitives.CONTROL, *in_main]

    def _own_primitives(self) -> list[Primitive]:
        interface = self.interface
        slots = {sensor.name: op.FIRST_SENSOR + at for at, sensor in enumerate(interface.sensors)}
        own = []
        for sensor in interface.sensors:
            load = f"@{slots[sensor.name]}"
            if sensor.type == "flag" and not sensor.hidden:
                own.append(conditional(f"IF-{sensor.name}", (NUMBER, NUMBER), load, "$0", "$1"))
            if not sensor.hidden and (sensor.type != "flag" or self.typed):
                own.append(
                    Primitive(
                        sensor.name, (), load, {"number": NUMBER, "flag": TRUTH, "bits": BITS}[sensor.type]
                    )
                )
        first_output = op.FIRST_SENSOR + len(slots)
        own += [_action(action, at + 1, slots, first_output) for at, action in enumerate(interface.actions)]
        for name, value in self.named_constants.items():
            if not abs(value) * fixed.ONE <= fixed.LIMIT or not name.isupper() or name in slots:
                raise EvoboardError(
                    f"the constant {name} needs a name of its own in capitals and a value within 16384"
                )
            own.append(Primitive(name, (), repr(float(value))))
        return own

    def _output_code(self, output: int, wrapped: bool) -> str:
        interface = self.interface
        if interface.actions:
            return "_0 ACT:0 AGAIN" if interface.marks_passes else "_0 AGAIN"
        if output >= len(interface.actuators):
            return ""
        wrapper = _wrapper(interface.actuators[output]) if wrapped else ""
        slot = op.FIRST_SENSOR + len(interface.sensors) + output
        return f"$0 {wrapper} !{slot} {'END' * (output == len(interface.actuators) - 1)}"

    def _tables(self, wrapped: bool) -> Tables:
        sensors = {sensor.name for sensor in self.interface.sensors}
        table = np.zeros((len(self.primitives), FIRST_ARGUMENT + MAX_ARITY), np.int64)
        rows: list[Row] = []
        for number, (each, row) in enumerate(zip(self.primitives, table, strict=True)):
            code, parameters = each.code, []
            if FIRST_DEFINITION <= number < FIRST_OUTPUT:
                parameters = [f"p{n}" for n in range((number - FIRST_DEFINITION) % (MAX_PARAMETERS + 1))]
            elif FIRST_OUTPUT <= number < FIRST_CALL:
                code = self._output_code(number - FIRST_OUTPUT, wrapped)
            elif FIRST_ROUTINE <= number < FIRST_NAMED:
                parameters = primitives.ROUTINES[each.name][0].split()
            statement = each.statement_code or (
                f"{code} POP" if number >= FIRST_CALL and not parameters else code
            )
            for column, text in (
                (CODE, code),
                (LAZY_CODE, each.lazy_code or code),
                (STATEMENT_CODE, statement),
            ):
                row[column] = len(rows)
                rows += assemble(text, tuple(parameters))
            row[[ARITY, RESULT, NEEDS]] = len(each.arguments), self._type(each.result), each.needs
            row[FIRST_ARGUMENT : FIRST_ARGUMENT + len(each.arguments)] = list(map(self._type, each.arguments))
            row[TRAITS] = (
                HAS_EFFECT * each.has_effect
                | IS_FILTER * (each.needs == IN_MAIN)
                | REPEATS * ("@repeats" in code)
                | IS_SENSOR * (each.name in sensors and number >= self.first_own)
            )
            if FIRST_ROUTINE <= number < FIRST_NAMED:
                row[ARITY] = len(parameters)
        interface = self.interface
        header = [op.MAGIC, op.FORMAT_VERSION, 0, 0, *interface.fingerprint.to_bytes(4, "little")]
        header += [len(interface.sensors), interface.outputs]
        return Tables(table, np.array(rows, np.int64), np.array(header, np.int64), bool(interface.actions))


def language_for(
    interface: Interface,
    constants: Sequence[float | tuple[str, float]] = (),
    typed: bool = False,
    defined: Sequence[str] = (),
) -> Language:
    """One that is in use already, if there is one, so that what was compiled in it is found again."""
    named = tuple(each for each in constants if isinstance(each, tuple))
    texts = defined if isinstance(defined, str) else tuple(defined)  # A lone text is refused further on.
    # Equal interfaces may still differ in how they are shown, as 1 and 1.0 do.
    return _language(interface, named, typed, texts, repr(interface))


@functools.lru_cache(8)
def _language(
    interface: Interface,
    constants: tuple[tuple[str, float], ...],
    typed: bool,
    defined: Sequence[str],
    _spelling: str,
) -> Language:
    return Language(interface, constants, typed, defined)
