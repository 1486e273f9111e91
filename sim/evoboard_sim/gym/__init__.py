"""Gymnasium environments as problems, and controllers as their policies."""

import importlib.util

from evoboard_sim.errors import EvoboardError

if importlib.util.find_spec("gymnasium") is None:
    raise EvoboardError("this needs Gymnasium; install it with: pip install 'evoboard[gym]'")
