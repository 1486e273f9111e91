"""From a plant to tuned laws: guess many, tune the best few, and strip each of what it does not need."""

from collections.abc import Iterator, Sequence

import numpy as np

from evoboard.baseline.law import ONE, Law, smoothing_name
from evoboard.baseline.linear import Linear
from evoboard.baseline.linearisation import linearise
from evoboard.baseline.lqr import lqr_laws
from evoboard.baseline.pid import pid_laws
from evoboard.baseline.survey import Survey, survey
from evoboard.baseline.trials import Trials
from evoboard_sim.evaluator import Integers
from evoboard_sim.simulation import Simulation

SURVEYED_CASES = 6
RIVALS = 3
WINNERS_ROUNDS, POLISHINGS = 3, 3
STILL_GAINING = 0.05
"""The winner is tuned again if its last round saved this share of the cost."""
# Shares of the budget.
GUESSING, EACH_RIVAL, WINNER, POLISHING = 0.1, 0.08, 0.25, 0.1
# Small steps suit a stable plant; large ones find the gains that hold up an unstable one.
BLIND_STEPS = (0.3, 0.8, 1.5)
HANDICAP = 0.1
"""A law with no design behind its signs, or no integral behind its offset, must cost this share less."""
HOPELESS = 4.0
"""A guess is so if it costs this many times the best one more."""
WORTH_A_TERM = 0.007
"""The share of the cost that a term must save."""
LIMIT_SHARES = (1.0, 0.5, 0.25, 0.125, 0.0625)


def designs(
    simulation: Simulation, trials: Trials, cases: Integers, budget: int, rng: np.random.Generator
) -> Iterator[Law]:
    """Finished laws, the most promising first. The later ones are only worked out if asked for."""
    problem = simulation.problem
    rivals: list[Law] = []
    is_declared = bool(problem.control_task.baseline_terms)
    if not is_declared:
        guesses = _guesses(simulation, survey(simulation, cases[:SURVEYED_CASES]), rng)
        most = max(round(GUESSING * budget), 1)
        guesses = [guesses[at] for at in sorted(rng.permutation(len(guesses))[:most])]
        rivals = [
            trials.tuned(law, round(EACH_RIVAL * budget), 0.5) for law in _best_of_each_kind(trials, guesses)
        ]
    designed = len(rivals)
    blind = Linear(problem, integrates=False)
    # A declared setpoint says that this is a regulator, for which a search blind to signs is the last resort.
    if not rivals or not any(each.followed_by for each in problem.control_task.setpoints):
        share = EACH_RIVAL if rivals else 2 * EACH_RIVAL
        found = [trials.tuned(blind, round(share * budget), step) for step in BLIND_STEPS]
        rivals.append(found[int(np.argmin(trials.judge(found)))])
    for at in _ranking(trials, rivals, designed):
        law = _finished(trials, rivals[at], budget, prunes=not is_declared)
        yield law
        cautious = list(_more_cautious(law))
        yield from (cautious[at] for at in _ranking(trials, cautious, len(cautious)))


def _ranking(trials: Trials, laws: Sequence[Law], designed: int) -> list[int]:
    """The places of the laws, the best first. Those after so many had no design behind their signs."""
    costs = trials.judge(laws)
    is_doubtful = [at >= designed or _holds_blindly(law) for at, law in enumerate(laws)]
    return list(np.argsort(costs + HANDICAP * np.abs(costs) * is_doubtful, kind="stable").tolist())


def _more_cautious(law: Law) -> Iterator[Law]:
    """What to try if the audit objects: less room to wind up, less gain, or no integral."""
    integrals = [term.name for term in law.terms if term.role == "integral"]
    if integrals:
        law = law.with_integral_limits([limit / 3 for limit in law.integral_limits])
        yield law
    looped = {term.name for term in law.terms if term.role != "feed-forward"}
    yield law.with_gains([each.value / (1 + (name in looped)) for name, each in law.constants.items()])
    if integrals:
        yield law.without(*integrals)


def _guesses(simulation: Simulation, found: Survey, rng: np.random.Generator) -> list[Law]:
    model = linearise(simulation, found)
    guesses = list(pid_laws(simulation.problem, found, model))
    return guesses + list(lqr_laws(simulation.problem, found, model, rng) if model else ())


def _best_of_each_kind(trials: Trials, guesses: Sequence[Law]) -> list[Law]:
    """Where a kind is hopeless, another guess takes its place, since tuning can end in a poor optimum."""
    costs = trials.screen(guesses) if guesses else np.zeros(0)
    order = np.argsort(costs, kind="stable").tolist()
    best: dict[object, int] = {}
    for at in order:
        law = guesses[at]
        if costs[at] <= costs.min() + HOPELESS * abs(costs.min()):
            best.setdefault((law.method, *{term.signal for term in law.terms if term.role == "integral"}), at)
    return [guesses[at] for at in dict.fromkeys([*best.values(), *order])][:RIVALS]


def _holds_blindly(law: Law) -> bool:
    """Whether an output has a holding effort, which no model knows exactly, and no integral to correct it."""
    integrated = {term.output for term in law.terms if term.role == "integral"}
    return any(term.signal == ONE and term.output not in integrated for term in law.terms)


def _finished(trials: Trials, law: Law, budget: int, prunes: bool) -> Law:
    trials.dwell_on_failures(law)
    for _ in range(WINNERS_ROUNDS):
        earlier, law = law, trials.tuned(law, round(WINNER * budget), 0.3)
        before, after = trials.judge([earlier, law])
        if not after < before - STILL_GAINING * abs(before):
            break
    law = _pruned(trials, law) if prunes else law
    for attempt in range(POLISHINGS):
        if trials.dwell_on_failures(law) or not attempt:
            law = trials.tuned(law, round(POLISHING * budget), 0.15)
        else:
            break
    return _with_tight_integrals(trials, law)


def _pruned(trials: Trials, law: Law) -> Law:
    cost = trials.judge([law])[0]
    while simpler := [law.without(name) for name in _dispensable(law)]:
        costs = trials.judge(simpler)
        if not costs.min() <= cost + WORTH_A_TERM * abs(cost):
            break
        law, cost = simpler[int(np.argmin(costs))], costs.min()
    return law


def _dispensable(law: Law) -> Iterator[str]:
    """An integral stays as long as its output needs a holding effort, which no model knows exactly."""
    holding = {term.output for term in law.terms if term.role == "feed-forward"}
    integrated = {(term.output, term.signal) for term in law.terms if term.role == "integral"}
    for term in law.terms:
        if term.role == "integral":
            if term.output not in holding or sum(output == term.output for output, _ in integrated) > 1:
                yield term.name
        elif (term.output, term.signal) not in integrated:
            yield term.name
    yield from (
        name for at in range(len(law.problem.actuators)) if (name := smoothing_name(at)) in law.constants
    )


def _with_tight_integrals(trials: Trials, law: Law) -> Law:
    """Each integral gets twice the room that it needs in training, so that little can wind up."""
    for output in sorted({term.output for term in law.terms if term.role == "integral"}):
        limits = np.tile(law.integral_limits, (len(LIMIT_SHARES), 1))
        limits[:, output] *= LIMIT_SHARES
        tighter = [law.with_integral_limits(row) for row in limits.tolist()]
        costs = trials.case_costs(tighter)
        is_harmless = (costs <= costs[0] + 0.02 * np.abs(costs[0])).mean(axis=1) >= 0.98
        law = tighter[max(int(np.cumprod(is_harmless).sum()) - 2, 0)]
    return law
