"""Answers "can I put this on my robot?" from the scores and the audit."""

import math
from dataclasses import dataclass
from typing import Self

from evoboard.audits.result import Audit
from evoboard.reports.comparison import OWN, RIVAL, Comparison
from evoboard.reports.content import Answer, Check, Tone
from evoboard.reports.drawing import number
from evoboard.reports.measure import Measure
from evoboard.reports.rival import BASELINE, Rival
from evoboard.scoring import Score, mean_cost

QUESTION = "Can I put this on my robot?"
RARE_FAILURE = 0.01
CLEAR_LEAD = 0.05
"""A smaller share of a figure is not counted as a lead."""


@dataclass(frozen=True)
class Evidence:
    """What is known of one controller."""

    score: Score
    kind: str
    """Of the cases that it was scored on, such as "unseen"."""
    measure: Measure
    audit: Audit | None
    rival_name: str
    rival_score: Score | None
    comparison: Comparison | None
    obstacle: str = ""
    """Why there is no comparison."""

    @classmethod
    def of(cls, comparison: Comparison, measure: Measure | None = None, audit: Audit | None = None) -> Self:
        """What is not given is worked out."""
        score, rival_score = comparison.score, comparison.rival_score
        measure = measure or Measure.of(comparison.simulation.problem, [score, *filter(None, [rival_score])])
        rival_name = comparison.rival.name if comparison.rival else ""
        audit = audit or comparison.audit()
        return cls(score, comparison.kind, measure, audit, rival_name, rival_score, comparison)

    @property
    def rival(self) -> Rival | None:
        return self.comparison.rival if self.comparison else None

    @property
    def rivals_audit(self) -> Audit | None:
        return self.audit.baseline if self.audit and self.rival_name == BASELINE else None

    @property
    def rivals_flaw(self) -> str | None:
        """Why the rival is not one to use, if it is not."""
        if self.rivals_audit and not self.rivals_audit.passed:
            return f"the {self.rival_name} fails the audit"
        return self.rival.caveat if self.rival else None

    @property
    def terminations(self) -> list[float] | None:
        return self.comparison.terminations if self.comparison else None

    @property
    def cases(self) -> str:
        return f"{self.score.cases:,} {self.kind} case{'s' * (self.score.cases != 1)}"


def _leads(lower: float, higher: float) -> bool:
    return higher - lower > CLEAR_LEAD * abs(lower)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _failure_check(evidence: Evidence) -> Check:
    score, measure = evidence.score, evidence.measure
    failures = measure.failures(score)
    if failures is not None:
        share = failures / score.cases
        tone: Tone = "good" if not failures else "caution" if share < RARE_FAILURE else "bad"
        return Check("Failure rate", _percent(share), f"{failures:,} of {evidence.cases} failed", tone)
    if measure.perfect_hits:
        is_solved = score.hits >= measure.perfect_hits * score.cases
        return Check(
            "Hits", measure.outcome(score), f"in {evidence.cases}", "good" if is_solved else "caution"
        )
    if (ended := evidence.terminations) is not None:
        return Check(
            "Terminated early", _percent(len(ended) / score.cases), f"{len(ended):,} of {evidence.cases}"
        )
    return Check("Failure rate", "not counted", "no pass or fail is known for a case")


def _mean_check(evidence: Evidence) -> Check:
    score, rival, measure = evidence.score, evidence.rival_score, evidence.measure
    remarks = [measure.unit, measure.direction]
    remarks += [f"{evidence.rival_name} {number(rival.raw / rival.cases)}"] if rival else []
    name = "Mean score" if score.cases > 1 else "Score"
    return Check(name, number(score.raw / score.cases), "; ".join(filter(None, remarks)))


def _worst_check(evidence: Evidence) -> Check:
    if not (comparison := evidence.comparison):
        return Check("Worst case", number(evidence.score.worst_case_cost), "its cost; lower is better")
    remarks = [evidence.measure.unit, f"of {evidence.cases}"]
    remarks += (
        [f"{comparison.rival.name}'s worst {number(comparison.worst_raw(RIVAL))}"] if comparison.rival else []
    )
    return Check("Worst case", number(comparison.worst_raw(OWN)), "; ".join(filter(None, remarks)))


def _warnings(audit: Audit) -> list[str]:
    return list(dict.fromkeys(each.trial for each in audit.findings if each.outcome == "warning"))


def _audit_check(audit: Audit | None) -> Check:
    if audit is None:
        return Check("Audit", "not run", "it needs the run's problem", "caution")
    if audit.exemption:
        return Check("Audit", "not needed", audit.exemption)
    if not audit.passed:
        return Check("Audit", "failed", ", ".join(audit.faults), "bad")
    if warnings := _warnings(audit):
        return Check("Audit", "passed", f"with warnings: {', '.join(warnings)}", "caution")
    return Check(
        "Audit", "passed", "it controls, with no runaway, wind-up, drift or hidden saturation", "good"
    )


