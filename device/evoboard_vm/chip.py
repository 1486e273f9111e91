"""Which chip this is, and the marks for functions that should become its machine code."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Same = TypeVar("Same")

MACHINE: str = getattr(sys.implementation, "_machine", "")
NAME = sys.platform
"""As `sys.platform`, but the ESP32's relatives are told apart: `esp32s3`, `esp32c3`."""
if NAME == "esp32":
    NAME += MACHINE.lower().split("esp32")[-1].strip("-")


def native(function: "Same") -> "Same":
    """The host turns this into `micropython.native` where it can. Ctrl-C waits for such a function to end."""
    return function


def viper(function: "Same") -> "Same":
    """The same for `micropython.viper`, which sums in machine words: pass each number through `int`."""
    return function


def ptr8(data: "Same") -> "Same":
    """Viper's cast to bytes, for where there is no viper."""
    return data
