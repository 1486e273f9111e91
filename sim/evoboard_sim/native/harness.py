"""What surrounds a problem's own methods in compiled code. It goes through the same translator."""

import math
from dataclasses import dataclass
from typing import Any

from evoboard_sim.interface import Interface, Sensor
from evoboard_sim.native.maths import nearest_whole
from evoboard_sim.problem import Problem
from evoboard_vm import fixed


@dataclass(kw_only=True)
class World:
    """One case in progress. The first five fields are the columns of its outcome."""

    cost: float = 0.0
    raw: float = 0.0
    hits: float = 0.0
    steps: float = 0.0
    out_of_range: float = 0.0
    fault: int = 0
    state: Any


FAULT_WORD = 5


def encode(sensor: Sensor, reading: float) -> float:
    """`Sensor.encode` without its detour through integers, which would slow every step."""
    if sensor.type == "bits":
        return int(reading) & fixed.LIMIT
    if sensor.type == "flag":
        return fixed.ONE if reading else 0
    scaled = nearest_whole(reading * (fixed.ONE / sensor.scale))
    return 0.0 if math.isnan(reading) else min(fixed.LIMIT, max(-fixed.LIMIT, scaled))


def observe(problem: Problem[Any], interface: Interface, world: World, wires: list[float]) -> bool:
    """Put the readings on the wires, and say whether the case goes on."""
    readings = problem.sense(world.state)
    assert len(readings) == len(interface.sensors), "sense() must return one reading per sensor"
    outside = 0.0
    for index, (sensor, reading) in enumerate(zip(interface.sensors, readings, strict=False)):
        wires[index] = encode(sensor, reading) if interface.actuators else int(encode(sensor, reading))
        if sensor.type == "number":
            outside += (reading < sensor.low) | (reading > sensor.high)
    if any(sensor.type == "number" for sensor in interface.sensors):
        world.out_of_range += outside
    return (not problem.done(world.state)) & (world.steps < problem.steps)


def advance(problem: Problem[Any], interface: Interface, world: World, wires: list[float]) -> bool:
    """Apply the outputs that are on the wires, then observe."""
    outputs = wires[len(interface.sensors) :]
    if interface.actuators:
        problem.step(world.state, *[each.decode(outputs[at]) for at, each in enumerate(interface.actuators)])
    else:
        action = outputs[0] if outputs[0] >= 0 and outputs[0] <= len(interface.actions) else 0
        problem.step(world.state, action, *[argument / fixed.ONE for argument in outputs[1:]])
    world.steps += 1
    return observe(problem, interface, world, wires)


def finish(problem: Problem[Any], interface: Interface, world: World, wires: list[float]) -> bool:
    world.cost = problem.cost(world.state)
    world.raw = problem.raw(world.state)
    world.hits = problem.hits(world.state)
    return False
