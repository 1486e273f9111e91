"""What both export formats say about a controller: its heading, its scaling and its test vectors."""

import random
import textwrap
from importlib.resources import files
from string import Template

from evoboard.controller import Controller
from evoboard.overwriting import BLANK_SEAL, sealed
from evoboard_sim.interface import Actuator, Interface, Sensor, Signal
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

FIRST_LINE = "Exported by Evoboard."
VECTOR_TICKS = 16


def fill_template(template: str, **fields: object) -> str:
    return Template(files(__package__).joinpath(template).read_text(encoding="utf-8")).substitute(fields)


def sealed_file(template: str, **fields: object) -> str:
    return sealed(fill_template(template, **fields).encode()).decode()


def heading(controller: Controller, comment_mark: str) -> str:
    interface = controller.interface
    lines = [FIRST_LINE, BLANK_SEAL, "", f"Problem: {controller.problem}", f"Program: {controller.program}"]
    lines += [f"Audit: {controller.verdict}"] if controller.verdict else []
    lines += [f"Period: {interface.period:g} s", ""]
    for index, sensor in enumerate(interface.sensors):
        meaning = {"flag": "0 or 1", "bits": "29 bits"}.get(sensor.type)
        lines.append(f"Sensor {index}: {sensor.name}, {meaning or _span(sensor)}")
    for index, actuator in enumerate(interface.actuators):
        if actuator.choices:
            meaning = f"the action's number, {actuator.first_choice} to {actuator.last_choice}"
        else:
            meaning = f"{_span(actuator)}, safe at {actuator.safe:g}"
        lines.append(f"Output {index}: {actuator.name}, {meaning}")
    if interface.actions:
        numbered = ", ".join(f"{number} {action.name}" for number, action in enumerate(interface.actions, 1))
        lines.append(f"Output 0: the action: 0 nothing, {numbered}")
        lines += ["Output 1: the action's argument"] * (interface.outputs - 1)
    wrapped = [part for line in lines for part in textwrap.wrap(_harmless(line), 100) or [""]]
    return "\n".join(f"{comment_mark} {line}".rstrip() for line in wrapped)


def _span(signal: Signal) -> str:
    return f"{signal.low:g} to {signal.high:g} {signal.unit}".rstrip()


def _harmless(text: str) -> str:
    """Without whatever could end a comment or, in C, continue it: line breaks, backslashes, trigraphs."""
    return "".join(each if each.isprintable() and each not in "\\?" else " " for each in text)


def sensor_scales(interface: Interface) -> list[float]:
    """Physical units per 1.0; zero for a word of bits, which passes unscaled."""
    return [0.0 if sensor.type == "bits" else sensor.scale for sensor in interface.sensors]


def output_scalings(interface: Interface) -> list[tuple[float, float, float, float]]:
    """For each output: safe value, units per least bit, low and high. Zero units pass it unscaled."""
    unscaled = (0.0, 0.0, 0.0, 0.0)
    if interface.actions:
        return [unscaled, (0.0, 1 / fixed.ONE, -16384.0, 16384.0)][: interface.outputs]
    return [
        unscaled
        if each.wrapper == "bits"
        else (float(each.safe), each.scale / fixed.ONE, float(each.low), float(each.high))
        for each in interface.actuators
    ]


def share_of_choices(value: str, actuator: Actuator) -> str:
    """An expression in C and Python that runs from 0 to the number of choices over the actuator's range."""
    return f"({value} - {float(actuator.low)}) / {float(actuator.high - actuator.low)} * {actuator.choices}"


def vectors(controller: Controller) -> list[tuple[int, ...]]:
    """Consecutive ticks from a reset, by the reference interpreter: raw sensors, then raw outputs."""
    image = controller.image
    rng = random.Random(image)
    memory = interpreter.new_memory(image)
    rows = []
    for tick in range(VECTOR_TICKS):
        for slot, sensor in enumerate(controller.interface.sensors, op.FIRST_SENSOR):
            memory[slot] = _sample(sensor, rng, extreme=tick >= VECTOR_TICKS - 3)
        interpreter.tick(image, memory)
        rows.append(tuple(memory[op.FIRST_SENSOR : interpreter.first_cell(image)]))
    return rows


def _sample(sensor: Sensor, rng: random.Random, extreme: bool) -> int:
    if sensor.type == "bits":
        return rng.randint(0, fixed.LIMIT)
    if sensor.type == "flag":
        return sensor.encode(rng.randint(0, 1))
    if extreme:
        return rng.choice([-fixed.LIMIT, -1, 0, 1, fixed.LIMIT])
    return sensor.encode(rng.uniform(sensor.low, sensor.high))
