from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.machines.case import bell
from evoboard_sim.noise import Noise
from evoboard_sim.problems import wall
from evoboard_sim.problems.common.room import DIRECTIONS, TILE

SHIPPED_ROOMS = {path.stem: str(path) for path in Path(__file__).parents[1].joinpath("rooms").glob("*.txt")}
MAX_ROOMS = 16


@dataclass(kw_only=True)
class State(wall.State):
    room: int
    edge_tiles: int
    noise: Noise
    gains: list[float]
    """What each sonar multiplies its true range by, until the next step."""


@dataclass
class RobustWall(wall.Wall):
    """Follow the walls of several rooms, from anywhere, with noisy sonars.

    Source: a variant of `wall`, whose solutions tend to suit one start in one room.
    Sensors: as in `wall`; each reading is off by a share with the standard deviation `noise`.
    Actions: as in `wall`. Collisions are judged on the true ranges.
    Score: the percentage of edge tiles touched; a hit is a case that touches them all.
    Start: in each room in turn, on a random floor tile, with a random heading; x and y fix the place.
    End: every edge tile is touched, or the steps run out.
    Rooms: `room` is a list with commas of koza, ell, cross, bays and text files as in `wall`.
    """

    room: str = "koza,ell,cross,bays"
    noise: float = 0.03
    cases: int = 16

    score_unit = "% of tiles"
    varied = True

    def __post_init__(self) -> None:
        names = [name.strip() for name in self.room.split(",")]
        if len(names) > MAX_ROOMS or not 0 <= self.noise <= 0.3:
            raise EvoboardError(f"give at most {MAX_ROOMS} rooms, and a noise from 0 to 0.3")
        self.rooms = [wall.Wall(SHIPPED_ROOMS.get(name.lower(), name), self.x, self.y) for name in names]

    def start(self, rng: np.random.Generator, case: int) -> State:
        number = case % len(self.rooms)
        room = self.rooms[number]
        if self.x is None and self.y is None:
            # Tiles are numbered from the wall outside the floor.
            tile = rng.choice(np.argwhere(~room.floor.is_wall)) - 1
            robot = wall.Robot(0.0, 0.0, 0, [])
            robot.place(room.floor, *((tile + rng.uniform(0.25, 0.75, 2)) * TILE).tolist())
        else:
            robot = room.start(rng, case).robot
        robot.heading = int(rng.integers(DIRECTIONS))
        untouched = [0] + [1] * max(each.edge_tiles for each in self.rooms)
        state = State(
            robot, untouched, room=number, edge_tiles=room.edge_tiles, noise=Noise.seeded(rng), gains=[]
        )
        self.draw_gains(state)
        return state

    def draw_gains(self, state: State) -> None:
        state.gains = [1 + self.noise * bell(state.noise) for _ in range(DIRECTIONS)]

    def sense(self, state: State) -> tuple[float, ...]:  # type: ignore[override]
        sonars = [true * gain for true, gain in zip(state.robot.sonars(), state.gains, strict=True)]
        return *sonars, min(sonars), min(sonars[2], sonars[3])

    def observe(self, *_: object) -> NoReturn:
        raise EvoboardError("a real robot has one room and start; score it on wall, with room, x and y set")

    def step(self, state: State, action: int) -> None:  # type: ignore[override]
        for number, room in enumerate(self.rooms):
            if state.room == number:
                room.step(state, action)
        self.draw_gains(state)

    def done(self, state: State) -> bool:  # type: ignore[override]
        return state.touched == state.edge_tiles

    def cost(self, state: State) -> float:  # type: ignore[override]
        return 100 - self.raw(state)

    def raw(self, state: State) -> float:  # type: ignore[override]
        return 100 * state.touched / state.edge_tiles

    def hits(self, state: State) -> int:  # type: ignore[override]
        return self.done(state)
