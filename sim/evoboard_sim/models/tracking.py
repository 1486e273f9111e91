"""The task that a bare model gets: make its outputs follow targets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.options import hint_at
from evoboard_sim.machines import Actuator, Disturbance, Drive, Machine, Sensor, Setpoint, Vary

WORKED_OUT: Any = None
"""The default of a parameter that follows from the model."""
TARGETS = ("TARGET", "TARGET2", "TARGET3", "TARGET4")
FOLLOWED_REACH, OTHER_REACH = 10, 100
"""How far outputs with no stated range may go, in halves of the targets' range."""
CHATTER = 0.3
LONGEST_NAME = 36


class Port(NamedTuple):
    """An input or output of a model, with what the model says of it."""

    name: str
    unit: str = ""
    start: float = 0.0
    low: float | None = None
    high: float | None = None


@dataclass(kw_only=True)
class Demands:
    """The part of a state that the task sets."""

    target: float = 0.0
    target2: float = 0.0
    target3: float = 0.0
    target4: float = 0.0
    load: float = 0.0


State = TypeVar("State", bound=Demands)


@dataclass(kw_only=True)
class Tracking(Machine[State]):
    """A subclass calls `set_task`, and gives `initial`, `advance` and `outputs_of`."""

    period: float = WORKED_OUT
    steps: int = WORKED_OUT
    follow: tuple[str, ...] = WORKED_OUT
    """The outputs that have a target; by default the first, one for each input."""
    targets: tuple[float, ...] = WORKED_OUT
    """The lowest and the highest."""
    limits: tuple[float, ...] = WORKED_OUT
    """The lowest and the highest value of every input, or of each in turn."""
    load: float = 0.05
    """The largest disturbance at the inputs, as a share of half their range."""
    input_gain: float = 1.0

    def outputs_of(self, state: State) -> Sequence[float]:
        raise NotImplementedError

    def followed_among(self, inputs: Sequence[Port], outputs: Sequence[Port]) -> list[int]:
        if not inputs or not outputs:
            raise EvoboardError(f"the model has no real {'output' if inputs else 'input'}s; declare one")
        names = _signal_names(outputs, ())
        wanted = names[: min(len(inputs), len(TARGETS))] if self.follow is None else self.follow
        for name in wanted:
            if _signal_name(name) not in names:
                raise EvoboardError(f"there is no output {name} to follow; {hint_at(name.upper(), names)}")
        if not 1 <= len(set(wanted)) == len(wanted) <= len(TARGETS):
            raise EvoboardError(f"follow takes 1 to {len(TARGETS)} different outputs")
        self.follow = tuple(wanted)
        return [names.index(_signal_name(name)) for name in wanted]

    def set_task(self, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        """All the parameters must have been worked out by now."""
        self._followed = tuple(self.followed_among(inputs, outputs))
        ((lowest, highest),) = _ranges("targets", self.targets, 1)
        self._reach = (highest - lowest) / 2
        names = _signal_names(outputs, ())
        measured = [
            self._sensor(name, port, at in self._followed)
            for at, (name, port) in enumerate(zip(names, outputs, strict=True))
        ]
        followed = [measured[at] for at in self._followed]
        pairs = list(zip(TARGETS, followed, strict=False))
        self.sensors = (*measured, *(Sensor(name, each.unit, each.low, each.high) for name, each in pairs))
        self.actuators = tuple(
            Actuator(name, port.unit, low, high, safe=min(max(port.start, low), high))
            for name, port, (low, high) in zip(
                _signal_names(inputs, names), inputs, _ranges("limits", self.limits, len(inputs)), strict=True
            )
        )
        hold = self.steps * self.period / 2
        vars(self)["setpoints"] = tuple(
            Setpoint(name, lowest, highest, hold=hold, followed_by=each.name) for name, each in pairs
        )
        vars(self)["robustness"] = (
            Vary("input_gain", 0.1),
            *([Disturbance("load", self.load, hold=hold)] if self.load else []),
            *(Drive(each.name, chatter=CHATTER) for each in self.actuators),
        )

    def _sensor(self, name: str, port: Port, is_followed: bool) -> Sensor:
        ends = (port.start, *self.targets) if is_followed else (port.start,)
        room = self._reach * (FOLLOWED_REACH - 1 if is_followed else OTHER_REACH)
        return Sensor(name, port.unit, min(ends) - room, max(ends) + room)

    def disturbed(self, state: State, inputs: Sequence[float]) -> list[float]:
        """What reaches the model."""
        return [
            each.safe + self.input_gain * (value - each.safe) + state.load * (each.high - each.low) / 2
            for each, value in zip(self.actuators, inputs, strict=False)
        ]

    def _targets_in(self, state: State) -> tuple[float, ...]:
        return (state.target, state.target2, state.target3, state.target4)[: len(self._followed)]

    def measure(self, state: State) -> Sequence[float]:
        return [*self.outputs_of(state), *self._targets_in(state)]

    def penalty(self, state: State, *commands: float) -> float:
        outputs = self.outputs_of(state)
        pairs = zip(self._followed, self._targets_in(state), strict=False)
        return sum([abs(target - outputs[at]) for at, target in pairs]) / (self._reach * len(self._followed))

    def failed(self, state: State) -> bool:
        outputs = self.outputs_of(state)
        return not all(self.sensors[at].low <= outputs[at] <= self.sensors[at].high for at in self._followed)


def _ranges(what: str, ends: Sequence[float], count: int) -> list[tuple[float, float]]:
    pairs = list(zip(ends[::2], ends[1::2], strict=False))
    if len(ends) not in (2, 2 * count) or not all(low < high for low, high in pairs):
        each = f", or {count} such pairs" if count > 1 else ""
        raise EvoboardError(f"{what} takes the lowest value and then the highest{each}, as in {what}=-1,1")
    return pairs * (count // len(pairs))


def _signal_name(name: str) -> str:
    """`y[0]` is Y0, and `tank.level` TANK_LEVEL."""
    spelt = re.sub(r"[^A-Z0-9]+", "_", re.sub(r"[\[\]]", "", name.upper())).strip("_")[:LONGEST_NAME]
    return spelt if spelt[:1].isalpha() else f"S{spelt}"


def _signal_names(ports: Sequence[Port], taken: Sequence[str]) -> list[str]:
    names: list[str] = []
    for port in ports:
        name = _signal_name(port.name)
        while name in (*names, *taken, *TARGETS):
            name += "_"
        names.append(name)
    return names
