"""The interface that every problem implements, built in or not."""

import copy
import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from evoboard_sim.declarations import ControlTask
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Action, Actuator, Interface, Sensor

State = TypeVar("State")
SAMPLE_STARTS = 12


class Sample(NamedTuple):
    """A start state that shows the translator what states hold."""

    state: Any
    variation: str = ""
    """The declaration by which alone it differs from the first sample, if there is one."""
    remedy: str = ""
    """What to do if that makes no difference."""


class Arguments(dict[str, Any]):
    """What a constructor was given. As a class of its own, it is no part of what compiled code keeps."""


class Problem(ABC, Generic[State]):
    """A plant, the task set for it, and the primitives a controller may use.

    Subclass it as a dataclass: its fields are the parameters that `--set` changes. `State` is a second
    dataclass that holds all that changes during a case. `start` is ordinary Python. `sense`, `step`,
    `done`, `cost`, `raw` and `hits` are compiled if they keep to docs/compiled-python.md.
    """

    sensors: Sequence[Sensor]
    actuators: Sequence[Actuator] = ()
    actions: Sequence[Action] = ()
    marks_passes: bool = False
    period: float = 1.0
    """Seconds per step."""
    steps: int = 1
    """A case ends after this many steps at the latest."""
    cases: int = 1
    """Cases per evaluation."""
    varied: bool = True
    """Whether `start` draws at random, so that there are unseen cases to test on."""
    perfect_hits: int | None = None
    """The hits per case that count as solving the problem, if any number does."""
    score_unit: str = ""
    """What `raw` is measured in, for the report."""
    higher_is_better: bool | None = None
    """Of `raw`, for the report. By default it is told from how `raw` moves with `cost`."""
    plain_python: bool = False
    """Run the methods uncompiled, in worker processes, as happens anyway where they cannot be compiled."""
    hang_seconds: float = 10.0
    """An uncompiled step that takes longer has hung, which costs its case."""

    functions: str = "+ - * % GT ABS"
    primitives: Sequence[str] = ()
    """More functions and signals, as formulas: "soft(x) = x / (1 + abs(x))", "error = TARGET - ANGLE"."""
    constants: Sequence[float | tuple[str, float]] = ()
    """Fixed terminals: numbers, or (name, number) pairs."""
    random_constants: tuple[float, float] | None = None
    """The range that new constants are drawn from; whole numbers if both ends are ints."""
    typed: bool = False
    """Keeps truth values apart from numbers, so that only tests go where a test belongs."""
    reference: str | None = None
    """A known controller to report beside the result. The search never sees it."""
    koza_settings: Mapping[str, object] = MappingProxyType({})
    """Where the published run differs from Koza's usual one; only `--preset koza` reads it."""
    default_settings: Mapping[str, object] = MappingProxyType({})
    """Changes to the default search, for a plant too slow for it. No compiled built-in problem has any."""

    step: Callable[..., None]
    """step(self, state, *outputs) advances the state by one period, in place.

    It takes one value per actuator, in the actuator's units; or the action's number and, if any action
    takes one, the argument.
    """

    made_with: "Arguments"
    model_file: str | None = None
    model_arguments: Mapping[str, Any] = MappingProxyType({})
    """Of a problem that is made around an outside model: its file, and what `--set` gave the model."""

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        problem = super().__new__(cls)
        names = list(inspect.signature(cls.__init__).parameters)[1:] if args else []
        vars(problem)["made_with"] = Arguments(dict(zip(names, args, strict=False)) | keywords)
        return problem

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in ("sensors", "actuators", "actions", "setpoints", "robustness"):
            if is_dataclass(vars(cls).get(name)):
                raise EvoboardError(f"{name} must be a tuple; put a comma after its one item")

    @abstractmethod
    def start(self, rng: np.random.Generator, case: int) -> State:
        """The state in which case number `case` begins."""

    def extreme_start(self, rng: np.random.Generator, case: int) -> State:
        """A start that could be, but is more often one of those from which controllers fail."""
        return self.start(rng, case)

    @abstractmethod
    def sense(self, state: State, /) -> Sequence[float]:
        """One reading per sensor."""

    def done(self, state: State, /) -> bool:
        """Whether the case is over; asked before each step."""
        return False

    @abstractmethod
    def cost(self, state: State, /) -> float:
        """The standardized fitness of a finished case: lower is better, and 0 is the best possible."""

    def raw(self, state: State, /) -> float:
        """The result of a finished case in the problem's own units."""
        return self.cost(state)

    def hits(self, state: State, /) -> int:
        return 0

    def observe(self, state: State, readings: Sequence[float], /) -> None:
        """Set the state from a real machine's readings, so that its log can be scored. Ordinary Python."""
        for sensor, reading in zip(self.sensors, readings, strict=True):
            field = sensor.name.lower().replace("-", "_")
            if not hasattr(state, field):
                raise EvoboardError(
                    f"cannot score a real machine on {type(self).__name__}: its state has no field {field}; "
                    "give the problem an observe(state, readings) method"
                )
            setattr(state, field, reading)

    def prepare(self) -> None:
        """Work out what all cases share, or do so again if a parameter has been set since."""

    def sample_starts(self) -> list[Sample]:
        rng = np.random.default_rng(0)
        count = SAMPLE_STARTS if self.varied else min(SAMPLE_STARTS, max(self.cases, 1))
        return [Sample(self.start(rng, case % max(self.cases, 1))) for case in range(count)]

    def users_method(self, name: str, field: str = "") -> Any:
        """The method to point a user to, for trouble with this one or with a field that it sets."""
        return getattr(self, name, self.step)

    def users_states(self, records: Any) -> Any:
        """Of recorded states, the part whose class the user wrote."""
        return records

    def fields_holding(self, setpoints: Mapping[str, float]) -> dict[str, float]:
        """What to store in a state, by path, so that these setpoints take these values and keep them."""
        return {}

    def lasting(self, steps: int) -> Self:
        """The same problem with cases of another length, whether or not `steps` is a parameter."""
        other = copy.copy(self)
        other.steps = steps
        return other

    @property
    def control_task(self) -> ControlTask:
        return ControlTask()

    @property
    def counts_hits(self) -> bool:
        return type(self).hits is not Problem.hits

    @property
    def name(self) -> str:
        """The class's name as a command line spells it: `MountainCar` is mountain-car."""
        if self.model_file:
            return PurePath(self.model_file).stem
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", type(self).__name__).lower()

    @property
    def interface(self) -> Interface:
        return Interface(
            tuple(self.sensors), tuple(self.actuators), tuple(self.actions), self.period, self.marks_passes
        )
