"""Lockstep on the board: slots, each one program on one case, that all take a step per request."""

from evoboard_vm import engine, frames, packing
from evoboard_vm import opcodes as op
from evoboard_vm.endpoint import Endpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array


class Agent:
    def __init__(self) -> None:
        self.programs: dict[int, engine.Program] = {}
        self.slots: list[tuple[int, engine.Program, array[int]] | None] = []
        self.endpoint = Endpoint(
            {
                frames.CLEAR: self.clear,
                frames.LOAD: self.load,
                frames.LOAD_FILE: self.load_file,
                frames.STEP: self.step,
            }
        )

    def clear(self, payload: bytes) -> bytes:
        self.programs = {}
        self.slots = [None] * payload[0]
        return b""

    def load(self, payload: bytes) -> bytes:
        self.programs[payload[0]] = engine.load(payload[1:])
        return b""

    def load_file(self, payload: bytes) -> bytes:
        with open(payload[1:].decode(), "rb") as file:
            self.programs[payload[0]] = engine.load(file.read())
        return b""

    def step(self, payload: bytes) -> bytearray:
        numbers = packing.unpack(payload)
        at = 1 + 2 * numbers[0]
        if at > 1:
            self.assign(numbers[1:at])
        outputs = []
        keep_alive = self.endpoint.keep_alive
        for slot in self.slots:
            if slot:
                _, program, memory = slot
                first_output = program.first_output
                for sensor in range(op.FIRST_SENSOR, first_output):
                    memory[sensor] += numbers[at]
                    at += 1
                program.tick(program.image, memory)
                for output in range(first_output, first_output + program.outputs):
                    outputs.append(memory[output])
                keep_alive()
        if at != len(numbers):
            raise ValueError("too many readings")
        return packing.pack(outputs)

    def assign(self, pairs: "list[int]") -> None:
        """Start or, for program 0, stop slots. Then forget the programs that no slot runs."""
        for at in range(0, len(pairs), 2):
            slot, number = pairs[at], pairs[at + 1]
            self.slots[slot] = None
            if number:
                self.slots[slot] = (number, self.programs[number], self.programs[number].new_memory())
        self.programs = {slot[0]: slot[1] for slot in self.slots if slot}


def serve() -> None:
    Agent().endpoint.serve()
