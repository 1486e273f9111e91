"""Users' environments often keep to Gymnasium's rules only loosely, or to those of the older Gym."""

import inspect
import random
from collections.abc import Iterator
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

Environment = gymnasium.Env[Any, Any]
Step = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]
OLD_STEP_LENGTH = 4
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def keeps_the_rules(environment: Environment) -> bool:
    return type(environment).__module__.startswith("gymnasium.envs.")


def without_idle_wrappers(environment: Environment, steps: int) -> Environment:
    """Those that only count steps, or check that `reset` came first, add to the time of every step."""
    layer: Any = environment
    while type(layer) is gymnasium.wrappers.OrderEnforcing or (
        type(layer) is gymnasium.wrappers.TimeLimit and layer._max_episode_steps >= steps
    ):
        layer = layer.env
    stepped: Environment = layer
    return stepped


class Forgiving(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Takes either generation of `reset` and `step`, and makes an episode follow from its seed."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        parameters = inspect.signature(environment.reset).parameters
        self._takes_a_seed = "seed" in parameters or any(
            each.kind is each.VAR_KEYWORD for each in parameters.values()
        )
        self._seeds_itself = False
        self._samples_its_space = _mentions(type(self.unwrapped), "sample")

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        bare = self.unwrapped
        if seed is not None:
            self._seed_the_others(seed)
            if not self._seeds_itself:
                gymnasium.Env.reset(bare, seed=seed)
        before = bare._np_random
        found: Any = self.env.reset(seed=seed) if self._takes_a_seed else self.env.reset()
        self._seeds_itself |= seed is not None and bare._np_random is not before
        has_info = isinstance(found, tuple) and len(found) == 2 and isinstance(found[1], dict | None)
        return (found[0] if has_info else found), {}

    def _seed_the_others(self, seed: int) -> None:
        """The generators that `reset(seed=...)` does not reach. Each gets a stream of its own."""
        np.random.seed(seed)
        random.seed(seed)
        for number, each in enumerate(self._own_generators(), 1):
            own_seed = (seed + number * 0x9E3779B9) % 2**32
            if isinstance(each, np.random.Generator):
                each.bit_generator.state = type(each.bit_generator)(own_seed).state
            else:
                each.seed(own_seed)

    def _own_generators(self) -> Iterator[Any]:
        bare = self.unwrapped
        for each in vars(bare).values():
            if isinstance(each, GENERATORS) and each is not bare._np_random:
                yield each
        if self._samples_its_space:
            yield bare.observation_space

    def step(self, action: Any) -> Step:
        found: Any = self.env.step(action)
        if len(found) == OLD_STEP_LENGTH:
            observation, reward, is_done, info = found
            is_out_of_time = bool(info) and info.get("TimeLimit.truncated", False)
            found = observation, reward, is_done and not is_out_of_time, is_out_of_time, info
        if type(found[1]) is np.ndarray:
            found = found[0], found[1].item(), *found[2:]
        step: Step = found
        return step


def _mentions(cls: type, name: str) -> bool:
    methods = inspect.getmembers(cls, inspect.isfunction)
    return any(name in method.__code__.co_names for _, method in methods)
