"""Environments as people write them: any space of numbers, the older API, and their own clocks and dice."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

import evoboard
from evoboard import EvoboardError
from evoboard.audits.auditor import Auditor
from evoboard.reports.answer import Evidence, answer_from
from evoboard.reports.comparison import Comparison
from evoboard_sim.engine.outside.endings import Ending, own_time_limit
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of

STEADY = "-0.6 * S0"


class Old(gymnasium.Env):
    """It runs away unless it is pushed back, and is done after 30 steps or when it has."""

    metadata = {"render.modes": ["human"]}  # noqa: RUF012
    observation_space = Box(-2, 2, (1,))
    action_space = Box(-1, 1, (1,))

    def __init__(self, dice="np_random"):
        self.dice = dice
        self.own = np.random.default_rng()

    def reset(self):
        draws = {"np_random": self.np_random, "own": self.own, "global": np.random}
        start = draws[self.dice].uniform(-2, 2) if self.dice in draws else self.observation_space.sample()
        self.x, self.count = np.full((1, 1), start / 4), 0
        return self.x

    def step(self, action):
        self.x, self.count = 1.3 * self.x + action, self.count + 1
        return self.x, 1 - abs(self.x[0]) / 2, abs(self.x) > 2 or self.count == 30, {}


def scores_alone_and_after_others(problem):
    simulation, images = simulation_of(problem, 1), Images.of([evoboard.compile(problem, STEADY).image])
    cases = simulation.cases(0, 3)
    return [simulation.evaluate(images, each).case_costs[0].tolist() for each in (cases, cases[::-1])]


@pytest.mark.parametrize("dice", ["np_random", "own", "global", "space"])
def test_an_episode_follows_from_its_case_whatever_it_draws_from(dice):
    forwards, backwards = scores_alone_and_after_others(evoboard.load_problem(Old, dice=dice))
    assert forwards == backwards[::-1]
    assert len(set(forwards)) == 3
    assert all(-30 < cost < -29 for cost in forwards)


def test_an_environments_own_clock_is_no_failure_and_a_fall_is_reported():
    problem = evoboard.load_problem(Old)
    auditor = Auditor(simulation := simulation_of(problem, 1))
    steady, falling = (auditor.audit(evoboard.compile(problem, each)) for each in (STEADY, "0.2 * S0"))
    assert steady.passed and not steady.exemption
    assert "runaway" in falling.faults

    weak, cases = evoboard.compile(problem, "clip(-0.6 * S0, -0.1, 0.1)"), simulation.cases(0, 20)
    evidence = Evidence.of(Comparison.run(simulation, cases, "unseen", weak), audit=steady)
    falls = sum(simulation.evaluate(Images.of([weak.image]), case[None]).steps[0] < 30 for case in cases)
    assert f"terminates {falls} of 20 unseen cases early. Those score" in str(answer_from(evidence))
    assert "hit" not in str(evidence.score) + str(evidence.measure.table({"Result": evidence.score}))


class Puck(gymnasium.Env):
    """It has no bounds and never fails, so only the reward shows that it runs away."""

    dt = 0.05
    observation_space = Box(-np.inf, np.inf, (2,), np.float64)
    action_space = Box(-1, 1, (1,))

    def __init__(self, wage=0.0):
        self.wage = wage

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.v = self.np_random.uniform(-1, 1), 0.0
        return np.array([self.x, self.v]), {}

    def step(self, action):
        self.v += float(action[0]) * self.dt
        self.x += self.v * self.dt
        return np.array([self.x, self.v]), self.wage - abs(self.x), False, False, {}


@pytest.mark.parametrize("wage", [0.0, 1.0])
def test_the_audit_goes_by_the_rewards_where_nothing_fails(wage):
    problem = evoboard.load_problem(Puck, wage=wage, steps=100)
    auditor = Auditor(simulation_of(problem, 1))
    sound, reversed_ = (
        auditor.audit(evoboard.compile(problem, each)) for each in ("-7 * S0 - 4 * S1", "7 * S0 + 4 * S1")
    )
    assert sound.passed
    assert {each.outcome for each in sound.findings if each.trial == "S0 stuck"} == {"warning"}
    assert not reversed_.passed


@pytest.mark.parametrize(
    ("endings", "limit"),
    [
        ([(50, False, 1), (50, False, 1), (7, True, 2)], 50),
        ([(50, True, 1), (50, True, 2), (7, True, 3)], 50),
        ([(50, True, 1), (50, True, 1)], None),
        ([(9, True, 1), (9, True, 2)], None),
        ([(50, False, 1), (40, False, 2)], None),
    ],
    ids=["truncated", "done", "a fall from one start", "quick falls", "truncated out of bounds"],
)
def test_what_shows_a_time_limit(endings, limit):
    assert own_time_limit([Ending(steps, 0, ended, (last,)) for steps, ended, last in endings]) == limit


def test_an_observation_of_another_size_is_refused():
    class Short(Old):
        observation_space = Box(-2, 2, (3,))

    with pytest.raises(EvoboardError, match="observation_space has 3 numbers, and an observation has 1"):
        evoboard.score(Short, "0", cases=1)


def with_actions(space):
    return type("Acting", (Old,), {"action_space": space})()


@pytest.mark.parametrize(
    ("space", "commands", "expected"),
    [
        (MultiDiscrete([3, 4], start=[0, -1]), (1.4, 9), [1, 2]),
        (MultiBinary(2), (0.2, 0.8), [0, 1]),
        (Box(-1, 1, (2, 1)), (0.5, -3), [[0.5], [-1]]),
        (Tuple((Discrete(3), Box(0, 2, ()))), (1.7, 1.5), (2, 1.5)),
        (Dict(gear=Discrete(2, start=1), push=Box(-1, 1, (1,))), (1.2, 0.25), {"gear": 1, "push": [0.25]}),
    ],
)
def test_an_action_of_any_shape_is_one_of_its_space(space, commands, expected):
    environment = with_actions(space)
    law = "\n".join(f"A{at} = {each}" for at, each in enumerate(commands))
    action = evoboard.policy(evoboard.compile(evoboard.load_problem(environment), law), environment)([0.0])
    assert action in space
    np.testing.assert_equal(action, expected)


@pytest.mark.parametrize(("space", "cause"), [(Text(3), "has a Text"), (MultiBinary(9), "has 9 numbers")])
def test_an_action_that_cannot_be_made_is_refused(space, cause):
    with pytest.raises(EvoboardError, match=cause):
        evoboard.load_problem(with_actions(space))
