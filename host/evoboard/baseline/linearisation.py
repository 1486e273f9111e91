"""Finds the equilibrium that costs least, and the plant's linear model there."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from evoboard.baseline.survey import Survey
from evoboard_sim.dynamics import Dynamics
from evoboard_sim.evaluator import Flags, Floats
from evoboard_sim.simulation import Simulation, has_state

MOST_STATES = 24
GUESSES = 8
NEWTON_STEPS = 12
DESCENT_STEPS = 40
# Differences are taken over these shares of a state's size and an actuator's range: wide enough to span
# stiction and dead bands, as the signals of a working loop do.
STATE_STRIDE, INPUT_STRIDE = 0.02, 0.1
AT_REST = 1e-4
"""The most that a state at equilibrium moves in a case's time, as a share of its size."""
PLANT_ERRORS = (ArithmeticError, ValueError, LookupError, TypeError, AssertionError)
"""What a plant may raise in a state that it would never reach."""


@dataclass(frozen=True)
class LinearModel:
    """x' = a x + b u and y = c x from one step to the next, in deviations from the equilibrium.

    Each state is in units of its size in motion, and only those that bear on a sensor are kept.
    """

    a: Floats
    b: Floats
    c: Floats
    inputs: Floats
    readings: Floats
    """The actuators' and sensors' values at the equilibrium."""
    state: Floats
    sizes: Floats
    """The vector of `Dynamics` there, and each entry's size in motion; 0 for one that is not kept."""
    is_goal: bool
    """The cost singles out this equilibrium; if not, others are as good."""


def linearise(simulation: Simulation, survey: Survey) -> LinearModel | None:
    """None for an outside simulator, and for a plant with no equilibrium within its actuators' limits."""
    if not has_state(simulation.problem):
        return None
    try:
        with np.errstate(all="ignore"):
            dynamics = Dynamics(simulation.problem)
            if not 0 < len(dynamics.names) <= MOST_STATES:
                return None
            return _Equilibria(simulation, dynamics, survey).best_model()
    except PLANT_ERRORS:
        return None


def _jacobian(function: Callable[[Floats], Floats], point: Floats, strides: Floats) -> Floats:
    columns = [
        (function(point + move) - function(point - move)) / (2 * move.sum()) for move in np.diag(strides)
    ]
    return np.array(columns).T


