"""Cases that are stepped from outside, by a controller that runs somewhere else."""

import numpy as np

from evoboard_sim.engine.jit import kernel
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.stepping import Bench, begin_alone, enter, new_bench, read_outcome, run_entry, stride
from evoboard_sim.evaluator import OUTCOME_COLUMNS, Flags, Floats, Integers, Words
from evoboard_sim.translator.entries import PlantCode
from evoboard_vm import opcodes as op


@kernel
def _start(plant: PlantCode, bench: Bench, case: Integers) -> bool:
    return begin_alone(plant, bench, case)


@kernel
def _step(
    plant: PlantCode, registers: Floats, rows: tuple[Integers, Floats, Words], slots: Integers, running: Flags
) -> None:
    for at, slot in enumerate(slots):
        running[at] = run_entry(
            plant, Bench(rows[0][slot], rows[1][slot], registers, rows[2][slot]), plant.advance
        )


@kernel
def _finish(plant: PlantCode, bench: Bench, case: Integers, outcome: Floats) -> int:
    enter(plant, bench, plant.finish, 1)
    return read_outcome(plant, bench, 0, case, outcome)


class Worlds:
    """Numbered slots, each holding one case. They step with the simulator's own compiled plant."""

    def __init__(self, plant: Plant, slots: int) -> None:
        self.plant = plant
        code = plant.code
        first_output = op.FIRST_SENSOR + code.sensors
        self._registers = new_bench(code, op.MAX_SLOTS).registers
        worlds = np.zeros((slots, code.words * stride(code)), np.int64)
        memories = np.zeros((slots, first_output + code.outputs), np.int32)
        self._rows = (worlds, worlds.view(np.float64), memories)
        self._cases = np.zeros((slots, code.words), np.int64)
        self._outputs = memories[:, first_output:]
        self.sensors: Words = memories[:, op.FIRST_SENSOR : first_output]
        """The current readings, one row per slot."""

    def _bench(self, slot: int) -> Bench:
        worlds, world_floats, memories = self._rows
        return Bench(worlds[slot], world_floats[slot], self._registers, memories[slot])

    def start(self, slot: int, case: Integers) -> bool:
        """Begin a case. False if it is over before its first step."""
        self._cases[slot] = case
        return _start(self.plant.code, self._bench(slot), self._cases[slot])

    def step(self, slots: Integers, outputs: Words) -> Flags:
        """Apply one row of outputs to each of these slots, and say which go on."""
        self._outputs[slots] = outputs
        running = np.zeros(len(slots), np.bool_)
        _step(self.plant.code, self._registers, self._rows, np.ascontiguousarray(slots, np.int64), running)
        return running

    def outcome(self, slot: int) -> Floats:
        outcome = np.zeros(OUTCOME_COLUMNS)
        self.plant.check(_finish(self.plant.code, self._bench(slot), self._cases[slot], outcome))
        return outcome

    def abandon(self) -> None:
        """Give up the cases under way. Compiled ones hold nothing that needs freeing."""
