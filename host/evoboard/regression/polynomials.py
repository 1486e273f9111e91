"""Least-squares polynomials as programs: the fits that any evolved formula has to beat."""

import functools

import numpy as np

from evoboard_sim.curve import Curve

MOST_DEGREE = 5
MOST_TERMS = 12
"""Keeps the programs within the search's usual limits of size and depth."""
LARGEST_CONSTANT = 16_000


def polynomial_programs(curve: Curve) -> list[str]:
    """One per degree, each a sum of polynomials in single inputs."""
    values = curve.samples / [each.scale for each in (*curve.sensors, *curve.actuators)]
    # Powers of an input beyond 2 would need coefficients too small for fixed point.
    divisors = [np.ceil(extent) if extent > 2 else 1 for extent in np.abs(values[:, :-1]).max(axis=0)]
    inputs = values[:, :-1] / divisors
    names = [
        each.name if divisor == 1 else f"(% {each.name} {divisor:g})"
        for each, divisor in zip(curve.sensors, divisors, strict=True)
    ]
    programs = []
    for degree in range(1, min(MOST_DEGREE, min(MOST_TERMS, len(values) - 2) // len(names)) + 1):
        powers = (inputs[:, :, None] ** np.arange(1, degree + 1)).reshape(len(values), -1)
        weights = np.linalg.lstsq(np.column_stack([np.ones(len(values)), powers]), values[:, -1])[0]
        if np.abs(weights).max() < LARGEST_CONSTANT:
            terms = map(_horner, names, weights[1:].reshape(-1, degree).tolist())
            programs.append(functools.reduce("(+ {} {})".format, terms, f"{weights[0]:.5f}"))
    return programs


def _horner(name: str, weights: list[float]) -> str:
    first, *rest = weights
    return f"(* {name} (+ {first:.5f} {_horner(name, rest)}))" if rest else f"(* {name} {first:.5f})"
