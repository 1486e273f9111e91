from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard_sim.evaluator import Flags
from evoboard_sim.interface import Action, Sensor
from evoboard_sim.noise import Noise
from evoboard_sim.problem import Problem
from evoboard_sim.problems.common.labyrinth import FAR, Labyrinth, Walker

# The west half, mirrored to the east: # wall, . dot, o energizer, _ bare floor.
WEST_HALF = """
    ############## #.........#### #o###.###.#### #.###.###.#### #............. #####.######.#
    #####.######.# #####.######.# _____.###....# #####.###.#### #####.###.#### #####.###_____
    #####.###_#### #####.###_#### #####...._#### #####.###_#### #####.###_#### _____.###_____
    #####.###_#### #####.###.#### #............# #.###.######.# #.###.######.# #.###........_
    #.###.###.#### #.###.###.#### #o....###....# ###.########.# ###.########.# ###...........
    ##############
"""
START, DOOR, FRUIT_ENTRANCES = (23, 13), (11, 13), ((8, 0), (8, 27))
DOT, ENERGIZER, FIRST_MONSTER, FRUIT, ALL_POINTS = 10, 50, 200, 2000, 18_420
MONSTERS, STEPS_APART, BLUE_STEPS, CYCLE, CHASE_STEPS = 4, 10, 40, 25, 20
FRUIT_TIMES, FRUIT_STEPS = (25, 125), 75
# In the order of the distance sensors; each move names its target, and 1 to advance or -1 to retreat.
PILL, MONSTER_A, MONSTER_B, FOOD, THE_FRUIT = range(5)
MOVES = {
    "APILL": (PILL, 1), "RPILL": (PILL, -1), "AGA": (MONSTER_A, 1), "RGA": (MONSTER_A, -1),
    "AGB": (MONSTER_B, 1), "RGB": (MONSTER_B, -1), "AFOOD": (FOOD, 1), "AFRUIT": (THE_FRUIT, 1),
}  # fmt: skip
AIMS = tuple(MOVES.values())


@dataclass
class State:
    noise: Noise
    player: Walker
    fruit: Walker
    monsters: list[Walker]
    releases: list[int]
    """The step at which each monster next leaves the den."""
    uneaten: Flags
    dots_left: int
    targets: list[int]
    """The cells that the distance sensors measure to."""
    time: int = 0
    score: int = 0
    blue_until: int = 0
    bounty: int = 0
    caught: bool = False


