"""Trails and rooms drawn from a seed. One is kept only if the problem's reference controller solves it."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import evoboard
from evoboard_sim.evaluator import Flags
from evoboard_sim.problem import Problem

SIDE, PELLETS = 32, 80
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def draw_trail(rng: np.random.Generator) -> Flags:
    """Straight legs that keep clear of one another, with gaps that grow more common along the way."""
    food, path, heading = np.zeros((SIDE, SIDE), np.bool_), [(0, 0)], 0
    for _ in range(200):
        down, right = STEPS[heading]
        leg = [
            ((path[-1][0] + down * at) % SIDE, (path[-1][1] + right * at) % SIDE)
            for at in range(1, rng.integers(4, 10))
        ]
        if all(abs(a - c) + abs(b - d) > 2 for a, b in leg for c, d in path[:-3]):
            for cell in leg:
                food[cell] = rng.random() > 0.35 * food.sum() / PELLETS
            path += leg
            heading = (heading + rng.choice([-1, 1])) % 4
        else:
            heading = (heading + 2) % 4
        if food.sum() >= PELLETS:
            return food
    return draw_trail(rng)


def draw_room(rng: np.random.Generator) -> Flags:
    """A rectangle with protrusions from two of its walls."""
    walls = np.zeros(rng.integers(10, 15, 2), np.bool_)
    for side in rng.choice(4, 2, replace=False):
        facing = np.rot90(walls, side)
        depth, width = rng.integers(2, 4), rng.integers(2, 4)
        start = rng.integers(3, facing.shape[1] - width - 2)
        facing[:depth, start : start + width] = True
    return walls


def solvable(name: str, seed: int, folder: Path) -> Iterator[Problem[Any]]:
    draws: dict[str, tuple[str, Callable[[np.random.Generator], Flags]]] = {
        "ant": ("trail", draw_trail),
        "wall": ("room", draw_room),
    }
    (parameter, draw), rng = draws[name], np.random.default_rng(seed)
    for number in itertools.count():
        path = folder / f"{parameter}-{number}.txt"
        path.write_text("\n".join("".join(row) for row in np.where(draw(rng), "#", ".")))
        problem = evoboard.load_problem(name, **{parameter: path})
        if evoboard.score(problem, str(problem.reference)).cost == 0:
            yield problem
