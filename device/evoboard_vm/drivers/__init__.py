"""What every driver is. Constructors touch no hardware, so that the PC can read a rig file too."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class RigError(ValueError):
    """A mistake in a rig file or in the wiring."""


def require(condition: object, mistake: str) -> None:
    if not condition:
        raise RigError(mistake)


class Part:
    pins: "tuple[int, ...]" = ()
    bus_pins: "tuple[int, ...]" = ()
    """Pins that other parts on the same bus may use too."""
    pwm_pins: "tuple[int, ...]" = ()
    built_on: "Part | None" = None

    def open(self) -> None:
        """Claim the hardware, moving nothing."""

    def check(self) -> None:
        """Raise RigError if a part that opened later has disturbed this one."""

    def sample(self) -> None:
        """Take a reading, without waiting or allocating. OSError means that the sensor has failed."""


class Source(Part):
    value = 0
    """The latest sample, in whole counts."""
    resolution = 1.0
    """The driver's own units per count."""


class Drive(Part):
    settle_ms = 0
    """How long the part takes to reach a level."""

    def write(self, level: int) -> None:
        """Drive at a level from -32768 to 32768, without waiting or allocating."""
        raise NotImplementedError

    def release(self) -> None:
        """Apply no power."""
        raise NotImplementedError

    def require_complete(self, user: str) -> None:
        """MicroPython has no abstract classes, and a missing method must not wait for a motor to show it."""
        kind = type(self)
        require(
            kind.write is not Drive.write and kind.release is not Drive.release,
            "%s: %s lacks write() or release(); of a MotorPair, use drive and steer" % (user, kind.__name__),
        )


def on_edges(pin: "Any", handler: "Callable[[Any], None]") -> None:
    edges = pin.IRQ_RISING | pin.IRQ_FALLING
    try:
        pin.irq(handler, edges, hard=True)
    except TypeError:  # The ESP32 port has only scheduled handlers.
        pin.irq(handler, edges)
