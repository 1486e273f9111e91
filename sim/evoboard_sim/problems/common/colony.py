"""Agents on a square torus that take turns to run one program."""

from dataclasses import dataclass

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Integers

COMPASS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""(down, right) for each heading, clockwise from north."""
HEADINGS = len(COMPASS)
MAX_AGENTS = 200


def torus_neighbours(side: int) -> Integers:
    """The cell that lies in each heading from each cell. Cells are numbered row by row."""
    cells = np.arange(side * side).reshape(side, side)
    return np.stack([np.roll(cells, (-down, -right), (0, 1)).ravel() for down, right in COMPASS], -1)


def colony_steps(agents: int, rounds: int, operations: int) -> int:
    """Steps enough for every action and end of a turn, and for the turn in which an agent tires."""
    if not 1 <= agents <= MAX_AGENTS or rounds < 1 or operations < 1:
        raise EvoboardError(f"give 1 to {MAX_AGENTS} agents, and at least 1 round and 1 operation")
    return agents * (rounds + 2 * operations)


@dataclass
class Agent:
    cell: int
    heading: int
    operations_left: int
    load: int = 0
    """What it carries; 0 for nothing."""


@dataclass
class Colony:
    """The agents, and whose turn it is."""

    agents: list[Agent]
    turn: int = 0
    round: int = 0
    tired: int = 0
    """How many agents have no operations left."""

    @property
    def current(self) -> Agent:
        return self.agents[self.turn]

    def allows(self, action: int) -> bool:
        """Charge the current agent for an action, if it can pay. Action 0 passes the turn on."""
        agent = self.current
        if action == 0:
            self._next_turn()
            while self.current.operations_left == 0 and self.tired < len(self.agents):
                self._next_turn()
        if action == 0 or agent.operations_left == 0:
            return False
        agent.operations_left -= 1
        self.tired += agent.operations_left == 0
        return True

    def is_finished(self, rounds: int) -> bool:
        return self.round >= rounds or self.tired == len(self.agents)

    def _next_turn(self) -> None:
        self.turn += 1
        if self.turn == len(self.agents):
            self.turn = 0
            self.round += 1
