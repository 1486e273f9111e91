"""The speed sweep: every command, every problem, and ten times the work. Each table lists the worst first.

The cache starts empty, so a row's cold run pays for what no earlier row compiled. For all of one command's
cold time, pick it with `--only`. Run it on an idle machine.
"""

import argparse
import contextlib
import gc
import os
import resource
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import evoboard

MOST_TIME, MOST_MEMORY = 12, 10
EVALUATIONS = 400

Row = tuple[float, list[str]]
"""How bad it is, and its cells."""


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Sweep:
    def __init__(self, options: argparse.Namespace, folder: Path, stack: contextlib.ExitStack) -> None:
        self.only, self.clock = options.only, cpu_time if options.cpu else time.perf_counter
        self.cold_calls = options.cold_calls
        if not options.warm:
            os.environ["EVOBOARD_CACHE"] = str(folder / "cache")
        # Kernels choose their cache as they are imported.
        import sweep_jobs

        self.jobs = sweep_jobs
        self.inputs = sweep_jobs.Inputs(folder, stack.enter_context(sweep_jobs.VirtualBoard()))
        self.too_steep: list[str] = []

    def wants(self, name: str) -> bool:
        return not self.only or any(text in name for text in self.only)

    def timed(
        self, call: Callable[[], Any], before: Callable[[], object] = lambda: None
    ) -> tuple[float, Any]:
        before()
        gc.collect()  # Or an earlier row's garbage is charged to this one.
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            start = self.clock()
            result = call()
            return self.clock() - start, result

    def median_seconds(self, call: Callable[[], Any]) -> float:
        return median(self.timed(call)[0] for _ in range(3))

    def commands(self) -> Iterator[Row]:
        """Command | Cold, s | Warm, s | Its Python call, s"""
        for line, call, before in self.jobs.commands(self.inputs):
            if self.wants(line):
                command = partial(self.jobs.command, *self.inputs.words(line))
                # A process loads a kernel once, so only the second call shows the work alone.
                runs = (call, command, call) if self.cold_calls and call else (command, command, call, call)
                cold, warm, *calls = (self.timed(each, before)[0] for each in runs if each)
                yield warm, [f"`{line}`", f"{cold:.2f}", f"{warm:.2f}", f"{calls[-1]:.2f}" if calls else ""]

    def problems(self) -> Iterator[Row]:
        """Problem | Score: cold, s | Warm, s | Evolve, s | Of that, searching | Search, ns a node-step"""
        evoboard.evolve("cart", generations=3)  # Compiles the kernels, which are no one problem's cost.
        for name, load in self.jobs.problems(self.inputs).items():
            if self.wants(name):
                program = self.jobs.any_program(load())
                first, again = (self.timed(lambda: evoboard.score(load(), program))[0] for _ in range(2))  # noqa: B023
                evolve = partial(evoboard.evolve, seed=self.jobs.SEED, evaluations=EVALUATIONS)
                start = time.perf_counter()
                seconds, result = self.timed(partial(evolve, load()))
                share = result.seconds / (time.perf_counter() - start)
                pace = share * seconds / result.node_steps * 1e9
                cells = (f"{each:.2f}" for each in (first, again, seconds))
                yield seconds, [name, *cells, f"{share:.0%}", f"{pace:.2f}"]

    def scale(self) -> Iterator[Row]:
        """Work | Seconds | Megabytes | Ten times the work: time | Memory"""
        for name, work in self.jobs.scalable(self.inputs).items():
            if self.wants(name):
                small, large = (partial(work, factor) for factor in self.jobs.FACTORS)
                self.timed(small)
                # Tracing slows a call, so it has runs of its own.
                peak, higher_peak = (self.timed(partial(peak_bytes, each))[1] for each in (small, large))
                seconds, more_seconds = (self.median_seconds(each) for each in (small, large))
                slower, larger = more_seconds / seconds, higher_peak / peak
                excess = max(slower / MOST_TIME, larger / MOST_MEMORY)
                self.too_steep += [name] * (excess > 1)
                yield excess, [name, f"{seconds:.3f}", f"{peak / 1e6:.1f}", f"{slower:.1f}", f"{larger:.1f}"]


def peak_bytes(call: Callable[[], object]) -> int:
    """Of what Python and NumPy allocate. A process's own peak would be mostly its libraries."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


PARTS = {part.__name__: part for part in (Sweep.commands, Sweep.problems, Sweep.scale)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}")
    parser.add_argument("--only", action="append", metavar="TEXT", help="rows whose name holds this")
    parser.add_argument("--warm", action="store_true", help="use the usual cache, not an empty one")
    parser.add_argument("--cold-calls", action="store_true", help="give the cold run to the Python call")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{unknown.pop()} is not one of {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        sweep = Sweep(options, Path(folder), stack)
        for name in options.parts or PARTS:
            rows, headings, start = [], str(PARTS[name].__doc__).split(" | "), sweep.clock()
            for row in PARTS[name](sweep):
                rows.append(row)
                print(*row[1], sep="  ", file=sys.stderr)
            for cells in (headings, ["---"] * len(headings), *(row[1] for row in sorted(rows, reverse=True))):
                print(f"| {' | '.join(cells)} |")
            print(f"\nThe part `{name}` took {sweep.clock() - start:.0f} s.\n", flush=True)
    if sweep.too_steep:
        sys.exit(f"Over {MOST_TIME} times the time or {MOST_MEMORY} the memory: {'; '.join(sweep.too_steep)}")


if __name__ == "__main__":
    main()
