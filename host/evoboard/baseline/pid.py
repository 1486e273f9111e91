"""First guesses at PID loops, with signs and sizes from the step responses."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoboard.baseline.drafting import Draft, Loop, declared_loops, readable_sensors
from evoboard.baseline.law import Law, reach_of
from evoboard.baseline.linearisation import LinearModel
from evoboard.baseline.survey import Survey
from evoboard_sim.evaluator import Floats
from evoboard_sim.problem import Problem

RESPONSE_TIMES = 9
MOST_PAIRINGS = 8
WEAK_COUPLING = 0.2
# The integral and derivative times, as multiples of the response time.
SHAPES = ((3.0, 0.2), (12.0, 0.2), (12.0, 1.0))


def pid_laws(problem: Problem[Any], survey: Survey, model: LinearModel | None) -> Iterator[Law]:
    """For each choice of what to control, loops from fast to slow."""
    frames = np.unique(np.geomspace(1, len(survey.times) / 2, RESPONSE_TIMES).round().astype(int))
    for loops in itertools.islice(pairings(problem, survey), MOST_PAIRINGS):
        controlled = [loop.sensor for loop in loops]
        others = [at for at in readable_sensors(problem) if survey.responds(at) and at not in controlled]
        for frame, shape in itertools.product(frames[frames < len(survey.times)], SHAPES):
            for inner in (others, []) if others else ([],):
                if law := _pid(Draft(problem, survey, model), problem, survey, loops, inner, frame, shape):
                    yield law


def pairings(problem: Problem[Any], survey: Survey) -> Iterator[Sequence[Loop]]:
    """The declared loops. Failing those, a sensor may follow a command in its unit, or hold a constant."""
    if declared := declared_loops(problem):
        yield declared
        return
    sensors = readable_sensors(problem)
    moved = [at for at in sensors if survey.responds(at)]
    loops = [
        Loop(sensor, command)
        for sensor, command in itertools.product(moved, sensors)
        if command not in moved and problem.sensors[command].unit == problem.sensors[sensor].unit
    ]
    loops += [Loop(at) for at in moved if not any(survey.is_rate_of(at, other) for other in moved)]
    for count in range(min(len(problem.actuators), len(moved)), 0, -1):
        for chosen in itertools.combinations(loops, count):
            if len({loop.sensor for loop in chosen}) == count:
                yield chosen


def _pid(
    draft: Draft,
    problem: Problem[Any],
    survey: Survey,
    loops: Sequence[Loop],
    inner: Sequence[int],
    frame: int,
    shape: tuple[float, float],
) -> Law | None:
    """Gains that would undo an error by this frame. Inner sensors damp the loop, or else a derivative."""
    seconds = survey.times[frame]
    reset, lead = shape
    reaches = np.array([reach_of(each) for each in problem.actuators])
    # The sign is that of the whole response, since some plants first move the wrong way.
    effects = np.abs(survey.responses[: frame + 1]).max(axis=0) * np.sign(survey.responses.sum(axis=0))

    def inverse(sensors: Sequence[int]) -> Floats:
        """[actuator, sensor]: the steps that move each sensor alone by one unit."""
        sizes = survey.sizes[list(sensors)]
        shares = np.linalg.pinv(effects[list(sensors)] * reaches / sizes[:, None], rcond=1e-4)
        shares[np.abs(shares) < WEAK_COUPLING * np.abs(shares).max(axis=0)] = 0.0
        steps: Floats = shares * reaches[:, None] / sizes
        return steps

    gains = inverse([loop.sensor for loop in loops])
    if not gains.any(axis=0).all():
        return None
    for output, at in np.argwhere(gains).tolist():
        gain = gains[output, at]
        draft.proportional(output, loops[at], gain)
        draft.integral(output, loops[at], gain / (reset * seconds))
        if not inner:
            draft.derivative(output, loops[at].sensor, gain * lead * seconds, lead * seconds / 6)
    for sensor in inner:
        for output, gain in enumerate(inverse([sensor])[:, 0]):
            if gain:
                draft.inner(output, sensor, 2 * lead * gain / len(inner))
    method = "cascaded PI" if inner else "PID"
    return draft.law(method, loops, seconds / 20)
