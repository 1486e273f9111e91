"""The report on a search on a real machine, from its journal."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.compiling import ProblemLike, compile_text
from evoboard.controller import Controller
from evoboard.reality.tune.journal import SIMULATION_FOLDER, Journal, Trial
from evoboard.reports.answer import QUESTION, Evidence, answer_from
from evoboard.reports.audit_section import audit_sections
from evoboard.reports.comparison import Comparison, replays
from evoboard.reports.content import (
    Answer,
    CellKind,
    Check,
    Content,
    Section,
    Table,
    controller_section,
    summary_of,
)
from evoboard.reports.curves import cost_axis
from evoboard.reports.drawing import Axis, Chart, Colour, Mark, number, xy
from evoboard.reports.hardware import agreement_chart, board_section, cannot_use_board
from evoboard.reports.replay import MOST_FRAMES, Replay
from evoboard.reports.runs import Run, problem_for
from evoboard.reports.search_sections import search_section
from evoboard.reports.simulated import stored_rival
from evoboard.reports.time_plots import plotted, time_plot
from evoboard.reports.timeline import Timeline
from evoboard.run_files import BEST_FILE
from evoboard.runs.store.folder import MAX_BYTES, blaming
from evoboard.runs.store.simulated import SimulationFolder
from evoboard.seeds import TEST, stream
from evoboard_sim.evaluator import Images
from evoboard_sim.io.files import read_text
from evoboard_sim.logs import ACTION
from evoboard_sim.simulation import simulation_of

MODEL_CASES = 32


def _episode_replay(path: Path, controller: Controller, episode: int, trial: Trial) -> Replay:
    interface = controller.interface
    with blaming(path):
        names, *rows = filter(None, csv.reader(read_text(path, MAX_BYTES).splitlines()))
        columns = dict(zip(names, np.array(rows, float).T, strict=True))
        every = math.ceil(len(rows) / (MOST_FRAMES - 1))
        kept = np.append(np.arange(0, len(rows) - 1, every), len(rows) - 1)
        ticks = np.round(columns["time"][kept] / interface.period).astype(np.int64)
        timeline = Timeline.of_ticks(ticks, interface.period, is_machine=True)
        plots = []
        for _, signal in plotted(interface, controller.program):
            values = columns[signal.name if signal else ACTION]
            extremes = (each.reduceat(values, kept) for each in (np.minimum, np.maximum))
            plots.append(time_plot(interface, signal, timeline, [values[kept], *extremes]))
    caption = f"Episode {episode}, this controller's last, from its log: cost {number(trial.cost)}."
    return Replay("On the machine", caption, timeline, [], plots)


def _episodes_chart(trials: Sequence[Trial], best: str) -> Chart:
    def dots(colour: Colour, label: str, is_best: bool) -> Mark:
        found = [(at, each.cost) for at, each in enumerate(trials, 1) if (each.program == best) == is_best]
        return Mark(np.array(found, float).reshape(-1, 2), colour, "dots", 8, label)

    marks = [dots("blue", "others", False), dots("orange", "the result", True)]
    costs = [each.cost for each in trials if each.cost is not None]
    if trips := [at for at, each in enumerate(trials, 1) if each.trip]:
        marks.append(Mark(xy(trips, 1.1 * max(costs)), "ink", "dots", 8, "tripped"))
    return Chart("Episodes", marks, Axis("episode", whole=True), cost_axis(marks, "cost on the machine"))


def _timing_section(trials: Sequence[Trial], period: float) -> list[Section]:
    timed = [(at, each) for at, each in enumerate(trials, 1) if each.worst_tick_us is not None]
    if not timed:
        return []
    episodes, slowest, latest, overruns = np.array(
        [(at, each.worst_tick_us, each.jitter_us, each.overruns) for at, each in timed], float
    ).T
    marks = [
        Mark(xy(episodes, slowest), "blue", "dots", 7, "slowest tick"),
        Mark(xy(episodes, latest), "orange", "dots", 7, "latest start"),
    ]
    note = (
        f"In a period of {period * 1e6:,.0f} µs, the slowest tick took {slowest.max():,.0f} µs "
        f"and the latest began {latest.max():,.0f} µs late. Overruns: {overruns.sum():,.0f}."
    )
    return [
        Section(
            "Loop timing",
            [note],
            charts={"timing": Chart("Ticks", marks, Axis("episode", whole=True), Axis("µs"))},
        )
    ]


def _standing(name: str, result: Mapping[str, Any]) -> Sequence[str]:
    return (
        name,
        f"{result['bytes']:,}",
        f"{result['trials']:,}",
        number(result["cost"]),
        number(result["estimate"]),
    )


def _answer(evidence: Evidence | None, own: Sequence[Trial], result: Mapping[str, Any]) -> Answer:
    """What happened on the machine counts for more than the model."""
    trips = sum(bool(each.trip) for each in own)
    episodes = f"{trips:,} of its {len(own):,} episode{'s' * (len(own) != 1)}"
    first = f"; the simulator's favourite {number(result['first']['estimate'])}" if result["first"] else ""
    checks = [
        Check("Trips on the machine", f"{trips:,}", f"in {episodes}", "bad" if trips else "good"),
        Check("Cost on the machine", number(result["estimate"]), f"lower is better{first}"),
    ]
    unknown = Answer(QUESTION, "Not known: without its problem, it cannot be audited.", "caution", [])
    answer = answer_from(evidence) if evidence else unknown
    if trips:
        answer = replace(answer, verdict=f"No: it tripped the rig in {episodes}.", tone="bad")
    return replace(answer, checks=[*checks, *answer.checks])


def machine_content(path: Path, given: ProblemLike | None, port: str | None) -> Content:
    journal = Journal(path)
    plan, result = journal.read_plan(), journal.read_result()
    controller = Controller.load(path / BEST_FILE)
    journal.read_trials()
    trials = journal.upgrade_trials(controller.interface)
    problem, obstacle = problem_for(plan.origin, controller, given)
    if port and not problem:
        raise cannot_use_board(obstacle)
    scored = [(at, each) for at, each in enumerate(trials, 1) if each.cost is not None]
    logs = [(journal.log_file(at), at, each) for at, each in scored]
    own = [each for each in logs if each[2].program == controller.program and each[0].exists()]
    shown = [_episode_replay(log, controller, at, trial) for log, at, trial in own[-1:]]
    charts, last = {"episodes": _episodes_chart(trials, controller.program)}, []
    search = SimulationFolder(path / SIMULATION_FOLDER)
    search_run = Run.read(search.path) if search.has_result else None
    evidence = None
    if problem:
        simulation = simulation_of(problem)
        cases = simulation.cases(stream(plan.seed, TEST), MODEL_CASES if problem.varied else None)
        programs = list(dict.fromkeys([controller.program, *(each.program for _, each in scored)]))
        scores = simulation.evaluate(
            Images.of([compile_text(problem, each).image for each in programs]), cases
        )
        simulated = scores.cost[[programs.index(each.program) for _, each in scored]] / len(cases)
        charts["machine"] = agreement_chart(simulated, np.array([each.cost for _, each in scored]), "machine")
        rival = stored_rival(search_run, simulation) if search_run else None
        comparison = Comparison.run(simulation, cases, "simulated", controller, rival)
        evidence = Evidence.of(comparison)
        shown += replays(comparison, evidence.measure)
        last = [board_section(simulation, controller, plan.seed, port)] if port else []
    headings = ("bytes", "episodes", "mean cost (lower is better)", "cost for a usual start")
    columns: dict[str, CellKind] = {"": "text", **dict.fromkeys(headings, "number")}
    rows = [_standing("The result", result)]
    rows += [_standing("The simulator's favourite", result["first"])] if result["first"] else []
    note = (
        f"Episodes: {result['episodes']:,}. Controllers: {result['controllers']:,}. "
        f"Trips: {result['trips']}. "
        "Each dot is one episode. Its start is its own; the simulator's cost is a mean over many."
    )
    sections = [
        Section(
            "Replay", [f"There is no replay in the simulator: {obstacle}"] * (not problem), replays=shown
        ),
        Section("On the machine", [note], [Table(columns, rows)], charts),
        *(audit_sections(evidence.audit) if evidence else []),
        *_timing_section(trials, controller.interface.period),
        controller_section(controller),
        *([search_section(search_run, "Search in the simulator")] if search_run else []),
        *last,
    ]
    answer = _answer(evidence, [each for each in trials if each.program == controller.program], result)
    return Content(controller, summary_of(problem), answer, sections)
