"""Spends a few seconds on designs, and chooses the one to stand behind."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evoboard.audits.auditor import Auditor
from evoboard.baseline.design import designs
from evoboard.baseline.law import Law
from evoboard.baseline.linear import require_baseline
from evoboard.baseline.trials import JUDGED_CASES, Trials
from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.seeds import BREEDING, TRAINING, stream
from evoboard_sim.command_scope import one_command
from evoboard_sim.errors import EvoboardError
from evoboard_sim.simulation import Simulation, simulation_of


@dataclass(frozen=True)
class Allowance:
    evaluations: int
    least_evaluations: int
    steps: int
    """Long cases get fewer evaluations, so that tuning simulates about this many steps."""
    cases: int
    cases_at_once: int


COMPILED = Allowance(3000, 600, 80_000_000, 1200, 16)
# An outside simulator's steps cost thousands of times as much.
EXTERNAL = Allowance(300, 150, 200_000, 4, 2)
POOLED_STEPS = 400_000
"""Short cases are drawn in greater numbers, to find rare failures."""
WORTHWHILE = 0.01
"""The share of the cost of doing nothing that a law must save."""


@dataclass(frozen=True)
class Baseline:
    """The best classical controller that was found."""

    controller: Controller
    law: Law
    evaluations: int
    cost: float
    idle_cost: float
    """Its mean cost on the training cases, and that of leaving every output at its safe value."""
    caveat: str | None
    """Why it is not one to use, if it is not."""

    @property
    def gains(self) -> tuple[float, ...]:
        return tuple(self.law.gains.tolist())


_CHOSEN: dict[str, Baseline] = {}
"""A run asks twice: to seed its search, and to report beside its result."""


@one_command()
def baseline(
    problem: ProblemLike | Simulation,
    *,
    budget: int | None = None,
    seed: int = 0,
    cases: int | None = None,
    workers: int | None = None,
) -> Baseline:
    """Design and tune a PID or state feedback in about `budget` evaluations, on cases drawn from `seed`.

    It raises unless the law beats doing nothing and passes the audit.
    """
    simulation = problem if isinstance(problem, Simulation) else simulation_of(as_problem(problem), workers)
    found = best_attempt(simulation, budget=budget, seed=seed, cases=cases)
    require_sound(simulation.problem.name, found.caveat)
    return found


def best_attempt(
    simulation: Simulation, *, budget: int | None = None, seed: int = 0, cases: int | None = None
) -> Baseline:
    """Like `baseline`, but it gives a law whatever is wrong with it."""
    problem = simulation.problem
    require_baseline(problem)
    allowance = COMPILED if simulation.plant else EXTERNAL
    if cases is None and problem.varied:
        cases = min(max(POOLED_STEPS // problem.steps, JUDGED_CASES), allowance.cases)
    pool = simulation.cases(stream(seed, TRAINING), cases)
    at_once = min(allowance.cases_at_once, len(pool)) if problem.varied else len(pool)
    if budget is None:
        affordable = allowance.steps // (at_once * problem.steps)
        budget = min(max(affordable, allowance.least_evaluations), allowance.evaluations)
    if budget < 1:
        raise EvoboardError(f"the baseline needs a budget of 1 or more, not {budget}")
    key = repr((simulation.digest(pool), problem.name, problem.interface, problem.control_task, budget, seed))
    if key not in _CHOSEN:
        rng = np.random.default_rng(stream(seed, BREEDING))
        trials = Trials(simulation, pool, at_once, rng)
        _CHOSEN[key] = _first_sound(simulation, trials, designs(simulation, trials, pool, budget, rng))
    return _CHOSEN[key]


def require_sound(problem_name: str, caveat: str | None) -> None:
    if caveat:
        raise EvoboardError(f"{problem_name} has no baseline to use: {caveat}; try `evoboard evolve`")


def _first_sound(simulation: Simulation, trials: Trials, laws: Iterable[Law]) -> Baseline:
    """The first law that beats doing nothing and passes the audit; failing that, the first that beats it."""
    idle = Law.idle(simulation.problem)
    idle_cost = trials.mean_cost(idle)
    auditor = Auditor(simulation)
    unsound = None
    for law in laws:
        cost = trials.mean_cost(law)
        if not cost + WORTHWHILE * abs(cost) < idle_cost:
            continue
        controller = law.controller()
        failure = None if auditor.exemption(controller) else auditor.first_failure(controller)
        if not failure:
            return Baseline(controller, law, trials.evaluations, cost, idle_cost, None)
        caveat = f"the best law that was found fails the audit ({failure.fault})"
        unsound = unsound or Baseline(controller, law, trials.evaluations, cost, idle_cost, caveat)
    caveat = "no PID or state feedback was found that beats doing nothing"
    return unsound or Baseline(idle.controller(), idle, trials.evaluations, idle_cost, idle_cost, caveat)
