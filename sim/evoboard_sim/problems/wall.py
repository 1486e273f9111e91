import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Action, Sensor
from evoboard_sim.io.grids import read_grid
from evoboard_sim.problem import Problem
from evoboard_sim.problems.common.localisation import locate
from evoboard_sim.problems.common.room import DIRECTIONS, HEADINGS, TILE, Room, koza_walls

FORWARD, BACKWARD, LEFT, RIGHT = 1, 2, 3, 4
FORWARD_FEET, BACKWARD_FEET, CLEARANCE = 1.0, 1.3, 1.1
SOUTH = 9
LOST_TICKS = 10
SONAR_NAMES = [f"S{number:02}" for number in range(DIRECTIONS)]


@dataclass
class Robot:
    x: float
    y: float
    heading: int
    ranges: list[float]
    """Along each of the room's fixed rays, so that a turn needs no new cast; twice over, to wrap round."""

    def sonars(self) -> Sequence[float]:
        """Clockwise from 75 degrees left of the heading."""
        first = (self.heading + 3) % DIRECTIONS + DIRECTIONS - 1
        return [self.ranges[first - number] for number in range(DIRECTIONS)]

    def turn(self, twelfths: int) -> None:
        self.heading = (self.heading + twelfths) % DIRECTIONS

    def place(self, room: Room, x: float, y: float) -> None:
        self.x, self.y = x, y
        ranges = room.cast(x, y)
        self.ranges = [*ranges, *ranges]


@dataclass
class State:
    robot: Robot
    untouched: list[int]
    """1 for each edge tile not yet touched, after a 0 that stands for every other tile."""
    touched: int = 0


@dataclass
class Wall(Problem[State]):
    """Follow the walls of an irregular room, passing over every tile that touches one.

    Source: Koza 1992, section 13.1. The room, the sonar angles and the moves are reconstructions.
    Sensors: twelve sonars S00 to S11, 30 degrees apart, S02 and S03 straddling the heading; SS, the least.
    Actions: MF 1 ft forward and MB 1.3 ft back, unless a wall is near; TL and TR turn 30 degrees.
    Score: edge tiles touched.
    Start: at x, y (by default the middle of the room), facing south.
    End: every edge tile is touched, or the steps run out.
    Rooms: koza, or a text file of # for wall and . for floor, in tiles of 2.3 ft.
    """

    room: str = "koza"
    x: float | None = None
    y: float | None = None
    steps: int = 400

    sensors = (
        *(Sensor(name, "ft", 0, 2400) for name in [*SONAR_NAMES, "SS"]),
        Sensor("AHEAD", "ft", 0, 2400, hidden=True),
    )
    actions = tuple(Action(name, result="AHEAD") for name in ("MF", "MB", "TL", "TR"))
    score_unit = "tiles"
    higher_is_better = True
    functions = "IFLTE PROGN2"
    constants = (("MSD", 2.0), ("EDG", TILE))
    varied = False
    reference = "(IFLTE S02 EDG (TR) (IFLTE S00 EDG (MF) (IFLTE SS EDG (PROGN2 (TL) (MF)) (MF))))"
    koza_settings = MappingProxyType({"population": 1000, "generations": 101})

    def __post_init__(self) -> None:
        self.floor = Room(koza_walls() if self.room.lower() == "koza" else read_grid(Path(self.room), ".o"))
        edges = self.floor.is_edge
        self.edge_number = edges.cumsum().reshape(edges.shape) * edges
        self.edge_tiles = self.perfect_hits = int(edges.sum())

    def start(self, rng: np.random.Generator, case: int) -> State:
        floor = self.floor
        x = floor.width / 2 if self.x is None else self.x
        y = floor.height / 2 if self.y is None else self.y
        if not (0 < x < floor.width and 0 < y < floor.height) or floor.is_wall[floor.tile_at(x, y)]:
            raise EvoboardError(f"the start ({x:g}, {y:g}) is not on the floor; set x and y, in feet")
        robot = Robot(x, y, SOUTH, [])
        robot.place(floor, x, y)
        return State(robot, [0] + [1] * self.edge_tiles)

    def sense(self, state: State) -> Sequence[float]:
        sonars = state.robot.sonars()
        return *sonars, min(sonars), min(sonars[2], sonars[3])

    def observe(self, state: State, readings: Sequence[float]) -> None:
        """Only the tiles on which the sonars put the robot count; the model's moves are a first guess."""
        robot, notch = state.robot, math.tau / DIRECTIONS
        # Not a field, which the compiled state would have to carry.
        tiles = vars(state).setdefault("tiles", [])
        pose = locate(self.floor, (robot.x, robot.y, robot.heading * notch), readings[:DIRECTIONS])
        if pose:
            robot.heading = round(pose[2] / notch) % DIRECTIONS
            robot.place(self.floor, pose[0], pose[1])
        tiles.append(pose and self.edge_number[self.floor.tile_at(robot.x, robot.y)])
        if tiles[-LOST_TICKS:] == [None] * LOST_TICKS:
            raise EvoboardError(
                f"from tick {len(tiles) - LOST_TICKS} on, the sonars do not fit the room; "
                "check their order, the room, and that the robot starts at x, y facing south"
            )
        # As in `step`, the start touches nothing.
        state.touched = len(set(tiles[1:]) - {0, None})

    def step(self, state: State, action: int) -> None:
        robot = state.robot
        if action in (LEFT, RIGHT):
            robot.turn(1 if action == LEFT else -1)
        elif action:
            sonars = robot.sonars()
            feet, space = (
                (FORWARD_FEET, min(sonars[:6])) if action == FORWARD else (-BACKWARD_FEET, min(sonars[6:]))
            )
            east, north = HEADINGS[robot.heading]
            x, y = robot.x + feet * east, robot.y + feet * north
            # A corner can poke between two rays, so the tile is checked too.
            if space >= CLEARANCE * abs(feet) and not self.floor.is_wall[self.floor.tile_at(x, y)]:
                robot.place(self.floor, x, y)
                edge = self.edge_number[self.floor.tile_at(x, y)]
                state.touched += state.untouched[edge]
                state.untouched[edge] = 0

    def done(self, state: State) -> bool:
        return state.touched == self.edge_tiles

    def cost(self, state: State) -> float:
        return self.edge_tiles - state.touched

    def raw(self, state: State) -> float:
        return state.touched

    def hits(self, state: State) -> int:
        return state.touched
