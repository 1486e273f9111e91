"""A tuned PID or linear state feedback: what an evolved controller has to beat, and a place to start."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from cmaes import CMA

from evoboard.compiling import ProblemLike, as_problem, build_controller
from evoboard.controller import Controller
from evoboard.seeds import TRAINING, stream
from evoboard.trees.compiler import compile_programs
from evoboard.trees.infix.reading import term_text
from evoboard.trees.language import Language, constant_node
from evoboard.trees.notation import parse
from evoboard.trees.programs import Programs
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Images, Integers
from evoboard_sim.interface import Signal
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import Simulation, simulation_of

BUDGET = 3000
# An outside simulator's steps cost thousands of times as much.
EXTERNAL_BUDGET = 300
EXTERNAL_CASES = 8
POPULATION = 16
# Small steps suit a stable plant; large ones find the gains that hold up an unstable one.
FIRST_STEPS = (0.3, 0.8, 1.5)
LAST_STEP = 0.3
LARGEST_GAIN = 16000.0
CONSTANT = "1"

Scorer = Callable[[Sequence[Floats]], Sequence[Any]]
"""Gives each set of gains a cost, or anything else that sorts the best first."""


def _extent(signal: Signal) -> float:
    return max(abs(signal.low), abs(signal.high)) / signal.scale


def _usual_terms(problem: Problem[Any]) -> dict[str, float]:
    """Each term, with the size that its sensor's range leads one to expect."""
    sensors = {each.name: each for each in problem.sensors if each.type == "number" and not each.hidden}
    setpoints = problem.control_task.setpoints
    terms = {name: _extent(sensor) for name, sensor in sensors.items()}
    measured = [name for name in sensors if name not in [each.name for each in setpoints]]
    for each in setpoints:
        if each.followed_by in sensors:
            ratio = sensors[each.followed_by].scale / sensors[each.name].scale
            error = f"(- {each.name} {each.followed_by if ratio == 1 else f'(* {ratio} {each.followed_by})'})"
            terms.pop(each.followed_by, None)
            terms |= dict.fromkeys((error, f"(INTEGRAL {error})"), _extent(sensors[each.name]))
    if len(measured) == 1:
        extent = _extent(sensors[measured[0]])
        if measured[0] in terms:
            terms[f"(INTEGRAL {measured[0]})"] = extent
        terms[f"(DERIVATIVE {measured[0]})"] = extent / math.sqrt(problem.period)
    if not terms or any(each.low != -each.high for each in (*sensors.values(), *problem.actuators)):
        terms[CONSTANT] = 1.0
    return terms


class Linear:
    """Controllers in which each output is a weighted sum of terms."""

    def __init__(self, problem: Problem[Any]) -> None:
        if not problem.actuators or any(each.wrapper == "bits" for each in problem.actuators):
            raise EvoboardError(f"{problem.name} has no actuators that take numbers, so it has no baseline")
        self.problem, self._language = problem, Language.of(problem)
        usual = _usual_terms(problem)
        declared = problem.control_task.baseline_terms
        self.terms = declared or [list(usual)] * len(problem.actuators)
        if len(self.terms) != len(problem.actuators) or any(
            not row or isinstance(row, str) for row in self.terms
        ):
            raise EvoboardError("baseline_terms needs a list of formulas for each actuator")
        self.terms = [[self._s_expression(term) for term in row] for row in self.terms]
        self.scales: Floats = np.array(
            [
                (actuator.high - actuator.low) / 2 / actuator.scale / usual.get(term, 1.0)
                for actuator, row in zip(problem.actuators, self.terms, strict=True)
                for term in row
            ]
        )
        """For each gain, the value at which its term alone spans its actuator."""
        count = len(self.scales)
        self._nodes, others = (parse(self._language, self.program([each] * count)) for each in (1, 2))
        self._is_gain = self._nodes != others

    def _s_expression(self, term: str) -> str:
        language = self._language
        try:
            return term_text(term, language.interface, language.named_constants, language.typed)
        except EvoboardError as error:
            raise EvoboardError(f"baseline_terms, in {term[:60]!r}: {error}") from error

    def program(self, gains: Sequence[float] | Floats) -> str:
        """The S-expression, for one gain per term, output by output."""
        numbers = iter(_written(gains))
        sums = [
            _sum([next(numbers) if term == CONSTANT else f"(* {next(numbers)} {term})" for term in row])
            for row in self.terms
        ]
        return sums[0] if len(sums) == 1 else f"(LIST{len(sums)} {' '.join(sums)})"

    def controller(self, gains: Sequence[float] | Floats) -> Controller:
        return build_controller(self._language, parse(self._language, self.program(gains)), self.problem.name)

    def images(self, gains: Sequence[Floats]) -> Images:
        """Those of `controller`, without the text, which takes longer to parse than they to simulate."""
        programs = np.tile(self._nodes, (len(gains), 1))
        programs[:, self._is_gain] = [[constant_node(float(each)) for each in _written(row)] for row in gains]
        return compile_programs(self._language.tables, Programs.of(list(programs)))


