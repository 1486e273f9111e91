"""Flashing and lockstep on the emulated 32-bit board, through real mpremote and pyserial."""

import numpy as np
import pytest

import evoboard
from emulators import ArmBoard
from evoboard.board.deploy.flash import flash, rollback, uninstall
from evoboard.board.lockstep import Lockstep
from evoboard.board.transport.connection import open_board
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.simulator import Simulator
from evoboard_sim.evaluator import Images
from populations import population


@pytest.fixture(scope="module")
def arm():
    with ArmBoard() as board:
        yield board


def flashed_image(port):
    with open_board(port) as board:
        return board.eval("__import__('evoboard_store').controller().image")


@pytest.mark.parametrize(("name", "programs", "cases"), [("cart", 2, 4), ("ant", 6, 1), ("wall", 2, 1)])
def test_lockstep_scores_equal_the_simulators(arm, name, programs, cases):
    plant = Plant(evoboard.load_problem(name))
    images, starts = Images.of(population(plant.problem, name, programs)), plant.cases(1, cases)
    with open_board(arm.port) as board:
        scores = Lockstep(plant, [board]).evaluate(images, starts)
    np.testing.assert_equal(vars(scores), vars(Simulator(plant, 1).evaluate(images, starts)))


def test_flash_rollback_and_uninstall(arm):
    arm.write_file("/main.py", b"mine = 1\n")
    first, second = (evoboard.compile("cart", text) for text in ("(- X V)", "(% X V)"))
    assert flash(first, arm.port).interpreter == "viper"
    assert flash(first, arm.port).files_written == 0
    flash(second, arm.port)
    assert flashed_image(arm.port) == second.image
    rollback(arm.port)
    assert flashed_image(arm.port) == first.image
    uninstall(arm.port)
    assert arm.evaluate("__import__('os').listdir('/')") == ["main.py"]
    assert arm.evaluate("open('/main.py').read()") == "mine = 1\n"
