"""Scores one controller, in the simulator or on a board."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evoboard.compiling import ProblemLike, as_problem
from evoboard.loading import ProgramLike, load_controller
from evoboard.seeds import TRAINING, stream
from evoboard_sim.command_scope import one_command
from evoboard_sim.evaluator import Evaluator, Images, Scores
from evoboard_sim.simulation import Simulation, simulation_of, steppable

Ports = str | Path | Sequence[str | Path] | None


def port_names(port: Ports) -> list[str]:
    return [str(each) for each in ([port] if isinstance(port, str | Path) else port or ())]


@dataclass(frozen=True)
class Score:
    """How one controller did over some cases."""

    raw: float
    """The problem's own measure, summed over the cases. NaN if the plant diverged."""
    cost: float
    """Lower is better; infinite if the plant diverged, or raised an arithmetic error."""
    hits: int
    cases: int
    steps: int
    out_of_range: int
    """Readings outside their sensor's declared range."""
    worst_case_cost: float

    @classmethod
    def of(cls, scores: Scores, row: int = 0) -> Self:
        cost, case_costs = float(scores.cost[row]), scores.case_costs[row]
        raw = float(scores.raw[row]) if cost < math.inf else math.nan
        counts = (
            int(scores.hits[row]),
            len(case_costs),
            int(scores.steps[row]),
            int(scores.out_of_range[row]),
        )
        return cls(raw, cost, *counts, float(case_costs.max()))

    def __str__(self) -> str:
        return self.describe()

    def describe(self, with_mean: bool = True) -> str:
        if self.cost == math.inf:
            return "the worst score: the plant diverged or raised an error"
        text = f"raw {self.raw:,.7g}" + f", {self.hits:,} hit{'s' * (self.hits != 1)}" * bool(self.hits)
        if self.cases > 1:
            text += f" in {self.cases:,} cases" + f" (mean {self.raw / self.cases:.4g})" * with_mean
        return text + f", {self.out_of_range:,} readings out of range" * bool(self.out_of_range)


def mean_cost(score: Score) -> float:
    return score.cost / score.cases


def is_higher_better(declared: bool | None, scores: Sequence[Score]) -> bool | None:
    """Of the raw score. Cost always falls as things get better, so two scores show which way it runs."""
    if declared is not None:
        return declared
    finite = sorted((each for each in scores if math.isfinite(each.cost)), key=mean_cost)
    if all(each.raw == each.cost for each in finite):
        return False
    best, worst = (each.raw / each.cases for each in (finite[0], finite[-1]))
    return None if math.isclose(best, worst) else best > worst


@contextlib.contextmanager
def open_evaluator(simulation: Simulation, port: Ports = None) -> Iterator[Evaluator]:
    if not port:
        yield simulation
    else:
        from evoboard.board.lockstep import Lockstep
        from evoboard.board.transport.connection import open_boards

        plant = steppable(simulation)
        with open_boards(port_names(port)) as boards:
            yield Lockstep(plant, boards)
    simulation.report_failures()


@one_command()
def score(
    problem: ProblemLike,
    program: ProgramLike,
    *,
    cases: int | None = None,
    seed: int = 0,
    port: Ports = None,
    workers: int | None = None,
) -> Score:
    """Run a program on `cases` cases drawn from `seed`; with a port, the board does the computing."""
    problem = as_problem(problem)
    controller = load_controller(program, problem)
    simulation = simulation_of(problem, workers)
    starts = simulation.cases(stream(seed, TRAINING), cases)
    with open_evaluator(simulation, port) as evaluator:
        return Score.of(evaluator.evaluate(Images.of([controller.image]), starts))
