"""A controller as one C99 header: the image, an interpreter, unit conversion and test vectors."""

import re
import textwrap
from collections.abc import Iterable

from evoboard.controller import Controller
from evoboard.export.description import (
    fill_template,
    heading,
    output_scalings,
    sealed_file,
    sensor_scales,
    share_of_choices,
    vectors,
)
from evoboard_sim.interface import Actuator
from evoboard_vm import fixed, interpreter, opcodes


def c_header(controller: Controller, name: str = "controller") -> str:
    """Every identifier that belongs to this controller starts with `name`, made fit for C."""
    name = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    if not name[:1].isalpha() or name.partition("_")[0] == "evb":
        name = f"controller_{name}".rstrip("_")
    prefix = name.upper()
    interface = controller.interface
    constants = {key: value for key, value in (vars(opcodes) | vars(fixed)).items() if key.isupper()}
    return sealed_file(
        "controller.h.in",
        heading=heading(controller, "//"),
        machine=fill_template("machine.h.in", **constants),
        name=name,
        NAME=prefix,
        sensors=len(interface.sensors),
        outputs=interface.outputs,
        period=round(interface.period * 1e6),
        indexes=_enumeration(f"{prefix}_SENSOR", [each.name for each in interface.sensors])
        + _enumeration(f"{prefix}_OUTPUT", [each.name for each in interface.actuators])
        + _enumeration(f"{prefix}_ACTION", [each.name for each in interface.actions], first=1),
        words=interpreter.memory_size(controller.image),
        image=_initializer(controller.image),
        # C99 has no empty arrays.
        scales=_initializer(sensor_scales(interface) or [0]),
        scalings=_rows(output_scalings(interface)),
        choices="".join(_choice(at, each) for at, each in enumerate(interface.actuators) if each.choices),
        vectors=_rows(vectors(controller)),
    )


def _choice(index: int, actuator: Actuator) -> str:
    output, last = f"outputs[{index}]", actuator.last_choice
    share = share_of_choices(output, actuator)
    return (
        f"    {output} = (double)({actuator.first_choice} + (int32_t)({share}));\n"
        f"    if ({output} > {last}) {output} = {last};\n"
    )


def _enumeration(prefix: str, names: list[str], first: int = 0) -> str:
    numbers: dict[str, int] = {}
    for number, name in enumerate(names, first):
        identifier = f"{prefix}_{name.replace('-', '_')}"
        while identifier in numbers:
            identifier += f"_{number}"
        numbers[identifier] = number
    members = "".join(f"    {identifier} = {number},\n" for identifier, number in numbers.items())
    return f"\nenum {{\n{members}}};\n" if names else ""


def _initializer(values: Iterable[float]) -> str:
    return "{" + textwrap.fill(", ".join(map(repr, values)), 76, subsequent_indent=" " * 8) + "}"


def _rows(rows: Iterable[Iterable[float]]) -> str:
    return "{\n" + "".join(f"        {_initializer(row)},\n" for row in rows) + "    }"
