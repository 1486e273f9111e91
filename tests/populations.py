"""Random programs for the built-in problems, compiled to images."""

import random

import evoboard

GRAMMARS = {
    "cart": ({"+": 2, "-": 2, "*": 2, "%": 2, "GT": 2, "ABS": 1}, ["X", "V", "-1"]),
    "ant": ({"IF-FOOD-AHEAD": 2, "PROGN2": 2, "PROGN3": 3}, ["(MOVE)", "(LEFT)", "(RIGHT)"]),
    "wall": ({"IFLTE": 4, "PROGN2": 2}, ["S00", "S02", "SS", "EDG", "(MF)", "(MB)", "(TL)", "(TR)"]),
}


def expression(rng, name, depth):
    functions, leaves = GRAMMARS[name]
    if depth == 0:
        return rng.choice(leaves)
    function = rng.choice(list(functions))
    arguments = [expression(rng, name, rng.randrange(depth)) for _ in range(functions[function])]
    return f"({function} {' '.join(arguments)})"


def population(problem, name, count, seed=0):
    """The problem's reference controller, then random programs."""
    rng = random.Random(seed)
    texts = [problem.reference, *(expression(rng, name, 6) for _ in range(count - 1))]
    return [evoboard.compile(problem, text).image for text in texts]
