"""What an environment may be given as: a registered name, a class, an object, or a file that has one."""

import ast
import copy
import importlib
import inspect
import os
import pickle
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.utils.env_checker import data_equivalence

from evoboard_sim.errors import EvoboardError
from evoboard_sim.gym.habits import Environment, Forgiving
from evoboard_sim.io.options import TRUTHS, hint_at
from evoboard_sim.noise import global_generators_seeded

COMPARED_STEPS = 200
NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class Recipe:
    """Makes an environment anew in each process. It keeps the class, so a later edit leaves it alone."""

    name: str
    spec: EnvSpec

    def make(self, steps: int | None) -> Environment:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*render_modes")  # Nothing is rendered.
                return gymnasium.make(self.spec, steps, disable_env_checker=True)
        except (gymnasium.error.Error, ImportError, ValueError, TypeError, OSError) as error:
            raise EvoboardError(f"cannot make {self.name}: {' '.join(str(error).split())}") from error

    def with_arguments(self, given: Mapping[str, Any], other_names: Iterable[str]) -> "Recipe":
        parameters = _parameters_of(self.spec.entry_point)
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        named = {name: each for name, each in parameters.items() if each.kind in NAMED}
        arguments = {}
        for name, value in given.items():
            if name not in named and not takes_any:
                remedy = hint_at(name, [*named, *other_names])
                raise EvoboardError(f"{name!r} is not a parameter of {self.name}; {remedy}")
            arguments[name] = _as_meant(name, value, named[name].default if name in named else None)
        return replace(self, spec=replace(self.spec, kwargs=self.spec.kwargs | arguments))


def _parameters_of(creator: Any) -> Mapping[str, inspect.Parameter]:
    return (
        {} if getattr(creator, "__init__", None) is object.__init__ else inspect.signature(creator).parameters
    )


def _as_meant(name: str, value: Any, default: Any) -> Any:
    """Text from the command line. MuJoCo would look for a bare file name among its own models."""
    if isinstance(value, str | Path) and Path(value).suffix and os.path.isfile(value):  # noqa: PTH113
        return str(Path(value).resolve())
    if not isinstance(value, str) or isinstance(default, str):
        return value
    word = value.strip().lower()
    if word in TRUTHS or word == "none":
        return TRUTHS.get(word)
    try:
        meant = ast.literal_eval(value.strip())
    except (ValueError, SyntaxError):
        if isinstance(default, int | float):
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise EvoboardError(f"{name} must be {wanted}, not {value!r}") from None
        return value
    return float(meant) if isinstance(default, float) and type(meant) is int else meant


class Given:
    """An environment that the user made. Each worker gets a copy, if a copy behaves like it."""

    def __init__(self, environment: Environment) -> None:
        self.name = _name_of(type(environment.unwrapped))
        self.spec = environment.spec
        self._environment = environment
        self._copies_well = _copies_well(environment)

    def make(self, steps: int | None) -> Environment:
        return _Lent(self._environment, steps)

    def with_arguments(self, given: Mapping[str, Any], other_names: Iterable[str]) -> "Given":
        if given:
            raise EvoboardError(
                f"{next(iter(given))!r} cannot be set on an environment that is made already; "
                "give its class, or set it where you make it"
            )
        return self

    def __getstate__(self) -> dict[str, Any]:
        if not self._copies_well:
            raise pickle.PicklingError("a copy of the environment does not behave like it")
        return vars(self)


class _Lent(gymnasium.Wrapper[Any, Any, Any, Any]):
    """With another time limit for a while. It is the user's to close."""

    def __init__(self, environment: Environment, steps: int | None) -> None:
        super().__init__(environment)
        layers = [environment]
        while isinstance(layers[-1], gymnasium.Wrapper):
            layers.append(layers[-1].env)
        timers: list[Any] = [each for each in layers if isinstance(each, gymnasium.wrappers.TimeLimit)]
        self._limits = [(each, each._max_episode_steps) for each in timers]
        self.own_limit = min((limit for _, limit in self._limits), default=None)
        if steps and steps != self.own_limit:
            for timer, limit in self._limits:
                timer._max_episode_steps = max(limit, steps)
        vars(self).update(step=environment.step, reset=environment.reset)

    def close(self) -> None:
        for timer, limit in self._limits:
            timer._max_episode_steps = limit


def step_limit(environment: Environment) -> int | None:
    if isinstance(environment, _Lent):
        return cast(int | None, environment.own_limit)
    return environment.spec.max_episode_steps if environment.spec else None


def _copies_well(environment: Environment) -> bool:
    """MuJoCo's and Box2D's are copied by their arguments, which loses what was changed afterwards."""
    try:
        courses = [_course_of(each) for each in (copy.deepcopy(environment), environment, environment)]
    except Exception:
        return False
    ignores_its_seed = not data_equivalence(courses[1], courses[2], exact=True)
    is_copied_whole = not isinstance(environment.unwrapped, gymnasium.utils.EzPickle)
    return is_copied_whole if ignores_its_seed else data_equivalence(courses[0], courses[1], exact=True)


def _course_of(environment: Environment) -> tuple[Any, ...]:
    actions = copy.deepcopy(environment.action_space)
    actions.seed(0)
    environment = Forgiving(environment)
    with global_generators_seeded(0):
        course = [copy.deepcopy(environment.reset(seed=0)[0])]
        for _ in range(COMPARED_STEPS):
            observation, reward, terminated, truncated, _ = environment.step(actions.sample())
            course.append((copy.deepcopy(observation), float(reward), bool(terminated)))
            if terminated or truncated:
                course.append(copy.deepcopy(environment.reset()[0]))
    return tuple(course)


def _name_of(cls: type) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()


def registered(environment_id: str) -> Recipe:
    """`module:ID` imports the module first."""
    module, _, key = environment_id.rpartition(":")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            if module:
                importlib.import_module(module)
        key = {each.lower(): each for each in gymnasium.registry}.get(key.lower(), key)
        spec = gymnasium.envs.registration._find_spec(key)
        return Recipe(f"gym:{module}:{key}" if module else f"gym:{key}", _with_its_class(spec))
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise EvoboardError(f"cannot make gym:{environment_id}: {error}") from error


def _with_its_class(spec: EnvSpec) -> EnvSpec:
    is_named = isinstance(spec.entry_point, str)
    return replace(spec, entry_point=cast(Any, load_env_creator(str(spec.entry_point)))) if is_named else spec


def source_for(given: Any) -> Recipe | Given:
    if isinstance(given, str):
        return registered(given)
    if isinstance(given, gymnasium.Env):
        return Given(given)
    # What it was registered with, such as its time limit, holds for the class too.
    file = Path(getattr(sys.modules.get(given.__module__), "__file__", None) or "")
    entry_points = (given, *(f"{module}:{given.__name__}" for module in (given.__module__, file.stem)))
    specs = [each for each in gymnasium.registry.values() if each.entry_point in entry_points]
    spec = replace(specs[-1], entry_point=given) if specs else EnvSpec(f"{given.__name__}-v0", given)
    return Recipe(_name_of(given), spec)


def environment_in(module: ModuleType) -> Any:
    """The last environment that a file makes, or else the last that it defines; None if it has neither."""
    things = list(vars(module).values())
    classes = [
        each
        for each in things
        if inspect.isclass(each) and issubclass(each, gymnasium.Env) and each.__module__ == module.__name__
    ]
    classes = [each for each in classes if not issubclass(each, gymnasium.Wrapper)]
    return [None, *classes, *(each for each in things if isinstance(each, gymnasium.Env))][-1]
