"""A problem's plain Python as functions of a state vector, for finding equilibria and linearising."""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard_sim.evaluator import Floats
from evoboard_sim.machines.machine import Machine, nominal
from evoboard_sim.machines.wiring import field_of
from evoboard_sim.problem import Problem


class Dynamics:
    """The nominal plant with no delay, its setpoints at mid-range and its disturbances at zero.

    The vector holds the state's floats, also those in lists and arrays. All else stays as it started.
    """

    def __init__(self, problem: Problem[Any]) -> None:
        self._problem = nominal(problem)
        self._start = self._problem.start(np.random.default_rng(0), 0)
        self._machine: Machine[Any] | None = None
        if isinstance(self._problem, Machine):
            self._machine = self._start.machine
            self._start = self._start.state
        held = {field_of(each.name): (each.low + each.high) / 2 for each in problem.control_task.setpoints}
        for name, value in held.items():
            setattr(self._start, name, value)
        fields = dataclasses.fields(self._start)
        for name in [field.name for field in fields if field.type in (float, "float")]:
            setattr(self._start, name, float(getattr(self._start, name)))
        names = [field.name for field in fields]
        self._is_integrated = hasattr(self._machine, "derivatives")
        if self._machine and self._is_integrated:
            safe = [each.safe for each in problem.actuators]
            names = names[: len(self._machine.rates_by_field(self._start, *safe))]
        else:
            names = [name for name in names if name not in held and _holds_floats(getattr(self._start, name))]
        self._shapes = {name: np.shape(getattr(self._start, name)) for name in names}
        self.names = [name for name, shape in self._shapes.items() for _ in range(int(np.prod(shape)))]
        """The field that each entry of the vector belongs to."""

    def vectors(self, records: Any) -> Floats:
        """A row for each of a recording's states."""
        columns = [records[name].reshape(len(records), -1) for name in self._shapes]
        return np.hstack([np.zeros((len(records), 0)), *columns])

    def step(self, vector: Floats, inputs: Floats) -> Floats:
        state = self._state(vector)
        if self._machine is None:
            self._problem.step(state, *inputs.tolist())
        elif self._is_integrated:
            self._machine.integrate(state, *inputs.tolist())
        else:
            self._machine.advance(state, *inputs.tolist())
        return np.hstack([np.ravel(getattr(state, name)) for name in self._shapes])

    def readings(self, vector: Floats) -> Floats:
        """A machine's sensor that is named after a field reads that field, whatever filter lies between."""
        state = self._state(vector)
        if self._machine is None:
            return np.array(self._problem.sense(state), float)
        readings = np.array(self._machine.measure(state), float)
        if self._is_integrated and type(self._machine).advance is not Machine.advance:
            for at, sensor in enumerate(self._problem.sensors):
                if self._shapes.get(field_of(sensor.name)) == ():
                    readings[at] = getattr(state, field_of(sensor.name))
        return readings

    def running_cost(self, vector: Floats, inputs: Floats) -> float:
        """What a step from here adds to the cost, in proportion."""
        state = self._state(vector)
        if self._machine:
            return float(self._machine.penalty(state, *inputs.tolist()))
        before = self._problem.cost(state)
        self._problem.step(state, *inputs.tolist())
        return self._problem.cost(state) - before

    def _state(self, vector: Floats) -> Any:
        state = copy.copy(self._start) if self._is_integrated else copy.deepcopy(self._start)
        values: Sequence[float] = vector.tolist()
        for name, shape in self._shapes.items():
            count = int(np.prod(shape)) if shape else 1
            value: Any = np.reshape(values[:count], shape) if shape else values[0]
            if shape and not isinstance(getattr(state, name), np.ndarray):
                value = value.tolist()
            setattr(state, name, value)
            values = values[count:]
        return state


def _holds_floats(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(each, float) for each in value)
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
