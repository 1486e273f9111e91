"""Least-squares polynomials as programs: the fits that any evolved formula has to beat."""

import functools

import numpy as np

from evoboard_sim.curve import Curve
from evoboard_sim.evaluator import Floats

MOST_DEGREE = 5
MOST_TERMS = 12
"""Keeps the programs within the search's usual limits of size and depth."""
MOST_CANCELLATION = 4000
"""Terms this much larger than their sum would leave it few of the board's digits."""
MOST_DECADES = 40


def polynomial_programs(curve: Curve) -> list[str]:
    """One per degree, each a sum of polynomials in single inputs."""
    # Powers of inputs within 1 keep the least squares well conditioned.
    extents = np.abs(curve.samples[:, :-1]).max(axis=0)
    inputs, wanted = curve.samples[:, :-1] / extents, curve.samples[:, -1]
    names = [each.name for each in curve.sensors]
    programs = []
    for degree in range(1, min(MOST_DEGREE, min(MOST_TERMS, len(wanted) - 2) // len(names)) + 1):
        exponents = np.arange(1, degree + 1)
        powers = (inputs[:, :, None] ** exponents).reshape(len(wanted), -1)
        offset, *found = np.linalg.lstsq(np.column_stack([np.ones(len(wanted)), powers]), wanted)[0]
        if np.abs(found).max() < MOST_CANCELLATION * np.abs(wanted).max() and _fits(extents, degree):
            weights = np.reshape(found, (-1, degree)) / extents[:, None] ** exponents
            terms = map(_horner, names, weights.tolist())
            programs.append(functools.reduce("(+ {} {})".format, terms, f"{offset:.8g}"))
    return programs


def _fits(extents: Floats, degree: int) -> bool:
    return bool(degree * np.abs(np.log10(extents)).max() < MOST_DECADES)


def _horner(name: str, weights: list[float]) -> str:
    first, *rest = weights
    return f"(* {name} (+ {first:.8g} {_horner(name, rest)}))" if rest else f"(* {name} {first:.8g})"
