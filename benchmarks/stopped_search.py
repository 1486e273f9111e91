"""Evoboard's side of time_to_controller.py: the default search, stopped by Ctrl-C once it is good enough.

It takes its task as JSON, and prints the CPU seconds and the unseen cost for each mark. The search is forked
to be stopped, so that one run serves every mark, and a result that falls short need not be bred again.
"""

import json
import os
import sys
import time

import evoboard


def run(machine: str, seed: int, marks: list[float], cases: int, unseen: int, most_seconds: float) -> None:
    problem = evoboard.load_problem(machine)
    outcomes, (reader, writer), stopped_at = [], os.pipe(), 0.0

    def progress(now: evoboard.Progress) -> None:
        nonlocal stopped_at
        stopped_at = time.process_time()
        is_late = stopped_at >= most_seconds
        if not is_late and now.best.cost / now.best.cases > marks[len(outcomes)]:
            return
        if not (child := os.fork()):
            raise KeyboardInterrupt
        if os.waitpid(child, 0)[1]:
            sys.exit("The stopped search gave no result.")
        seconds, cost = json.loads(os.read(reader, 1000))
        outcomes.extend((seconds, cost) for mark in marks[len(outcomes) :] if cost <= mark or is_late)
        if len(outcomes) == len(marks):
            print(json.dumps(outcomes))
            sys.exit()

    # Only a fork gets past this call, with its result chosen and audited, and its own clock.
    result = evoboard.evolve(problem, seed=seed, evaluations=10**9, workers=1, progress=progress)
    seconds = stopped_at + time.process_time()
    cost = evoboard.score(problem, result.controller, cases=cases, seed=unseen).cost / cases
    os.write(writer, json.dumps([seconds, cost]).encode())


run(**json.loads(sys.argv[1]))
