"""`gym:ID`."""

import inspect
import math
import warnings
from collections.abc import Iterable
from dataclasses import InitVar, dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from evoboard_sim.engine.episode import Episode
from evoboard_sim.engine.external import ExternalProblem
from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.gym.period import period_of
from evoboard_sim.gym.spaces import action_for, actuators_for, sensors_for, with_choices
from evoboard_sim.io.user_modules import fresh_imports
from evoboard_sim.problems import load_problem
from evoboard_sim.problems.common import classic_control

TWINS = {
    "CartPole-v1": "cartpole",
    "Pendulum-v1": "pendulum",
    "MountainCar-v0": "mountain-car",
    "MountainCarContinuous-v0": "mountain-car-continuous",
    "Acrobot-v1": "acrobot",
}
STEPS_WITHOUT_A_LIMIT = 1000


def _period_after_reset(environment: gymnasium.Env[Any, Any]) -> float:
    environment.reset(seed=0)
    return period_of(environment) or ExternalProblem.unstated_period


@dataclass
class GymProblem(ExternalProblem):
    """Earn the highest return in a Gymnasium environment.

    Source: the environment itself.
    Sensors: the observation, from S0; or those of the compiled twin, if there is one.
    Actions: from A0, or the twin's. Discrete actions share the range of one output in equal parts.
    Score: the return; a hit is an episode that reaches the environment's reward threshold.
    Start: as the environment resets, from a seed per case.
    End: as the environment says, or after `steps`; 0 means its own limit, or 1,000 if it has none.
    """

    environment_id: InitVar[str]
    steps: int = 0
    period: float = 0.0
    """Seconds per step; 0 means the environment's own, or 1 if it states none."""

    score_unit = "reward"
    higher_is_better = True
    functions = classic_control.FUNCTIONS
    random_constants = classic_control.RANDOM_CONSTANTS

    def __post_init__(self, environment_id: str) -> None:
        if self.steps < 0:
            raise EvoboardError(f"steps must be 0 or more, not {self.steps}")
        with fresh_imports(Path.cwd() if ":" in environment_id else None) as self._user_sources:
            self._find(environment_id)
            with self._make() as environment:
                spec, action_space = environment.spec, environment.action_space
                self.sensors = sensors_for(environment.observation_space)
                self.actuators = actuators_for(action_space)
                self.period = self.period or period_of(environment) or _period_after_reset(environment)
        assert spec is not None
        self.steps = spec.max_episode_steps or STEPS_WITHOUT_A_LIMIT
        self._threshold = math.inf if spec.reward_threshold is None else spec.reward_threshold
        self._best_return = 0.0
        if spec.id in TWINS:
            # With one interface, a controller evolved on either runs on the other.
            twin = load_problem(TWINS[spec.id])
            assert isinstance(twin, classic_control.Twin)
            self.sensors, self.actuators = twin.sensors, twin.actuators
            self._best_return = twin.best_return
            self.unstated_period = twin.period
        self.actuators = with_choices(action_space, self.actuators)

    def _find(self, environment_id: str) -> None:
        """It keeps the environment's class, so that a later load of an edited module leaves it alone."""
        registered = {each.lower(): each for each in gymnasium.registry}
        self._id = registered.get(environment_id.lower(), environment_id)
        self._recipe: str | EnvSpec = self._id
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            with self._make() as environment:
                assert environment.spec is not None
                spec = gymnasium.spec(environment.spec.id)
        if isinstance(spec.entry_point, str):
            spec = replace(spec, entry_point=cast(Any, load_env_creator(spec.entry_point)))
        self._recipe = spec

    @property
    def name(self) -> str:
        return f"gym:{self._id}"

    def _make(self) -> gymnasium.Env[Any, Any]:
        try:
            return gymnasium.make(self._recipe, self.steps or None, disable_env_checker=True)
        except (gymnasium.error.Error, ImportError, ValueError) as error:
            raise EvoboardError(f"cannot make {self.name}: {error}") from error

    def lasting(self, steps: int) -> Self:
        other = super().lasting(steps)
        other._best_return *= steps / self.steps
        return other

    def play(self, episodes: Iterable[Episode]) -> None:
        with self._make() as environment:
            for episode in episodes:
                try:
                    self._play_one(environment, episode)
                except EvoboardError:
                    raise
                except Exception as error:
                    raise error_in_users_file(error, inspect.getfile(type(environment.unwrapped))) from error

    def _play_one(self, environment: gymnasium.Env[Any, Any], episode: Episode) -> None:
        space = environment.action_space
        observation, _ = environment.reset(seed=episode.seed)
        total = 0.0
        terminated = truncated = False
        while not (terminated or truncated) and episode.steps < self.steps:
            action = action_for(space, self.actuators, episode.act(observation.tolist()))
            observation, reward, terminated, truncated, _ = environment.step(action)
            total += float(reward)
        episode.end(observation.tolist(), self._best_return - total, total, total >= self._threshold)
