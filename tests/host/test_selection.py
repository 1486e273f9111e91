import numpy as np
import pytest

from evoboard.search import selection

DRAWS = 400_000


def shares(picks, size):
    return np.bincount(picks, minlength=size) / len(picks)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_proportionate_on_adjusted_fitness(rng):
    weights = selection.adjusted_fitness(np.array([3.0, 4.0, 0.0, np.inf]))
    assert weights.tolist() == [0.25, 0.2, 1.0, 0.0]
    assert shares(selection.proportionate(weights, DRAWS, rng), 4) == pytest.approx(weights / 1.45, abs=0.003)


def test_a_population_that_all_diverged_is_drawn_evenly(rng):
    weights = selection.adjusted_fitness(np.full(4, np.inf))
    assert shares(selection.proportionate(weights, DRAWS, rng), 4) == pytest.approx([0.25] * 4, abs=0.003)


def test_over_selection_matches_kozas_example(rng):
    weights = np.repeat([0.68 / 890, 0.0008, 0.024], [890, 100, 10])
    found = shares(selection.over_selection(weights, DRAWS, rng), 1000)
    assert [found[990:].mean(), found[890:990].mean(), found[:890].mean()] == pytest.approx(
        [0.06, 0.002, 0.000225], rel=0.02
    )


def test_rank_shares_ties(rng):
    found = shares(selection.rank(np.array([5.0, 900.0, 5.0, 1.0]), 2.0, DRAWS, rng), 4)
    assert found == pytest.approx([0.25, 0.5, 0.25, 0], abs=0.003)


def test_tournament(rng):
    found = shares(selection.tournament(np.array([1.0, 3.0, 2.0]), 2, DRAWS, rng), 3)
    assert found == pytest.approx([1 / 9, 5 / 9, 3 / 9], abs=0.003)


def test_lexicase_picks_specialists_and_those_within_epsilon(rng):
    costs = np.array([[0, 90], [90, 0], [40, 40], [1, 90], [50, 50], [45, 45], [48, 48]], float)
    assert shares(selection.lexicase(costs, 40_000, rng), 7) == pytest.approx(
        [0.25, 0.5, 0, 0.25, 0, 0, 0], abs=0.01
    )


def test_lexicase_samples_a_large_population(rng):
    costs = np.ones((20_000, 2))
    costs[:100, 0] = costs[-100:, 1] = 0
    picks = selection.lexicase(costs, 2000, rng)
    assert [(picks < 100).mean(), (picks >= 19_900).mean()] == pytest.approx([0.5, 0.5], abs=0.04)


def test_decimation_draws_by_fitness_without_replacement(rng):
    survivors = selection.decimate(np.repeat([0.0, 99.0], [100, 900]), 100, rng)
    assert len(set(survivors)) == 100 and (survivors < 100).sum() > 70


def test_target_size_is_the_weighted_mean(rng):
    sizes, fitness = rng.integers(5, 60, 500), rng.random(500)
    for target in (None, 31.0):
        weights = fitness - selection.size_coefficient(fitness, sizes, target) * sizes
        assert np.average(sizes, weights=weights) == pytest.approx(target or sizes.mean())
