"""What the guard adds to the first use of a plant, and to a run's end, in seconds of CPU."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import evoboard
from evoboard_sim.engine import guard
from evoboard_sim.engine.plant import Plant

REPEATS = 5


def seconds(work: Callable[..., object], *args: object) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        work(*args)
        times.append(time.process_time() - started)
    return statistics.median(times)


def main() -> None:
    print("| Plant | Translating | Guard, first use | Guard, final controller |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        balancer = evoboard.new(Path(folder, "balancer"), example="balancer")[0]
        for name in (balancer, "cart", "ant", "wall"):
            problem = evoboard.load_problem(name)
            plant = Plant(problem)
            image = evoboard.load_controller(problem.reference or "baseline", problem).image
            figures = (
                seconds(Plant, problem),
                seconds(guard.check_plant, plant),
                seconds(guard.check_controller, plant, image),
            )
            print(f"| {problem.name} | {' | '.join(f'{each:.2f} s' for each in figures)} |")


if __name__ == "__main__":
    main()