def _rivals_audit_leads(audit: Audit | None, rivals: Audit | None) -> list[str]:
    if not audit or not rivals:
        return []
    others = {each.name: each for each in rivals.figures}
    leads = ["the audit"] if rivals.passed and not audit.passed else []
    for own in audit.figures:
        other = others.get(own.name)
        if other and own.value is not None and other.value is not None and own.text != other.text:
            pair = (own.value, other.value) if "margin" in own.name else (other.value, own.value)
            leads += [own.name] if _leads(*pair) else []
    return leads


def _rival_check(evidence: Evidence, rival: Score) -> Check:
    score, comparison = evidence.score, evidence.comparison
    has_lead = {
        "mean score": _leads(mean_cost(rival), mean_cost(score)),
        "worst case": score.cases > 1 and _leads(rival.worst_case_cost, score.worst_case_cost),
        "failure rate": evidence.measure.hit_is_success and rival.hits > score.hits,
    }
    leads = [name for name, is_ahead in has_lead.items() if is_ahead]
    leads += _rivals_audit_leads(evidence.audit, evidence.rivals_audit)
    name = f"Where the {evidence.rival_name} is better"
    detail = f"on {', '.join(leads)}" if leads else "on no overall figure"
    if comparison and comparison.rival:
        lost = len(comparison.lost_cases)
        figure = f"{_percent(lost / score.cases)} of cases" if lost else "in no case"
        detail = f"and {detail}" if bool(lost) == bool(leads) else f"but {detail}"
    else:
        figure = f"{len(leads)} figure{'s' * (len(leads) != 1)}"
    if evidence.rivals_flaw:
        detail += f"; {evidence.rivals_flaw}"
    return Check(name, figure, detail, "caution" if leads else "neutral")


def _is_outdone(evidence: Evidence) -> bool:
    score, rival = evidence.score, evidence.rival_score
    if not rival or evidence.rivals_flaw:
        return False
    return rival.hits >= score.hits and _leads(mean_cost(rival), mean_cost(score))


def _without_pass_or_fail(evidence: Evidence) -> str:
    """An environment terminates at a goal as it does at a fall, so the scores must show which it was."""
    ended, score = evidence.terminations, evidence.score
    if ended is None:
        return "the problem does not say when a case has failed"
    unknown = "It has no reward threshold to say what is good enough"
    if not ended:
        return f"the environment terminates none of {evidence.cases} early. {unknown}"
    if len(ended) == score.cases:
        when = f"after {number(score.steps / score.cases)} steps on average"
        return f"the environment terminates all of {evidence.cases} early, {when}. {unknown}"
    others_mean = (score.raw - sum(ended)) / (score.cases - len(ended))
    return (
        f"the environment terminates {len(ended):,} of {evidence.cases} early. Those score "
        f"{number(sum(ended) / len(ended))} on average, and the others {number(others_mean)}"
    )


def _verdict(evidence: Evidence) -> tuple[str, Tone]:
    """The gravest objection decides."""
    score, measure, audit = evidence.score, evidence.measure, evidence.audit
    failures = measure.failures(score)
    failing = f"it fails in {failures or 0:,} of {evidence.cases}"
    if not math.isfinite(score.cost):
        return "No: the plant diverges under it.", "bad"
    if failures and failures >= RARE_FAILURE * score.cases:
        return f"No: {failing}.", "bad"
    if audit and not audit.passed:
        return f"No: the audit found {', '.join(audit.faults)}.", "bad"
    if evidence.obstacle:
        return f"Not known: {evidence.obstacle}", "caution"
    if failures:
        return f"Only where a failure does no harm: {failing}.", "caution"
    if failures is None and measure.perfect_hits and score.hits < measure.perfect_hits * score.cases:
        return f"Only in part: it scores {measure.outcome(score)} hits.", "caution"
    if _is_outdone(evidence):
        return f"Prefer the {evidence.rival_name}: it scores better on the same cases.", "caution"
    if failures is None and not measure.perfect_hits:
        return f"Judge by the worst case: {_without_pass_or_fail(evidence)}.", "caution"
    success = f"it fails in none of {evidence.cases}" if score.cases > 1 else "it solves its one case"
    if not audit or audit.exemption:
        untried = " No other start was tried." * (evidence.kind in ("training", "fixed"))
        return f"Yes, in simulation: {success}.{untried}", "good"
    if _warnings(audit):
        return f"Yes, with care: {success} and passes the audit, but read its warnings.", "caution"
    return f"Yes, as far as the model is true: {success}, and passes the audit.", "good"


def answer_from(evidence: Evidence) -> Answer:
    checks = [_failure_check(evidence), _mean_check(evidence)]
    checks += [_worst_check(evidence)] if evidence.score.cases > 1 else []
    checks.append(_audit_check(evidence.audit))
    checks += [_rival_check(evidence, evidence.rival_score)] if evidence.rival_score else []
    is_puzzle = evidence.comparison and evidence.comparison.simulation.problem.steps == 1
    return Answer("Does it work?" if is_puzzle else QUESTION, *_verdict(evidence), checks)
