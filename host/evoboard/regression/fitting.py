"""Fits a formula to samples, and lets k-fold cross-validation choose its size."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.regression.polynomials import polynomial_programs
from evoboard.runs.evolution import evolve
from evoboard.runs.judging.choice import Candidate
from evoboard.runs.result import Result
from evoboard.runs.store.plan import BUDGETS
from evoboard.search.settings import SettingsLike, all_changes
from evoboard.seeds import chosen_seed
from evoboard_sim.command_scope import one_command
from evoboard_sim.curve import Curve
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Images
from evoboard_sim.problems import load_problem
from evoboard_sim.simulation import simulation_of

EVALUATIONS = 30_000
"""For each search, unless a budget is given."""


@dataclass(frozen=True)
class Fit:
    """A fitted formula. Errors are root mean squares, in the target's units."""

    controller: Controller
    error: float
    """On the rows that the formula was fitted to."""
    held_out_error: float
    """Of formulas of this size, each on rows that its search never saw."""
    spread: float
    """The target's standard deviation: the error of always answering its mean."""
    rows: int
    folds: int
    seed: int


@one_command()
def fit(
    curve: ProblemLike,
    *,
    settings: SettingsLike = None,
    folds: int = 5,
    seed: int | None = None,
    workers: int | None = None,
    notify: Callable[[str], None] = lambda text: None,
    **changes: Any,
) -> Fit:
    """Search without each fold in turn, then on all rows. Other keywords go to `evolve`.

    `curve` is a problem with samples, or a CSV file whose last column is the target.
    """
    curve = _as_curve(curve)
    # The folds do the testing, so no search needs a test or a baseline of its own.
    changes = {"test_cases": 0} | all_changes(settings, changes)
    rows = len(curve.samples)
    if folds < 2:
        raise EvoboardError(f"folds must be 2 or more, not {folds}")
    folds, seed = min(folds, rows), chosen_seed(seed)
    if not any(changes.get(name) for name in BUDGETS):
        changes["evaluations"] = EVALUATIONS

    def front(samples: Floats, label: str) -> Sequence[Candidate]:
        notify(f"Fitting {label}.")
        part = copy.copy(curve)
        part.samples, part.cases = samples, len(samples)
        # Polynomials fit most smooth data, but would crowd out an exact law; so each gets its own search.
        seeds = polynomial_programs(part)
        starts: list[dict[str, Any]] = [{}, {"seeds": seeds}] if seeds else [{}]
        return _front_of(evolve(part, seed=seed, workers=workers, **each | changes) for each in starts)

    fold_of = np.arange(rows) % folds
    fronts = [front(curve.samples[fold_of != fold], f"fold {fold + 1} of {folds}") for fold in range(folds)]
    final = front(curve.samples, "all rows")
    simulation = simulation_of(curve, workers)
    cases = simulation.cases(0)

    def costs(candidates: Sequence[Candidate], chosen: Any) -> Floats:
        return simulation.evaluate(
            Images.of([each.controller.image for each in candidates]), chosen
        ).case_costs

    held_out = np.zeros((len(final), rows))
    for fold, candidates in enumerate(fronts):
        rivals = [_best_within(candidates, len(each.controller.image)) for each in final]
        held_out[:, fold_of == fold] = costs(rivals, cases[fold_of == fold])
    chosen = _smallest_within_one_standard_error(held_out)
    mean_costs = np.array([costs([final[chosen]], cases).mean(), held_out[chosen].mean(), 1])
    error, held_out_error, spread = np.sqrt(mean_costs * curve.variance).tolist()
    return Fit(final[chosen].controller, error, held_out_error, spread, rows, folds, seed)


def _as_curve(given: ProblemLike) -> Curve:
    is_table = isinstance(given, str | Path) and Path(given).suffix.lower() not in ("", ".py")
    problem = load_problem("table", file=given) if is_table else as_problem(given)
    if not isinstance(problem, Curve):
        raise EvoboardError(
            f"{problem.name} has no samples to fit; give a CSV file or a Curve, or use evolve"
        )
    return problem


def _front_of(results: Iterable[Result]) -> list[Candidate]:
    candidates: list[Candidate] = []
    for result in results:
        if result.stopped == "interrupted":
            raise KeyboardInterrupt
        candidates += result.front
    front: list[Candidate] = []
    for each in sorted(candidates, key=lambda each: (len(each.controller.image), each.training.cost)):
        if not front or each.training.cost < front[-1].training.cost:
            front.append(each)
    return front


def _best_within(front: Sequence[Candidate], most_bytes: int) -> Candidate:
    return next((each for each in reversed(front) if len(each.controller.image) <= most_bytes), front[0])


def _smallest_within_one_standard_error(costs: Floats) -> int:
    means = costs.mean(axis=1)
    best = costs[means.argmin()]
    return int((means <= best.mean() + best.std() / np.sqrt(len(best))).argmax())
