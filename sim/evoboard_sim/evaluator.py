"""All that the search knows of fitness: images in, scores out."""

import binascii
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from evoboard_vm import opcodes as op

Bytes = NDArray[np.uint8]
Words = NDArray[np.int32]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The outcome of one program on one case is a row of floats with these columns.
COST, RAW, HITS, STEPS, OUT_OF_RANGE = range(5)
OUTCOME_COLUMNS = 5


def end_to_end(parts: Sequence[tuple[Any, Integers]]) -> tuple[Any, Integers]:
    """Join pairs of a flat array and where each of its items starts."""
    used = [flat[starts[0] : starts[-1]] for flat, starts in parts]
    joined, offset = [np.zeros(1, np.int64)], 0
    for flat, (_, starts) in zip(used, parts, strict=True):
        joined.append(starts[1:] + (offset - starts[0]))
        offset += len(flat)
    return np.concatenate(used), np.concatenate(joined)


class Images(NamedTuple):
    """Valid images end to end, their checksums not filled in. An empty one did not fit the machine."""

    data: Bytes
    starts: Integers
    """Image i is data[starts[i] : starts[i + 1]]."""

    @classmethod
    def of(cls, images: Sequence[bytes]) -> Self:
        starts = np.cumsum([0, *map(len, images)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(images), np.uint8).copy(), starts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*end_to_end(parts))

    @property
    def total(self) -> int:
        return len(self.starts) - 1

    def image(self, index: int) -> bytes:
        """One image with its checksum, ready for a board."""
        body = self.data[self.starts[index] : self.starts[index + 1]].tobytes()[: -op.CHECKSUM_BYTES]
        return body and body + binascii.crc_hqx(body, 0xFFFF).to_bytes(op.CHECKSUM_BYTES, "little")


@dataclass(frozen=True)
class Scores:
    """One row per program, summed over the cases. Lower cost is better; infinity is the worst."""

    cost: Floats
    raw: Floats
    hits: Integers
    steps: Integers
    out_of_range: Integers
    case_costs: Floats

    @classmethod
    def from_outcomes(cls, outcomes: Floats) -> Self:
        """Sum an array of shape (programs, cases, OUTCOME_COLUMNS), in one order for every evaluator."""
        totals = np.einsum("pcf->fp", np.ascontiguousarray(outcomes))
        hits, steps, out_of_range = totals[HITS:].astype(np.int64)
        return cls(totals[COST], totals[RAW], hits, steps, out_of_range, outcomes[:, :, COST].copy())

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def on(self, cases: Integers) -> Self:
        """With costs that count only these cases."""
        case_costs = self.case_costs[:, cases]
        return replace(self, cost=case_costs.sum(axis=1), case_costs=case_costs)

    def magnitude(self, row: int) -> float:
        """What a gain is a share of. A cost may hold a large part that no program can avoid."""
        return min(abs(float(self.cost[row])), abs(float(self.raw[row])))

    def take(self, rows: Integers) -> Self:
        return type(self)(*[column[rows] for column in vars(self).values()])


def worst_outcomes(programs: int, cases: int) -> Floats:
    """Outcomes to fill in. The rows of an empty image stay as they are."""
    outcomes = np.zeros((programs, cases, OUTCOME_COLUMNS))
    outcomes[:, :, COST] = np.inf
    return outcomes


class Evaluator(Protocol):
    """A `Simulation`, or boards in lockstep with its plant."""

    def evaluate(self, images: Images, cases: Integers) -> Scores:
        """Run every image from every start state; `cases` comes from `Simulation.cases`."""
