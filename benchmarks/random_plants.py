"""Holds random plant code to CPython, in lanes and scalar. Exits with 1 on any difference or crash."""

import argparse
import faulthandler
import gc
import math
import multiprocessing
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

# Kernels choose their cache folder on import. Workers import this file too, and inherit the folder.
if __name__ == "__main__":
    CACHE = tempfile.TemporaryDirectory()
    os.environ["EVOBOARD_CACHE"] = CACHE.name

from evoboard_sim.errors import EvoboardError
from grammar.compiled import Compiled
from grammar.judge import MODES, Outcome, Verdict, judge, run_cases
from grammar.program import CASES, Program
from grammar.reference import run_reference
from grammar.shrinker import shrink

PROGRAMS_PER_PROCESS = 1000
"""LLVM keeps some memory for every plant."""
SECONDS_PER_PROGRAM = 300
YOUNG_OBJECTS = 200_000
"""Collecting garbage as often as Python usually does would take a seventh of the time."""


def judge_seed(seed: int) -> Verdict:
    gc.set_threshold(YOUNG_OBJECTS)
    faulthandler.dump_traceback_later(SECONDS_PER_PROGRAM, exit=True)
    try:
        return judge(Program(seed))
    finally:
        faulthandler.cancel_dump_traceback_later()


def judge_seeds(seeds: range) -> dict[int, Verdict]:
    """Uses another process, so that code that kills it or never ends counts as one crash."""
    verdicts: dict[int, Verdict] = {}
    while len(verdicts) < len(seeds):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            for seed in seeds[len(verdicts) :]:
                try:
                    verdicts[seed] = process.submit(judge_seed, seed).result()
                except BrokenProcessPool:
                    verdicts[seed] = Verdict(Outcome.CRASHED, "the process died or hung")
                    break
                finally:
                    if seed in verdicts and verdicts[seed].is_fault:
                        print(verdicts[seed].report(Program(seed)), flush=True)
    return verdicts


def summarise(verdicts: dict[int, Verdict]) -> None:
    refusals: dict[str, list[int]] = {}
    for seed, verdict in verdicts.items():
        if verdict.outcome is Outcome.REFUSED:
            refusals.setdefault(re.sub(r"`.*?`|\b\w?\d+", "_", verdict.detail), []).append(seed)
    for seeds in sorted(refusals.values(), key=len, reverse=True):
        print(f"{len(seeds):6} refused like seed {seeds[0]}: {verdicts[seeds[0]].detail}")
    counts = Counter(verdict.outcome for verdict in verdicts.values())
    for outcome in Outcome:
        name = outcome.name.replace("_", " ")
        print(f"{counts[outcome]:6} {name if Verdict(outcome).is_fault else name.lower()}")


def show(program: Program) -> None:
    print(program.source)
    starts = [program.start(case) for case in range(CASES)]
    found = {}
    with program.imported() as module:
        expected = run_reference(program, module, starts)
        for mode, in_lanes in MODES.items() if expected else ():
            try:
                found[mode] = run_cases(Compiled(program, module, starts, in_lanes), expected)
            except EvoboardError as error:
                print(f"{mode}: {error}")
    print("numbers:", ", ".join(program.labels))
    for case, reference in expected.items():
        print(f"case {case}: {starts[case]}")
        rows = {"CPython": reference.error or reference.numbers} | {mode: found[mode][case] for mode in found}
        for name, row in rows.items():
            print(f"  {name:8}", row if isinstance(row, str) else " ".join(f"{each:.10g}" for each in row))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--show", type=int, metavar="SEED", help="print one program and its results")
    parser.add_argument("--shrink", type=int, metavar="SEED", nargs="+", help="cut faulty programs down")
    options = parser.parse_args()
    if options.show is not None:
        program = Program(options.show)
        show(program)
        verdicts = {program.seed: judge(program)}
        print(verdicts[program.seed].outcome.name, verdicts[program.seed].detail)
    elif options.shrink:
        verdicts = {}
        for seed in options.shrink:
            program = shrink(Program(seed))
            verdicts[seed] = judge(program)
            print(verdicts[seed].report(program), flush=True)
    else:
        seeds = range(options.first, options.first + options.count)
        size = max(1, min(PROGRAMS_PER_PROCESS, math.ceil(len(seeds) / options.workers)))
        with ThreadPoolExecutor(options.workers) as threads:
            batches = threads.map(judge_seeds, [seeds[at : at + size] for at in range(0, len(seeds), size)])
            verdicts = {seed: verdict for batch in batches for seed, verdict in batch.items()}
        summarise(verdicts)
    return int(any(verdict.is_fault for verdict in verdicts.values()))


if __name__ == "__main__":
    sys.exit(main())
