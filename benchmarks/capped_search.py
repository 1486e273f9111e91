"""What the scripts that measure searches share."""

import argparse
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import evoboard
from evoboard_sim.engine.threads import available_cores

FIRST_SEED = 10_000
"""The search was tuned on seeds below 1,000."""
UNSEEN = 1_000_000
"""The seed of the cases that results are scored on. No search here uses it."""


def search_arguments(description, seeds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help="rows whose name starts with one of these; all by default")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--seconds", type=float, default=120, help="the most that one search may take")
    parser.add_argument("--workers", type=int, default=1, help="for each search; seeds share the other cores")
    parser.add_argument("--write", action="store_true", help="replace the table in the docs")
    return parser


def is_wanted(name, arguments):
    return name.startswith(tuple(arguments.only) or "")


def capped_search(problem, seed, arguments, **changes):
    """The search stops by its own rules. Giving it `seconds` would turn its patience off."""

    def stop_when_late(progress):
        if progress.seconds >= arguments.seconds:
            raise KeyboardInterrupt

    result = evoboard.evolve(
        problem, seed=seed, workers=arguments.workers, progress=stop_when_late, **changes
    )
    if result.stopped == "interrupted" and result.seconds < arguments.seconds:
        raise KeyboardInterrupt
    return result


def side_by_side(function, seeds, arguments):
    """`function(seed)` for each seed, in as many processes as there are cores for."""
    with ProcessPoolExecutor(
        max(available_cores() // arguments.workers, 1), get_context("spawn")
    ) as processes:
        return list(processes.map(function, range(FIRST_SEED, FIRST_SEED + seeds)))


def print_row(cells):
    line = f"| {' | '.join(map(str, cells))} |"
    print(line, flush=True)
    return line


def finish(page, lines, method, missed, arguments):
    """Replace the table in the docs if asked to, and fail if a target was missed."""
    if arguments.write:
        path = Path(__file__).parents[1] / "docs" / page
        method += f" Each search had {arguments.workers} core{'s' * (arguments.workers > 1)}."
        block = "\n".join(["<!-- table -->", *lines, "", method, "<!-- end of table -->"])
        text = path.read_text(encoding="utf-8")
        path.write_text(re.sub("(?s)<!-- table -->.*<!-- end of table -->", lambda _: block, text), "utf-8")
    sys.exit(f"Targets missed: {'; '.join(missed)}" if missed else 0)
