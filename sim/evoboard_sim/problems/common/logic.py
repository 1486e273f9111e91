"""What Boolean problems share: a truth table packed into words, so one instruction serves many rows."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard_sim.interface import Actuator, Sensor
from evoboard_sim.problem import Problem

ROWS_PER_WORD = 16
"""The largest power of two that fits a machine word, so that every word is equally full."""


@dataclass
class State:
    inputs: list[int]
    wanted: int
    output: int = 0


class TruthTable(Problem[State]):
    """A case is one word of the table. Hits and cost count rows, not words."""

    actuators = (Actuator("OUT", wrapper="bits"),)
    score_unit = "rows right"
    higher_is_better = True
    varied = False
    rows_per_case: int

    @abstractmethod
    def truth(self, row: int) -> bool:
        """The wanted output when input number k has the value of bit k of `row`."""

    def name_inputs(self, names: Sequence[str]) -> None:
        self.sensors = tuple(Sensor(name, type="bits") for name in names)
        self.perfect_hits = self.rows_per_case = min(2 ** len(names), ROWS_PER_WORD)
        self.cases = 2 ** len(names) // self.rows_per_case

    def start(self, rng: np.random.Generator, case: int) -> State:
        first = case % self.cases * self.rows_per_case
        rows = list(enumerate(range(first, first + self.rows_per_case)))
        inputs = [sum((row >> k & 1) << bit for bit, row in rows) for k in range(len(self.sensors))]
        return State(inputs, sum(self.truth(row) << bit for bit, row in rows))

    def sense(self, state: State) -> list[int]:
        return state.inputs

    def step(self, state: State, output: int) -> None:
        state.output = output

    def cost(self, state: State) -> int:
        return ((state.output ^ state.wanted) & ((1 << self.rows_per_case) - 1)).bit_count()

    def raw(self, state: State) -> int:
        return self.hits(state)

    def hits(self, state: State) -> int:
        return self.rows_per_case - self.cost(state)