@dataclass
class Maze(Problem[State]):
    """Score in a maze of dots, energizers, fruit and four monsters, by choosing what matters now.

    Source: Koza 1992, section 12.3. The layout, the speeds and the monsters' timing are our own, so
    scores do not compare with the book's.
    Sensors: path lengths to the nearest energizer (DISPILL), monster (DISGA), second monster (DISGB) and
    dot (DISU), and to the fruit (DISF), each 99 if there is none; whether the monsters are BLUE.
    Actions: one cell toward (A) or away from (R) one of those. Each gives the heading, 0 to 3 from north.
    Score: 10 a dot, 50 an energizer, 2,000 a fruit; 200, 400, 800 and 1,600 for blue monsters.
    Start: below the den, which the monsters leave in turn.
    End: a monster catches the player, or the dots or the steps run out.
    """

    steps: int = 2000

    sensors = (
        *(Sensor(name, "cells", 0, FAR) for name in ("DISPILL", "DISGA", "DISGB", "DISU", "DISF")),
        Sensor("BLUE", type="flag"),
        Sensor("HEADING", "", 0, 3, hidden=True),
    )
    actions = tuple(Action(name, result="HEADING") for name in MOVES)
    score_unit = "points"
    higher_is_better = True
    functions = "IF-BLUE IFLTE"
    reference = "(IF-BLUE (IFLTE DISGA DISPILL (AGA) (AFOOD)) (IFLTE DISGA DISU (RGA) (AFOOD)))"

    def __post_init__(self) -> None:
        grid = np.array([list(half + half[::-1]) for half in WEST_HALF.split()])
        self.paths = paths = Labyrinth(grid != "#")
        marks = np.append(grid[grid != "#"], "_")
        self.points = DOT * (marks == ".") + ENERGIZER * (marks == "o")
        self.dots_by_distance = paths.nearest_first(marks == ".")
        self.energizers_by_distance = paths.nearest_first(marks == "o")
        self.door, self.entrances = paths.cell_at[DOOR], [paths.cell_at[each] for each in FRUIT_ENTRANCES]

    def start(self, rng: np.random.Generator, case: int) -> State:
        nowhere = self.paths.nowhere
        state = State(
            Noise.seeded(rng),
            Walker(self.paths.cell_at[START]),
            Walker(nowhere),
            [Walker(nowhere) for _ in range(MONSTERS)],
            [1 + STEPS_APART * number for number in range(MONSTERS)],
            self.points > 0,
            int((self.points == DOT).sum()),
            [],
        )
        self._look(state)
        return state

    def sense(self, state: State) -> Sequence[float]:
        distances = [self.paths.distance[state.player.cell, target] for target in state.targets]
        return *distances, state.time < state.blue_until, state.player.heading

    def step(self, state: State, action: int) -> None:
        state.time += 1
        if action:
            target, sign = AIMS[action - 1]
            self.paths.approach(state.player, state.targets[target], sign)
        self._eat(state, state.player.cell)
        for number in range(MONSTERS):
            self._meet(state, number)
            self._move_monster(state, number)
            self._meet(state, number)
        self._move_fruit(state, state.fruit)
        self._look(state)

    def _eat(self, state: State, cell: int) -> None:
        if state.uneaten[cell]:
            state.uneaten[cell] = False
            state.score += self.points[cell]
            state.dots_left -= self.points[cell] == DOT
            if self.points[cell] == ENERGIZER:
                state.blue_until, state.bounty = state.time + BLUE_STEPS, FIRST_MONSTER

    def _meet(self, state: State, number: int) -> None:
        if state.monsters[number].cell != state.player.cell:
            return
        if state.time < state.blue_until:
            state.score += state.bounty
            state.bounty *= 2
            state.monsters[number].cell, state.releases[number] = self.paths.nowhere, state.blue_until
        else:
            state.caught = True

    def _move_monster(self, state: State, number: int) -> None:
        monster, player = state.monsters[number], state.player.cell
        if monster.cell == self.paths.nowhere:
            if state.time >= state.releases[number]:
                monster.cell = self.door
        elif state.time < state.blue_until:
            if state.time % 2:
                self.paths.approach(monster, player, -1)
        elif state.time % CYCLE < CHASE_STEPS and self.paths.in_sight[player, monster.cell]:
            self.paths.approach(monster, player, 1)
        else:
            self.paths.wander(monster, state.noise)

    def _move_fruit(self, state: State, fruit: Walker) -> None:
        if state.time in FRUIT_TIMES:
            fruit.cell = self.entrances[state.noise.below(2)]
        elif state.time - FRUIT_STEPS in FRUIT_TIMES:
            fruit.cell = self.paths.nowhere
        elif state.time % 2 and fruit.cell not in (self.paths.nowhere, state.player.cell):
            self.paths.wander(fruit, state.noise)
        if fruit.cell == state.player.cell:
            state.score += FRUIT
            fruit.cell = self.paths.nowhere

    def _look(self, state: State) -> None:
        here = state.player.cell
        distance, first, second = self.paths.distance[here], self.paths.nowhere, self.paths.nowhere
        for monster in state.monsters:
            if distance[monster.cell] < distance[first]:
                first, second = monster.cell, first
            elif distance[monster.cell] < distance[second]:
                second = monster.cell
        pill = self._first_uneaten(state, self.energizers_by_distance[here])
        dot = self._first_uneaten(state, self.dots_by_distance[here])
        state.targets = [pill, first, second, dot, state.fruit.cell]

    def _first_uneaten(self, state: State, cells: Sequence[int]) -> int:
        for cell in cells:
            if state.uneaten[cell]:
                return cell
        return self.paths.nowhere

    def done(self, state: State) -> bool:
        return state.caught or state.dots_left == 0

    def cost(self, state: State) -> float:
        return ALL_POINTS - state.score

    def raw(self, state: State) -> float:
        return state.score

    def hits(self, state: State) -> int:
        return state.score
