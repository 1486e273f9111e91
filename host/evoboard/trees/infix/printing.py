"""A program as a formula: a line for each function, named part and output."""

from collections.abc import Collection

from evoboard.trees.infix.operators import REPEAT, SEQUENCE, call, write
from evoboard.trees.infix.outputs import dressed
from evoboard.trees.infix.parts import changing_names, name_parts
from evoboard.trees.infix.written import written_tree
from evoboard.trees.syntax import Form, Outline
from evoboard_sim.interface import Interface


def formula_lines(outline: Outline, interface: Interface, own_names: Collection[str] = ()) -> list[str]:
    """`own_names` are the problem's own primitives, which are printed in lower case."""

    def in_lower_case(form: Form, parts: list[Form]) -> Form:
        return Form(
            form.name.lower() if form.name in own_names else form.name, parts, bracketed=form.bracketed
        )

    outline = outline.with_numbered_functions()
    functions = outline.functions
    definitions = {name: written_tree(each.body, interface, functions) for name, each in functions.items()}
    bodies = [written_tree(body, interface, functions).fold(in_lower_case) for body in outline.bodies]
    changing = changing_names(interface, definitions.items())
    taken = {each.name for body in (*bodies, *definitions.values()) for each in body.walk()}
    taken |= {each.name for each in (*interface.sensors, *interface.actuators)} | {*own_names}
    parts, bodies = name_parts(bodies, changing, taken)

    lines = [
        f"{write(call(name, *map(Form, functions[name].parameters)))} = {write(body)}"
        for name, body in definitions.items()
    ]
    lines += [f"{name} = {write(body)}" for name, body in parts]
    if interface.actions:
        return [*lines, f"{REPEAT} {write(bodies[0], SEQUENCE)}"]
    for actuator, body in zip(interface.actuators, bodies, strict=True):
        steps = body.arguments[:-1] if body.name == ";" else []
        if steps and all(any(each.name in changing for each in step.walk()) for step in steps):
            lines += map(write, steps)
            body = body.arguments[-1]
        remark = "  # the action's number" if actuator.choices else ""
        lines.append(f"{actuator.name} = {write(dressed(actuator, body))}{remark}")
    return lines
