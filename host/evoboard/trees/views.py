"""Ways to read a controller: as an infix formula, or as bytecode."""

import re
from collections.abc import Sequence

from evoboard.trees.definitions import readable_definitions
from evoboard.trees.infix.printing import formula_lines
from evoboard.trees.infix.reading import read_program
from evoboard.trees.meanings import meanings_for
from evoboard.trees.naming import with_names
from evoboard.trees.notation import number_text
from evoboard.trees.syntax import Outline
from evoboard_sim.interface import Interface
from evoboard_vm import fixed, interpreter, loader
from evoboard_vm import opcodes as op

MNEMONICS = (
    "ADD SUB MUL DIV GT MIN MAX AND OR XOR NEG ABS SQRT FLOOR POW2 LOG2 MINUS_ONE ZERO PLUS_ONE SELECT "
    "POP END AGAIN WHOLE PICK STORE ACCUMULATE RETURN FRACTION JUMP JUMP_UNLESS CALL ROUTINE NUMBER"
)
MNEMONIC_OF = {getattr(op, name): name for name in MNEMONICS.split()}


def formula(program: str, interface: Interface, primitives: Sequence[str] = ()) -> str:
    """One line per function, named part and output, in the signals' units. It reads back as a program.

    Those of the problem's own `primitives` that it uses come first, as comments.
    """
    outline = _outline(program, interface)
    names = {each.name for body in outline.bodies for each in body.walk() if not each.arguments}
    definitions = readable_definitions(primitives, interface, names)
    bodies, used = with_names(outline.bodies, definitions)
    comments = [f"# {each.text}" for name, each in definitions.items() if name in used]
    return "\n".join([*comments, *formula_lines(outline._replace(bodies=bodies), interface, definitions)])


def explanations(program: str, interface: Interface) -> dict[str, str]:
    """What each function in the formula means, by how it is written."""
    used = {each.name for form in _outline(program, interface).forms() for each in form.walk()}
    # The formula adds a clip to an output, and writes some functions as operators.
    calls = set(re.findall(r"\w+\(", formula(program, interface)))
    meanings = [meaning for name, meaning in meanings_for(interface).items() if name in used | {"CLIP"}]
    return {each.written: each.words for each in reversed(meanings) if each.written.startswith(tuple(calls))}


def _outline(program: str, interface: Interface) -> Outline:
    return Outline.of(read_program(program, interface), len(interface.actuators))


def disassemble(image: bytes, interface: Interface) -> list[str]:
    """A line per instruction: address, bytes, meaning."""
    outputs = [each.name for each in interface.actuators] or ["action", "argument"][: interface.outputs]
    cells = [f"cell {at}" for at in range(image[op.AT_CELLS])]
    slots = [""] * op.FIRST_SENSOR + [sensor.name for sensor in interface.sensors] + outputs + cells
    actions = dict(enumerate(["nothing", *(action.name for action in interface.actions)]))
    lines, pc = [], op.AT_CODE
    while pc < len(image) - op.CHECKSUM_BYTES:
        code, size = image[pc], loader.instruction_bytes(image[pc])
        if code >= op.LOAD:
            meaning = f"LOAD {slots[code - op.LOAD]}"
        elif code >= op.ACT:
            meaning = f"ACT {actions.get(code - op.ACT, code - op.ACT)}"
        elif code in (op.WHOLE, op.FRACTION, op.NUMBER):
            value = interpreter.signed(image, pc + 1, size - 1) * (fixed.ONE if code == op.WHOLE else 1)
            meaning = f"{MNEMONIC_OF[code]} {number_text(value)}"
        elif code in (op.STORE, op.ACCUMULATE):
            meaning = f"{MNEMONIC_OF[code]} {slots[image[pc + 1]]}"
        elif code in (op.JUMP, op.JUMP_UNLESS, op.CALL):
            meaning = f"{MNEMONIC_OF[code]} {loader.word(image, pc + 1)}"
        else:
            meaning = " ".join([MNEMONIC_OF[code], *map(str, image[pc + 1 : pc + size])])
        lines.append(f"{pc:5}  {image[pc : pc + size].hex(' '):14}  {meaning}")
        pc += size
    return lines
