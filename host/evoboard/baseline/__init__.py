"""A classical controller worked out from the plant: what evolution has to beat, and a place to start."""

from evoboard.baseline.choosing import Baseline, baseline, best_attempt
from evoboard.baseline.linear import Linear, has_baseline
from evoboard.baseline.tuner import Tuned, tune

__all__ = ["Baseline", "Linear", "Tuned", "baseline", "best_attempt", "has_baseline", "tune"]
