"""Bytecode as a function from observations to actions."""

from typing import Any

import gymnasium
import numpy as np

from evoboard_sim.engine.jit import kernel
from evoboard_sim.errors import EvoboardError
from evoboard_sim.gym.spaces import action_for, actuators_for, sensors_for
from evoboard_sim.interface import Interface
from evoboard_vm import interpreter
from evoboard_vm import opcodes as op


@kernel
def _tick(image: Any, memory: Any) -> None:
    interpreter.tick(image, memory)


class Policy:
    """Runs the board's interpreter. Call it with an observation, and `reset()` it before each episode."""

    def __init__(self, image: bytes, interface: Interface, environment: gymnasium.Env[Any, Any]) -> None:
        self._interface, self._space = interface, environment.action_space
        needed = len(sensors_for(environment.observation_space)), len(actuators_for(self._space))
        if needed != (len(interface.sensors), len(interface.actuators)):
            raise EvoboardError(
                f"the environment needs {needed[0]} sensors and {needed[1]} actuators, but the controller "
                f"has {len(interface.sensors)} and {len(interface.actuators)}; evolve one for it"
            )
        self._image = np.frombuffer(image, np.uint8).astype(np.int64)
        self._blank = np.array(interpreter.new_memory(image), np.int32)
        self._memory = self._blank.copy()
        self._sensors = self._memory[op.FIRST_SENSOR :][: needed[0]]
        self._outputs = self._memory[op.FIRST_SENSOR + needed[0] :][: needed[1]]

    def reset(self) -> None:
        """Forget what delays, integrals and variables hold."""
        self._memory[:] = self._blank

    def __call__(self, observation: Any) -> Any:
        sensors, actuators = self._interface.sensors, self._interface.actuators
        readings = np.asarray(observation, float).tolist()
        self._sensors[:] = [sensor.encode(reading) for sensor, reading in zip(sensors, readings, strict=True)]
        _tick(self._image, self._memory)
        values = [each.decode(output) for each, output in zip(actuators, self._outputs.tolist(), strict=True)]
        return action_for(self._space, actuators, values)
