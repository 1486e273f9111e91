"""Every Koza problem under the Koza preset and the default search, and the default search's targets.

Scores are medians over seeds, on unseen cases where a problem has any. Exits with 1 if a target is missed.
"""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from statistics import median

import evoboard
from capped_search import (
    FIRST_SEED,
    UNSEEN,
    capped_search,
    finish,
    is_wanted,
    print_row,
    search_arguments,
    side_by_side,
)

SHARE_OF_SEEDS = 0.8
PUBLISHED_EFFORTS = {"quartic": 162_500, "mux, 6 inputs": 160_000}


@dataclass
class Row:
    name: str
    measure: str
    published: str = "none confirmed"
    parameters: dict = field(default_factory=dict)
    cases: int | None = None
    per: int | None = None
    """Give the score per this many cases, not in total."""
    target: str = ""
    is_met: Callable | None = None
    """Takes the result's score and the reference controller's."""
    settings: dict = field(default_factory=dict)

    def problem(self):
        return evoboard.load_problem(self.name.split(",")[0], **self.parameters)

    def score(self, program, arguments):
        return evoboard.score(
            self.problem(), program, cases=self.cases, seed=UNSEEN, workers=arguments.workers
        )

    def value(self, score):
        return score.raw / score.cases * self.per if self.per else score.raw


def all_hits(count):
    return {"target": f"{count:,} hits", "is_met": lambda found, _: found.hits == count}


NEAR_OPTIMAL = "within 1% of optimal"
PER_CASE = {"cases": 10_000, "per": 1}
LIZARD = {"cases": 7200, "per": 72, "target": NEAR_OPTIMAL}
LIZARD["is_met"] = lambda found, optimal: found.raw >= 0.99 * optimal.raw
ROWS = [
    Row("cart", "seconds", "2.02 (textbook rule)", **PER_CASE),
    Row("ant", "pellets", "89"),
    Row("ant, Los Altos", "pellets", "157", {"trail": "los-altos"}),
    Row("wall", "tiles"),
    Row("box", "feet left", **all_hits(4)),
    Row(
        "broom, example 1",
        "seconds",
        "1.51",
        **PER_CASE,
        target="at most 1.51",
        is_met=lambda found, _: found.raw / found.cases <= 1.51,
    ),
    Row("broom, example 2", "seconds", "1.76", {"example": 2}, **PER_CASE),
    Row(
        "truck",
        "squared error",
        "7.41",
        target="8 hits, below 7.41",
        is_met=lambda found, _: found.hits == 8 and found.raw < 7.41,
    ),
    Row("blocks", "cases", "166", **all_hits(166)),
    Row(
        "pursuit",
        "steps",
        **PER_CASE,
        target=NEAR_OPTIMAL,
        is_met=lambda found, optimal: found.raw <= 1.01 * optimal.raw,
    ),
    Row("lizard, example 1", "insects", "1,652", **LIZARD),
    Row("lizard, example 2", "insects", parameters={"example": 2}, **LIZARD),
    Row("forage", "pellets", "144", cases=1, **all_hits(144)),
    Row("collect", "distance", "1,667", cases=10, per=1),
    Row("maze", "points", "9,420 (another maze)"),
    Row("arm", "distance"),
    Row("quartic", "error", "0", cases=2000, per=20),
    Row("mux, 6 inputs", "rows", "64", {"inputs": 6}),
    Row("mux, 11 inputs", "rows", "2,048", **all_hits(2048)),
    Row("majority", "rows", "8"),
    Row("parity, 4 inputs", "rows"),
    Row(
        "parity, 7 inputs, ADFs", "rows", parameters={"inputs": 7}, settings={"adfs": (2, 2)}, **all_hits(128)
    ),
]


def one_seed(number, preset, arguments, seed):
    """The score, bytes and seconds of one search of ROWS[number]."""
    row = ROWS[number]
    result = capped_search(row.problem(), seed, arguments, preset=preset, **row.settings)
    score = row.score(result.controller, arguments)
    print(f"{row.name}, {preset}, seed {seed}: {row.value(score):.5g}, {result.stopped}", file=sys.stderr)
    return score, len(result.controller.image), result.seconds


def measure(row, arguments):
    """The row's cells, and whether its target is met."""
    problem = row.problem()
    if not row.is_met:
        arguments = Namespace(**vars(arguments) | {"seconds": arguments.other_seconds})

    def runs(preset, seeds):
        results = side_by_side(partial(one_seed, ROWS.index(row), preset, arguments), seeds, arguments)
        scores = [score for score, *_ in results]
        return results, scores, f"{median(map(row.value, scores)):,.4g}" if scores else "not run"

    *_, koza = runs("koza", arguments.koza_seeds)
    results, scores, default = runs("default", arguments.seeds if row.is_met else arguments.other_seeds)
    verdict, is_met = "", True
    if row.is_met:
        reference = problem.reference and row.score(problem.reference, arguments)
        successes = sum(row.is_met(each, reference) for each in scores)
        verdict, is_met = (
            f"{row.target}: {successes} of {len(scores)}",
            successes >= SHARE_OF_SEEDS * len(scores),
        )
    elif row.name in PUBLISHED_EFFORTS and arguments.effort_runs:
        effort = evoboard.effort(
            problem,
            arguments.effort_runs,
            seed=FIRST_SEED,
            baseline=0,
            evaluations=50_000,
            workers=arguments.workers,
        ).effort
        most = PUBLISHED_EFFORTS[row.name] // 5
        verdict = f"effort at most {most:,}: " + (f"{effort:,}" if effort else "never solved")
        is_met = bool(effort) and effort <= most
    size = median(size for _, size, _ in results)
    seconds = median(seconds for *_, seconds in results)
    return [
        row.name,
        row.measure,
        row.published,
        koza,
        default,
        f"{size:.0f}",
        f"{seconds:.1f}",
        verdict,
    ], is_met


def main():
    parser = search_arguments(__doc__, seeds=10)
    parser.add_argument("--other-seeds", type=int, default=3, help="for rows with no target")
    parser.add_argument("--other-seconds", type=float, default=15)
    parser.add_argument("--koza-seeds", type=int, default=3)
    parser.add_argument("--effort-runs", type=int, default=50)
    parser.add_argument("--targets", action="store_true", help="only the rows that have a target")
    arguments = parser.parse_args()
    headings = [
        "Problem",
        "Score",
        "Published",
        "Koza preset",
        "Default search",
        "Bytes",
        "Seconds",
        "Target",
    ]
    lines, missed = [print_row(headings), print_row(["---"] * len(headings))], []
    for row in ROWS:
        has_target = row.is_met or row.name in PUBLISHED_EFFORTS
        if is_wanted(row.name, arguments) and (has_target or not arguments.targets):
            cells, is_met = measure(row, arguments)
            lines.append(print_row(cells))
            missed += [row.name] * (not is_met)
    method = (
        f"Rows with a score as their target: medians of {arguments.seeds} seeds, cut off after "
        f"{arguments.seconds:g} s. Other rows: {arguments.other_seeds} seeds and "
        f"{arguments.other_seconds:g} s. Koza preset: {arguments.koza_seeds} seeds, with the same cut-offs."
    )
    finish("koza-problems.md", lines, method, missed, arguments)


if __name__ == "__main__":
    main()
