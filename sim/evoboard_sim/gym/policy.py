"""Bytecode as a function from observations to actions."""

import dataclasses
from typing import Any

import gymnasium
import numpy as np

from evoboard_sim.engine.episode import RunningImage
from evoboard_sim.errors import EvoboardError
from evoboard_sim.gym.spaces import action_maker, actuators_for, flattener, sensors_for, with_choices
from evoboard_sim.interface import Interface


class Policy(RunningImage):
    """Runs the board's interpreter. Call it with an observation, and `reset()` it before each episode."""

    def __init__(self, image: bytes, interface: Interface, environment: gymnasium.Env[Any, Any]) -> None:
        self._space = environment.action_space
        needed = len(sensors_for(environment.observation_space)), len(actuators_for(self._space))
        if needed != (len(interface.sensors), len(interface.actuators)):
            raise EvoboardError(
                f"the environment needs {needed[0]} sensors and {needed[1]} actuators, but the controller "
                f"has {len(interface.sensors)} and {len(interface.actuators)}; evolve one for it"
            )
        actuators = tuple(with_choices(self._space, interface.actuators))
        self._action = action_maker(self._space, actuators)
        self._flatten = flattener(environment.observation_space, is_trusted=False) or np.ravel
        super().__init__(image, dataclasses.replace(interface, actuators=actuators))

    def __call__(self, observation: Any) -> Any:
        self.act(self._flatten(observation).tolist())
        self.deliver(self._action.numbers)
        return self._action.make()
