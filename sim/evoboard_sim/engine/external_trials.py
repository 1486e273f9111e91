"""The controller's side of a trial that an outside simulator runs."""

from collections.abc import Sequence

from evoboard_sim.engine.episode import RunningImage
from evoboard_sim.engine.jit import kernel
from evoboard_sim.engine.phases import Loop, Phase, Trace, answer, keep_frame, loop_for, tape_for, trace_of
from evoboard_sim.evaluator import Words
from evoboard_sim.interface import Interface


@kernel
def _answer(loop: Loop, step: int, wires: Words) -> None:
    answer(loop, step, wires)


class PhasedImage(RunningImage):
    """Goes through the phases as the simulator asks for commands. Give it one step more than they have."""

    def __init__(self, phases: Sequence[Phase], interface: Interface) -> None:
        assert phases[0].image is not None
        assert not any(each.setpoints or each.is_held for each in phases)
        super().__init__(phases[0].image, interface)
        self._phases = phases
        self._traces: list[Trace] = []
        self._begin(phases[0], None)

    def _begin(self, phase: Phase, earlier: Loop | None) -> None:
        self._phase = phase
        self._loop = loop_for(phase, self.interface, earlier, self.wires)
        self._tape = tape_for(phase, self._loop)
        self._step = self._frames = 0

    def _keep_frame(self) -> None:
        keep_frame(self._tape, self._frames, self._step, self._loop, self.wires)
        self._frames += 1

    def _close(self, has_ended: bool) -> None:
        self._keep_frame()
        self._traces.append(trace_of(self._tape, self._frames, self.interface, has_ended))

    def _tick(self) -> None:
        if self._step == self._phase.steps:
            self._close(has_ended=False)
            if len(self._traces) == len(self._phases):
                return
            self._begin(self._phases[len(self._traces)], self._loop)
        if self._step % self._phase.steps_per_frame == 0:
            self._keep_frame()
        _answer(self._loop, self._step, self.wires)
        self._step += 1

    def traces(self) -> list[Trace]:
        """Once the episode is over."""
        if len(self._traces) < len(self._phases):
            self._close(has_ended=True)
        return self._traces
