"""Contacts between a pin and ground. They read 1 while closed."""

from evoboard_vm.chip import native
from evoboard_vm.drivers import Source, has_pull_up, input_pin, require


class Switch(Source):
    def __init__(self, pin: int, has_resistor: bool = False) -> None:
        self.pins = (pin,)
        self.has_resistor = has_resistor

    def open(self) -> None:
        require(
            self.has_resistor or has_pull_up(self.pins[0]),
            "that pin has no pull-up; use another, or fit 10k to 3.3 V and say has_resistor=True",
        )
        self.level = input_pin(self.pins[0]).value

    @native
    def sample(self) -> None:
        self.value = 1 - self.level()


class Button(Switch):
    """A switch that only a person closes. A fresh press starts a machine whose power failed as it ran."""

    needs_a_person = True
