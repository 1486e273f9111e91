from dataclasses import dataclass

from evoboard_sim.errors import EvoboardError
from evoboard_sim.problems.common.logic import TruthTable

MAX_INPUTS = 16


@dataclass
class Parity(TruthTable):
    """Say whether an even number of bits are set. Try it with defined functions: --option adfs=2,2.

    Source: Koza 1992, chapters 20 and 21. The functions and the population are recalled, not confirmed.
    Sensors: the bits, from D0.
    Actions: one output bit.
    Score: matching rows of the truth table, which are also the hits.
    Start: every row, 16 to a case.
    End: after one evaluation.
    """

    inputs: int = 4

    functions = "AND OR NAND NOR"

    def __post_init__(self) -> None:
        if not 2 <= self.inputs <= MAX_INPUTS:
            raise EvoboardError(f"inputs must be between 2 and {MAX_INPUTS}, not {self.inputs}")
        self.name_inputs([f"D{k}" for k in range(self.inputs)])
        self.koza_settings = {"population": 4000}
        odd = "D0"
        for k in range(1, self.inputs):
            odd = f"(XOR {odd} D{k})"
        self.reference = f"(NOT {odd})"

    def truth(self, row: int) -> bool:
        return row.bit_count() % 2 == 0
