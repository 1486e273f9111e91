"""Quadrature encoders. They count every edge, from 0 at opening, upward while A leads B."""

from evoboard_vm import chip, timing
from evoboard_vm.drivers import Direct, input_pin, on_edges

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MOST_MISSED_EDGES = 4
# Entering and leaving an interrupt takes about as long as the handler.
DISPATCH_FACTOR = 2

pulse_counters_used = 0


class Encoder(Direct):
    """Counts in a Pico's PIO or an ESP32's pulse counter. With neither free, it counts in interrupts.

    The time bound then allows for `edges_per_second`.
    """

    def __init__(self, a: int, b: int, edges_per_second: int = 2000) -> None:
        self.pins = (a, b)
        self.edges_per_second = edges_per_second

    def open(self) -> None:
        a, b = (input_pin(pin) for pin in self.pins)
        count = hardware_counter(a, b)
        if count is None:
            counter = InterruptCounter(a, b)
            edge_us = timing.least_time(lambda: counter.on_edge(a)) * DISPATCH_FACTOR
            self.interrupt_share = edge_us * self.edges_per_second / 1000000
            count = counter.count
        self.count = count


class CounterEncoder(Encoder):
    """An older name. The unit is chosen for it."""

    def __init__(self, a: int, b: int, unit: int) -> None:
        super().__init__(a, b)


def hardware_counter(a: "Any", b: "Any") -> "Callable[[], int] | None":
    global pulse_counters_used
    import machine

    try:
        if chip.NAME == "rp2":
            from evoboard_vm.drivers.pio_counter import PioCounter

            return PioCounter(a, b).count
        if chip.NAME.startswith("esp32") and hasattr(machine, "Encoder"):
            counter: Any = machine.Encoder(pulse_counters_used, a, b, phases=4)
            pulse_counters_used += 1
            return counter.value  # type: ignore[no-any-return]
    except (ImportError, ValueError):  # This firmware or chip has none, or none to spare.
        pass
    return None


class InterruptCounter:
    def __init__(self, a: "Any", b: "Any") -> None:
        self.a = a
        self.b = b
        self.edges = 0
        self.missed = 0
        self.phase = self.read_phase()
        on_edges(a, self.on_edge)
        on_edges(b, self.on_edge)

    def read_phase(self) -> int:
        b: int = self.b.value()
        a: int = self.a.value()
        return b << 1 | a ^ b

    def on_edge(self, _pin: object) -> None:
        phase = self.read_phase()
        step = (phase - self.phase) & 3
        self.phase = phase
        if step == 2:
            self.missed += 1
        elif step:
            self.edges += 2 - step

    def count(self) -> int:
        missed = self.missed
        # A stray one now and then is forgiven, or hours of running would add up to a failure.
        self.missed = max(0, min(missed - 1, MOST_MISSED_EDGES))
        if missed > MOST_MISSED_EDGES:
            raise OSError("edges come faster than they can be counted")
        return self.edges
