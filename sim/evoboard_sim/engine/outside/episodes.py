"""Episodes that are run for more than their score."""

import contextlib
import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evoboard_sim.engine.episode import Episode, RunningImage
from evoboard_sim.engine.jit import kernel
from evoboard_sim.engine.outside.snapshots import as_records
from evoboard_sim.engine.phases import Loop, Phase, Trace, answer, keep_frame, loop_for, tape_for, trace_of
from evoboard_sim.engine.recording import Recording, frame_ticks
from evoboard_sim.evaluator import COST, STEPS, Floats, Words
from evoboard_vm import fixed


class _WithItsOwnAnswer(Episode):
    def answer_into(self, readings: NDArray[Any], action: NDArray[Any]) -> None:
        self.answer(readings)
        self._controller.deliver(action)


class RecordedEpisode(_WithItsOwnAnswer):
    """Its states are the plant's; or, of an outside simulator, the readings by the sensors' names."""

    def __init__(self, controller: RunningImage, case: Sequence[int], most_frames: int) -> None:
        super().__init__(controller, case)
        self._most_frames = most_frames
        self._wires: list[Words] = []
        self._states: list[Any] = []

    def answer(self, readings: Sequence[float] | Floats) -> Floats:
        commands = super().answer(readings)
        self._keep_frame()
        return commands

    def end(self, readings: Sequence[float], cost: float, raw: float, hits: int) -> None:
        super().end(readings, cost, raw, hits)
        self.read(readings)
        self._keep_frame()

    def _keep_frame(self) -> None:
        self._wires.append(self._controller.wires.copy())
        self._states.append(self.plant and self.plant.snapshot())

    def result(self) -> Recording | None:
        if not self._wires:
            return None
        wires = np.array(self._wires)
        ticks = frame_ticks(len(wires) - 1, self._most_frames)
        if self.plant:
            records = as_records([self._states[tick] for tick in ticks])
            states = self.plant.problem.users_states(records)
        else:
            sensors = self._controller.interface.sensors
            readings = [wires[ticks, at] * (sensor.scale / fixed.ONE) for at, sensor in enumerate(sensors)]
            states = np.rec.fromarrays(readings, [(sensor.name, float) for sensor in sensors])
        least = np.minimum.reduceat(wires, ticks)
        most = np.maximum.reduceat(wires, ticks)
        return Recording(ticks, states, wires[ticks], least, most, np.array(self.outcome))


class Timing(NamedTuple):
    outcome: Sequence[float]
    steps_per_second: float


class TimedEpisode(Episode):
    def __init__(self, controller: RunningImage, case: Sequence[int]) -> None:
        super().__init__(controller, case)
        self._began = time.perf_counter()

    def result(self) -> Timing:
        return Timing(super().result(), self.steps / (time.perf_counter() - self._began))


class RelayedEpisode(_WithItsOwnAnswer):
    """The controller runs somewhere else, such as on a board. `ask` gives its outputs for some readings."""

    def __init__(
        self, controller: RunningImage, case: Sequence[int], ask: Callable[[list[int]], Sequence[int]]
    ) -> None:
        super().__init__(controller, case)
        self._ask = ask

    def answer(self, readings: Sequence[float] | Floats) -> Floats:
        controller = self._controller
        self.out_of_range += self.read(readings)
        controller.outputs[:] = self._ask(controller.wires[: len(controller.readings)].tolist())
        controller.convert()
        self.steps += 1
        return controller.commands


@kernel
def _answer(loop: Loop, step: int, wires: Words) -> None:
    answer(loop, step, wires)


class TrialEpisode(_WithItsOwnAnswer):
    """Goes through the phases as the plant asks for commands. Give it one step more than they have."""

    def __init__(self, controller: RunningImage, case: Sequence[int], phases: Sequence[Phase]) -> None:
        super().__init__(controller, case)
        self._phases = phases
        self._traces: list[Trace] = []
        self._wires = controller.wires
        _answer(loop_for(phases[0], controller.interface, None, self._wires), 0, self._wires.copy())
        self._begin(phases[0], None)

    def _begin(self, phase: Phase, earlier: Loop | None) -> None:
        self._phase = phase
        self._loop = loop_for(phase, self._controller.interface, earlier, self._wires)
        self._tape = tape_for(phase, self._loop)
        self._step = self._frames = 0

    def answer(self, readings: Sequence[float] | Floats) -> Floats:
        self.read(readings)
        while len(self._traces) < len(self._phases) and not self._moves_the_plant():
            pass
        self._controller.convert()
        self.steps += 1
        return self._controller.commands

    def _moves_the_plant(self) -> bool:
        """Take one tick, or go on to the next phase."""
        phase = self._phase
        if self._step == 0 and phase.setpoints:
            self.plant.hold(phase.setpoints)
            self.read(self.plant.readings())
        if self._step == phase.steps:
            if self._close(has_ended=False) and len(self._traces) < len(self._phases):
                self._begin(self._phases[len(self._traces)], self._loop)
            return False
        if self._step % phase.steps_per_frame == 0:
            self._keep_frame()
        _answer(self._loop, self._step, self._wires)
        self._step += 1
        return not phase.is_held

    def _keep_frame(self) -> None:
        keep_frame(self._tape, self._frames, self._step, self._loop, self._wires)
        if self.plant:
            self._tape.outcomes[self._frames, COST] = math.inf
            # Scoring may divide by a count of steps that is still 0.
            with contextlib.suppress(ArithmeticError, ValueError):
                self._tape.outcomes[self._frames, COST:STEPS] = self.plant.score()
        else:
            self._tape.outcomes[self._frames, COST] = self.cost_so_far
        self._frames += 1

    def _close(self, has_ended: bool) -> bool:
        """Returns whether the trial goes on."""
        self._keep_frame()
        has_ended |= bool(self.plant) and not self._tape.outcomes[self._frames - 1, COST] < math.inf
        self._traces.append(trace_of(self._tape, self._frames, self._controller.interface, has_ended))
        if has_ended:
            self._phases = self._phases[: len(self._traces)]
        return not has_ended

    def end(self, readings: Sequence[float], cost: float, raw: float, hits: int) -> None:
        super().end(readings, cost, raw, hits)
        self.read(readings)
        costs = self.result()[-1].costs
        if math.isnan(costs[-1]):
            costs[-1] = self.outcome[COST]

    def result(self) -> list[Trace]:
        if len(self._traces) < len(self._phases):
            if self.outcome[COST] == math.inf:
                self.plant, self.cost_so_far = None, math.inf
            self._close(has_ended=True)
        return self._traces
