"""First guesses at state feedback, by LQR on the linear model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoboard.baseline.drafting import Draft, declared_loops, readable_sensors
from evoboard.baseline.law import Law, reach_of
from evoboard.baseline.linearisation import LinearModel
from evoboard.baseline.survey import Survey
from evoboard_sim.evaluator import Floats
from evoboard_sim.problem import Problem

DESIGNS = 60
DOUBLINGS = 40
WEIGHT_SPREAD = 1.2
"""The standard deviation of the logarithm of each signal's weight, about Bryson's rule."""
NEGLIGIBLE_SHARE = 1e-3


def riccati(a: Floats, g: Floats, q: Floats) -> Floats:
    """Solves P = Q + A'P (I + G P)^-1 A by doubling. With G = 0 it is Lyapunov's equation."""
    for _ in range(DOUBLINGS):
        inverse = np.linalg.inv(np.eye(len(a)) + g @ q)
        a, g, q = a @ inverse @ a, g + a @ inverse @ g @ a.T, q + a.T @ q @ inverse @ a
        if np.abs(a).max() < 1e-12:
            return q
    raise np.linalg.LinAlgError("no feedback makes this model stable")


def lqr(a: Floats, b: Floats, q: Floats, r: Floats) -> Floats:
    """The K for which u = -K x minimises the sum of x'Q x + u'R u."""
    p = riccati(a, b @ np.linalg.solve(r, b.T), q)
    return np.asarray(np.linalg.solve(r + b.T @ p @ b, b.T @ p @ a), float)


def lqr_laws(
    problem: Problem[Any], survey: Survey, model: LinearModel, rng: np.random.Generator
) -> Iterator[Law]:
    """Designs for many weights. Setpoints get integral action, and derivatives stand in for missing rates."""
    sensors = [
        at
        for at in readable_sensors(problem)
        if survey.responds(at) and np.abs(model.c[at]).max() > NEGLIGIBLE_SHARE * survey.sizes[at]
    ]
    if not sensors:
        return
    loops = [loop for loop in declared_loops(problem) if loop.sensor in sensors]
    c = model.c / survey.sizes[:, None]
    rates = c @ (model.a - np.eye(len(model.a)))
    differenced = _worth_differencing(c, rates, sensors)
    reaches = np.array([reach_of(each) for each in problem.actuators])
    states, integrals = len(model.a), len(loops)
    summed = c[[loop.sensor for loop in loops]]
    a = np.block([[model.a, np.zeros((states, integrals))], [summed, np.eye(integrals)]])
    b = np.vstack([model.b * reaches, np.zeros((integrals, len(reaches)))])
    measured = np.vstack([c[sensors], rates[differenced]])
    known = np.block(
        [[measured, np.zeros((len(measured), integrals))], [np.zeros((integrals, states)), np.eye(integrals)]]
    )
    usual = np.repeat([1.0, 1.0, 10 / problem.steps], [len(sensors), len(differenced), integrals])
    for strength in np.geomspace(0.1, 30, DESIGNS):
        weighed = known * (strength * usual * rng.lognormal(0, WEIGHT_SPREAD, len(known)))[:, None]
        try:
            with np.errstate(all="ignore"):
                gains = _output_feedback(a, b, weighed.T @ weighed, known) * reaches[:, None]
        except np.linalg.LinAlgError:
            continue
        draft = Draft(problem, survey, model)
        for output, row in enumerate(gains):
            direct, derived, integrated = np.split(row, [len(sensors), len(measured)])
            aims = {loop.sensor: loop for loop in loops}
            for sensor, gain in zip(sensors, direct / survey.sizes[sensors], strict=True):
                if gain and sensor in aims:
                    draft.proportional(output, aims[sensor], gain)
                elif gain:
                    draft.inner(output, sensor, gain)
            for sensor, gain in zip(differenced, derived / survey.sizes[differenced], strict=True):
                if gain:
                    draft.derivative(output, sensor, gain * problem.period, problem.period)
            for loop, gain in zip(loops, integrated, strict=True):
                if gain:
                    draft.integral(output, loop, gain / survey.sizes[loop.sensor] / problem.period)
        yield draft.law("LQR", loops, problem.period / 2)


def _worth_differencing(c: Floats, rates: Floats, sensors: Sequence[int]) -> list[int]:
    """The sensors whose rate shows some state that no sensor does."""
    rows, chosen = c[list(sensors)], []
    for sensor in sensors:
        rate = rates[sensor]
        unexplained = rate - rate @ np.linalg.pinv(rows, rcond=1e-6) @ rows
        if np.linalg.norm(unexplained) > 0.3 * np.linalg.norm(rate):
            rows = np.vstack([rows, rate / np.linalg.norm(rate)])
            chosen.append(sensor)
    return chosen


def _output_feedback(a: Floats, b: Floats, q: Floats, known: Floats) -> Floats:
    """The gains on the known signals that come nearest to LQR, over the states that its loop visits."""
    gains = lqr(a, b, q + 1e-9 * np.eye(len(a)), np.eye(b.shape[1]))
    shaking = b @ b.T / np.abs(b).max() ** 2 + 1e-2 * np.eye(len(a))
    spread = np.linalg.cholesky(riccati((a - b @ gains).T, np.zeros_like(a), shaking))
    sizes = np.linalg.norm(known @ spread, axis=1)
    shares = gains @ spread @ np.linalg.pinv(known @ spread / sizes[:, None], rcond=1e-6)
    shares[np.abs(shares) < NEGLIGIBLE_SHARE * np.abs(shares).max(axis=1, keepdims=True)] = 0.0
    result: Floats = shares / sizes
    return result
