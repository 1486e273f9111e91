"""The ways in which a plant's code ends without a result."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from evoboard_sim.errors import EvoboardError


class Unsupported(Exception):
    """Python that cannot be compiled. The message gives the remedy."""


class NeverCompiled(Unsupported):
    """A function or a kind of statement that is not compiled, whatever it is given."""


class Pointless(Exception):
    """Python that runs, but cannot do what its author means. It is refused, compiled or not."""


class NotCompiled(EvoboardError):
    """The plant may still run as plain Python. The message is the first cause, with its file and line."""

    def __init__(self, cause: str, foresees_an_error: bool = False) -> None:
        super().__init__(cause)
        self.causes = [cause]
        self.foresees_an_error = foresees_an_error
        """Whether the cause is that Python would raise."""


class Severity(Enum):
    MISUSE = auto()
    """A wrong type or name. It is refused when compiling, unless it depends on what a variable holds."""
    MISTAKE = auto()
    """A bad index, a failed assertion or the like. It stops the run."""
    ENDLESS = auto()
    """A loop that Python might never leave. It stops the run."""
    ARITHMETIC = auto()
    """A division by zero or the like, to which a poor controller may drive a sound plant. The case fails."""
    LIMIT = auto()
    """Python might go on where compiled code cannot, as with a huge int. The case fails."""


class Fault(NamedTuple):
    message: str
    severity: Severity


class Raised(Exception):
    """Python raises wherever it gets here, so the rest of this path is not compiled."""

    def __init__(self, cause: str, severity: Severity = Severity.MISUSE) -> None:
        super().__init__(cause)
        self.severity = severity


def as_python(function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    """Work out now what does not depend on the state."""
    try:
        with np.errstate(all="ignore"):
            result = function(*args, **keywords)
    except (Unsupported, Raised):
        raise
    except Exception as error:
        raise Raised(f"{type(error).__name__}: {error}", _severity(error, function)) from error
    if isinstance(result, complex):
        raise Raised("the result is a complex number", Severity.ARITHMETIC)
    return result


def _severity(error: Exception, function: object) -> Severity:
    is_of_a_number = function in (int, round) or getattr(function, "__module__", None) == "math"
    if isinstance(error, ArithmeticError) or (isinstance(error, ValueError) and is_of_a_number):
        return Severity.ARITHMETIC
    return Severity.MISTAKE if isinstance(error, LookupError) else Severity.MISUSE
