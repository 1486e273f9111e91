"""The report on a search against the simulator."""

import contextlib
import math
from dataclasses import replace

from evoboard.audits.result import Audit
from evoboard.compiling import ProblemLike, compile_text
from evoboard.reports.answer import Evidence, answer_from
from evoboard.reports.audit_section import audit_sections
from evoboard.reports.comparison import Comparison, replay_sections
from evoboard.reports.content import Content, Section, controller_section, summary_of
from evoboard.reports.drawing import number
from evoboard.reports.hardware import board_section, cannot_use_board
from evoboard.reports.measure import Measure, stored_score
from evoboard.reports.rival import BASELINE, REFERENCE, Rival, rival_for
from evoboard.reports.runs import Run, problem_for
from evoboard.reports.search_sections import front_section, search_section
from evoboard.scoring import Score
from evoboard.seeds import TEST, TRAINING, stream
from evoboard_sim.errors import EvoboardError
from evoboard_sim.simulation import Simulation, simulation_of


def _stored(run: Run, key: str) -> Score | None:
    return stored_score(run.fields[key]) if run.fields.get(key) else None


def _agree(now: Score, recorded: Score) -> bool:
    return math.isclose(now.cost, recorded.cost, rel_tol=1e-6) and now.hits == recorded.hits


def _rivals_scores(run: Run) -> dict[str, Score]:
    """Without a reference, that field has the baseline's score, which runs of 0.1.0 store nowhere else."""
    reference = run.fields["reference"]
    baseline = run.fields["baseline"].get("score", reference) if "baseline" in run.fields else None
    stored = {BASELINE: baseline, REFERENCE: None if reference == baseline else reference}
    return {name: stored_score(each) for name, each in stored.items() if each}


def stored_rival(run: Run, simulation: Simulation) -> Rival | None:
    """From what the run stored, so that no baseline is tuned again."""
    problem = simulation.problem
    baseline = None
    if stored := run.fields.get("baseline"):
        with contextlib.suppress(EvoboardError):  # The problem may have lost what the program used.
            baseline = Rival(BASELINE, compile_text(problem, stored["program"]), stored.get("caveat"))
    return rival_for(problem, baseline)


def _rerun(run: Run, simulation: Simulation, unseen: Score | None, rival: Rival | None = None) -> Comparison:
    kind, purpose = ("unseen", TEST) if unseen else ("training", TRAINING)
    count = unseen.cases if unseen else run.fields["cases"]
    cases = simulation.cases(stream(run.fields["seed"], purpose), count)
    return Comparison.run(simulation, cases, kind, run.controller, rival)


def repeated(
    run: Run, simulation: Simulation, unseen: Score | None, rival: Rival | None = None
) -> tuple[Comparison | None, str]:
    """The cases that the run was scored on, run again; or why they no longer give its score."""
    comparison = _rerun(run, simulation, unseen, rival)
    recorded = unseen or stored_score(run.fields)
    if _agree(comparison.score, recorded):
        return comparison, ""
    costs = f"the cost was {number(recorded.cost)} and is now {number(comparison.score.cost)}"
    return None, f"the problem has changed since the run ({costs}). Report on best.evb with --problem."


def _stored_audit(run: Run) -> Audit | None:
    audit = Audit.from_dict(run.fields["audit"]) if "audit" in run.fields else None
    return None if audit and audit.is_waived else audit


def _evidence(run: Run, simulation: Simulation | None, obstacle: str) -> Evidence:
    unseen = _stored(run, "test")
    score = unseen or stored_score(run.fields)
    rivals = _rivals_scores(run)
    known = [score, *rivals.values(), *map(stored_score, run.fields["front"])]
    measure = Measure.of(simulation.problem if simulation else None, known)
    if simulation:
        comparison, obstacle = repeated(run, simulation, unseen, stored_rival(run, simulation))
        if comparison:
            return Evidence.of(comparison, measure, _stored_audit(run))
    elif "reliability" in run.fields:
        measure = replace(measure, hit_is_success=True)
    rival_name, rival_score = next(iter(rivals.items()), ("", None))
    kind = "unseen" if unseen else "training"
    return Evidence(score, kind, measure, _stored_audit(run), rival_name, rival_score, None, obstacle)


def _results_section(run: Run, evidence: Evidence) -> Section:
    scores = {
        "Result, training cases": stored_score(run.fields),
        "Result, validation cases": _stored(run, "validation"),
        "Result, unseen cases": _stored(run, "test"),
        **{f"{name.capitalize()}, {evidence.kind} cases": each for name, each in _rivals_scores(run).items()},
    }
    if distilled := run.fields.get("distilled"):
        scores["Teacher"] = stored_score(distilled["teacher"])
        scores["Result, on the teacher's cases"] = stored_score(distilled["student"])
    notes = [
        "The unseen cases played no part in the search or in choosing the result."
        if run.fields["test"]
        else "This run has no unseen cases, so these figures say nothing about other starts."
    ]
    if run.fields.get("is_baseline"):
        notes.append(
            "The result is the baseline itself: the search found nothing better that passes the audit."
        )
    if caveat := run.fields.get("baseline", {}).get("caveat"):
        notes.append(f"As for the baseline, {caveat}.")
    listings = evidence.rival.listing if evidence.rival else {}
    return Section("Results", [" ".join(notes)], [evidence.measure.table(scores)], listings=listings)


def _lockstep_section(run: Run, simulation: Simulation, measure: Measure) -> Section:
    on_board = stored_score(run.fields)
    simulated = _rerun(run, simulation, None).score
    verdict = "gives the same score" if _agree(simulated, on_board) else "now gives another score"
    note = (
        f"The search's controllers ran on {', '.join(run.ports)}. On the same cases, the simulator {verdict}."
    )
    return Section("Evolved on a board", [note], [measure.table({"Board": on_board, "Simulator": simulated})])


def simulated_content(run: Run, given: ProblemLike | None, port: str | None) -> Content:
    problem, obstacle = problem_for(run.origin, run.controller, given)
    if port and not problem:
        raise cannot_use_board(obstacle)
    simulation = simulation_of(problem) if problem else None
    evidence = _evidence(run, simulation, obstacle)
    sections = [
        *replay_sections(evidence.comparison, evidence.measure, evidence.obstacle),
        *audit_sections(evidence.audit),
        _results_section(run, evidence),
        front_section(run, evidence.measure),
        controller_section(run.controller),
        search_section(run),
    ]
    if simulation and run.ports:
        sections.append(_lockstep_section(run, simulation, evidence.measure))
    if simulation and port:
        sections.append(board_section(simulation, run.controller, run.fields["seed"], port))
    return Content(run.controller, summary_of(problem), answer_from(evidence), sections)