def _written(gains: Sequence[float] | Floats) -> list[str]:
    return [f"{gain:.4g}" for gain in np.clip(gains, -LARGEST_GAIN, LARGEST_GAIN)]


def _sum(parts: list[str]) -> str:
    """A balanced tree, which keeps within the search's depth limit."""
    half = len(parts) // 2
    return f"(+ {_sum(parts[:half])} {_sum(parts[half:])})" if half else parts[0]


@dataclass(frozen=True)
class Baseline:
    """The best linear controller that tuning found."""

    controller: Controller
    gains: tuple[float, ...]
    evaluations: int
    cost: Any
    """What the scorer gave it."""


def tune(
    linear: Linear,
    scorer: Scorer,
    budget: int,
    *,
    seed: int = 0,
    start: Sequence[float] | None = None,
    step: float = 1.0,
    population: int | None = None,
) -> Baseline:
    """The best of exactly `budget` controllers tried by CMA-ES, the first being `start`, or all zeros.

    It searches asinh(gain / scale), so either sign and any size is in reach; `step` is in those units.
    """
    if budget < 1:
        raise EvoboardError(f"the baseline needs a budget of 1 or more, not {budget}")
    count = len(linear.scales)
    # CMA-ES needs two dimensions, so a lone gain gets an idle companion.
    centre = np.zeros(max(count, 2))
    centre[:count] = 0.0 if start is None else np.arcsinh(np.array(start) / linear.scales)
    rng = np.random.default_rng(seed)
    search: CMA | None = None
    tried: list[tuple[Any, Floats]] = []
    while len(tried) < budget:
        if search is None or search.should_stop():
            search = CMA(centre.copy(), step, seed=int(rng.integers(2**31)), population_size=population)
        points = [search.ask() for _ in range(min(search.population_size, budget - len(tried)))]
        points[0] = points[0] if tried else centre
        gains = [linear.scales * np.sinh(np.clip(point[:count], -30, 30)) for point in points]
        costs = scorer(gains)
        tried += zip(costs, gains, strict=True)
        if len(points) == search.population_size:
            order = sorted(range(len(points)), key=costs.__getitem__)
            search.tell([(points[at], float(rank)) for rank, at in enumerate(order)])
    cost, best = min(tried, key=lambda each: each[0])
    return Baseline(linear.controller(best), tuple(best.tolist()), budget, cost)


_TUNED: dict[str, Baseline] = {}
"""A run asks twice: to seed its search, and to report beside its result."""


def baseline(
    problem: ProblemLike | Simulation,
    *,
    budget: int | None = None,
    seed: int = 0,
    cases: int | None = None,
    workers: int | None = None,
) -> Baseline:
    """Tune the baseline in the simulator, on training cases drawn from `seed`."""
    simulation = problem if isinstance(problem, Simulation) else simulation_of(as_problem(problem), workers)
    problem = simulation.problem
    if budget is None:
        budget = BUDGET if simulation.plant else EXTERNAL_BUDGET
    if cases is None and not simulation.plant:
        cases = EXTERNAL_CASES
    linear = Linear(problem)
    starts = simulation.cases(stream(seed, TRAINING), cases)
    key = repr((simulation.digest(starts), problem.name, problem.interface, linear.terms, budget, seed))
    if key not in _TUNED:
        _TUNED[key] = _tune_in_simulator(linear, simulation, starts, budget, seed)
    return _TUNED[key]


def _tune_in_simulator(
    linear: Linear, simulation: Simulation, starts: Integers, budget: int, seed: int
) -> Baseline:
    def costs(gains: Sequence[Floats]) -> list[float]:
        return list(simulation.evaluate(linear.images(gains), starts).cost)

    share, best = budget // 5, None
    if share:
        found = [
            tune(linear, costs, share, seed=seed + at, step=step, population=POPULATION)
            for at, step in enumerate(FIRST_STEPS)
        ]
        best = min(found, key=lambda each: each.cost).gains
    rest = budget - share * len(FIRST_STEPS)
    tuned = tune(linear, costs, rest, seed=seed, start=best, step=LAST_STEP, population=POPULATION)
    return replace(tuned, evaluations=budget)
