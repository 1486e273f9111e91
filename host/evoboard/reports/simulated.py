"""The report on a search against the simulator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from evoboard.compiling import ProblemLike
from evoboard.controller import Controller
from evoboard.reports.content import Content, Section, Table, controller_section, formula_of, summary_of
from evoboard.reports.curves import front_chart, generation_charts, was_restarted
from evoboard.reports.drawing import number
from evoboard.reports.hardware import board_section, cannot_use_board
from evoboard.reports.replay import MOST_FRAMES, Replay, replay_of
from evoboard.reports.runs import Run, problem_for
from evoboard.scoring import Score
from evoboard.seeds import TEST, TRAINING, stream
from evoboard_sim.evaluator import HITS, RAW, Images, Integers, Scores
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import Simulation, simulation_of

ENDINGS = {
    "solved": "solved",
    "patience": "no longer improving",
    "interrupted": "interrupted",
    "seconds": "out of time",
}
COLUMNS = ("", "cases", "mean raw score", "mean cost", "worst cost", "hits")
ScoreFields = Mapping[str, Any]


def _mean(score: ScoreFields, name: str) -> float | None:
    return None if score[name] is None else float(score[name] / score["cases"])


def score_table(scores: Mapping[str, ScoreFields | None]) -> Table:
    rows = [
        (
            name,
            f"{score['cases']:,}",
            *map(number, (_mean(score, "raw"), _mean(score, "cost"), score["worst_case_cost"])),
            f"{score['hits']:,}",
        )
        for name, score in scores.items()
        if score
    ]
    return [COLUMNS, *rows]


def _rival(result: ScoreFields) -> str:
    """A baseline stands in for a missing reference. Runs of 0.1.0 have a baseline only then."""
    baseline = result.get("baseline")
    stands_in = baseline and baseline.get("score", result["reference"]) == result["reference"]
    return "tuned baseline" if stands_in else "reference"


def results_section(run: Run) -> Section:
    result, cases = run.fields, "unseen" if run.fields["test"] else "training"
    scores = {
        "Evolved, training cases": result,
        "Evolved, validation cases": result["validation"],
        "Evolved, unseen cases": result["test"],
        f"Tuned baseline, {cases} cases": result.get("baseline", {}).get("score"),
        f"{_rival(result).capitalize()}, {cases} cases": result["reference"],
    }
    notes = [
        "The unseen cases played no part in the search or in choosing the result."
        if result["test"]
        else "This run has no unseen cases, so these figures say nothing about other starts.",
        "The raw score is in the problem's own units. A lower cost is better.",
    ]
    if caveat := result.get("baseline", {}).get("caveat"):
        notes.append(f"As for the baseline, {caveat}.")
    listings = {"Tuned baseline": [result["baseline"]["program"]]} if result.get("baseline") else {}
    return Section("Results", [" ".join(notes)], [score_table(scores)], listings=listings)


def search_section(run: Run, title: str = "Search") -> Section:
    result = run.fields
    charts = generation_charts(run.islands) if run.islands else {}
    ending = ENDINGS.get(result["stopped"], "budget spent")
    note = (
        f"{result['evaluations']:,} evaluations over {result['generations']:,} generations in "
        f"{result['seconds']:,.1f} s from seed {result['seed']}; {ending}."
    )
    if was_restarted(run.islands):
        note += " The curves jump where a stalled population was started afresh."
    note += f" Curves are drawn for {len(run.islands)} islands." * (len(run.islands) > 1)
    return Section(title, [note], charts={**charts, "front": front_chart(result)})


def replays(
    simulation: Simulation, controller: Controller, cases: Integers, scores: Scores, kind: str
) -> list[Replay]:
    """The median case and the worst, so that nothing is picked to flatter."""
    order = np.argsort(scores.case_costs[0], kind="stable").tolist()
    found = []
    for case, title in ({order[-1]: "Worst case"} | {order[(len(order) - 1) // 2]: "Median case"}).items():
        recording = simulation.record(controller.image, cases[case], MOST_FRAMES)
        cost, hits = scores.case_costs[0, case], int(recording.outcome[HITS])
        outcome = f"raw score {number(recording.outcome[RAW])}, {hits:,} hit{'s' * (hits != 1)}"
        which = f"{title} of the {len(cases):,} {kind} cases" if len(cases) > 1 else f"The {kind} case"
        caption = f"{which}: {outcome if cost < math.inf else 'the plant diverged'}."
        found.append(replay_of(simulation.problem, controller.program, recording, title, caption))
    return found[::-1]


def _rescored(
    run: Run, simulation: Simulation, purpose: int, recorded: ScoreFields
) -> tuple[Integers, Scores]:
    cases = simulation.cases(stream(run.fields["seed"], purpose), recorded["cases"])
    return cases, simulation.evaluate(Images.of([run.controller.image]), cases)


def _agree(scores: Scores, recorded: ScoreFields) -> bool:
    cost = math.inf if recorded["cost"] is None else recorded["cost"]
    return math.isclose(scores.cost[0], cost, rel_tol=1e-6) and bool(scores.hits[0] == recorded["hits"])


def _replay_section(run: Run, simulation: Simulation, unseen: ScoreFields | None) -> Section:
    kind, purpose = ("unseen", TEST) if unseen else ("training", TRAINING)
    recorded = unseen or run.fields
    cases, scores = _rescored(run, simulation, purpose, recorded)
    if not _agree(scores, recorded):
        costs = f"the cost was {number(recorded['cost'])} and is now {number(scores.cost[0])}"
        return no_replay(f"the problem has changed since the run ({costs}).")
    return Section("Replay", replays=replays(simulation, run.controller, cases, scores, kind))


def no_replay(reason: str) -> Section:
    return Section("Replay", [f"There is no replay: {reason}"])


def _lockstep_section(run: Run, simulation: Simulation) -> Section:
    _, scores = _rescored(run, simulation, TRAINING, run.fields)
    verdict = "gives the same score" if _agree(scores, run.fields) else "now gives another score"
    note = (
        f"The search's controllers ran on {', '.join(run.ports)}. On the same cases, the simulator {verdict}."
    )
    table = score_table({"Board": run.fields, "Simulator": asdict(Score.of(scores))})
    return Section("Evolved on a board", [note], [table])


def _headlines(run: Run) -> Sequence[tuple[str, str]]:
    result = run.fields
    score = result["test"] or result
    cases = f"{score['cases']:,} {'unseen' if result['test'] else 'training'} cases"
    kind = "cost" if score["raw"] == score["cost"] else "score"
    label = f"mean {kind}, {cases}" if score["cases"] > 1 else kind
    rival = result["reference"] and [(number(_mean(result["reference"], "raw")), f"by the {_rival(result)}")]
    return [
        (f"{len(run.controller.image):,}", f"bytes, {result['size']:,} nodes"),
        (number(_mean(score, "raw")), label),
        *(rival or []),
        (f"{result['evaluations']:,}", f"evaluations in {result['seconds']:,.1f} s"),
    ]


def problem_sections(
    run: Run, unseen: ScoreFields | None, given: ProblemLike | None, port: str | None
) -> tuple[Problem[Any] | None, list[Section], list[Section]]:
    """The run's problem, and the sections that need it: those that open the page, and those that end it."""
    problem, obstacle = problem_for(run.origin, run.controller, given)
    first, last = [no_replay(obstacle)], []
    if problem and not obstacle:
        simulation = simulation_of(problem)
        # A case of one step is a row of data, with nothing to watch.
        first = [_replay_section(run, simulation, unseen)] if problem.steps > 1 else []
        last += [_lockstep_section(run, simulation)] if run.ports else []
        last += [board_section(simulation, run.controller, run.fields["seed"], port)] if port else []
    elif port:
        raise cannot_use_board(obstacle)
    return problem, first, last


def simulated_content(run: Run, given: ProblemLike | None, port: str | None) -> Content:
    problem, first, last = problem_sections(run, run.fields["test"], given, port)
    sections = [*first, results_section(run), controller_section(run.controller), search_section(run), *last]
    title = run.controller.problem
    return Content(title, summary_of(problem), formula_of(run.controller), _headlines(run), sections)
