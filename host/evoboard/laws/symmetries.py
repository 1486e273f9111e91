"""Changes of state that a plant cannot tell from none: a whole turn of an angle, and its mirror image."""

import math
from typing import Any

import numpy as np

from evoboard.baseline.linearisation import LinearModel
from evoboard_sim.dynamics import Dynamics
from evoboard_sim.evaluator import Flags, Floats
from evoboard_sim.problem import Problem

STATES, STEPS = 12, 5
TOLERANCE = 0.02
"""The share of a change by which a plant may differ from its image."""
TURNS = (math.tau, 360.0)


class Symmetries:
    """It runs the plant's plain Python for a few steps, from states around its equilibrium."""

    def __init__(self, problem: Problem[Any], model: LinearModel, sensor_sizes: Floats) -> None:
        self._problem = problem
        self._model = model
        self._dynamics = Dynamics(problem)
        self._noise = 1e-9 * sensor_sizes
        rng = np.random.default_rng(0)
        self._reaches = np.array(
            [min(each.high - each.safe, each.safe - each.low) for each in problem.actuators]
        )
        self._moves = rng.normal(size=(STATES, len(model.state))) * model.sizes / 4
        self._pushes = rng.uniform(-1, 1, (STATES, len(self._reaches))) * self._reaches
        self._usual = self._courses(self._moves, self._pushes)

    def turns(self) -> Floats:
        """For each sensor, how far it counts in a whole turn of an angle that changes nothing else."""
        turns = np.zeros(len(self._problem.sensors))
        readings, changes = self._usual
        for axis in np.eye(len(self._model.state))[self._model.sizes > 0]:
            for turn in TURNS:
                (whole, same), (_, other) = (
                    self._courses(self._moves + share * turn * axis, self._pushes) for share in (1, 0.5)
                )
                is_angle = self._are_alike(same, changes).all() and not self._are_alike(other, changes).all()
                if is_angle and np.allclose(self._costs(turn * axis), self._costs(0 * axis), rtol=1e-3):
                    shifts = np.abs(np.median(whole - readings, axis=0))
                    turns = np.where(shifts > 1e3 * self._noise, shifts, turns)
        # A sensor whose range is less than that never meets a whole turn.
        return np.where(turns < [1.1 * (each.high - each.low) for each in self._problem.sensors], turns, 0.0)

    def mirror(self) -> dict[str, float] | None:
        """If reflecting the state reverses the commands: the sensors that are reflected, and about what."""
        problem, model = self._problem, self._model
        if not self._reaches.all() or not np.allclose(
            model.inputs, [each.safe for each in problem.actuators], atol=1e-6
        ):
            return None
        pairs = list(zip(self._usual, self._courses(-self._moves, -self._pushes), strict=True))
        is_odd = np.all([self._are_alike(one, -other) for one, other in pairs], axis=0)
        is_even = np.all([self._are_alike(one, other) for one, other in pairs], axis=0)
        if not (is_odd | is_even).all():
            return None
        setpoints = {each.name for each in problem.control_task.setpoints}
        return {
            each.name: float(model.readings[at])
            for at, each in enumerate(problem.sensors)
            if not is_even[at] or each.name in setpoints
        }

    def _courses(self, moves: Floats, pushes: Floats) -> tuple[Floats, Floats]:
        """The readings, less those of the equilibrium, and how they change in a few steps."""
        model, dynamics = self._model, self._dynamics
        before, after = [], []
        for state, inputs in zip(model.state + moves, model.inputs + pushes, strict=True):
            before.append(dynamics.readings(state))
            for _ in range(STEPS):
                state = dynamics.step(state, inputs)
            after.append(dynamics.readings(state))
        return np.array(before) - model.readings, np.array(after) - np.array(before)

    def _costs(self, shift: Floats) -> list[float]:
        model = self._model
        return [self._dynamics.running_cost(model.state + move + shift, model.inputs) for move in self._moves]

    def _are_alike(self, one: Floats, other: Floats) -> Flags:
        """For each sensor, in most states: a few may lie where a reading wraps."""
        gap, size = (np.median(np.abs(each), axis=0) for each in (one - other, one + other))
        return np.asarray(gap <= TOLERANCE * size + self._noise)
