"""Applies the operators to many parents in one compiled loop."""

import numpy as np

from evoboard.search.genes import Draft, Genes, is_legal, new_draft
from evoboard.search.operators import COMPILED
from evoboard.search.streams import start_stream
from evoboard.trees import language as lang
from evoboard.trees.programs import Programs, copy_nodes
from evoboard_sim.engine.jit import kernel, switch
from evoboard_sim.evaluator import Flags, Integers

# Columns of a job. Jobs with one stream make the same draws, as the two children of a crossover must.
FIRST_PARENT, SECOND_PARENT, OPERATOR, STREAM = range(4)
MOST_NEW_SUBTREES = 8


_vary = switch(list(COMPILED.values()))


@kernel
def _breed_some(
    genes: Genes,
    draft: Draft,
    parents: Programs,
    jobs: Integers,
    seed: int,
    most_nodes: int,
    children: Programs,
    accepted: Flags,
    done: int,
    made: int,
) -> tuple[int, int]:
    for index in range(done, len(jobs)):
        job = jobs[index]
        first = parents.nodes[parents.starts[job[FIRST_PARENT]] : parents.starts[job[FIRST_PARENT] + 1]]
        second = parents.nodes[parents.starts[job[SECOND_PARENT]] : parents.starts[job[SECOND_PARENT] + 1]]
        start_stream(draft.stream, seed, job[STREAM])
        length = _vary(job[OPERATOR], (genes, draft, first, second))
        accepted[index] = 0 < length <= max(most_nodes, len(first)) and is_legal(genes, draft, length)
        if accepted[index]:
            if children.starts[made] + length > len(children.nodes):
                return index, made
            child = draft.nodes[:length]
            children.starts[made + 1] = copy_nodes(child, children.nodes, children.starts[made])
            made += 1
    return len(jobs), made


def run_jobs(
    genes: Genes, parents: Programs, jobs: Integers, seed: int, most_nodes: int = lang.MAX_NODES
) -> tuple[Programs, Flags]:
    """The legal children, and which jobs gave one. No child outgrows both `most_nodes` and its parent."""
    draft = new_draft(2 * lang.MAX_NODES + MOST_NEW_SUBTREES * (genes.max_size + 1))
    room = (int(1.1 * parents.starts[-1] / parents.total) + 8) * len(jobs) + 256
    children = Programs(np.empty(room, np.int32), np.zeros(len(jobs) + 1, np.int64))
    accepted, done, made = np.zeros(len(jobs), np.bool_), 0, 0
    while True:
        done, made = _breed_some(
            genes, draft, parents, jobs, seed, most_nodes, children, accepted, done, made
        )
        if done == len(jobs):
            return children.part(0, made), accepted
        children = Programs(np.resize(children.nodes, 2 * len(children.nodes)), children.starts)


def apply_operator(
    name: str, genes: Genes, parents: Programs, pairs: Integers, seed: int
) -> tuple[Programs, Flags]:
    """One operator on rows of two parents' indices."""
    operators = np.full(len(pairs), list(COMPILED).index(name))
    return run_jobs(genes, parents, np.column_stack([pairs, operators, np.arange(len(pairs))]), seed)
