import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import evoboard
from evoboard_sim.errors import EvoboardError
from evoboard_sim.gym.problem import TWINS

PROGRAMS = {
    "CartPole-v1": "(+ (+ V ANGLE) SPIN)",
    "Pendulum-v1": "(IFLTZ (- X 0.8) SPIN (- (* -10 Y) (* 2 SPIN)))",
    "MountainCar-v0": "V",
    "MountainCarContinuous-v0": "(* 30 V)",
    "Acrobot-v1": "SPIN2",
}


class Homing(gymnasium.Env):
    """Stepping towards zero is rewarded. Its actions are numbered -1, 0 and 1."""

    observation_space = Box(-np.inf, np.inf, (1,))
    action_space = Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.integers(-4, 5, 1).astype(np.float32)
        return self.place, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.place = self.place + action
        return self.place, 1.0 if self.place[0] == 0 else 0.0, False, False, {}


gymnasium.register("tests/Homing-v0", Homing, max_episode_steps=6, reward_threshold=3)


class Camera(Homing):
    observation_space = Box(0, 1, (10, 10, 3))


gymnasium.register("tests/Camera-v0", Camera)


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_steps_like_gymnasium(name):
    twin, environment, rng = (
        evoboard.load_problem(TWINS[name]),
        gymnasium.make(name),
        np.random.default_rng(0),
    )
    good = evoboard.policy(evoboard.compile(twin, PROGRAMS[name]), environment)
    space, actuator, endings = environment.action_space, twin.actuators[0], set()
    space.seed(0)
    assert twin.steps == environment.spec.max_episode_steps
    for seed in range(6):
        observation, _ = environment.reset(seed=seed)
        state = twin.start(np.random.default_rng(seed), 0)
        assert twin.sense(state) == pytest.approx(observation, abs=1e-6)
        is_over = False
        while not is_over:
            action = space.sample() if rng.random() < seed / 5 else good(observation)
            value = (
                actuator.high * (2 * action / (space.n - 1) - 1) if isinstance(space, Discrete) else action[0]
            )
            # Each step starts from the same state, so that rounding cannot grow chaotically.
            numbers = [each for field, each in vars(state).items() if field not in ("sine", "reward")]
            environment.unwrapped.state, before = np.array(numbers), state.reward
            observation, reward, terminated, truncated, _ = environment.step(action)
            twin.step(state, float(value))
            assert twin.sense(state) == pytest.approx(observation, rel=1e-6, abs=1e-6)
            assert state.reward - before == pytest.approx(reward, abs=1e-6)
            assert twin.done(state) == terminated
            is_over = terminated or truncated
        endings.add(bool(terminated))
    assert True in endings or name == "Pendulum-v1"


@pytest.mark.parametrize("name", TWINS)
def test_a_compiled_twin_earns_what_the_policy_earns_in_gymnasium(name, tmp_path):
    twin, environment = evoboard.load_problem(TWINS[name]), gymnasium.make(name)
    evoboard.compile(twin, PROGRAMS[name]).save(tmp_path / "best.evb")
    policy = evoboard.policy(tmp_path / "best.evb", environment)
    observation, _ = environment.reset(seed=3)
    total, is_over = 0.0, False
    while not is_over:
        observation, reward, terminated, truncated, _ = environment.step(policy(observation))
        total, is_over = total + reward, terminated or truncated
    start = twin.start
    twin.start = lambda rng, case: start(np.random.default_rng(3), case)
    assert evoboard.score(twin, tmp_path / "best.evb", cases=1).raw == pytest.approx(total, rel=1e-3)


def test_a_twins_controller_is_scored_in_gymnasium():
    found = evoboard.score("GYM:cartpole-v1", evoboard.compile("cartpole", PROGRAMS["CartPole-v1"]), cases=2)
    assert (found.raw, found.cost, found.hits, found.steps) == (1000, 0, 2, 1000)


def test_any_environment_can_be_evolved_on_and_resumed(tmp_path):
    options = {"seed": 1, "out": tmp_path, "validation_cases": 10, "test_cases": 20, "population": 10}
    evoboard.evolve("gym:tests/Homing-v0", generations=2, **options)
    result = evoboard.evolve("gym:tests/Homing-v0", generations=6, resume=True, **options)
    assert result.test.hits == 20
    assert (
        evoboard.score("gym:tests/Homing-v0", tmp_path).raw
        == evoboard.score("gym:tests/Homing-v0", "(NEG S0)").raw
    )


def test_reset_clears_a_policys_memory():
    policy = evoboard.policy(evoboard.compile("gym:tests/Homing-v0", "(DELAY S0)"), Homing())
    assert [policy([1.0]), policy([-1.0]), policy([1.0])] == [0, 1, -1]
    policy.reset()
    assert policy([1.0]) == 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gym:Nothing-v0", "cannot make gym:Nothing-v0"),
        ("gym:tests/Camera-v0", "an observation has 300 numbers, and the limit is 64"),
    ],
)
def test_an_unusable_environment_is_named(name, cause):
    with pytest.raises(EvoboardError, match=cause):
        evoboard.load_problem(name)


def test_what_does_not_fit_is_refused():
    with pytest.raises(
        EvoboardError, match="needs 1 sensors and 1 actuators, but the controller has 2 and 1"
    ):
        evoboard.policy(evoboard.compile("cart", "X"), Homing())
