"""Children for a search that can afford few trials: mostly their parents with other gains."""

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
STRUCTURAL_SHARE = 0.4
NEW_GAIN_SHARE = 0.4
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
    tuned = [
        _with_other_gains(language, parents.program(parent), breeder.settings.max_size, rng)
        for parent in rng.integers(parents.total, size=remaining)
    ]
    return Programs.join([*batches, Programs.of(tuned)])


def _with_other_gains(
    language: lang.Language, program: Words, max_size: int, rng: np.random.Generator
) -> Words:
    """Scale some constants. A subtree may first get a gain of 1, so that what has none can be tuned too."""
    is_constant = program > fixed.LIMIT
    results = language.tables.primitives[np.where(is_constant, lang.CONSTANT, program), lang.RESULT]
    points = np.flatnonzero(~is_constant & (program >= lang.FIRST_CALL) & (results == NUMBER))
    chosen = is_constant & (rng.random(len(program)) < rng.random())
    if (
        len(points)
        and len(program) + 2 <= max_size
        and (rng.random() < NEW_GAIN_SHARE or not is_constant.any())
    ):
        point = rng.choice(points)
        program = np.insert(program, point, [language.numbers["*"], lang.constant_node(1.0)])
        chosen = np.insert(chosen, point, [False, True])
    elif is_constant.any():
        chosen[rng.choice(np.flatnonzero(is_constant))] = True
    step = LEAST_STEP * (LARGEST_STEP / LEAST_STEP) ** rng.random()
    values = (program[chosen] - lang.CONSTANT_OFFSET) * np.exp(rng.normal(0, step, chosen.sum()))
    child = program.copy()
    child[chosen] = lang.CONSTANT_OFFSET + values.clip(-fixed.LIMIT, fixed.LIMIT).round().astype(np.int32)
    return child
