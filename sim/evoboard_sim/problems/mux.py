from dataclasses import dataclass
from typing import Literal

from evoboard_sim.problems.common.logic import TruthTable


@dataclass
class Mux(TruthTable):
    """Pass on the data bit that the address bits select.

    Source: Koza 1992, section 7.4.
    Sensors: address bits from A0, the low one, and data bits from D0; 6 or 11 in all.
    Actions: one output bit.
    Score: matching rows of the truth table, which are also the hits.
    Start: every row, 16 to a case.
    End: after one evaluation.
    """

    inputs: Literal[6, 11] = 11

    functions = "AND OR NOT IF"

    def __post_init__(self) -> None:
        self.address_bits = 2 if self.inputs == 6 else 3
        data = [f"D{k}" for k in range(2**self.address_bits)]
        self.name_inputs([*(f"A{k}" for k in range(self.address_bits)), *data])
        self.koza_settings = {"population": 4000} if self.inputs == 11 else {}
        for k in range(self.address_bits):
            data = [f"(IF A{k} {high} {low})" for low, high in zip(data[::2], data[1::2], strict=True)]
        self.reference = data[0]

    def truth(self, row: int) -> bool:
        data, address = divmod(row, 2**self.address_bits)
        return bool(data >> address & 1)
