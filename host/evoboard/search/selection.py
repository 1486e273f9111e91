"""Choosing parents, always with replacement. Costs are standardized: lower is better."""

from typing import NamedTuple

import numpy as np

from evoboard.search.initialisation import draw_seed
from evoboard.search.settings import Settings
from evoboard.search.streams import below, start_stream
from evoboard_sim.engine.jit import inlined_part, kernel
from evoboard_sim.evaluator import Floats, Integers

OVER_SELECTION_FROM = 1000
OVER_SELECTED_SHARE = 0.8
LEXICASE_ENTRANTS = 256
"""If more pass the first case, they are sampled for each pick, or time would grow with its square."""
MOST_SIZE_CHANGE = 0.25


class _Lexicase(NamedTuple):
    stream: Integers
    order: Integers
    pool: Integers
    openers: Integers
    opener_counts: Integers


def adjusted_fitness(costs: Floats) -> Floats:
    """1 / (1 + cost). Costs that go below zero are counted from their least."""
    return 1 / (1 + costs - min(costs.min(), 0))


def size_coefficient(fitness: Floats, sizes: Integers, target: float | None) -> float:
    """The c for which selection on fitness - c * size keeps the mean size, or brings it to a target."""
    mean = float(sizes.mean())
    limit = MOST_SIZE_CHANGE * sizes.std()
    change = 0.0 if target is None else float(np.clip(target - mean, -limit, limit))
    covariance = float(np.mean((sizes - mean) * (fitness - fitness.mean())))
    denominator = float(sizes.var()) - change * mean
    return 0.0 if abs(denominator) < 1e-9 else (covariance - change * float(fitness.mean())) / denominator


def selection_weights(settings: Settings, costs: Floats, sizes: Integers) -> Floats:
    """Adjusted fitness under the parsimony pressure; higher is better."""
    if settings.parsimony == "plain":
        return adjusted_fitness(costs + settings.size_cost * sizes)
    fitness = adjusted_fitness(costs)
    if settings.parsimony == "none":
        return fitness
    target = settings.mean_size if settings.parsimony == "target" else None
    penalised = fitness - size_coefficient(fitness, sizes, target) * sizes
    # Past the pole of the formula all weights turn negative; their proportions are still the right ones.
    return -penalised if penalised.sum() < 0 else penalised


@kernel
def _look_up(wheel: Floats, marks: Floats, guide: Integers, chosen: Integers) -> None:
    """Chen and Asau's guide table starts each search close to its end, so a pick takes constant time."""
    count, last, at = len(wheel), len(wheel) - 1, 0
    for sector in range(count):
        # Half a sector early, since a mark's sector is rounded.
        while at < last and wheel[at] <= (sector - 0.5) / count * wheel[last]:
            at += 1
        guide[sector] = at
    for pick in range(len(marks)):
        at = guide[min(int(marks[pick] * count), last)]
        while at < last and wheel[at] <= marks[pick] * wheel[last]:
            at += 1
        chosen[pick] = at


def _spin(weights: Floats, marks: Floats) -> Integers:
    """The individuals at these fractions of the way round a roulette wheel."""
    wheel = np.cumsum(np.maximum(weights, 0) if weights.max() > 0 else np.ones(len(weights)))
    chosen = np.empty(len(marks), np.int64)
    _look_up(wheel, marks, np.empty(len(wheel), np.int64), chosen)
    return chosen


def proportionate(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    return _spin(weights, rng.random(count))


def over_selection(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """80% of picks go to the best individuals that together hold 320/M of the fitness."""
    if len(weights) < OVER_SELECTION_FROM:
        return proportionate(weights, count, rng)
    share, marks = 320 / len(weights), rng.random(count)
    marks = np.where(rng.random(count) < OVER_SELECTED_SHARE, marks * share, share + marks * (1 - share))
    best_first = np.argsort(-weights, kind="stable")
    return best_first[_spin(weights[best_first], marks)]


def rank(weights: Floats, pressure: float, count: int, rng: np.random.Generator) -> Integers:
    """Linear ranking: the best expects `pressure` picks per population, and ties share."""
    _, group, members = np.unique(weights, return_inverse=True, return_counts=True)
    ranks = (members.cumsum() - (members + 1) / 2)[group]
    return proportionate(2 - pressure + 2 * (pressure - 1) * ranks / max(len(weights) - 1, 1), count, rng)


def tournament(weights: Floats, size: int, count: int, rng: np.random.Generator) -> Integers:
    entrants = rng.integers(len(weights), size=(count, size))
    winners: Integers = entrants[np.arange(count), weights[entrants].argmax(axis=1)]
    return winners


@inlined_part
def _keep_near_best(costs: Floats, epsilon: float, members: Integers) -> int:
    """Move the members within epsilon of their best to the front, and count them."""
    best, kept = np.inf, 0
    for member in members:
        best = min(best, costs[member])
    for member in members:
        members[kept] = member
        kept += costs[member] <= best + epsilon
    return kept


@kernel
def _lexicase(costs: Floats, epsilons: Floats, seed: int, work: _Lexicase, chosen: Integers) -> None:
    cases, (stream, order, pool, openers, opener_counts) = len(costs), work
    for pick in range(len(chosen)):
        start_stream(stream, seed, pick)
        remaining = 0
        for turn in range(cases):
            swap = turn + below(stream, cases - turn)
            order[turn], order[swap] = order[swap], order[turn]
            case = order[turn]
            if turn:
                remaining = _keep_near_best(costs[case], epsilons[case], pool[:remaining])
            else:
                # Who passes a first case is the same for every pick.
                if not opener_counts[case]:
                    for member in range(costs.shape[1]):
                        openers[case, member] = member
                    opener_counts[case] = _keep_near_best(costs[case], epsilons[case], openers[case])
                passed = opener_counts[case]
                remaining = min(passed, LEXICASE_ENTRANTS)
                for place in range(remaining):
                    pool[place] = openers[case, place if remaining == passed else below(stream, passed)]
            if remaining == 1:
                break
        chosen[pick] = pool[below(stream, remaining)]


def lexicase(case_costs: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Filter by the cases in a random order, keeping those within the case's median deviation of the best."""
    costs = np.minimum(case_costs.T, 1e300, order="C")
    cases, middle = len(costs), costs.shape[1] // 2
    deviations = np.partition(costs, middle)
    deviations -= deviations[:, middle, None]
    np.abs(deviations, out=deviations).partition(middle)
    work = _Lexicase(
        np.zeros(1, np.int64),
        np.arange(cases),
        np.empty(LEXICASE_ENTRANTS, np.int64),
        np.empty(costs.shape, np.int64),
        np.zeros(cases, np.int64),
    )
    chosen = np.empty(count, np.int64)
    _lexicase(costs, deviations[:, middle].copy(), draw_seed(rng), work, chosen)
    return chosen


def decimate(costs: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Draw by fitness without replacement: the earliest arrivals in a race with exponential times."""
    arrivals = rng.exponential(size=len(costs)) / np.maximum(adjusted_fitness(costs), 1e-300)
    return np.argsort(arrivals, kind="stable")[:count]
