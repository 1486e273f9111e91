"""Children for a search that can afford few trials: small changes of structure."""

import numpy as np

from evoboard.search.breeder import Breeder
from evoboard.search.initialisation import draw_seed
from evoboard.search.offspring import apply_operator
from evoboard.trees import language as lang
from evoboard.trees.primitives import NUMBER
from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Words
from evoboard_vm import fixed

STRUCTURAL = ("crossover", "insert", "delete", "point", "subtree")
STRUCTURAL_SHARE = 0.6
LEAST_STEP, LARGEST_STEP = 0.05, 0.6


def children(breeder: Breeder, parents: Programs, count: int, rng: np.random.Generator) -> Programs:
    language = breeder.language
    has_gains = bool(language.interface.actuators)
    each_operator = round(count * (STRUCTURAL_SHARE if has_gains else 1) / len(STRUCTURAL))
    batches = []
    for name in STRUCTURAL:
        pairs = rng.integers(parents.total, size=(each_operator, 2))
        batches.append(apply_operator(name, breeder.genes, parents, pairs, draw_seed(rng))[0])
    remaining = max(count - each_operator * len(STRUCTURAL), 0) if has_gains else 0
    gained = [
        _with_a_new_gain(language, parents.program(parent), breeder.settings.max_size, rng)
        for parent in rng.integers(parents.total, size=remaining)
    ]
    return Programs.join([*batches, Programs.of(gained)])


def _with_a_new_gain(
    language: lang.Language, program: Words, max_size: int, rng: np.random.Generator
) -> Words:
    """On some subtree, so that what has no constant can be tuned too."""
    is_constant = program > fixed.LIMIT
    results = language.tables.primitives[np.where(is_constant, lang.CONSTANT, program), lang.RESULT]
    points = np.flatnonzero(~is_constant & (program >= lang.FIRST_CALL) & (results == NUMBER))
    if not len(points) or len(program) + 2 > max_size:
        return program
    gain = np.exp(rng.normal(0, LEAST_STEP * (LARGEST_STEP / LEAST_STEP) ** rng.random()))
    return np.insert(program, rng.choice(points), [language.numbers["*"], lang.constant_node(gain)])
