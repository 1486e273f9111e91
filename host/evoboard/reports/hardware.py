"""Scores and times the result on a board while the report is made. Nothing moves, and nothing is flashed."""

import numpy as np

from evoboard.board.lockstep import Lockstep
from evoboard.board.runtime.install import use_runtime
from evoboard.board.transport.connection import Board, open_board
from evoboard.controller import Controller
from evoboard.reports.content import Section
from evoboard.reports.drawing import Axis, Chart, Mark, number, xy
from evoboard.reports.measure import Measure
from evoboard.scoring import Score
from evoboard.seeds import TEST, stream
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Images
from evoboard_sim.simulation import Simulation, steppable

MOST_CASES, MOST_STEPS = 20, 20_000
PIECE_BYTES = 512


def cannot_use_board(reason: str) -> EvoboardError:
    return EvoboardError(f"cannot score on a board: {reason}")


def agreement_chart(simulated: Floats, measured: Floats, where: str) -> Chart:
    both = np.concatenate([simulated, measured])
    ends = Axis().around(both)
    marks = [
        Mark(xy(ends, ends), "grey", "dashed", 1, "equal"),
        Mark(xy(simulated, measured), "blue", "dots", 8),
    ]
    return Chart(
        f"Simulator against {where}", marks, Axis("cost in the simulator"), Axis(f"cost on the {where}")
    )


def _slowest_tick(board: Board, image: bytes) -> tuple[float, str]:
    """The bound that the board works out before it arms a rig, in microseconds; and its interpreter."""
    board.connect()
    use_runtime(board)
    board.exec("from evoboard_vm import engine, timing\nimage = b''")
    for at in range(0, len(image), PIECE_BYTES):
        board.exec(f"image += {image[at : at + PIECE_BYTES]!r}")
    micros, interpreter = board.eval("(timing.controller_time(engine.load(image)), engine.INTERPRETER)")
    return float(micros), str(interpreter)


def board_section(simulation: Simulation, controller: Controller, seed: int, port: str) -> Section:
    problem = simulation.problem
    plant = steppable(simulation)
    images = Images.of([controller.image])
    count = min(MOST_CASES if problem.varied else problem.cases, max(MOST_STEPS // problem.steps, 1))
    cases = simulation.cases(stream(seed, TEST), count)
    simulated = simulation.evaluate(images, cases)
    with open_board(port) as board:
        measured = Lockstep(plant, [board]).evaluate(images, cases)
        micros, interpreter = _slowest_tick(board, controller.image)
    equal = int((simulated.case_costs == measured.case_costs).sum())
    notes = [
        f"The board on {port} ran the controller against the simulated plant. "
        f"Its cost equals the simulator's in {equal} of {count} case{'s' * (count > 1)}.",
        f"Loop timing: a tick takes at most {number(micros)} µs on its {interpreter} interpreter, "
        f"{micros / problem.period / 1e4:.2g}% of the {problem.period * 1000:g} ms period. "
        "Reading sensors and driving motors come on top.",
    ]
    scores = {"Simulator": Score.of(simulated), "Board": Score.of(measured)}
    table = Measure.of(problem, list(scores.values())).table(scores)
    chart = agreement_chart(simulated.case_costs[0], measured.case_costs[0], "board")
    return Section("On a board", notes, [table], {"board": chart} if count > 1 else {})
