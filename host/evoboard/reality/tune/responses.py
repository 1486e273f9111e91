"""Describes a controller by what it does with the same readings, whatever its shape."""

import numpy as np

from evoboard_sim.engine.responses import respond
from evoboard_sim.evaluator import Floats, Images, Integers, Words
from evoboard_sim.simulation import Simulation
from evoboard_vm import fixed

PROBE_CASES = 3
PROBE_TICKS = 80
JITTER = 0.1


def _readings_under(image: bytes, simulation: Simulation, cases: Integers) -> Words:
    """What the sensors read in the simulator while this controller is in charge; zeros after the end."""
    steps = simulation.problem.steps
    sensors = len(simulation.problem.sensors)
    readings = np.zeros((len(cases), min(PROBE_TICKS, steps), sensors), np.int32)
    for case, rows in zip(cases, readings, strict=True):
        wires = simulation.record(image, case, steps + 1).wires[:-1][: len(rows)]
        rows[: len(wires)] = wires[:, :sensors]
    return readings


class Probe:
    """Readings like those that a good controller meets, with and without a fast jitter."""

    def __init__(self, simulation: Simulation, cases: Integers, reference: bytes) -> None:
        interface = simulation.problem.interface
        self._outputs = interface.outputs
        self._calm = _readings_under(reference, simulation, cases[:PROBE_CASES])
        is_number = np.array([sensor.type == "number" for sensor in interface.sensors])
        jitter = np.random.default_rng(0).normal(0, JITTER, self._calm.shape) * self._calm.std(axis=(0, 1))
        self._jittery = (self._calm + jitter * is_number).clip(-fixed.LIMIT, fixed.LIMIT).astype(np.int32)
        self._sizes = [1.0, 1.0]
        reference_views = self.views(Images.of([reference]))
        self._sizes = [float(np.linalg.norm(view)) or fixed.ONE for view in reference_views]

    def views(self, images: Images) -> list[Floats]:
        """The outputs, and how the jitter changes them: that is the gain which lags and delays punish."""
        calm, jittery = (self._respond(images, readings) for readings in (self._calm, self._jittery))
        return [calm / self._sizes[0], (jittery - calm) / self._sizes[1]]

    def _respond(self, images: Images, readings: Words) -> Floats:
        outputs = respond(images, readings, self._outputs)
        return outputs.reshape(images.total, outputs[0].size if images.total else 0)
