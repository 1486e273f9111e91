from dataclasses import dataclass

import numpy as np

from evoboard_sim.evaluator import Integers
from evoboard_sim.interface import Action, Sensor
from evoboard_sim.noise import Noise
from evoboard_sim.problem import Problem
from evoboard_sim.problems.common.colony import (
    COMPASS,
    HEADINGS,
    Agent,
    Colony,
    colony_steps,
    torus_neighbours,
)

MOVE_RANDOM, MOVE_TO_NEST, PICK_UP, DROP_PHEROMONE, MOVE_TO_FOOD, MOVE_TO_PHEROMONE = range(1, 7)
SIDE, PILE_DEPTH, PELLETS = 32, 8, 144
NEST = 20 * SIDE + 20
PILES = (17 * SIDE + 8, 8 * SIDE + 17)
GREATEST_TURN_FIRST = (4, -3, 3, -2, 2, -1, 1, 0)


@dataclass
class State:
    colony: Colony
    noise: Noise
    food: Integers
    food_around: Integers
    """Pellets on the eight neighbours of each cell."""
    scent: Integers
    """The round in which each cell's pheromone is gone."""
    scent_around: Integers
    delivered: int = 0


@dataclass
class Forage(Problem[State]):
    """Bring 144 pellets from two piles to the nest, with twenty ants that run one program.

    Source: Koza 1992, section 12.1. The places of the nest and piles, the pheromone's life and counting
    operations per ant are our choices.
    Sensors: whether there is food here, and whether the ant carries some.
    Actions: MOVE-RANDOM two cells; MOVE-TO-NEST one; PICK-UP; DROP-PHEROMONE on 3 x 3 cells, if carrying;
    move to the adjacent food or pheromone that needs the least turn, or else run the argument.
    Score: pellets delivered, which happens on entering the nest.
    Start: every ant in the nest with a random heading, on a torus of 32 x 32.
    End: all is delivered, or each ant has had its rounds (passes of the program) or operations (actions).
    """

    agents: int = 20
    rounds: int = 400
    operations: int = 1000
    pheromone_rounds: int = 30

    sensors = (
        Sensor("FOOD-HERE", type="flag"),
        Sensor("CARRYING-FOOD", type="flag"),
        Sensor("FOOD-ADJACENT", type="flag", hidden=True),
        Sensor("PHEROMONE-ADJACENT", type="flag", hidden=True),
    )
    actions = (
        *map(Action, ("MOVE-RANDOM", "MOVE-TO-NEST", "PICK-UP", "DROP-PHEROMONE")),
        Action("MOVE-TO-ADJACENT-FOOD-ELSE", only_if="FOOD-ADJACENT"),
        Action("MOVE-TO-ADJACENT-PHEROMONE-ELSE", only_if="PHEROMONE-ADJACENT"),
    )
    marks_passes = True
    score_unit = "pellets"
    higher_is_better = True
    functions = "IF-FOOD-HERE IF-CARRYING-FOOD PROGN2"
    perfect_hits = PELLETS
    reference = (
        "(PROGN (PICK-UP) (IF-CARRYING-FOOD "
        "(PROGN (MOVE-TO-ADJACENT-PHEROMONE-ELSE (MOVE-TO-ADJACENT-FOOD-ELSE (PICK-UP))) "
        "(MOVE-TO-ADJACENT-FOOD-ELSE (PICK-UP)) (MOVE-TO-NEST) (DROP-PHEROMONE) (MOVE-TO-NEST) "
        "(DROP-PHEROMONE)) (MOVE-TO-ADJACENT-FOOD-ELSE "
        "(IF-FOOD-HERE (PICK-UP) (MOVE-TO-ADJACENT-PHEROMONE-ELSE (MOVE-RANDOM))))))"
    )

    def __post_init__(self) -> None:
        self.steps = colony_steps(self.agents, self.rounds, self.operations)
        self.neighbours = torus_neighbours(SIDE)
        cells = np.arange(SIDE * SIDE)
        self.within_one = np.column_stack([cells, self.neighbours])
        self.within_two = np.array([np.unique(self.within_one[near]) for near in self.within_one])
        self.in_nest = np.isin(cells, self.within_one[NEST])
        self.piles = PILE_DEPTH * np.isin(cells, self.within_one[list(PILES)])
        offsets = np.subtract(divmod(NEST, SIDE), np.column_stack(divmod(cells, SIDE)))
        ways = np.sign((offsets + SIDE // 2) % SIDE - SIDE // 2).tolist()
        self.homeward = np.array([COMPASS.index(tuple(way)) if any(way) else 0 for way in ways])

    def start(self, rng: np.random.Generator, case: int) -> State:
        ants = [Agent(NEST, int(rng.integers(HEADINGS)), self.operations) for _ in range(self.agents)]
        around = self.piles[self.neighbours].sum(axis=1)
        return State(Colony(ants), Noise.seeded(rng), self.piles.copy(), around, 0 * around, 0 * around)

    def sense(self, state: State) -> tuple[bool, bool, bool, bool]:
        ant = state.colony.current
        smells = state.scent_around[ant.cell] > state.colony.round
        return state.food[ant.cell] > 0, ant.load > 0, state.food_around[ant.cell] > 0, smells

    def step(self, state: State, action: int) -> None:
        ant, now = state.colony.current, state.colony.round
        if not state.colony.allows(action):
            return
        if action == MOVE_RANDOM:
            heading = state.noise.below(HEADINGS)
            self._move(state, ant, heading)
            self._move(state, ant, heading)
        elif action == MOVE_TO_NEST and ant.cell != NEST:
            self._move(state, ant, self.homeward[ant.cell])
        elif action == PICK_UP and not ant.load and state.food[ant.cell]:
            ant.load = 1
            state.food[ant.cell] -= 1
            for cell in self.neighbours[ant.cell]:
                state.food_around[cell] -= 1
        elif action == DROP_PHEROMONE and ant.load:
            for cell in self.within_one[ant.cell]:
                state.scent[cell] = now + self.pheromone_rounds
            for cell in self.within_two[ant.cell]:
                state.scent_around[cell] = now + self.pheromone_rounds
        elif action == MOVE_TO_FOOD:
            self._follow(state, ant, state.food, 0)
        elif action == MOVE_TO_PHEROMONE:
            self._follow(state, ant, state.scent, now)

    def _move(self, state: State, ant: Agent, heading: int) -> None:
        ant.heading, ant.cell = heading, self.neighbours[ant.cell, heading]
        if ant.load and self.in_nest[ant.cell]:
            ant.load = 0
            state.delivered += 1

    def _follow(self, state: State, ant: Agent, levels: Integers, threshold: int) -> None:
        around, best = self.neighbours[ant.cell], -1
        for turn in GREATEST_TURN_FIRST:
            heading = (ant.heading + turn) % HEADINGS
            best = heading if levels[around[heading]] > threshold else best
        if best >= 0:
            self._move(state, ant, best)

    def done(self, state: State) -> bool:
        return state.delivered == PELLETS or state.colony.is_finished(self.rounds)

    def cost(self, state: State) -> float:
        return PELLETS - state.delivered

    def raw(self, state: State) -> float:
        return state.delivered

    def hits(self, state: State) -> int:
        return state.delivered
