"""Cart evaluation on one core beside Kozax on the CPU: same programs, same cases.

Kozax is no dependency. Give it an environment of its own, and pass that environment's Python:

    python -m venv kozax-env && kozax-env/bin/pip install kozax==0.1.5
    python benchmarks/kozax_peer.py kozax-env/bin/python

Kozax pads every tree to the longest, so each row keeps only the programs up to some size; its default is 15.
Its time leaves out JAX's compiling. Evoboard's includes compiling the programs to bytecode.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

import numpy as np

from evaluation import STEP_TOLERANCE, sample_programs, timed
from evoboard.search.context import SearchContext
from evoboard.trees.notation import to_text
from evoboard.trees.programs import Programs
from evoboard.trees.syntax import read_forms
from evoboard_sim.engine.plant import Plant
from evoboard_sim.problems import load_problem

HEADING = """| Most nodes | Programs | Mean nodes | Evoboard, M node-steps/s | Kozax | Times faster |
|---|---|---|---|---|---|"""


def compare(
    python: str, context: SearchContext, programs: Programs, starts: list[list[float]], repeats: int
) -> str:
    forms = [
        read_forms(to_text(context.breeder.language, programs.program(at)))[0] for at in range(programs.total)
    ]
    postfix = [
        form.fold(lambda form, parts: [*(name for part in parts for name in part), form.name])
        for form in forms
    ]
    job = json.dumps({"programs": postfix, "starts": starts, "repeats": repeats})
    command = [python, Path(__file__).with_name("kozax_cart.py")]
    answer = subprocess.run(command, input=job, stdout=subprocess.PIPE, text=True, check=True).stdout
    theirs = json.loads(answer.splitlines()[-1])
    ours, seconds = timed(lambda: context.score(programs), 51)
    our_work, their_work = ours.sizes @ ours.scores.steps, ours.sizes @ np.array(theirs["steps"])
    if abs(their_work / our_work - 1) > STEP_TOLERANCE:
        raise SystemExit(f"Kozax simulated {their_work:,.0f} node-steps and Evoboard {our_work:,}")
    our_rate, their_rate = our_work / seconds / 1e6, their_work / theirs["seconds"] / 1e6
    return (
        f"| {ours.sizes.max()} | {programs.total} | {ours.sizes.mean():.1f} | {our_rate:,.0f} "
        f"| {their_rate:.1f} | **{our_rate / their_rate:.0f}** |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="the Python that has Kozax")
    parser.add_argument("--most-nodes", type=int, nargs="+", default=[15, 31, 63])
    parser.add_argument("--programs", type=int, default=500, help="drawn before the longer ones are left out")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    # Kozax's process inherits the one core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cart = load_problem("cart")
    context, programs = sample_programs(cart, options.programs, options.seed)
    starts = Plant(cart).states(context.cases)[["x", "v"]].tolist()
    print(HEADING)
    for most in options.most_nodes:
        kept = programs.take(np.flatnonzero(np.diff(programs.starts) <= most))
        print(compare(options.python, context, kept, starts, options.repeats), flush=True)


if __name__ == "__main__":
    main()
