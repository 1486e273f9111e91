"""Quadrature encoders. They count every edge, from 0 at opening, upward while A leads B."""

from evoboard_vm.drivers import Source, on_edges

MOST_MISSED_EDGES = 4


class Encoder(Source):
    """Counts in an interrupt handler, which suits a few thousand edges a second."""

    def __init__(self, a: int, b: int) -> None:
        self.pins = (a, b)
        self.count = 0
        self.missed = 0

    def open(self) -> None:
        from machine import Pin

        self.a, self.b = (Pin(pin, Pin.IN, Pin.PULL_UP) for pin in self.pins)
        self.phase = self.read_phase()
        on_edges(self.a, self.on_edge)
        on_edges(self.b, self.on_edge)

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
            self.count += 2 - step

    def sample(self) -> None:
        self.value = self.count
        missed = self.missed
        # A stray one now and then is forgiven, or hours of running would add up to a failure.
        self.missed = max(0, min(missed - 1, MOST_MISSED_EDGES))
        if missed > MOST_MISSED_EDGES:
            raise OSError("edges come faster than they can be counted")


class CounterEncoder(Source):
    """Counts in pulse counter `unit` of an ESP32, through `machine.Encoder`."""

    def __init__(self, a: int, b: int, unit: int) -> None:
        self.pins = (a, b)
        self.unit = unit

    def open(self) -> None:
        import machine
        from machine import Pin

        a, b = (Pin(pin, Pin.IN, Pin.PULL_UP) for pin in self.pins)
        self.counter = machine.Encoder(self.unit, a, b, phases=4)  # type: ignore[attr-defined]

    def sample(self) -> None:
        self.value = self.counter.value()
