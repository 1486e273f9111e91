"""A problem's plain Python, driven by the outputs that a real machine logged."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoboard_sim.evaluator import Floats
from evoboard_sim.machines import Machine
from evoboard_sim.machines.wiring import field_of
from evoboard_sim.problem import Problem


def some_state(problem: Problem[Any]) -> Any:
    """A start state, of the class that the problem's author wrote."""
    start = problem.start(np.random.default_rng(0), 0)
    return start.state if isinstance(problem, Machine) else start


def infer_state(problem: Problem[Any], state: Any, readings: Sequence[float]) -> None:
    infer = problem.infer if isinstance(problem, Machine) else problem.observe
    infer(state, readings)


def predict(problem: Problem[Any], state: Any, outputs: Floats, earlier: Floats) -> Floats:
    """The readings before each row of outputs, NaN where the model diverged. It moves `state` on."""
    if isinstance(problem, Machine):
        return problem.replay(outputs, state=state, earlier=earlier[-problem.wiring.queue_length :])
    readings = np.full((len(outputs), len(problem.sensors)), np.nan)
    try:
        for row, commands in zip(readings, outputs.tolist(), strict=True):
            row[:] = problem.sense(state)
            problem.step(state, *commands)
    except (ArithmeticError, ValueError):
        pass
    return readings


def impose_setpoints(problem: Problem[Any], case: Any, values: dict[str, float]) -> None:
    """Change the setpoints of a case that `start` made."""
    if values and isinstance(problem, Machine):
        for name, value in values.items():
            setattr(case.state, field_of(name), value)
        case.read(problem.wiring.inputs)
