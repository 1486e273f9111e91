"""Evolve on each compiled twin with the default search, then score the saved .evb in Gymnasium itself.

Exits with 1 if a target is missed.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import evoboard
from capped_search import (
    UNSEEN,
    capped_search,
    finish,
    is_wanted,
    print_row,
    search_arguments,
    side_by_side,
)
from evoboard_sim.gym.problem import TWINS

TARGETS = {
    "CartPole-v1": 500,
    "Pendulum-v1": -142,
    "MountainCar-v0": -101,
    "MountainCarContinuous-v0": 99.0,
    "Acrobot-v1": -66,
}
MOST_BYTES = 128


def one_seed(task, arguments, seed):
    """Mean return, bytes and seconds."""
    # Nothing beats a return of 500, so that search may stop when it runs out of patience.
    patience = {} if task == "CartPole-v1" else {"patience": None}
    result = capped_search(TWINS[task], seed, arguments, max_bytes=MOST_BYTES, **patience)
    controller = result.controller
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "best.evb")
        controller.save(file)
        score = evoboard.score(f"gym:{task}", file, cases=arguments.episodes, seed=UNSEEN)
    mean = score.raw / score.cases
    print(f"{task}, seed {seed}: {mean:.2f} {controller.program}", file=sys.stderr)
    return mean, len(controller.image), result.seconds


def main():
    parser = search_arguments(__doc__, seeds=5)
    parser.add_argument("--episodes", type=int, default=2000)
    arguments = parser.parse_args()
    headings = ["Task", "Target", "Median return", "Worst seed", "Most bytes", "Median seconds"]
    lines, missed = [print_row(headings), print_row(["---"] * len(headings))], []
    for task, target in TARGETS.items():
        if is_wanted(task, arguments):
            runs = side_by_side(partial(one_seed, task, arguments), arguments.seeds, arguments)
            returns, sizes, seconds = zip(*runs, strict=True)
            figures = f"{median(returns):.2f}", f"{min(returns):.2f}", max(sizes), f"{median(seconds):.1f}"
            lines.append(print_row([task, target, *figures]))
            missed += [task] * (median(returns) < target or max(sizes) > MOST_BYTES)
    method = (
        f"{arguments.seeds} seeds, each cut off after {arguments.seconds:g} s, "
        f"and scored over {arguments.episodes:,} unseen episodes."
    )
    finish("gymnasium.md", lines, method, missed, arguments)


if __name__ == "__main__":
    main()
