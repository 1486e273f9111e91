"""The demo: evolve, flash and score three controllers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from evoboard.board.deploy.trial import flash_and_score
from evoboard.board.transport.connection import open_board
from evoboard.controller import Controller
from evoboard.runs.evolution import Progress, evolve
from evoboard.scoring import Score
from evoboard.seeds import TEST, stream
from evoboard_sim.command_scope import one_command
from evoboard_sim.evaluator import Images
from evoboard_sim.problems import load_problem
from evoboard_sim.simulation import simulation_of, steppable

DEMO_PROBLEMS = ("cart", "ant", "wall")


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
                result = evolve(simulation.problem, seed=seed, progress=progress)
            if result.stopped == "interrupted":
                raise KeyboardInterrupt
            notify(f"Flashing {len(result.controller.image)} bytes and scoring them on the board")
            cases = simulation.cases(stream(seed, TEST))
            simulated = simulation.evaluate(Images.of([result.controller.image]), cases)
            _, on_board = flash_and_score(result.controller, steppable(simulation), cases, board)
            yield Stage(result.controller, result.evaluations, Score.of(simulated), Score.of(on_board))
