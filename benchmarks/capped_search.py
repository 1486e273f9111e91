"""What the scripts that measure searches share."""

import argparse
import re
from pathlib import Path

import evoboard

FIRST_SEED = 10_000
"""The search was tuned on seeds below 1,000."""
UNSEEN = 1_000_000
"""The seed of the cases that results are scored on. No search here uses it."""


def search_arguments(description, seeds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help="rows whose name starts with one of these; all by default")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--seconds", type=float, default=120, help="the most that one search may take")
    parser.add_argument("--workers", type=int)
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


def print_row(cells):
    line = f"| {' | '.join(map(str, cells))} |"
    print(line, flush=True)
    return line


def write_table(page, lines):
    path = Path(__file__).parents[1] / "docs" / page
    block = "\n".join(["<!-- table -->", *lines, "<!-- end of table -->"])
    text = path.read_text(encoding="utf-8")
    path.write_text(re.sub("(?s)<!-- table -->.*<!-- end of table -->", lambda _: block, text), "utf-8")
