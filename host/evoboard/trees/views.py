"""Ways to read a controller: as an infix formula, or as bytecode."""

from evoboard.trees.notation import number_text
from evoboard.trees.syntax import Form, read_forms
from evoboard_sim.interface import Actuator, Interface, Signal
from evoboard_vm import fixed, interpreter, loader
from evoboard_vm import opcodes as op

SEQUENCE, CHOICE, SUM, PRODUCT, ATOM = range(5)
INFIX = {"+": ("+", SUM), "-": ("-", SUM), "*": ("*", PRODUCT), "%": ("/", PRODUCT)}
TESTS = {"IF": "{}", "IFLTZ": "{} < 0", "IFLTE": "{} <= {}"}
MNEMONICS = (
    "ADD SUB MUL DIV GT MIN MAX AND OR XOR NEG ABS SQRT FLOOR POW2 LOG2 MINUS_ONE ZERO PLUS_ONE SELECT "
    "POP END AGAIN WHOLE PICK STORE ACCUMULATE RETURN FRACTION JUMP JUMP_UNLESS CALL ROUTINE NUMBER"
)
MNEMONIC_OF = {getattr(op, name): name for name in MNEMONICS.split()}


def _infix(form: Form, arguments: list[tuple[str, int]]) -> tuple[str, int]:
    """Text and binding strength. Brackets keep the tree's order, since saturating sums do not associate."""

    def at_least(strength: int, index: int) -> str:
        text, own = arguments[index]
        return text if own >= strength else f"({text})"

    name = form.name
    if name in INFIX and len(arguments) == 2:
        symbol, strength = INFIX[name]
        return f"{at_least(strength, 0)} {symbol} {at_least(strength + 1, 1)}", strength
    if (name in TESTS and arguments) or (name.startswith("IF-") and len(arguments) == 2):
        *tested, yes, no = (at_least(SUM, index) for index in range(len(arguments)))
        return f"if {TESTS.get(name, name[3:]).format(*tested)} then {yes} else {no}", CHOICE
    if name.startswith("PROGN") and arguments:
        steps = (f"({text})" if strength == CHOICE else text for text, strength in arguments)
        return "; ".join(steps), SEQUENCE
    listed = ", ".join(at_least(CHOICE, index) for index in range(len(arguments)))
    return f"{name.lower()}({listed})" if arguments else name, ATOM


def _output(actuator: Actuator, text: str) -> str:
    low, high = (
        (actuator.first_choice, actuator.last_choice) if actuator.choices else (actuator.low, actuator.high)
    )
    meaning = " (the action's number)" * bool(actuator.choices)
    if actuator.wrapper == "bang-bang":
        return f"{high:g} if {text} > 0 else {low:g}{meaning}"
    if actuator.scale != 1 or actuator.safe:
        text = f"{actuator.safe:g} + {actuator.scale:.12g} * ({text})"
    if actuator.choices:
        slope = actuator.choices / (actuator.high - actuator.low)
        text = f"floor({actuator.first_choice - slope * actuator.low:.12g} + {slope:.12g} * ({text}))"
    return text + f", clipped to {low:g}..{high:g}" * (actuator.wrapper == "clip") + meaning


def formula(program: str, interface: Interface) -> str:
    """One line per function and output, then what the scaled signals stand for."""
    *definitions, main = read_forms(program)
    lines = []
    for name, parameters, body in (definition.arguments for definition in definitions):
        listed = ", ".join(each.name for each in parameters.walk() if each.name)
        lines.append(f"{name.name.lower()}({listed}) = {body.fold(_infix)[0]}")
    if interface.actions:
        lines.append(main.fold(_infix)[0])
    for actuator, body in zip(
        interface.actuators, main.arguments if interface.outputs > 1 else [main], strict=False
    ):
        lines.append(f"{actuator.name} = {_output(actuator, body.fold(_infix)[0])}")
    scaled: list[Signal] = [sensor for sensor in interface.sensors if sensor.scale != 1]
    lines += [f"{each.name} is in units of {each.scale:.12g} {each.unit}".strip() for each in scaled]
    return "\n".join(lines)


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
