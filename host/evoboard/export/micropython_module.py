"""A controller as one MicroPython module: the image and the part of the reference interpreter it uses."""

import struct

from evoboard.controller import Controller
from evoboard.export.description import (
    heading,
    output_scalings,
    sealed_file,
    sensor_scales,
    share_of_choices,
    vectors,
)
from evoboard.export.pruning import pruned_interpreter
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op


def micropython_module(controller: Controller) -> str:
    interface = controller.interface
    readings = [f"sensor_{index}" for index in range(len(interface.sensors))]
    fresh = interpreter.new_memory(controller.image)
    rows = vectors(controller)
    outputs = [_decoded(f"outputs[{at}]", *scaling) for at, scaling in enumerate(output_scalings(interface))]
    for at, each in enumerate(interface.actuators):
        if each.choices:
            outputs[at] = (
                f"min({each.first_choice} + int({share_of_choices(outputs[at], each)}), {each.last_choice})"
            )
    return sealed_file(
        "controller.py.in",
        heading=heading(controller, "#"),
        period=round(interface.period * 1e6),
        actions=(None, *(action.name for action in interface.actions)) if interface.actions else (),
        image=repr(bytes(controller.image)),
        # As bytes they take far less memory to compile.
        vectors=repr(b"".join(struct.pack(f"<{len(row)}i", *row) for row in rows)),
        row_words=len(rows[0]),
        row_bytes=4 * len(rows[0]),
        interpreter=pruned_interpreter(controller.image, {"tick", "saturate", "from_float"}),
        registers=list(fresh[: op.FIRST_SENSOR]),
        slots=len(fresh) - op.FIRST_SENSOR,
        sensors=len(readings),
        outputs=interface.outputs,
        first_sensor=op.FIRST_SENSOR,
        first_output=op.FIRST_SENSOR + len(readings),
        readings=", ".join(readings),
        numbers=" and ".join(f"{reading} == {reading}" for reading in readings) or True,
        encoded=", ".join(map(_encoded, readings, sensor_scales(interface))),
        decoded=", ".join(outputs),
    )


def _encoded(reading: str, scale: float) -> str:
    if not scale:
        return f"int({reading}) & {fixed.LIMIT}"
    return f"_from_float({reading})" if scale == 1 else f"_from_float({reading} / {scale})"


def _decoded(output: str, safe: float, unit: float, low: float, high: float) -> str:
    return f"min(max({safe} + {output} * {unit}, {low}), {high})" if unit else output
