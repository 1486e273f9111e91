"""Made-up readings over the sensors' declared ranges, on which two programs are compared."""

import numpy as np

from evoboard.controller import Controller
from evoboard.trees.meanings import Values
from evoboard_sim.engine.phases import commands_of
from evoboard_sim.engine.responses import respond
from evoboard_sim.evaluator import Images, Words
from evoboard_sim.interface import Interface
from evoboard_vm import fixed

RUNS = 256
TICKS = 6


def probe_readings(interface: Interface) -> Values:
    """Of shape (runs, ticks, sensors), and the same every time."""
    rng = np.random.default_rng(0)
    shape = (RUNS, 1, len(interface.sensors))
    lows = np.array([each.low for each in interface.sensors], float)
    highs = np.array([each.high for each in interface.sensors], float)
    # Controllers work mostly where readings are close to each other or to the middle, and change slowly.
    centres = np.where(rng.random((RUNS, 1, 1)) < 0.5, 0.5, rng.random((RUNS, 1, 1)))
    spreads = rng.choice([1, 1, 0.1, 0.01], (RUNS, 1, 1))
    starts = centres + spreads * (rng.random(shape) - centres)
    moves = rng.choice([1e-1, 1e-2, 1e-3, 1e-4], (RUNS, 1, 1)) * rng.normal(size=(RUNS, TICKS, shape[2]))
    shares = np.clip(starts + moves.cumsum(axis=1), 0, 1)
    is_flag = [each.type == "flag" for each in interface.sensors]
    readings: Values = np.where(is_flag, rng.random(shares.shape) < 0.5, lows + shares * (highs - lows))
    return readings


def as_sensed(interface: Interface, readings: Values) -> Values:
    """The nearest readings that the board can hold."""
    return _wires(interface, readings) * _steps(interface)


def bytecode_outputs(controller: Controller, readings: Values) -> Values:
    """From (runs, ticks, sensors) to the commands, of shape (runs, ticks, actuators)."""
    interface = controller.interface
    outputs = respond(Images.of([controller.image]), _wires(interface, readings), interface.outputs)
    return commands_of(outputs[0], interface)


def _wires(interface: Interface, readings: Values) -> Words:
    return np.rint(readings / _steps(interface)).clip(-fixed.LIMIT, fixed.LIMIT).astype(np.int32)


def _steps(interface: Interface) -> Values:
    return np.array([each.scale / fixed.ONE for each in interface.sensors])
