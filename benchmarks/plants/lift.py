"""An acting plant for the speed sweep, with queues, random arrivals, and both numbers and flags to read."""

from dataclasses import dataclass

import numpy as np

from evoboard_sim import Action, Noise, Problem, Sensor

FLOORS, CAPACITY = 10, 6
UP, DOWN, OPEN = 1, 2, 3


@dataclass
class State:
    floor: int
    waiting: list[int]
    riding: list[int]
    """By the floor that they want."""
    noise: Noise
    delay: int = 0
    delivered: int = 0


@dataclass
class Lift(Problem[State]):
    """Carry people between ten floors with the least waiting."""

    arrivals: float = 0.15

    steps, cases = 400, 8
    sensors = (
        *(Sensor(name, "people", 0, 400) for name in ("ABOVE", "BELOW", "LOAD")),
        Sensor("CALLED", type="flag"),
        Sensor("ARRIVED", type="flag"),
    )
    actions = tuple(map(Action, ("UP", "DOWN", "OPEN")))
    functions = "IF-CALLED IF-ARRIVED IFLTE PROGN2"

    def start(self, rng: np.random.Generator, case: int) -> State:
        return State(int(rng.integers(FLOORS)), [0] * FLOORS, [0] * FLOORS, Noise.seeded(rng))

    def sense(self, state: State) -> tuple[float, ...]:
        people = [state.waiting[at] + state.riding[at] for at in range(FLOORS)]
        above = sum([each * (at > state.floor) for at, each in enumerate(people)])
        below = sum([each * (at < state.floor) for at, each in enumerate(people)])
        return above, below, sum(state.riding), state.waiting[state.floor] > 0, state.riding[state.floor] > 0

    def step(self, state: State, action: int) -> None:
        if action == OPEN:
            state.delivered += state.riding[state.floor]
            state.riding[state.floor] = 0
            while state.waiting[state.floor] and sum(state.riding) < CAPACITY:
                state.waiting[state.floor] -= 1
                state.riding[(state.floor + 1 + state.noise.below(FLOORS - 1)) % FLOORS] += 1
        elif action:
            state.floor = min(max(state.floor + (1 if action == UP else -1), 0), FLOORS - 1)
        if state.noise.uniform() < self.arrivals:
            state.waiting[state.noise.below(FLOORS)] += 1
        state.delay += sum(state.waiting) + sum(state.riding)

    def cost(self, state: State) -> float:
        return state.delay / self.steps

    def hits(self, state: State) -> int:
        return state.delivered
