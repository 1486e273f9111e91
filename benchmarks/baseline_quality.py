"""The baseline on machines of many kinds, beside a hand design where there is one: docs/baseline.md."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import evoboard
from evoboard.templates import EXAMPLES

MACHINES = Path(__file__).with_name("machines")
CASES, SEED = 2000, 1000


def row(path: Path, seeds: int) -> str:
    problem = evoboard.load_problem(path)

    def mean_cost(program: evoboard.Controller | Path) -> float:
        return evoboard.score(problem, program, cases=CASES, seed=SEED, workers=1).cost / CASES

    by_hand = path.with_suffix(".lisp")
    rival = f"{mean_cost(by_hand):.3g}" if by_hand.exists() else ""
    costs, seconds, reviews = [], [], []
    for seed in range(seeds):
        started = time.process_time()
        reviews.append(evoboard.review_baseline(problem, seed=seed, workers=1))
        seconds.append(time.process_time() - started)
        costs.append(mean_cost(reviews[-1].attempt))
    passed = sum(not each.caveat for each in reviews)
    first = reviews[0]
    cells = [path.stem, first.method, len(first.attempt.image), f"{costs[0]:.3g}", f"{max(costs):.3g}", rival]
    return f"| {' | '.join(map(str, cells))} | {passed} of {seeds} | {statistics.median(seconds):.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Machine | Design | Bytes | Cost | Worst seed | By hand | Audits passed | CPU seconds |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        templates = [evoboard.new(Path(folder, name))[0] for name in EXAMPLES]
        for path in [*sorted(MACHINES.glob("*.py")), *templates]:
            if path.stem in options.names or not options.names:
                print(row(path, options.seeds), flush=True)


if __name__ == "__main__":
    main()
