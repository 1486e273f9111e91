"""The speed sweep: every command and its Python call, on a small job and on one ten times as large.

Times are CPU seconds, with those of any workers. A first small call fills the cache, and is not counted. The
table lists the slowest first. It needs Linux.
"""

import argparse
import contextlib
import gc
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import evoboard
from sweep_inputs import Inputs
from sweep_jobs import Job, jobs

FACTOR, MOST_TIME, MOST_MEMORY = 10, 12, 10
HEADINGS = ["Command", "Small size", "Seconds", "Large", "Python call", "Large", "Megabytes", "Large"]


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(job: Job, work: Callable[[], Any]) -> tuple[float, Any]:
    """In an empty folder."""
    job.before()
    gc.collect()  # Or an earlier row's garbage is charged to this one.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        start = cpu_time()
        result = work()
        return cpu_time() - start, result


def run_command(words: list[str]) -> float:
    """Gives its peak megabytes. They are read while it runs, as `wait4` would count this process's too."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([sys.executable, "-m", "evoboard", *words], stdout=output, stderr=output)
        kilobytes = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
            kilobytes = int(status[0]) if status else kilobytes
            time.sleep(0.05)
        if process.returncode:
            output.seek(0)
            raise evoboard.EvoboardError(output.read())
    return kilobytes / 1024


def costs(job: Job, inputs: Inputs, size: int) -> tuple[float, float, float]:
    """The seconds of the command and of the call, and the command's megabytes."""
    words = inputs.words(job.line, size)
    call_seconds, _ = timed(job, partial(job.call, size))
    seconds, megabytes = timed(job, partial(run_command, words))
    return seconds, call_seconds, megabytes


def row(job: Job, inputs: Inputs) -> tuple[float, bool, list[str]]:
    """The seconds of its longest command, whether it grows too steeply, and its cells."""
    timed(job, partial(job.call, job.size))
    small = costs(job, inputs, job.size)
    large = costs(job, inputs, FACTOR * job.size) if job.size else small
    cells = [f"`{job.line.replace(' --seed SEED', '')}`", f"{job.size:,} {job.unit}".strip() * bool(job.size)]
    for less, more, digits in zip(small, large, (1, 2, 0), strict=True):
        cells += [f"{less:.{digits}f}", f"{more:.{digits}f}" * bool(job.size)]
    limits = MOST_TIME, MOST_TIME, MOST_MEMORY
    return (
        large[0],
        any(more > most * less for less, more, most in zip(small, large, limits, strict=True)),
        cells,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="TEXT", help="only the commands that hold one of these")
    only = parser.parse_args().only
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    rows = []
    with tempfile.TemporaryDirectory() as folder, evoboard.VirtualBoard() as board:
        inputs = Inputs(Path(folder), board)
        for job in jobs(inputs):
            if not only or any(text in job.line for text in only):
                try:
                    rows.append(row(job, inputs))
                except evoboard.EvoboardError as error:
                    rows.append((math.inf, True, [f"`{job.line}`", f"failed: {error}"]))
                print(*rows[-1][2], sep="  ", file=sys.stderr)
    for cells in (HEADINGS, ["---"] * len(HEADINGS), *(each[2] for each in sorted(rows, reverse=True))):
        print(f"| {' | '.join(cells)} |")
    if steep := [cells[0] for _, is_steep, cells in rows if is_steep]:
        sys.exit(
            f"Failed, or over {MOST_TIME} times the time or {MOST_MEMORY} the memory: {'; '.join(steep)}"
        )


if __name__ == "__main__":
    main()
