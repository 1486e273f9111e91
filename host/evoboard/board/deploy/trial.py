"""Proves the whole path on a board and leaves its controller and files as they were."""

import contextlib

from evoboard.board.deploy.flash import Flashed, flash_trial, remove_trial
from evoboard.board.lockstep import Lockstep
from evoboard.board.transport.connection import Board
from evoboard.board.transport.line import LinkLost
from evoboard.controller import Controller
from evoboard_sim.evaluator import Images, Integers, Scores
from evoboard_sim.simulation import Steppable


def flash_and_score(
    controller: Controller, plant: Steppable, cases: Integers, board: Board
) -> tuple[Flashed, Scores]:
    """Flash under a separate name, score that copy in lockstep, and remove it."""
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(remove_trial, board)
        try:
            flashed = flash_trial(controller, board)
            lockstep = Lockstep(plant, [board], {controller.image: flashed.path})
            return flashed, lockstep.evaluate(Images.of([controller.image]), cases)
        except LinkLost:
            # The board is out of reach. The next trial, or `uninstall`, removes the copy.
            cleanup.pop_all()
            raise
