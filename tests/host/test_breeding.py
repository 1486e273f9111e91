"""Initialisation and operators, against their definitions and against theory."""

import itertools
from collections import Counter

import numpy as np
import pytest

import evoboard
from evoboard.search import selection
from evoboard.search.breeder import Breeder
from evoboard.search.initialisation import lagrange_law
from evoboard.search.offspring import apply_operator
from evoboard.search.operators import OPERATORS
from evoboard.search.population import Population
from evoboard.search.settings import make_settings
from evoboard.trees.notation import parse, to_forms, to_text
from evoboard.trees.programs import Programs, subtree_end
from evoboard_sim.evaluator import Scores
from tree_runs import Calculator, breeder_for, random_programs

CART = evoboard.load_problem("cart")
ONLY_CROSSOVER = {**dict.fromkeys(OPERATORS, 0), "crossover": 1}
UNLIMITED = {
    "max_depth": 400,
    "max_size": 19_000,
    "functions": "+ *",
    "function_points": None,
    **ONLY_CROSSOVER,
}


def levels(breeder, program):
    """The least and the greatest depth of a leaf."""
    form = to_forms(breeder.language, program)[-1]
    return form.fold(
        lambda _, parts: (1 + min(p[0] for p in parts), 1 + max(p[1] for p in parts)) if parts else (1, 1)
    )


def population_of(programs, costs):
    outcomes = np.zeros((programs.total, 1, 5))
    outcomes[:, 0, 0] = costs
    sizes = programs.sizes()
    return Population(programs, Scores.from_outcomes(outcomes), sizes, sizes)


def children_of(breeder, operator, *texts, count=300):
    parents = Programs.of([parse(breeder.language, text) for text in texts])
    children, _ = apply_operator(
        operator, breeder.genes, parents, np.tile([0, len(texts) - 1], (count, 1)), seed=1
    )
    return [to_text(breeder.language, children.program(at)) for at in range(children.total)]


def test_ramped_half_and_half():
    breeder = Breeder(CART, make_settings(CART, "koza"))
    programs = random_programs(breeder, 300)
    depths = [levels(breeder, program) for program in programs]
    assert len({program.tobytes() for program in programs}) == 300
    assert {deepest for _, deepest in depths} == {2, 3, 4, 5, 6}
    assert sum(depth == (6, 6) for depth in depths) in range(30, 34)
    assert sum(shallowest < deepest for shallowest, deepest in depths) > 80


@pytest.mark.parametrize("method", ["full", "grow", "arity"])
def test_other_initialisations(method):
    breeder = breeder_for(CART, initialisation=method, least_depth=5, initial_depth=5, arity_weights=(1, 3))
    programs = random_programs(breeder, 60)
    depths = {levels(breeder, program) for program in programs}
    assert (depths == {(5, 5)}) == (method == "full") and max(deepest for _, deepest in depths) == 5
    binary_nodes = [
        sum(len(form.arguments) == 2 for form in to_forms(breeder.language, each)[0].walk())
        for each in programs
    ]
    assert (max(binary_nodes) == 1) == (method == "arity")


@pytest.mark.parametrize(
    ("operator", "parent", "expected"),
    [
        ("shrink", "(+ (ABS X) V)", {"X", "V", "-1", "(+ X V)", "(+ V V)", "(+ -1 V)"}),
        ("hoist", "(+ (ABS X) V)", {"(ABS X)", "X", "V"}),
        ("delete", "(+ (ABS X) V)", {"(ABS X)", "V", "(+ X V)"}),
        ("point", "(ABS X)", {"(ABS V)", "(ABS -1)"}),
        (
            "permutation",
            "(IFLTZ X V 2)",
            {f"(IFLTZ {' '.join(order)})" for order in itertools.permutations("XV2")},
        ),
        ("encapsulation", "(+ (ABS X) V)", {"(CAPSULE (+ (ABS X) V))", "(+ (CAPSULE (ABS X)) V)"}),
        ("hoist", "(+ (CAPSULE (ABS X)) V)", {"(CAPSULE (ABS X))", "V"}),
    ],
)
def test_all_children_of_an_operator(operator, parent, expected):
    assert set(children_of(breeder_for(CART), operator, parent)) == expected


def test_growing_operators_keep_the_rest_of_the_parent():
    breeder = breeder_for(CART)
    assert all(child.startswith("(SIN (") for child in children_of(breeder, "grow", "(SIN 7)"))
    assert all("7" in child and len(child) > 7 for child in children_of(breeder, "insert", "(SIN 7)"))
    assert {child.startswith("(SIN") for child in children_of(breeder, "subtree", "(SIN 7)")} == {True, False}


def test_crossover_swaps_and_favours_functions():
    breeder = Breeder(CART, make_settings(CART, "koza"))
    first, second = "(+ 2 3)", "(* 4 5)"
    children = children_of(breeder, "crossover", first, second, count=4000)
    siblings = children_of(breeder, "crossover_sibling", second, first, count=4000)
    assert all(sorted(a + b) == sorted(first + second) for a, b in zip(children, siblings, strict=True))
    assert children.count(second) / 4000 == pytest.approx(0.81, abs=0.02)


