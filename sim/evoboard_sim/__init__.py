"""The simulator, and all that a problem file needs to import."""

import importlib
from typing import TYPE_CHECKING, Any

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Action, Actuator, Sensor

if TYPE_CHECKING:
    from evoboard_sim.noise import Noise
    from evoboard_sim.problem import Problem

__all__ = ["Action", "Actuator", "EvoboardError", "Noise", "Problem", "Sensor"]


def __getattr__(name: str) -> Any:
    """These two need NumPy, which `evoboard --help` should not wait for."""
    if name not in ("Noise", "Problem"):
        raise AttributeError(f"module 'evoboard_sim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"evoboard_sim.{name.lower()}"), name)
