"""The baseline on machines of many kinds, beside a hand design where there is one: docs/baseline.md."""

import argparse
import tempfile
import time
from pathlib import Path

import evoboard
from evoboard.templates import EXAMPLES

MACHINES = Path(__file__).with_name("machines")
CASES, SEED = 2000, 1000


def row(path: Path, seed: int) -> str:
    problem = evoboard.load_problem(path)

    def mean_cost(program: evoboard.Controller | Path) -> float:
        return evoboard.score(problem, program, cases=CASES, seed=SEED, workers=1).cost / CASES

    by_hand = path.with_suffix(".lisp")
    rival = f"{mean_cost(by_hand):.3g}" if by_hand.exists() else ""
    started = time.process_time()
    review = evoboard.review_baseline(problem, seed=seed, workers=1)
    seconds = time.process_time() - started
    cost = f"{mean_cost(review.attempt):.3g}"
    audit = "passed" if review.audit.passed else review.audit.verdict
    cells = [path.stem, review.method, str(len(review.attempt.image)), cost, rival, audit, f"{seconds:.1f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Machine | Design | Bytes | Cost | By hand | Audit | CPU seconds |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        templates = [evoboard.new(Path(folder, name))[0] for name in EXAMPLES]
        for path in [*sorted(MACHINES.glob("*.py")), *templates]:
            if path.stem in options.names or not options.names:
                print(row(path, options.seed), flush=True)


if __name__ == "__main__":
    main()
