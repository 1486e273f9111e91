"""The default search on machines, from nothing, scored on unseen cases: docs/benchmarks.md."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import evoboard
from evoboard.templates import EXAMPLES

MACHINES = Path(__file__).with_name("machines")
CASES, UNSEEN = 2000, 1000
FIRST_SEED = 140
"""Those below it were used while the search was designed."""
HEADINGS = [
    "Machine",
    "Seeds",
    "Median cost",
    "Range",
    "Seeds that fail a case",
    "Worst case",
    "Nodes",
    "Most bytes",
]
HEADINGS += ["Seconds", "Baseline", "Its worst case", "By hand"]


def row(path: Path, options: argparse.Namespace) -> str:
    problem = evoboard.load_problem(path)

    def scored(program: evoboard.Controller | Path) -> evoboard.Score:
        return evoboard.score(problem, program, cases=CASES, seed=UNSEEN)

    results, seconds = [], []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        started = time.monotonic()
        results.append(evoboard.evolve(problem, seed=seed, seconds=options.seconds, workers=options.workers))
        seconds.append(time.monotonic() - started)
        print(f"  {path.stem}, seed {seed}: {scored(results[-1].controller)}", flush=True)
        print(f"  {evoboard.formula(results[-1].controller)}", flush=True)
    scores = [scored(each.controller) for each in results]
    costs = sorted(each.cost / CASES for each in scores)
    baseline, by_hand = scored(results[0].baseline), path.with_suffix(".lisp")
    cells = [
        path.stem,
        len(results),
        f"{statistics.median(costs):.4g}",
        f"{costs[0]:.4g} to {costs[-1]:.4g}",
        sum(each.hits < CASES for each in scores) if problem.control_task.is_continuing else "",
        f"{max(each.worst_case_cost for each in scores):.3g}",
        f"{statistics.median(each.best.size for each in results):g}",
        max(len(each.controller.image) for each in results),
        f"{statistics.median(seconds):.0f}",
        f"{baseline.cost / CASES:.4g}",
        f"{baseline.worst_case_cost:.3g}",
        f"{scored(by_hand).cost / CASES:.4g}" if by_hand.exists() else "",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--seconds", type=float, help="by default the search stops by itself")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    with tempfile.TemporaryDirectory() as folder:
        templates = [evoboard.new(Path(folder, name))[0] for name in EXAMPLES]
        for path in [*sorted(MACHINES.glob("*.py")), *templates]:
            if path.stem in options.names or not options.names:
                print(row(path, options), flush=True)


if __name__ == "__main__":
    main()
