"""What a worker adds to an outside simulator: CPU time a step, beside a bare loop over the same episodes."""

import argparse
import statistics
import time

import gymnasium
import psutil

import evoboard
from evoboard_sim.evaluator import Images
from evoboard_sim.simulation import simulation_of

TASKS = (
    "CartPole-v1",
    "Pendulum-v1",
    "LunarLanderContinuous-v3",
    "InvertedDoublePendulum-v5",
    "Swimmer-v5",
    "Hopper-v5",
)
SECONDS_PER_ROUND = 0.5
"""Of recording. The system counts a worker's time in steps of 10 ms, so a round must be much longer."""
MOST_EPISODES = 10_000


def linear_law(problem: evoboard.Problem) -> evoboard.Controller:
    """Every output weighs every reading, as a linear policy does."""
    total = " + ".join(f"0.{at + 1}1 * {sensor.name}" for at, sensor in enumerate(problem.sensors))
    lines = [f"{each.name} = 0.{at + 3} * ({total})" for at, each in enumerate(problem.actuators)]
    return evoboard.compile(problem, "\n".join(lines))


def recorded_episodes(environment: gymnasium.Env, controller: evoboard.Controller, seeds: list[int]) -> dict:
    policy, episodes = evoboard.policy(controller, environment), {}
    policy(environment.reset(seed=0)[0])  # It loads its kernels.
    began = time.process_time()
    for seed in seeds:
        (observation, _), is_over = environment.reset(seed=seed), False
        actions = episodes[seed] = []
        while not is_over:
            actions.append(policy(observation))
            observation, _, terminated, truncated, _ = environment.step(actions[-1])
            is_over = terminated or truncated
        if time.process_time() - began >= SECONDS_PER_ROUND:
            break
    return episodes


def bare_seconds(environment: gymnasium.Env, episodes: dict) -> float:
    """The actions are ready made, so this is the simulator alone."""
    began = time.process_time()
    for seed, actions in episodes.items():
        environment.reset(seed=seed)
        for action in actions:
            environment.step(action)
    return time.process_time() - began


def seconds_with(workers: list[psutil.Process]) -> float:
    """Of this process and its workers."""
    times = [each.cpu_times() for each in workers]
    return time.process_time() + sum(each.user + each.system for each in times)


def measure(task: str, rounds: int, workers: int) -> str:
    problem = evoboard.load_problem(f"gym:{task}")
    controller = linear_law(problem)
    simulation = simulation_of(problem, workers)
    environment = gymnasium.make(task, disable_env_checker=True)
    cases = simulation.cases(0, MOST_EPISODES)
    episodes = recorded_episodes(environment, controller, cases[:, 0].tolist())
    images, cases = Images.of([controller.image]), cases[: len(episodes)]
    steps = sum(map(len, episodes.values()))
    for _ in range(3):
        assert simulation.evaluate(images, cases).steps[0] == steps
    children = psutil.Process().children()
    bare, shares = [], []
    for _ in range(rounds):
        bare.append(bare_seconds(environment, episodes))
        began = seconds_with(children)
        simulation.evaluate(images, cases)
        shares.append(bare[-1] / (seconds_with(children) - began))
    assert set(psutil.Process().children()) == set(children), "a worker began late, and was not timed"
    micros = 1e6 * statistics.median(bare) / steps
    return f"| {task} | {steps / len(episodes):.0f} | {micros:.0f} | {statistics.median(shares):.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    print("| Task | Steps an episode | Bare µs a step | Share of bare speed |\n|---|---|---|---|")
    for task in options.tasks:
        print(measure(task, options.rounds, options.workers), flush=True)


if __name__ == "__main__":
    main()
