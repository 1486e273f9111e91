import math
from dataclasses import dataclass

import numpy as np

from evoboard_sim.evaluator import Flags, Integers
from evoboard_sim.interface import Action, Sensor
from evoboard_sim.noise import Noise
from evoboard_sim.problem import Problem
from evoboard_sim.problems.common.colony import HEADINGS, Agent, Colony, colony_steps, torus_neighbours

MOVE, MOVE_RANDOM, PICK_UP, DROP_FOOD, SEARCH = range(1, 6)
SIDE, PELLETS = 25, 25
LATTICE = tuple(row * SIDE + column for row in range(2, SIDE, 5) for column in range(2, SIDE, 5))


@dataclass
class State:
    colony: Colony
    noise: Noise
    occupied: Flags
    pellet_at: Integers
    """Pellets are numbered from 1."""
    places: list[int]
    """The cell in which each pellet lies, or last lay."""
    found: bool = False


@dataclass
class Collect(Problem[State]):
    """Gather scattered pellets into one pile, with twenty agents that run one program.

    Source: Koza 1992, section 12.2. The lattice is a reconstruction; the order of the search is our choice.
    Sensors: whether there is food here, and whether the agent carries some.
    Actions: MOVE one cell unless another agent is there; MOVE-RANDOM turns at random and moves twice;
    PICK-UP; DROP-FOOD on a cell without any. IF-FOOD-ADJACENT turns clockwise until it faces food.
    Score: the sum of distances over all ordered pairs of pellets; 7,961 untouched, 1,592 in a square.
    Distances do not wrap round, so one pile across the torus's edge can score worse than none.
    Start: 25 pellets five cells apart on a torus of 25 x 25; agents in random cells, facing at random.
    End: each agent has had its rounds (passes of the program) or operations (actions).
    """

    agents: int = 20
    rounds: int = 1200
    operations: int = 3000

    sensors = (
        Sensor("FOOD-HERE", type="flag"),
        Sensor("CARRYING-FOOD", type="flag"),
        Sensor("FOUND", type="flag", hidden=True),
    )
    actions = (
        *map(Action, ("MOVE", "MOVE-RANDOM", "PICK-UP", "DROP-FOOD")),
        Action("IF-FOOD-ADJACENT", branches_on="FOUND"),
    )
    marks_passes = True
    score_unit = "cells"
    functions = "IF-FOOD-HERE IF-CARRYING-FOOD IF-FOOD-ADJACENT PROGN2"
    reference = (
        "(PROGN3 (MOVE-RANDOM) (MOVE) (IF-CARRYING-FOOD (IF-FOOD-HERE (PROGN2 (MOVE) (DROP-FOOD)) (MOVE)) "
        "(IF-FOOD-ADJACENT (PROGN2 (MOVE) (PICK-UP)) (MOVE))))"
    )

    def __post_init__(self) -> None:
        self.steps = colony_steps(self.agents, self.rounds, self.operations)
        self.neighbours = torus_neighbours(SIDE)

    def start(self, rng: np.random.Generator, case: int) -> State:
        cells = rng.choice(SIDE * SIDE, self.agents, replace=False).tolist()
        agents = [Agent(cell, int(rng.integers(HEADINGS)), self.operations) for cell in cells]
        occupied, pellet_at = np.zeros(SIDE * SIDE, np.bool_), np.zeros(SIDE * SIDE, np.int64)
        occupied[cells], pellet_at[list(LATTICE)] = True, range(1, PELLETS + 1)
        return State(Colony(agents), Noise.seeded(rng), occupied, pellet_at, list(LATTICE))

    def sense(self, state: State) -> tuple[bool, bool, bool]:
        agent = state.colony.current
        return state.pellet_at[agent.cell] > 0, agent.load > 0, state.found

    def step(self, state: State, action: int) -> None:
        agent = state.colony.current
        state.found = False
        if not state.colony.allows(action):
            return
        if action == MOVE:
            self._move(state, agent)
        elif action == MOVE_RANDOM:
            agent.heading = state.noise.below(HEADINGS)
            self._move(state, agent)
            self._move(state, agent)
        elif action == PICK_UP and not agent.load:
            agent.load, state.pellet_at[agent.cell] = state.pellet_at[agent.cell], 0
        elif action == DROP_FOOD and agent.load and not state.pellet_at[agent.cell]:
            state.places[agent.load - 1] = agent.cell
            agent.load, state.pellet_at[agent.cell] = 0, agent.load
        elif action == SEARCH:
            for turn in range(HEADINGS):
                heading = (agent.heading + turn) % HEADINGS
                if state.pellet_at[self.neighbours[agent.cell, heading]]:
                    agent.heading, state.found = heading, True
                    break

    def _move(self, state: State, agent: Agent) -> None:
        ahead = self.neighbours[agent.cell, agent.heading]
        if not state.occupied[ahead]:
            state.occupied[agent.cell], state.occupied[ahead] = False, True
            agent.cell = ahead

    def done(self, state: State) -> bool:
        return state.colony.is_finished(self.rounds)

    def cost(self, state: State) -> float:
        total = 0.0
        for one in state.places:
            for other in state.places:
                total += math.hypot(one // SIDE - other // SIDE, one % SIDE - other % SIDE)
        return total
