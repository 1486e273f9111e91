import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Action, Sensor
from evoboard_sim.problem import Problem
from evoboard_sim.problems.common.room import DIRECTIONS, HEADINGS, RAYS, Room, koza_walls
from evoboard_sim.problems.wall import CLEARANCE, FORWARD_FEET, SONAR_NAMES, Robot

FORWARD, LEFT, RIGHT = 1, 2, 3
HALF_SIDE, MIDDLE = 1.25, 13.8
PUSH_FEET, RESISTANCE_TO_TURNING = 0.33, 4.17
# The robot stops this short of the box, so that rounding never puts it inside.
SKIN = 1e-6
STARTS = ((4.0, 4.0, 3), (24.0, 4.0, 6), (24.0, 24.0, 9), (4.0, 24.0, 0))


@dataclass
class Square:
    """The box. In its own frame it is centred on the origin with its sides along the axes."""

    x: float = MIDDLE
    y: float = MIDDLE
    angle: float = 0.0
    cos: float = 1.0
    sin: float = 0.0

    def own_direction(self, east: float, north: float) -> tuple[float, float]:
        return self.cos * east + self.sin * north, self.cos * north - self.sin * east

    def own_point(self, x: float, y: float) -> tuple[float, float]:
        return self.own_direction(x - self.x, y - self.y)

    def room_point(self, u: float, v: float) -> tuple[float, float]:
        return self.x + self.cos * u - self.sin * v, self.y + self.sin * u + self.cos * v

    def range_from(self, x: float, y: float, east: float, north: float) -> float:
        """How far a ray from outside goes before it meets the box; infinity if it misses."""
        enters, leaves = 0.0, math.inf
        for start, rate in zip(self.own_point(x, y), self.own_direction(east, north), strict=True):
            slowness = 1 / (rate or 1e-12)
            enters = max(enters, -start * slowness - HALF_SIDE * abs(slowness))
            leaves = min(leaves, -start * slowness + HALF_SIDE * abs(slowness))
        return enters if enters < leaves else math.inf

    def push(self, x: float, y: float, east: float, north: float) -> tuple[float, float]:
        """Push at a point on a side, and say where that point ends up."""
        (u, v), (along_u, along_v) = self.own_point(x, y), self.own_direction(east, north)
        du, dv = (PUSH_FEET * along_u, 0.0) if abs(u) > abs(v) else (0.0, PUSH_FEET * along_v)
        self.x, self.y = self.room_point(du, dv)
        self.angle += (u * dv - v * du) / RESISTANCE_TO_TURNING
        self.cos, self.sin = math.cos(self.angle), math.sin(self.angle)
        return self.room_point(u * (1 + SKIN), v * (1 + SKIN))


@dataclass
class State:
    robot: Robot
    box: Square
    gap: float = 0.0
    """From the box to the nearest wall."""
    close_walls: int = 0
    """A bit for each of the room's rays that meets a wall too soon for a step."""
    bumped: bool = False
    stuck: bool = False


@dataclass
class Box(Problem[State]):
    """Find a box in the middle of an irregular room and push it to a wall.

    Source: Koza 1992, section 13.2. Only the task is confirmed: the primitives and limits are recalled,
    and the starts and the model of pushing are our own.
    Sensors: the sonars of `wall`, which also see the box; whether the last MF BUMPED it or got STUCK.
    Actions: MF 1 ft forward, unless a wall is near; TL and TR turn 30 degrees. A square push moves the
    box 0.33 ft, and one off centre also turns it.
    Score: feet left between the box and the nearest wall; a hit is a box that touches one.
    Start: near each of the four corners.
    End: the box touches a wall, or the steps run out.
    """

    steps: int = 350

    sensors = (
        *(Sensor(name, "ft", 0, 40) for name in [*SONAR_NAMES, "SS"]),
        Sensor("AHEAD", "ft", 0, 40, hidden=True),
        Sensor("BUMPED", type="flag"),
        Sensor("STUCK", type="flag"),
    )
    actions = tuple(Action(name, result="AHEAD") for name in ("MF", "TL", "TR"))
    score_unit = "ft"
    functions = "IF-BUMPED IF-STUCK IFLTE PROGN2"
    cases = len(STARTS)
    varied = False
    perfect_hits = 1

    def __post_init__(self) -> None:
        self.floor = Room(koza_walls())
        ends = [
            np.array([(position, middle - half), (position, middle + half)])[:, :: 1 - 2 * axis]
            for axis, _, faces in self.floor.faces
            for position, middle, half in faces
        ]
        self.walls = np.reshape(ends, (-1, 4)).tolist()
        """The west, south, east and north limits of each stretch of wall."""

    def start(self, rng: np.random.Generator, case: int) -> State:
        x, y, heading = STARTS[case % len(STARTS)]
        state = State(Robot(x, y, heading, []), Square())
        state.gap = self._gap(state.box)
        self._place(state, x, y)
        return state

    def sense(self, state: State) -> Sequence[float]:
        sonars = state.robot.sonars()
        return *sonars, min(sonars), min(sonars[2], sonars[3]), state.bumped, state.stuck

    def step(self, state: State, action: int) -> None:
        if action == FORWARD:
            self._forward(state, state.robot, state.box)
        elif action:
            state.robot.turn(1 if action == LEFT else -1)

    def _forward(self, state: State, robot: Robot, box: Square) -> None:
        east, north = HEADINGS[robot.heading]
        reach = box.range_from(robot.x, robot.y, east, north)
        x, y = robot.x + min(reach, FORWARD_FEET) * east, robot.y + min(reach, FORWARD_FEET) * north
        rightmost_ray = (robot.heading - 3) % DIRECTIONS
        close_ahead = (state.close_walls << DIRECTIONS | state.close_walls) >> rightmost_ray & 0b111111
        state.stuck = close_ahead > 0 or self.floor.is_wall[self.floor.tile_at(x, y)]
        state.bumped = reach <= FORWARD_FEET + SKIN and not state.stuck
        if state.bumped:
            x, y = box.push(x, y, east, north)
            state.gap = self._gap(box)
        if not state.stuck:
            self._place(state, x, y)

    def _place(self, state: State, x: float, y: float) -> None:
        walls = self.floor.cast(x, y)
        state.close_walls = sum((feet < CLEARANCE * FORWARD_FEET) << ray for ray, feet in enumerate(walls))
        seen = [min(feet, state.box.range_from(x, y, *ray)) for feet, ray in zip(walls, RAYS, strict=True)]
        state.robot.x, state.robot.y, state.robot.ranges = x, y, [*seen, *seen]

    def _gap(self, box: Square) -> float:
        """The closest pair of points always includes a corner of the box or an end of a wall."""
        corners = [box.room_point(u, v) for u in (-HALF_SIDE, HALF_SIDE) for v in (-HALF_SIDE, HALF_SIDE)]
        if any(self.floor.is_wall[self.floor.tile_at(x, y)] for x, y in corners):
            return 0.0
        least = math.inf
        for west, south, east, north in self.walls:
            for x, y in corners:
                least = min(least, _outside(x, west, east) ** 2 + _outside(y, south, north) ** 2)
            for u, v in (box.own_point(west, south), box.own_point(east, north)):
                least = min(least, sum(_outside(each, -HALF_SIDE, HALF_SIDE) ** 2 for each in (u, v)))
        return math.sqrt(least)

    def done(self, state: State) -> bool:
        return state.gap == 0

    def cost(self, state: State) -> float:
        return state.gap

    def hits(self, state: State) -> int:
        return self.done(state)


def _outside(value: float, low: float, high: float) -> float:
    return max(low - value, value - high, 0.0)
