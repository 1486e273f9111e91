"""Counts a quadrature encoder in two of a Pico's PIO state machines, one for the edges of each pin."""

from array import array

import rp2

from evoboard_vm.chip import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rp2.asm_pio import in_, invert, jmp, label, mov, pin, wait, x, x_dec, y, y_dec  # noqa: F401

STATE_MACHINES = 8
REPORT_COUNT = 0x4020  # in_(x, 32), which the state machine runs between two of its own instructions.


@rp2.asm_pio(autopush=True)
def count_edges() -> None:
    """An edge counts up if it leaves the two pins unlike. X is always valid, since sums are made in Y."""
    label("low")
    wait(1, pin, 0)
    jmp(pin, "down")
    mov(y, invert(x))
    jmp(y_dec, "rose")
    label("rose")
    mov(x, invert(y))
    jmp("high")
    label("down")
    jmp(x_dec, "high")
    label("high")
    wait(0, pin, 0)
    jmp(pin, "up")
    jmp(x_dec, "low")
    jmp("low")
    label("up")
    mov(y, invert(x))
    jmp(y_dec, "fell")
    label("fell")
    mov(x, invert(y))


def start_machine(watched: "Any", other: "Any") -> "Any":
    """From the top down, since other programs tend to take the first."""
    for number in range(STATE_MACHINES - 1, -1, -1):
        try:
            machine = rp2.StateMachine(number)
            if not machine.active():
                machine.init(count_edges, in_base=watched, jmp_pin=other)
                machine.exec("set(x, 0)")
                machine.active(1)
                return machine
        except (OSError, ValueError):  # Wi-Fi has it, or its block has no room for the program.
            pass
    raise ValueError("no state machine is free")


class PioCounter:
    def __init__(self, a: "Any", b: "Any") -> None:
        first, second = start_machine(a, b), start_machine(b, a)
        self.calls = (first.exec, first.get, second.exec, second.get)
        self.word = array("i", [0])
        self.origin = 0
        self.origin = self.count()

    @native
    def count(self) -> int:
        ask_a, get_a, ask_b, get_b = self.calls
        word = self.word
        ask_a(REPORT_COUNT)
        ask_b(REPORT_COUNT)
        get_a(word)
        edges_of_a = word[0]
        get_b(word)
        return edges_of_a - word[0] - self.origin
