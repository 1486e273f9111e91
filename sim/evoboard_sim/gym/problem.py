"""A Gymnasium environment as a problem."""

import inspect
import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any, Self

from evoboard_sim.engine.episode import Episode
from evoboard_sim.engine.external import ExternalProblem
from evoboard_sim.errors import EvoboardError
from evoboard_sim.gym.habits import Environment, Forgiving, keeps_the_rules, without_idle_wrappers
from evoboard_sim.gym.period import period_of
from evoboard_sim.gym.sources import source_for, step_limit
from evoboard_sim.gym.spaces import (
    ASSUMED_BOUND,
    ActionMaker,
    Converter,
    action_maker,
    actuators_for,
    flattener,
    lacks_bounds,
    sensors_for,
    with_choices,
)
from evoboard_sim.io.user_modules import fresh_imports
from evoboard_sim.noise import global_generators_seeded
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


def _period_after_reset(environment: Environment, steps: int) -> float:
    with global_generators_seeded(0):
        Forgiving(without_idle_wrappers(environment, steps)).reset(seed=0)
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

    model: InitVar[Any]
    arguments: InitVar[Mapping[str, Any]]
    steps: int = 0
    period: float = 0.0
    """Seconds per step; 0 means the environment's own, or 1 if it states none."""

    score_unit = "reward"
    higher_is_better = True
    tells_terminations = True
    functions = classic_control.FUNCTIONS
    random_constants = classic_control.RANDOM_CONSTANTS

    def __post_init__(self, model: Any, arguments: Mapping[str, Any]) -> None:
        if self.steps < 0:
            raise EvoboardError(f"steps must be 0 or more, not {self.steps}")
        is_in_a_module = isinstance(model, str) and ":" in model
        with fresh_imports(Path.cwd() if is_in_a_module else None) as self._user_sources:
            self._source = source_for(model).with_arguments(arguments, ("steps", "period"))
            with self._source.make(self.steps or None) as environment:
                self.sensors = sensors_for(environment.observation_space)
                self.actuators = actuators_for(environment.action_space)
                self.steps = self.steps or step_limit(environment) or STEPS_WITHOUT_A_LIMIT
                self.period = (
                    self.period or period_of(environment) or _period_after_reset(environment, self.steps)
                )
                self.may_keep_time = not keeps_the_rules(without_idle_wrappers(environment, self.steps))
                self._best_return = 0.0
                self._take_the_twins_interface(environment)
                self.actuators = with_choices(environment.action_space, self.actuators)
        spec = self._source.spec
        self.model_arguments = {name: spec.kwargs[name] for name in arguments} if spec else {}
        self._threshold = math.inf if not spec or spec.reward_threshold is None else spec.reward_threshold

    def _take_the_twins_interface(self, environment: Environment) -> None:
        """With one interface, a controller evolved on either runs on the other."""
        spec, bare = self._source.spec, environment.unwrapped
        spaces = [(each.observation_space, each.action_space) for each in (environment, bare)]
        if spec and spec.id in TWINS and spaces[0] == spaces[1]:
            twin = load_problem(TWINS[spec.id])
            assert isinstance(twin, classic_control.Twin)
            self.sensors, self.actuators = twin.sensors, twin.actuators
            self._best_return = twin.best_return
            self.unstated_period = twin.period

    @property
    def name(self) -> str:
        return self._source.name

    @property
    def counts_hits(self) -> bool:
        return self._threshold < math.inf

    def describe_model(self) -> str:
        """It opens with the first paragraph of the environment's own docstring."""
        with self._source.make(self.steps) as environment:
            docstring = inspect.cleandoc(type(environment.unwrapped).__doc__ or "")
            space = environment.observation_space
        prose = "\n".join(line for line in docstring.splitlines() if not line.startswith("#"))
        lines = [
            prose.strip().partition("\n\n")[0] or "A Gymnasium environment.",
            "",
            "The score is an episode's total reward, and higher is better.",
        ]
        is_unbounded = lacks_bounds(space)
        if any(is_unbounded) and self.sensors == sensors_for(space):
            names = ", ".join(each.name for each in itertools.compress(self.sensors, is_unbounded))
            lines += [
                f"The observation space lacks a bound for {names}, so {ASSUMED_BOUND:g} stands in for it.",
                "Readings keep their own units, and any beyond that are counted as out of range.",
            ]
        return "\n".join(lines)

    def lasting(self, steps: int) -> Self:
        other = super().lasting(steps)
        other._best_return *= steps / self.steps
        return other

    def play(self, episodes: Iterable[Episode]) -> None:
        with self._source.make(self.steps or None) as environment:
            action = action_maker(environment.action_space, self.actuators)
            stepped = without_idle_wrappers(environment, self.steps)
            is_trusted = keeps_the_rules(stepped)
            flatten = flattener(environment.observation_space, is_trusted)
            stepped = stepped if is_trusted else Forgiving(stepped)
            for episode in episodes:
                self._play_one(stepped, episode, action, flatten)

    def _play_one(
        self, environment: Environment, episode: Episode, action: ActionMaker, flatten: Converter | None
    ) -> None:
        """The loop holds as little as it can, since a step may take only a few microseconds."""
        step, answer = environment.step, episode.answer_into
        numbers, make_action = action
        observation, _ = environment.reset(seed=episode.seed)
        total = episode.cost_so_far = 0.0
        for _ in range(self.steps):
            answer(flatten(observation) if flatten else observation, numbers)
            observation, reward, terminated, truncated, _ = step(make_action())
            total += float(reward)
            episode.cost_so_far = -total
            if terminated or truncated:
                episode.has_terminated = bool(terminated)
                break
        readings = flatten(observation) if flatten else observation
        episode.end(readings, self._best_return - total, total, total >= self._threshold)