class _Equilibria:
    """A point holds the states that bear on a sensor, then the inputs, each divided by its size."""

    def __init__(self, simulation: Simulation, dynamics: Dynamics, survey: Survey) -> None:
        problem = simulation.problem
        self._dynamics = dynamics
        self._steps = problem.steps
        self._survey = survey
        visited = np.vstack([dynamics.vectors(each.states) for each in survey.recordings])
        self._first = visited[0]
        visited = visited[np.isfinite(visited).all(axis=1)]
        self._lows = np.array([each.low for each in problem.actuators], float)
        self._highs = np.array([each.high for each in problem.actuators], float)
        sizes = visited.std(axis=0)
        moves = sizes > 1e-9 * np.abs(visited).max(axis=0)
        is_driven = self._is_driven(visited[len(visited) // 2], sizes, moves)
        self._kept = np.flatnonzero(is_driven)
        self._count = len(self._kept)
        # What the actuators cannot move, such as a target or a load, is held at its mean.
        starts = np.array([dynamics.vectors(each.states[:1])[0] for each in survey.recordings])
        self._first = starts.mean(axis=0)
        self._sizes = np.concatenate([sizes[self._kept], self._highs - self._lows])
        self._visited = visited[:, self._kept] / sizes[self._kept]
        self._strides = np.repeat([STATE_STRIDE, INPUT_STRIDE], [self._count, len(self._lows)])
        names = [sensor.name for sensor in problem.sensors]
        self._followers = [
            (names.index(each.followed_by), (each.low + each.high) / 2)
            for each in problem.control_task.setpoints
            if each.followed_by
        ]

    def _is_driven(self, state: Floats, sizes: Floats, moves: Flags) -> Flags:
        """Which states lie on a path from an actuator to a sensor."""
        inputs = self._lows + 0.7 * (self._highs - self._lows)
        strides = STATE_STRIDE * np.where(moves, sizes, 1.0)
        step = self._dynamics.step
        links = _jacobian(lambda x: step(x, inputs), state, strides) != 0
        driven = _jacobian(lambda u: step(state, u), inputs, (self._highs - self._lows) / 4).any(axis=1)
        seen = _jacobian(self._dynamics.readings, state, strides).any(axis=0)
        for _ in state:
            driven = driven | links[:, driven].any(axis=1)
            seen = seen | links[seen].any(axis=0)
        result: Flags = driven & seen & moves
        return result

    def _split(self, point: Floats) -> tuple[Floats, Floats]:
        values = point * self._sizes
        state = self._first.copy()
        state[self._kept] = values[: self._count]
        return state, values[self._count :]

    def _next(self, point: Floats) -> Floats:
        state = self._dynamics.step(*self._split(point))[self._kept]
        return np.asarray(state / self._sizes[: self._count], float)

    def _readings(self, point: Floats) -> Floats:
        return self._dynamics.readings(self._split(point)[0])

    def _unrest(self, point: Floats) -> Floats:
        drift = (self._next(point) - point[: self._count]) * self._steps
        if not self._followers:
            return drift
        readings = self._readings(point)
        return np.append(
            drift, [(readings[at] - aim) / self._survey.sizes[at] for at, aim in self._followers]
        )

    def _cost(self, point: Floats | None) -> float:
        return math.inf if point is None else self._dynamics.running_cost(*self._split(point))

    def _settled(self, point: Floats) -> Floats | None:
        """The nearest equilibrium, by Newton's method."""
        try:
            for _ in range(NEWTON_STEPS):
                unrest = self._unrest(point)
                if np.abs(unrest).max() < AT_REST:
                    inputs = self._split(point)[1]
                    slack = 1e-6 * (self._highs - self._lows)
                    return (
                        point
                        if np.all((self._lows - slack <= inputs) & (inputs <= self._highs + slack))
                        else None
                    )
                if not np.isfinite(unrest).all():
                    break
                slopes = _jacobian(self._unrest, point, self._strides / 100)
                point = point - np.linalg.lstsq(np.nan_to_num(slopes), unrest, rcond=1e-7)[0]
        except PLANT_ERRORS:
            pass
        return None

    def _guesses(self) -> Iterator[Floats]:
        """Zero, each state in turn half a revolution from it, and states that the step tests reached."""
        middle = (self._lows + self._highs) / 2 / (self._highs - self._lows)
        rest = np.zeros(self._count)
        turned = np.diag(math.pi / self._sizes[: self._count])
        reached = self._visited[:: math.ceil(len(self._visited) / GUESSES)]
        for state in (rest, *turned[:GUESSES], *reached):
            yield np.concatenate([state, middle])

    def _descended(self, point: Floats) -> tuple[Floats, bool]:
        """Slide along neighbouring equilibria while the cost falls. Also says whether the cost differs."""
        cost, stride, differs = self._cost(point), 0.5, False
        _, strengths, axes = np.linalg.svd(_jacobian(self._unrest, point, self._strides / 100))
        free = axes[int((strengths > 1e-6 * strengths[0]).sum()) :]
        for _ in range(DESCENT_STEPS if len(free) else 0):
            neighbours = [self._settled(point + stride * way) for way in (*free, *-free)]
            costs = [self._cost(each) for each in neighbours]
            differs |= any(1e-9 * abs(cost) < abs(each - cost) < math.inf for each in costs)
            nearest = neighbours[int(np.argmin(costs))]
            if nearest is not None and min(costs) < cost - 1e-9 * abs(cost):
                point, cost = nearest, min(costs)
            elif (stride := stride / 3) < 1e-4:
                break
        return point, differs or not len(free)

    def best_model(self) -> LinearModel | None:
        found = (
            [each for each in map(self._settled, self._guesses()) if each is not None] if self._count else []
        )
        if not found:
            return None
        costs = np.array([self._cost(each) for each in found])
        first_best = int(np.argmax(costs <= costs.min() + 1e-6 * np.ptp(costs)))
        point, is_goal = self._descended(found[first_best])
        slopes = _jacobian(self._next, point, self._strides)
        c = _jacobian(self._readings, point, self._strides)[:, : self._count]
        if not (np.isfinite(slopes).all() and np.isfinite(c).all()):
            return None
        a, b = slopes[:, : self._count], slopes[:, self._count :] / self._sizes[self._count :]
        state, inputs = self._split(point)
        sizes = np.zeros(len(state))
        sizes[self._kept] = self._sizes[: self._count]
        return LinearModel(a, b, c, inputs, self._readings(point), state, sizes, is_goal)
