"""Ten times the work through each command, warm. Start-up is taken out by timing the Python calls."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import evoboard

OPTIMAL = "(GT (* -1 X) (* V (ABS V)))"


def program_of(leaves: int) -> str:
    """A balanced tree with no repeated subtree."""
    terms = [f"(* {'XV'[at % 2]} {at / leaves - 0.5:.4f})" for at in range(leaves)]
    while len(terms) > 1:
        pairs = [terms[at : at + 2] for at in range(0, len(terms), 2)]
        terms = [f"(+ {' '.join(pair)})" if len(pair) == 2 else pair[0] for pair in pairs]
    return terms[0]


def work(folder: Path) -> dict[str, Callable[[int], object]]:
    def evolve(name: str, **settings: object) -> object:
        return evoboard.evolve(name, seed=1, generations=8, test_cases=0, validation_cases=0, **settings)

    return {
        "evolve cart, population 1,000": lambda k: evolve("cart", population=1000 * k),
        "evolve cart, Koza, population 1,000": lambda k: evolve("cart", preset="koza", population=1000 * k),
        "evolve cart, 64 cases": lambda k: evolve("cart", population=1000, cases=64 * k),
        "evolve wall, population 1,000": lambda k: evolve("wall", population=1000 * k, polish=10**9),
        "evolve mux, population 1,000": lambda k: evolve("mux", population=1000 * k),
        "score cart, 20,000 cases": lambda k: evoboard.score("cart", OPTIMAL, cases=20_000 * k),
        "score cart, 1,000 nodes": lambda k: evoboard.score("cart", program_of(250 * k), cases=200),
        "score cart on a board, 40 cases": lambda k: evoboard.score(
            "cart", OPTIMAL, cases=40 * k, port="virtual"
        ),
        "compile and simplify, 1,000 nodes": lambda k: evoboard.compile(
            "cart", program_of(250 * k), simplify=True
        ),
        "export, 1,000 nodes": lambda k: evoboard.export_controller(
            evoboard.compile("cart", program_of(250 * k)), folder / "law.h"
        ),
        "effort mux, 4 runs": lambda k: evoboard.effort(
            evoboard.load_problem("mux", inputs=6), 4 * k, baseline=0
        ),
        "report, 30 generations": lambda k: evoboard.report(
            evoboard.evolve("cart", seed=1, generations=30 * k)
        ),
    }


def measure(action: Callable[[int], object], factor: int) -> tuple[float, int]:
    """Seconds, and the peak of what Python and NumPy allocate."""
    start = time.perf_counter()
    action(factor)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    action(factor)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def main() -> None:
    print("| Work | Seconds | Ten times the work: time | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, action in work(Path(folder)).items():
            action(1)
            (seconds, peak), (more_seconds, higher_peak) = measure(action, 1), measure(action, 10)
            print(
                f"| {name} | {seconds:.2f} | {more_seconds / seconds:.1f} | {higher_peak / peak:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
