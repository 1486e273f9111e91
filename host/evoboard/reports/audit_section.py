"""An audit as tables, beside the baseline's."""

from evoboard.audits.result import Audit, Outcome
from evoboard.reports.content import CellKind, Section, Table, Tone

TONES: dict[Outcome, Tone] = {"failed": "bad", "warning": "caution"}


def _findings(audit: Audit) -> Table:
    others = {each.trial: each.outcome for each in audit.baseline.findings} if audit.baseline else {}
    columns: dict[str, CellKind] = {"": "text", "outcome": "text", "what happened": "text"}
    if others:
        columns["baseline"] = "text"
    rows = [(each.trial, each.outcome, each.text, others.get(each.trial, "")) for each in audit.findings]
    tones = {at: TONES[each.outcome] for at, each in enumerate(audit.findings) if each.outcome in TONES}
    return Table(columns, [row[: len(columns)] for row in rows], tones)


def _figures(audit: Audit) -> Table:
    others = {each.name: each.text for each in audit.baseline.figures} if audit.baseline else {}
    columns: dict[str, CellKind] = {"": "text", "this controller": "text"}
    if others:
        columns["baseline"] = "text"
    rows = [(each.name, each.text, others.get(each.name, "")) for each in audit.figures]
    return Table(columns, [row[: len(columns)] for row in rows])


def audit_sections(audit: Audit | None) -> list[Section]:
    if not audit or audit.exemption:
        return []
    note = (
        "Trials outside the training cases. Less overshoot, settling time, steady error and chatter are "
        "better. A margin is how much more gain or delay the loop can bear, so more is better."
    )
    tables = [_findings(audit), _figures(audit)]
    return [Section("Audit", [note], [each for each in tables if each.rows])]
