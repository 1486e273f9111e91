"""The half of kozax_peer.py that runs in Kozax's own environment. It reads a job as JSON and times it."""

import json
import statistics
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from kozax.fitness_functions.base_fitness_function import BaseFitnessFunction
from kozax.genetic_programming import GeneticProgramming

OPERATORS = {
    "+": (2, jnp.add),
    "-": (2, jnp.subtract),
    "*": (2, jnp.multiply),
    "%": (2, lambda a, b: jnp.where(b == 0, 1.0, a / b)),
    "GT": (2, lambda a, b: jnp.where(a > b, 1.0, -1.0)),
    "ABS": (1, jnp.abs),
}
CONSTANT = 1


class CartSteps(BaseFitnessFunction):
    n_objectives = 1

    def __call__(self, candidate, starts, tree_evaluator):
        def goes_on(state):
            x, v, steps = state
            return (steps < 500) & (x * x + v * v >= 0.01)

        def step(state):
            x, v, steps = state
            output = tree_evaluator(candidate, jnp.array([x, v]))[0]
            return x + 0.02 * v, v + jnp.where(output > 0, 0.01, -0.01), steps + 1

        return jax.vmap(lambda start: jax.lax.while_loop(goes_on, step, (*start, 0.0))[2])(starts).sum()


def matrix(search, postfix):
    """Kozax's form of a tree: a row of function, children and value per node, with the root last."""
    rows, waiting = np.array(search.empty_tree), []
    for at, name in enumerate(postfix, search.max_nodes - len(postfix)):
        arity = OPERATORS[name][0] if name in OPERATORS else 0
        rows[at, 0] = search.string_to_node.get(name, CONSTANT)
        rows[at, 1 : 1 + arity] = [waiting.pop() for _ in range(arity)][::-1]
        rows[at, -1] = 0 if name in search.string_to_node else float(name)
        waiting.append(at)
    return rows[None]


def main() -> None:
    job = json.load(sys.stdin)
    operators = [{"string": name, "fn": fn, "arity": arity} for name, (arity, fn) in OPERATORS.items()]
    longest = max(map(len, job["programs"]))
    search = GeneticProgramming(1, 10, CartSteps(), operators, [["X", "V"]], max_nodes=longest)
    population = jnp.array(np.array([matrix(search, each) for each in job["programs"]]))
    starts, seconds = jnp.array(job["starts"]), []
    evaluate = search.jit_eval.lower(population, starts).compile()
    for _ in range(job["repeats"]):
        began = time.process_time()
        steps = evaluate(population, starts).tolist()
        seconds.append(time.process_time() - began)
    print(json.dumps({"steps": steps, "seconds": statistics.median(seconds)}))


if __name__ == "__main__":
    main()
