"""The demo: evolve, flash and score three of Koza's controllers, and then a swing-up."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.board.deploy.trial import flash_and_score
from evoboard.board.transport.connection import Board, open_board
from evoboard.controller import Controller
from evoboard.runs.evolution import Progress, evolve
from evoboard.runs.result import Result
from evoboard.runs.swing import Swing
from evoboard.scoring import Score
from evoboard.seeds import BREEDING, TEST, VALIDATION, stream
from evoboard_sim.command_scope import one_command
from evoboard_sim.evaluator import Images, Integers
from evoboard_sim.problems import load_problem
from evoboard_sim.simulation import Simulation, simulation_of, steppable

DEMO_PROBLEMS = ("cart", "ant", "wall")
SWING_STEPS, SWING_CASES = 400, 20
BRIEF_SEARCH = {
    "functions": "+ - * IFLTE",
    "evaluations": 12_000,
    "cases": 64,
    "validation_cases": 100,
    "test_cases": 100,
}
MOST_SEARCHES = 20
"""About three in four brief searches find a swing-up."""
UPRIGHT, HELD_SECONDS = 0.3, 1.0
"""A pole is balanced if it ends its case having stayed within so many radians for so long."""


@dataclass(frozen=True)
class Stage:
    """One of the demo's controllers, and its scores in the simulator and on the board."""

    controller: Controller
    evaluations: int
    simulator: Score
    board: Score

    @property
    def equal(self) -> bool:
        return self.simulator == self.board


@dataclass(frozen=True)
class Swings:
    """What one controller did with the pole."""

    controller: Controller
    balanced: int
    cases: int
    heights: Sequence[float]
    """Of its tip at each step of the first case, from -1 when it hangs to 1 when it is upright."""


@dataclass(frozen=True)
class SwingUp(Stage):
    """The evolved law and the baseline, on the same unseen cases. `evaluations` counts all the searches."""

    searches: int
    evolved: Swings
    baseline: Swings


def demo(
    port: str = "virtual",
    seed: int = 0,
    progress: Callable[[Progress], None] | None = None,
    notify: Callable[[str], None] = lambda text: None,
) -> Iterator[Stage]:
    """Yields each problem's outcome as it is ready. The board's own controller and files stay as they are."""
    notify(f"Connecting to the board at {port}")
    with open_board(port) as board:
        for name in DEMO_PROBLEMS:
            notify(f"Evolving {name}")
            with one_command():
                simulation = simulation_of(load_problem(name))
                result = _finished(evolve(simulation.problem, seed=seed, progress=progress))
            cases = simulation.cases(stream(seed, TEST))
            scores = _both_scores(result.controller, simulation, cases, board, notify)
            yield Stage(result.controller, result.evaluations, *scores)


@one_command()
def demo_swing_up(
    port: str = "virtual",
    seed: int = 0,
    progress: Callable[[Progress], None] | None = None,
    notify: Callable[[str], None] = lambda text: None,
) -> SwingUp:
    """Evolves a swing-up from nothing, by one brief search after another until a law balances the pole."""
    with open_board(port) as board:
        simulation = simulation_of(Swing(steps=SWING_STEPS))
        trials = simulation.cases(stream(seed, VALIDATION), SWING_CASES)
        results: list[Result] = []
        for own_seed in stream(seed, BREEDING).generate_state(MOST_SEARCHES).tolist():
            notify(f"Evolving a swing-up, search {len(results) + 1}")
            result = evolve(simulation.problem, settings=BRIEF_SEARCH, seed=own_seed, progress=progress)
            results.append(_finished(result))
            if _swings(result.controller, simulation, trials).balanced == len(trials):
                break
        assert result.baseline
        cases = simulation.cases(stream(seed, TEST), SWING_CASES)
        return SwingUp(
            result.controller,
            sum(each.evaluations for each in results),
            *_both_scores(result.controller, simulation, cases, board, notify),
            searches=len(results),
            evolved=_swings(result.controller, simulation, cases),
            baseline=_swings(result.baseline, simulation, cases),
        )


def _finished(result: Result) -> Result:
    if result.stopped == "interrupted":
        raise KeyboardInterrupt
    return result


def _both_scores(
    controller: Controller,
    simulation: Simulation,
    cases: Integers,
    board: Board,
    notify: Callable[[str], None],
) -> tuple[Score, Score]:
    """In the simulator and on the board."""
    notify(f"Flashing {len(controller.image)} bytes and scoring them on the board")
    simulated = simulation.evaluate(Images.of([controller.image]), cases)
    _, on_board = flash_and_score(controller, steppable(simulation), cases, board)
    return Score.of(simulated), Score.of(on_board)


def _swings(controller: Controller, simulation: Simulation, cases: Integers) -> Swings:
    frames = SWING_STEPS + 1
    heights = [np.cos(simulation.record(controller.image, case, frames).states["angle"]) for case in cases]
    held = round(HELD_SECONDS / Swing.period)
    # A case in which the cart leaves its rail ends early.
    balanced = sum(len(each) == frames and bool(each[-held:].min() > math.cos(UPRIGHT)) for each in heights)
    return Swings(controller, balanced, len(cases), heights[0].tolist())
