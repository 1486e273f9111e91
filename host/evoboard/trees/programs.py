"""Many programs in one flat array, and the walks that kernels share."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from evoboard.trees.language import ARITY, is_header, primitive_of
from evoboard_sim.engine.jit import inlined_part, kernel
from evoboard_sim.evaluator import Integers, Words, end_to_end


class Programs(NamedTuple):
    nodes: Words
    starts: Integers
    """Program i is nodes[starts[i] : starts[i + 1]]."""

    @classmethod
    def of(cls, programs: Sequence[Words]) -> Self:
        starts = np.cumsum([0, *map(len, programs)], dtype=np.int64)
        return cls(np.concatenate([np.zeros(0, np.int32), *programs], dtype=np.int32), starts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*end_to_end(parts))

    @property
    def total(self) -> int:
        return len(self.starts) - 1

    @property
    def node_count(self) -> int:
        return int(self.starts[-1] - self.starts[0])

    @property
    def lengths(self) -> Integers:
        return self.starts[1:] - self.starts[:-1]

    def program(self, index: int) -> Words:
        return self.nodes[self.starts[index] : self.starts[index + 1]]

    def part(self, first: int, count: int) -> Self:
        """A view of some neighbours."""
        return type(self)(self.nodes, self.starts[first : first + count + 1])

    def take(self, indices: Integers) -> Self:
        """Indices count from the front."""
        indices, starts = np.ascontiguousarray(indices), np.zeros(len(indices) + 1, np.int64)
        taken = type(self)(np.empty(_place(self.starts, indices, starts), np.int32), starts)
        _gather(self, indices, taken)
        return taken

    def sizes(self) -> Integers:
        """Nodes per program, not counting headers."""
        sizes = np.empty(self.total, np.int64)
        _count_nodes(self, sizes)
        return sizes

    def hashes(self) -> Integers:
        """64 bits that equal programs share."""
        hashes = np.empty(self.total, np.int64)
        _hash(self, hashes)
        return hashes


@inlined_part
def copy_nodes(source: Words, target: Words, at: int) -> int:
    room = target[at:]
    for index in range(len(source)):
        room[index] = source[index]
    return at + len(source)


@inlined_part
def subtree_end(table: Integers, program: Any, at: int) -> int:
    open_slots = 1
    while open_slots:
        open_slots += table[primitive_of(program[at]), ARITY] - 1
        at += 1
    return at


@inlined_part
def mix(digest: int, value: int) -> int:
    digest = (digest ^ value) * 0x2545F4914F6CDD1D + 1
    return digest ^ (digest >> 29 & 0x7FFFFFFFF)


@kernel
def _place(starts: Integers, indices: Integers, new_starts: Integers) -> int:
    for at, index in enumerate(indices):
        new_starts[at + 1] = new_starts[at] + starts[index + 1] - starts[index]
    return int(new_starts[-1])


@kernel
def _gather(source: Programs, indices: Integers, target: Programs) -> None:
    for at, index in enumerate(indices):
        copy_nodes(
            source.nodes[source.starts[index] : source.starts[index + 1]], target.nodes, target.starts[at]
        )


@kernel
def _count_nodes(programs: Programs, sizes: Integers) -> None:
    for index in range(len(sizes)):
        program, size = programs.nodes[programs.starts[index] : programs.starts[index + 1]], 0
        for at in range(len(program)):
            size += not is_header(program[at])
        sizes[index] = size


@kernel
def _hash(programs: Programs, hashes: Integers) -> None:
    for index in range(len(hashes)):
        digest = 0
        for node in programs.nodes[programs.starts[index] : programs.starts[index + 1]]:
            digest = mix(digest, node)
        hashes[index] = digest
