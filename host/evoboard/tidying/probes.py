"""Made-up readings over the sensors' declared ranges, on which two programs are compared."""

import numpy as np

from evoboard.controller import Controller
from evoboard.trees.meanings import Values
from evoboard_sim.engine.episode import RunningImage
from evoboard_sim.interface import Interface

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


def bytecode_outputs(controller: Controller, readings: Values) -> Values:
    running = RunningImage(controller.image, controller.interface)
    outputs = []
    for run in readings.tolist():
        running.reset()
        outputs.append([running.act(now) for now in run])
    return np.array(outputs)
