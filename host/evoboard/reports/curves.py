"""Charts of a search: its generations, its front, and the effort of many runs."""

import csv
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Colour, Mark, Style, apart, box, stairs, xy
from evoboard.runs.effort import Effort
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats

MOST_ROWS, MOST_ISLANDS, MOST_BARS = 400, 4, 30
WIDE_RANGE = 15
GAP_TO_ZERO = 0.2
"""As a share of the height that the other costs take up."""

Row = Mapping[str, Any]


def thinned(items: Sequence[Any], most: int = MOST_ROWS) -> list[Any]:
    """Evenly spread, with the first and the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]


def by_island(rows: Sequence[Row]) -> list[list[Row]]:
    islands = [[row for row in rows if row["island"] == island] for island in range(MOST_ISLANDS)]
    return [thinned(each) for each in islands if each]


def read_statistics(path: Path) -> list[list[Row]]:
    """Only the rows to draw are parsed, so that a long run's report is as quick as a short one's."""
    starts: dict[bytes, list[int]] = {str(island).encode(): [] for island in range(MOST_ISLANDS)}
    try:
        with path.open("rb") as file:
            header = file.readline()
            position = len(header)
            for line in file:
                if line.endswith(b"\n") and (island := line.partition(b",")[0]) in starts:
                    starts[island].append(position)
                position += len(line)

            def lines(positions: list[int]) -> list[str]:
                return [(file.seek(at), file.readline())[1].decode("utf-8-sig") for at in [0, *positions]]

            return [list(csv.DictReader(lines(thinned(each)))) for each in starts.values() if each]
    except FileNotFoundError:
        return []
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise EvoboardError(f"cannot read {path} ({error}); restore or delete it") from error


def cost_axis(marks: Sequence[Mark], label: str = "cost per case") -> Axis:
    """Logarithmic if the costs span a wide range."""
    costs = np.concatenate([mark.points[:, 1] for mark in marks])
    costs = costs[np.isfinite(costs)]
    positive = costs[costs > 0]
    if not len(positive) or costs.min() < 0 or positive.max() <= WIDE_RANGE * positive.min():
        return Axis(label)
    below_all = float(positive.min() * (positive.min() / positive.max()) ** GAP_TO_ZERO)
    return Axis(label, log=True, zero_at=below_all if costs.min() == 0 else None)


def was_restarted(islands: Sequence[Sequence[Row]]) -> bool:
    return any(int(rows[-1]["restarts"]) for rows in islands)


def _per_case(column: str) -> Callable[[Row], float]:
    return lambda row: float(row[column]) / int(row["cases"])


def generation_charts(islands: Sequence[Sequence[Row]]) -> dict[str, Chart]:
    def curve(value: Callable[[Row], Any], colour: Colour, label: str = "") -> Mark:
        parts = [np.array([(row["generation"], value(row)) for row in rows], float) for rows in islands]
        style: Style = "line" if len(parts[0]) > 1 else "dots"
        return Mark(
            np.vstack([apart(part) for part in parts]), colour, style, 1.5 if style == "line" else 8, label
        )

    x, best = Axis("generation", whole=True), _per_case("best_cost")
    fitness = [curve(_per_case("mean_cost"), "grey", "mean"), curve(best, "blue", "best")]
    rows = sorted((row for each in islands for row in each), key=lambda row: int(row["generation"]))
    if was_restarted(islands):
        generations, costs = np.array([(row["generation"], best(row)) for row in rows], float).T
        fitness.append(Mark(xy(generations, np.minimum.accumulate(costs)), "orange", label="best so far"))
    # The last generation may be a fresh start, so show the latest that held the best program.
    peak = min(reversed(rows), key=best)
    variety = [
        curve(lambda row: 100 * float(row["variety"]), "grey", "programs without a copy"),
        curve(lambda row: 100 * float(row["distinct_costs"]), "blue", "distinct scores"),
    ]
    size = [
        curve(itemgetter("mean_size"), "grey", "mean"),
        curve(itemgetter("best_size"), "blue", "of the best"),
    ]
    return {
        "fitness": Chart("Fitness: lower is better", fitness, x, cost_axis(fitness)),
        "size": Chart("Size", size, x, Axis("nodes")),
        "variety": Chart("Variety", variety, x, Axis("% of the population", (0, 104))),
        "hits": _hits_chart(rows[0], peak),
    }


def _hits_chart(first: Row, last: Row) -> Chart:
    counts = [
        np.array([pair.split(":") for pair in row["hits_histogram"].split()[1:]], float)
        for row in (first, last)
    ]
    low, high = min(each[:, 0].min() for each in counts), max(each[:, 0].max() for each in counts)
    width = np.ceil((high - low + 1) / MOST_BARS)
    edges = np.arange(low, high + width + 1, width) - 0.5
    marks, tallest = [], 0.0
    sides: list[tuple[Row, Colour, float]] = [(first, "grey", 0.08), (last, "blue", 0.5)]
    for (row, colour, offset), (hits, members) in zip(sides, (each.T for each in counts), strict=True):
        shares = 100 * np.histogram(hits, edges, weights=members)[0] / members.sum()
        lefts, tallest = edges[:-1] + offset * width, max(tallest, shares.max())
        bars = [box(left, 0, left + 0.42 * width, share) for left, share in zip(lefts, shares, strict=True)]
        marks.append(Mark(apart(bars), colour, "fill", label=f"generation {int(row['generation']):,}"))
    x = Axis("hits", (edges[0], max(edges[-1], edges[0] + 4)), whole=True)
    return Chart("Hits", marks, x, Axis("% of the population", (0, 1.05 * tallest)))


def front_chart(result: Row) -> Chart:
    def points(members: Sequence[Row], part: str | None = None) -> Floats:
        scores = [(each["bytes"], each[part] if part else each) for each in members]
        rows = [(size, score["cost"], score["cases"]) for size, score in scores if score]
        sizes, costs, cases = np.array(rows, float).reshape(-1, 3).T
        return xy(sizes, costs / cases)

    training = points(result["front"])
    marks = [
        Mark(stairs(*training.T), "sky"),
        Mark(points([result]), "orange", "dots", 16, "chosen"),
        Mark(training, "blue", "dots", 8, "training"),
    ]
    if result["validation"]:
        marks.append(Mark(points(result["front"], "validation"), "green", "dots", 5, "validation"))
    return Chart("Cost by size: lower is better", marks, Axis("bytes", whole=True), cost_axis(marks))


def effort_charts(effort: Effort) -> list[Chart]:
    least = [point for point in effort.curve if point.effort == effort.effort]
    curve = sorted({*thinned(effort.curve), *least}, key=lambda point: point.evaluations)
    counts = [point.evaluations for point in curve]
    success = stairs([0, *counts], [0, *(100 * point.success for point in curve)])
    marks = [
        Mark(xy(counts, [point.effort for point in curve]), "blue", label="effort"),
        Mark(xy([point.evaluations for point in least], effort.effort or 0), "orange", "dots", 10, "least"),
    ]
    if effort.random_search and effort.random_search.effort and counts:
        blind = xy([0, counts[-1]], effort.random_search.effort)
        marks.append(Mark(blind, "grey", "dashed", 1.5, "random search"))
    x, title = Axis("evaluations per run"), f"{effort.solved:,} of {effort.runs:,} runs solved"
    return [
        Chart(title, [Mark(success, "blue")], x, Axis("% solved", (-2, 102))),
        Chart("Effort for 99% certainty", marks, x, cost_axis(marks, "evaluations in all")),
    ]
