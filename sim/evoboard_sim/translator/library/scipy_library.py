"""SciPy's interpolators and a few of its functions. They go by name, since SciPy is slow to import."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from evoboard_sim.translator.library import linear_algebra
from evoboard_sim.translator.maths import fail_if, not_compiled


def _piece_of(breaks: Any, x: float) -> int:
    """Those at the ends go on beyond them."""
    return sum([int(x >= each) for each in breaks[1:-1]])


def _interp1d(table: Any, x: Any) -> Any:
    if table._kind != "linear" or table.y.ndim != 1:
        not_compiled("interp1d is compiled for straight lines through one column; use that, or CubicSpline")
    if np.ndim(x):
        return np.array([_interp1d(table, each) for each in x])
    xs, ys, at = table.x, table.y, _piece_of(table.x, x)
    value = (ys[at + 1] - ys[at]) / (xs[at + 1] - xs[at]) * (x - xs[at]) + ys[at]
    if not table._extrapolate:
        if table.bounds_error:
            fail_if((x < xs[0]) | (x > xs[-1]), "ValueError: a value is outside the range of interp1d")
        below, above = table._fill_value_below.item(), table._fill_value_above.item()
        value = below if x < xs[0] else above if x > xs[-1] else value
    return np.float64(value)


def _piecewise_polynomial(spline: Any, x: Any) -> Any:
    if spline.c.ndim != 2 or spline.extrapolate == "periodic" or spline.x[0] > spline.x[-1]:
        not_compiled("a spline is compiled if it has one column, rises in x, and is not periodic")
    if np.ndim(x):
        return np.array([_piecewise_polynomial(spline, each) for each in x])
    breaks, at = spline.x, _piece_of(spline.x, x)
    value = np.polyval(spline.c[:, at], x - breaks[at])
    return np.float64(value if spline.extrapolate or breaks[0] <= x <= breaks[-1] else np.nan)


def _expit(x: Any) -> Any:
    return np.divide(1, np.add(1, np.exp(np.negative(x))))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "scipy.special.expit": _expit,
    **{f"scipy.linalg.{name}": getattr(linear_algebra, name) for name in ("solve", "inv", "det", "norm")},
}
CALLABLES: dict[str, Callable[..., Any]] = {
    "scipy.interpolate.interp1d": _interp1d,
    "scipy.interpolate.CubicSpline": _piecewise_polynomial,
    "scipy.interpolate.PchipInterpolator": _piecewise_polynomial,
}
"""By class. Each takes the object first."""


def stand_in_for(function: Any) -> Callable[..., Any] | None:
    for name, stand_in in FUNCTIONS.items():
        if function is _loaded(name):
            return stand_in
    for name, stand_in in CALLABLES.items():
        if type(function) is _loaded(name):
            return functools.partial(stand_in, function)
    return None


def _loaded(name: str) -> Any:
    module, _, member = name.rpartition(".")
    return getattr(sys.modules.get(module), member, NotImplemented)
