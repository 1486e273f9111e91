"""The seconds that one step of an environment stands for. Gymnasium has customs for this, but no rule."""

import math
import numbers
from typing import Any

import gymnasium

from evoboard_sim.interface import LONGEST_PERIOD, SHORTEST_PERIOD

STEP_NAMES = ("dt", "_dt", "DT", "control_timestep", "timestep", "time_step", "delta_t", "sample_time", "Ts")
REPEATING_WRAPPERS = {"RepeatAction": "num_repeats", "MaxAndSkipObservation": "_skip"}


def period_of(environment: gymnasium.Env[Any, Any]) -> float | None:
    """The outermost wrapper that states one is believed."""
    if stated := next(filter(None, (_seconds(environment, name) for name in STEP_NAMES)), None):
        return stated
    if not isinstance(environment, gymnasium.Wrapper):
        return _customary_period(environment)
    inner = period_of(environment.env)
    count_name = REPEATING_WRAPPERS.get(type(environment).__name__, "")
    return inner and inner * getattr(environment, count_name, 1)


def _seconds(environment: gymnasium.Env[Any, Any], name: str) -> float | None:
    value: Any = getattr(environment, name, None)
    is_counter = isinstance(value, numbers.Integral) and "step" in name
    if (
        is_counter
        or not isinstance(value, numbers.Real)
        or not SHORTEST_PERIOD <= float(value) <= LONGEST_PERIOD
    ):
        return None
    return float(str(value))  # By its text, so that a 32-bit 0.1 is 0.1.


def _customary_period(environment: gymnasium.Env[Any, Any]) -> float | None:
    """Elsewhere `tau` is a time constant, and `render_fps` only the speed of a video."""
    frame = 1 / (environment.metadata.get("render_fps") or math.nan)
    if any(cls.__module__.startswith("gymnasium.envs.box2d") for cls in type(environment).__mro__):
        return float(frame)
    tau = _seconds(environment, "tau")
    is_like_cartpole = hasattr(environment, "kinematics_integrator")
    return tau if tau and (is_like_cartpole or math.isclose(tau, frame)) else None
