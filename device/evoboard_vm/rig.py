"""A rig: what a machine senses and drives, and within which limits. Nothing evolved can get past it."""

import sys
import time

from evoboard_vm.channels import Input, Output, is_number
from evoboard_vm.drivers import Drive, Part, RigError, require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    Action = dict[str, float] | Callable[[], None]

__all__ = ["Input", "Output", "Rig", "Trip", "load"]

# However slow the controller, trips and slew rates are attended to this often.
LONGEST_BEAT_US = 20000
PLATFORM = sys.platform


def require_separate_pwm(parts: "list[Part]") -> None:
    """On a Pico, pins 16 apart are one PWM output, and from pin 32 on those 8 apart."""
    users: dict[int, int] = {}
    for part in parts:
        for pin in part.pwm_pins:
            other = users.setdefault(pin % 16 if pin < 32 else 16 + pin % 8, pin)
            require(other == pin, "pins %d and %d share one PWM output; move one of them" % (other, pin))


class Trip(Exception):
    """A reason to stop at once."""


class Rig:
    """docs/rigs.md has the arguments. The host calls `bind`; then the board calls `open`."""

    def __init__(
        self,
        *,
        period: float,
        inputs: "Sequence[Input]",
        outputs: "Sequence[Output]" = (),
        actions: "dict[str, Action] | None" = None,
        ready_for: float = 0.5,
        watchdog: float = 0.25,
        plant: "Any" = None,
        real_time: bool = True,
    ) -> None:
        require(is_number(period) and 0.0001 <= period <= 60, "period is from 0.0001 to 60 seconds")
        require(is_number(ready_for) and 0 <= ready_for <= 60, "ready_for is from 0 to 60 seconds")
        require(is_number(watchdog) and 0.1 <= watchdog <= 8, "watchdog is from 0.1 to 8 seconds")
        require_channels(inputs, Input)
        require_channels(outputs, Output)
        require(outputs or actions, "a rig needs outputs or actions")
        self.period = period
        self.inputs = inputs
        self.outputs = outputs
        self.actions = actions or {}
        require_actions(self.actions, outputs)
        self.ready_for = ready_for
        self.watchdog_ms = round(watchdog * 1000)
        self.plant = plant
        self.real_time = real_time
        self.period_us = round(period * 1000000)
        self.beats = -(-self.period_us // LONGEST_BEAT_US)
        self.beat_us = self.period_us // self.beats
        self.parts = parts_of([each.drive for each in outputs] + [each.source for each in inputs])
        require_distinct_pins(self.parts)
        if plant is None:
            require(real_time, "only a simulated rig, one with a plant, may set real_time=False")
        else:
            require(hasattr(plant, "start") and hasattr(plant, "step"), "a plant has start(seed) and step()")
            moving = [part for part in self.parts if isinstance(part, Drive)]
            require(not moving, "a rig with a plant has no watchdog, so it may not drive real outputs")
        self.armed = False
        self.driven = False
        self.watchdog: Any = None
        self.fault = ""
        """Why the rig was last stopped. While it is set, the rig cannot be armed."""

    def bind(
        self,
        fingerprint: int,
        input_forms: "Sequence[tuple[float, bool]]",
        output_ranges: "Sequence[tuple[float, float, float]]",
        sensors: "Sequence[int]",
        actuators: "Sequence[int]",
        actions: "Sequence[str]",
    ) -> None:
        """Take scales and order from a controller's interface, which the host has matched to this rig."""
        self.fingerprint = fingerprint
        interval_us = self.period_us if self.plant else self.beat_us
        for index, each in enumerate(self.inputs):
            scale, is_flag = input_forms[index]
            each.bind(scale, is_flag, interval_us)
        for index, output in enumerate(self.outputs):
            scale, low, high = output_ranges[index]
            output.bind(scale, low, high, interval_us)
        self.sensors = [self.inputs[index] for index in sensors]
        self.actuators = [self.outputs[index] for index in actuators]
        self.moves = [self.move_for({})] + [self.move_for(self.actions[name]) for name in actions]
        self.action = 0

    def move_for(self, action: "Action") -> "tuple[list[int], Callable[[], None] | None]":
        """What each output should be during an action, and a function to call at its start."""
        if callable(action):
            return [0] * len(self.outputs), action
        return [each.encode(action.get(each.name, each.safe)) for each in self.outputs], None

    def open(self, outputs_only: bool = False) -> None:
        """Outputs come first, so that they are off even if a sensor is missing."""
        parts = [part for part in self.parts if isinstance(part, Drive) or not outputs_only]
        for part in parts:
            try:
                part.open()
            except (ImportError, AttributeError) as error:
                raise RigError(
                    "this board cannot run %s (%s); use a rig made for it" % (describe(part), error)
                )
            except Exception as error:
                raise RigError("cannot open %s: %s; check the wiring" % (describe(part), error))
        for part in parts:
            part.check()
        if PLATFORM == "rp2":
            require_separate_pwm(parts)
        if self.plant:
            self.plant.start(0)

    def read(self) -> None:
        """Refresh every input; raise Trip if a sensor has failed."""
        failing: Part | Input | None = None
        try:
            for part in self.parts:
                failing = part
                part.sample()
            for each in self.inputs:
                failing = each
                each.read(self.driven)
        except OSError as error:
            raise Trip("%s failed: %s" % (describe(failing), error))

    def check_trips(self) -> None:
        for each in self.inputs:
            if not each.trip_low <= each.value <= each.trip_high:
                raise Trip("%s, outside its trip range" % each)

    def command(self, memory: "Sequence[int]", first_output: int) -> None:
        """Take a controller's outputs as what is wanted."""
        if self.actuators:
            for index in range(len(self.actuators)):
                self.actuators[index].wanted = memory[first_output + index]
            return
        action = memory[first_output]
        self.action = action if 0 <= action < len(self.moves) else 0
        levels, function = self.moves[self.action]
        for index in range(len(levels)):
            self.outputs[index].wanted = levels[index]
        if function and self.armed:
            function()

    def write(self) -> None:
        driven = False
        for output in self.outputs:
            output.write(self.armed)
            driven = driven or output.pushing
        self.driven = driven
        if self.plant:
            self.plant.step()

    def arm(self) -> None:
        if self.fault:
            raise RigError("the rig is still tripped (%s)" % self.fault)
        if not self.plant:
            from machine import WDT

            self.watchdog = WDT(timeout=self.watchdog_ms)
        self.armed = True

    def feed(self) -> None:
        if self.watchdog:
            self.watchdog.feed()

    def make_safe(self) -> None:
        """Disarm. An output that fails does not keep the others from their safe values."""
        if self.armed:
            for output in self.outputs:
                try:
                    output.make_safe()
                except Exception as error:
                    self.fault = self.fault or "%s failed: %s" % (output.name, error)
        self.armed = self.driven = False
        self.action = 0

    def leave(self) -> None:
        """Make safe for good. A watchdog cannot be stopped, so if one runs, this resets the board."""
        try:
            self.make_safe()
            if self.watchdog:
                settle_ms = max([0] + [part.settle_ms for part in self.parts if isinstance(part, Drive)])
                for _ in range(settle_ms // 20 + 1):
                    self.feed()
                    time.sleep_ms(20)
        finally:
            if self.watchdog:
                from machine import reset

                reset()


def load(source: "str | bytes") -> Rig:
    """Run a rig file that the host has bound to a controller."""
    namespace: dict[str, Any] = {"__name__": "rig"}
    exec(source, namespace)
    rig: Rig = namespace["rig"]
    return rig


def describe(thing: "Part | Input | None") -> str:
    if isinstance(thing, Part):
        pins = [str(pin) for pin in thing.pins + thing.bus_pins]
        return "%s(%s)" % (type(thing).__name__, ", ".join(pins))
    return thing.name if thing else ""


def parts_of(drivers: "Sequence[object]") -> "list[Part]":
    """Each part once, after the part that it is built on."""
    parts: list[Part] = []
    for driver in drivers:
        at = len(parts)
        while isinstance(driver, Part) and driver not in parts:
            parts.insert(at, driver)
            driver = driver.built_on
    return parts


def require_distinct_pins(parts: "list[Part]") -> None:
    users: dict[int, Part] = {}
    for part in parts:
        for pin in part.pins + part.bus_pins:
            require(isinstance(pin, (int, str)), "%s: give pins by number" % describe(part))
            other = users.get(pin)
            require(
                other is None or (other is not part and pin in part.bus_pins and pin in other.bus_pins),
                "pin %s is used twice, by %s and %s" % (pin, describe(other), describe(part)),
            )
            users[pin] = part


def require_channels(channels: "Sequence[Any]", kind: type) -> None:
    require(
        isinstance(channels, (list, tuple)) and all(isinstance(each, kind) for each in channels),
        "%ss must be a list of %s(...)" % (kind.__name__.lower(), kind.__name__),
    )
    for index, each in enumerate(channels):
        for earlier in channels[:index]:
            require(each.name != earlier.name, "the name %s is used twice" % each.name)
            require(kind is Input or each.drive is not earlier.drive, "%s needs its own drive" % each.name)


def require_actions(actions: "dict[str, Action]", outputs: "Sequence[Output]") -> None:
    mistake = 'write actions={"MOVE": {"OUTPUT-NAME": 0.5}}, or give a function for each'
    require(isinstance(actions, dict), mistake)
    by_name = {each.name: each for each in outputs}
    for name, action in actions.items():
        if callable(action):
            continue
        require(isinstance(action, dict), mistake)
        for target, value in action.items():
            require(target in by_name, "action %s sets %s, which is not an output" % (name, target))
            require(
                is_number(value) and by_name[target].low <= value <= by_name[target].high,
                "action %s sets %s beyond its limits" % (name, target),
            )
