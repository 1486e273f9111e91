"""What surrounds a problem's own methods in compiled code. It goes through the same translator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface, Sensor
from evoboard_sim.problem import Problem
from evoboard_sim.translator.maths import nearest_whole, usually_zero
from evoboard_vm import fixed
from evoboard_vm import opcodes as op


@dataclass(kw_only=True)
class World:
    """One case in progress. The first five fields are the columns of its outcome."""

    cost: float = 0.0
    raw: float = 0.0
    hits: float = 0.0
    steps: float = 0.0
    out_of_range: float = 0.0
    fault: int = 0
    """The code of the first thing that Python would have raised."""
    clock: int = 0
    """Counts the steps. Adding to a float in memory would take longer than an ant's whole step."""
    state: Any


FAULT_WORD, CLOCK_WORD, FIRST_STATE_WORD = 5, 6, 7
RESULT_UNUSED = "what this returns is not used; change the state's fields in place"


def read(problem: Problem[Any], interface: Interface, world: World) -> Sequence[float]:
    readings = problem.sense(world.state)
    assert len(readings) == len(interface.sensors), "sense() must return one reading per sensor"
    return tuple(readings)


def is_outside(sensor: Sensor, reading: float) -> bool:
    if sensor.type != "number":
        return False
    if sensor.low == -sensor.high:
        return not abs(reading) <= sensor.high
    return not (sensor.low <= reading) & (reading <= sensor.high)


def send(interface: Interface, readings: Sequence[float], wires: list[float]) -> bool:
    """`Sensor.encode` for readings in range, which need no saturating. True if any is not in range."""
    any_outside = False
    for index, (sensor, reading) in enumerate(zip(interface.sensors, readings, strict=False)):
        value: float = fixed.ONE if reading else 0
        if sensor.type == "bits":
            value = int(reading) & fixed.LIMIT
        elif sensor.type == "number":
            value = nearest_whole(reading * (fixed.ONE / sensor.scale))
        wires[index] = value if interface.actuators else int(value)
        any_outside |= is_outside(sensor, reading)
    return any_outside


def saturate(interface: Interface, readings: Sequence[float], world: World, wires: list[float]) -> None:
    """Correct what `send` did with readings out of range, and count them."""
    for index, (sensor, reading) in enumerate(zip(interface.sensors, readings, strict=False)):
        if sensor.type == "number":
            wires[index] = sensor.encode(reading)
            world.out_of_range += is_outside(sensor, reading)


def in_place(method: Callable[..., Any], state: Any, *inputs: Any) -> None:
    """It refuses a method that returns the new state, which would leave the plant at rest."""
    result = method(state, *inputs)
    if type(result) is type(state) and result is not state:
        code = method.__code__
        raise EvoboardError(f"{code.co_filename}, line {code.co_firstlineno}: {RESULT_UNUSED}")


def act(problem: Problem[Any], interface: Interface, world: World, outputs: Sequence[Any]) -> None:
    if interface.actuators:
        in_place(
            problem.step,
            world.state,
            *[each.decode(outputs[at]) for at, each in enumerate(interface.actuators)],
        )
    else:
        in_place(problem.step, world.state, outputs[0], *[argument / fixed.ONE for argument in outputs[1:]])
    world.clock += 1


def goes_on(problem: Problem[Any], world: World) -> bool:
    return (not problem.done(world.state)) & (world.clock < problem.steps)


def finish(problem: Problem[Any], world: World) -> None:
    world.cost = float(problem.cost(world.state))
    world.raw = float(problem.raw(world.state))
    world.hits = float(problem.hits(world.state))
    world.steps = float(world.clock)


def follow(
    problem: Problem[Any],
    interface: Interface,
    world: World,
    memory: list[int],
    decisions: list[tuple[int, int]],
) -> bool:
    """Step for as long as the program's decision is known from an earlier tick."""
    sensors = range(op.FIRST_SENSOR, op.FIRST_SENSOR + len(interface.sensors))
    row = memory[op.PROGRAM_COUNTER] << len(interface.sensors)
    flags = _packed([memory[slot] for slot in sensors])
    for _ in range(problem.steps - world.clock):
        next_row, action = decisions[row + usually_zero(flags)]
        if not next_row:
            break
        row = next_row
        act(problem, interface, world, (action,))
        flags = _packed(read(problem, interface, world))
        if problem.done(world.state):
            return False
    memory[op.PROGRAM_COUNTER] = row >> len(interface.sensors)
    for at, slot in enumerate(sensors):
        memory[slot] = fixed.ONE * (flags >> at & 1)
    return world.clock < problem.steps


def _packed(flags: Sequence[float]) -> int:
    return sum([bool(flag) << at for at, flag in enumerate(flags)])
