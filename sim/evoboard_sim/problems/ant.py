from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Flags, Integers
from evoboard_sim.interface import Action, Sensor
from evoboard_sim.io.grids import read_grid
from evoboard_sim.problem import Problem

MOVE, LEFT, RIGHT = 1, 2, 3
CLOCKWISE = {"E": (0, 1), "S": (1, 0), "W": (0, -1), "N": (-1, 0)}

# A walk from the ant's start. Each leg is a compass direction and the cells entered: # food, . none.
SANTA_FE = (
    "E### S##### E###.##### S####.####..#######. W#####..##.. S####.. E####.. N##. E#######.. "
    "N###..####... E#... N##..####.. E##.. N##. E###.. S##.#..#..#.. W###... S#... E#... S#... W#... S#"
)
LOS_ALTOS = (
    "E### S#### E###.##### S####.####..#######. W#####..##.. S#######.. E####.. N##. E#####....##.. "
    "N######..####... E#... N##..####.. E############.. N##. E###.. S##.#..#..#.. W###... S#... E#... "
    "S#... W#... S############ W.# S######## W##### S.######. W.# S###### W#####. S.##########"
)


def lay_trail(walk: str, side: int) -> Flags:
    food = np.zeros((side, side), np.bool_)
    position = np.zeros(2, int)
    for leg in walk.split():
        for cell in leg[1:]:
            position = (position + CLOCKWISE[leg[0]]) % side
            food[tuple(position)] |= cell == "#"
    return food


@dataclass
class State:
    food: Integers
    """1 for each pellet not yet eaten, after a 0 that stands for every empty cell."""
    pose: int = 0
    """Four times the cell's number, plus the heading."""
    eaten: int = 0
    sees_food: bool = False


@dataclass
class Ant(Problem[State]):
    """Eat every pellet along a broken trail on a torus.

    Source: Koza 1992, section 7.2. The Santa Fe trail is Christopher Langton's; pellet positions follow
    ECJ's maps (Sean Luke and others), with Los Altos's last pellet reconstructed.
    Sensors: whether there is food in the cell ahead.
    Actions: MOVE one cell, eating what is there; turn LEFT or RIGHT. Each takes one step.
    Score: pellets eaten.
    Start: the top left cell, facing east.
    End: the food or the steps run out.
    Trails: santa-fe (600 steps), los-altos (3,000), or a text file of # and . (600).
    """

    trail: str = "santa-fe"
    steps: int = None  # type: ignore[assignment]

    sensors = (Sensor("FOOD-AHEAD", type="flag"),)
    actions = (Action("MOVE"), Action("LEFT"), Action("RIGHT"))
    score_unit = "pellets"
    higher_is_better = True
    functions = "IF-FOOD-AHEAD PROGN2 PROGN3"
    varied = False
    reference = (
        "(IF-FOOD-AHEAD (MOVE) (PROGN3 (LEFT) (PROGN2 (IF-FOOD-AHEAD (MOVE) (RIGHT)) "
        "(PROGN2 (RIGHT) (PROGN2 (LEFT) (RIGHT)))) (PROGN2 (IF-FOOD-AHEAD (MOVE) (LEFT)) (MOVE))))"
    )

    def __post_init__(self) -> None:
        name, usual_steps = self.trail.lower().replace("_", "-"), 600
        if name == "santa-fe":
            self.grid = lay_trail(SANTA_FE, 32)
        elif name == "los-altos":
            self.grid = lay_trail(LOS_ALTOS, 100)
            self.functions += " PROGN4"
            usual_steps, self.koza_settings = 3000, {"population": 2000}
        else:
            self.grid = read_grid(Path(self.trail))
        self.steps = usual_steps if self.steps is None else self.steps
        self.pellets = self.perfect_hits = int(self.grid.sum())
        if not self.pellets:
            raise EvoboardError(f"{self.trail} has no food; mark pellets with #")
        cells = np.arange(self.grid.size).reshape(self.grid.shape)
        ahead = np.stack([np.roll(cells, (-down, -right), (0, 1)) for down, right in CLOCKWISE.values()], -1)
        self.pose_ahead = (4 * ahead + np.arange(4)).ravel()
        self.pellet_ahead = (self.grid.ravel().cumsum() * self.grid.ravel())[ahead].ravel()

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(np.sign(np.arange(self.pellets + 1)), sees_food=self.pellet_ahead[0] > 0)

    def sense(self, state: State) -> tuple[bool]:
        return (state.sees_food,)

    def observe(self, state: State, readings: Sequence[float]) -> None:
        state.sees_food = bool(readings[0])

    def step(self, state: State, action: int) -> None:
        pose = state.pose
        if action == MOVE:
            if state.sees_food:
                state.eaten += 1
                state.food[self.pellet_ahead[pose]] = 0
            pose = self.pose_ahead[pose]
        elif action:
            pose = pose & ~3 | pose + (1 if action == RIGHT else -1) & 3
        state.pose = pose
        state.sees_food = state.food[self.pellet_ahead[pose]] > 0

    def done(self, state: State) -> bool:
        return state.eaten == self.pellets

    def cost(self, state: State) -> float:
        return self.pellets - state.eaten

    def raw(self, state: State) -> float:
        return state.eaten

    def hits(self, state: State) -> int:
        return state.eaten