def test_a_child_that_is_too_deep_is_rejected():
    breeder = breeder_for(CART, max_depth=5)
    deep = "(ABS (ABS (ABS (ABS X))))"
    children = children_of(breeder, "crossover", deep, deep)
    assert 100 < len(children) < 250 and max(child.count("(") for child in children) == 4


@pytest.mark.parametrize("operator", [name for name in OPERATORS if name != "reproduction"])
def test_offspring_obey_types_scopes_and_limits(operator):
    shares = {**dict.fromkeys(OPERATORS, 0), "crossover": 1, operator: 2}
    breeder = breeder_for(
        Calculator(typed=True), functions="+ LT NOT IF DELAY", adfs=(1, 2), max_size=40, max_depth=6, **shares
    )
    rng = np.random.default_rng(0)
    programs = breeder.initial_programs(60, rng, False)
    for _ in range(6):
        offspring = breeder.breed(population_of(programs, 0), 60, rng)
        programs = Programs.join([offspring.children, programs.take(offspring.copied)])
        assert programs.total == 60 and programs.sizes().max() <= 40
    for program in map(programs.program, range(60)):
        assert parse(breeder.language, to_text(breeder.language, program)).tolist() == program.tolist()


def shares_of_sizes(programs):
    return np.bincount(programs.sizes() // 2, minlength=6)[:6] / programs.total


def test_lagrange_initialisation_follows_the_law():
    assert lagrange_law(2, 31, 0)[0] == pytest.approx((1 - 2 * 0.403455) * (1 - 0.403455), abs=1e-6)
    breeder = breeder_for(CART, initialisation="lagrange", mean_size=9, **UNLIMITED)
    programs = breeder.initial_programs(20_000, np.random.default_rng(0), False)
    assert shares_of_sizes(programs) == pytest.approx(lagrange_law(2, 9, 5), abs=0.01)
    assert programs.sizes().mean() == pytest.approx(9, rel=0.03)
    table = breeder.genes.table
    assert all(subtree_end(table, programs.program(at), 0) == programs.lengths[at] for at in range(200))


def test_crossover_without_selection_tends_to_the_lagrange_law():
    breeder, rng = breeder_for(CART, selection="proportionate", **UNLIMITED), np.random.default_rng(0)
    programs = Programs.of([parse(breeder.language, "(+ (+ X V) (+ X V))")] * 30_000)
    for _ in range(30):
        programs = breeder.breed(population_of(programs, 0), programs.total, rng).children
    assert shares_of_sizes(programs) == pytest.approx(lagrange_law(2, programs.sizes().mean(), 5), abs=0.012)


@pytest.mark.parametrize(
    ("parsimony", "low", "high"),
    [("none", 45, 999), ("covariant", 28, 34), ("target", 19, 21), ("plain", 1, 15)],
)
def test_parsimony_controls_mean_size_when_size_pays(parsimony, low, high):
    breeder = breeder_for(
        CART, selection="proportionate", parsimony=parsimony, mean_size=20, size_cost=0.05, **UNLIMITED
    )
    rng = np.random.default_rng(0)
    full = breeder_for(CART, initialisation="full", least_depth=5, initial_depth=5, **UNLIMITED)
    programs = full.initial_programs(10_000, rng, False)
    for _ in range(15):
        costs = rng.random(programs.total) + 2 / np.sqrt(programs.lengths)
        programs = breeder.breed(population_of(programs, costs), programs.total, rng).children
    assert low < programs.sizes().mean() < high


def test_schema_counts_match_the_exact_prediction():
    """The schema is (+ X anything). Enumerating every pair of parents and points gives its exact chance."""
    breeder = breeder_for(
        CART, selection="proportionate", **UNLIMITED | {"crossover": 0.75, "reproduction": 0.25}
    )
    texts = ["(+ X V)", "(* X (+ X X))", "(+ (* V V) X)", "V", "(+ X (* V X))"]
    parents = [parse(breeder.language, text) for text in texts]
    costs = np.array([3.0, 0.0, 1.0, 4.0, 2.0])
    chances = selection.adjusted_fitness(costs) / selection.adjusted_fitness(costs).sum()
    schema = parents[0][1:3].tolist()

    def subtrees(program):
        return [(at, subtree_end(breeder.genes.table, program, at)) for at in range(1, len(program))]

    alpha = 0.25 * sum(
        chance for chance, each in zip(chances, parents, strict=True) if each[1:3].tolist() == schema
    )
    for (p, first), (q, second) in itertools.product(zip(chances, parents, strict=True), repeat=2):
        swaps = [
            [*first[:a], *second[c:d], *first[b:]] for a, b in subtrees(first) for c, d in subtrees(second)
        ]
        alpha += 0.75 * p * q * np.mean([child[1:3] == schema for child in swaps])
    population, rng, counts = population_of(Programs.of(parents), costs), np.random.default_rng(0), Counter()
    offspring = breeder.breed(population, 200_000, rng)
    children = Programs.join([offspring.children, population.programs.take(offspring.copied)])
    nodes = np.append(children.nodes, 0)
    counts.update(
        (nodes[children.starts[:-1] + 1] == schema[0]) & (nodes[children.starts[:-1] + 2] == schema[1])
    )
    assert counts[True] / 200_000 == pytest.approx(alpha, abs=0.004)
