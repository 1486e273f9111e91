"""The course of a search, and its front."""

from evoboard.reports.content import CellKind, Section, Table
from evoboard.reports.curves import front_chart, generation_charts, was_restarted
from evoboard.reports.drawing import number
from evoboard.reports.measure import Measure, stored_score
from evoboard.reports.runs import Run
from evoboard.runs.store.simulated import front_file
from evoboard.trees.views import formula

ENDINGS = {
    "solved": "solved",
    "patience": "no longer improving",
    "interrupted": "interrupted",
    "seconds": "out of time",
}


def search_section(run: Run, title: str = "Search") -> Section:
    result = run.fields
    charts = generation_charts(run.islands) if run.islands else {}
    if not any(member["hits"] for member in result["front"]):
        charts.pop("hits", None)
    ending = ENDINGS.get(result["stopped"], "budget spent")
    note = (
        f"{result['evaluations']:,} evaluations over {result['generations']:,} generations in "
        f"{result['seconds']:,.1f} s from seed {result['seed']}; {ending}."
    )
    if was_restarted(run.islands):
        note += " The curves jump where a stalled population was started afresh."
    note += f" Curves are drawn for {len(run.islands)} islands." * (len(run.islands) > 1)
    return Section(title, [note], charts={**charts, "front": front_chart(result)})


def front_section(run: Run, measure: Measure) -> Section:
    members = run.fields["front"]
    columns: dict[str, CellKind] = {
        "bytes": "number",
        measure.heading("mean score"): "number",
    }
    scores = [stored_score(member["validation"] or member) for member in members]
    if has_outcomes := measure.has_outcomes(scores):
        columns[measure.outcome_heading] = "number"
    columns["formula"] = "code"
    has_verdicts = any(member.get("verdict") for member in members)
    if has_verdicts:
        columns["audit"] = "text"
    if run.folder:
        columns["file"] = "code"
    rows = []
    for member, score in zip(members, scores, strict=True):
        row = [
            f"{member['bytes']:,}",
            number(score.raw / score.cases),
            *[measure.outcome(score)] * has_outcomes,
            formula(member["program"], run.controller.interface, run.controller.primitives),
        ]
        if has_verdicts:
            row.append(member["verdict"] or "not run")
        if run.folder:
            file = front_file(member["bytes"])
            row.append(file if (run.folder / file).exists() else "missing")
        rows.append(row)
    chosen = [at for at, member in enumerate(members) if member["program"] == run.controller.program]
    kind = "validation" if run.fields["validation"] else "training"
    note = f"The best controller of each size, on the {kind} cases."
    note += " The shaded one is the result." * bool(chosen)
    return Section("Front", [note], [Table(columns, rows, dict.fromkeys(chosen, "good"))])
