from dataclasses import dataclass

from evoboard_sim.errors import EvoboardError
from evoboard_sim.problems.common.logic import TruthTable

MAX_INPUTS = 15


@dataclass
class Majority(TruthTable):
    """Say whether most of the bits are set.

    Source: Koza 1992, appendix B.2, which has three inputs.
    Sensors: the bits, from D0.
    Actions: one output bit.
    Score: matching rows of the truth table, which are also the hits.
    Start: every row, up to 16 to a case.
    End: after one evaluation.
    """

    inputs: int = 3

    functions = "AND OR NOT"

    def __post_init__(self) -> None:
        if self.inputs not in range(3, MAX_INPUTS + 1, 2):
            raise EvoboardError(f"inputs must be an odd number from 3 to {MAX_INPUTS}, not {self.inputs}")
        self.name_inputs([f"D{k}" for k in range(self.inputs)])
        self.koza_settings = {"population": 100}
        self.reference = "(OR (AND D0 D1) (AND D2 (OR D0 D1)))" if self.inputs == 3 else None

    def truth(self, row: int) -> bool:
        return 2 * row.bit_count() > self.inputs
