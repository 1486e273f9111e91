"""What a problem may declare about its commands and its imperfections. Values are in the signal's units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from evoboard_sim.errors import EvoboardError


@dataclass(frozen=True)
class Declaration:
    name: str

    def _require_sizes(self, *fields: str) -> None:
        for name in fields:
            value = getattr(self, name)
            if not isinstance(value, int | float) or not value >= 0:
                raise EvoboardError(f"{self}: {name} must be a number, 0 or more")

    def __str__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


@dataclass(frozen=True)
class Setpoint(Declaration):
    """A sensor that carries a command. Training draws it anew from low to high every `hold` seconds."""

    low: float
    high: float
    _: KW_ONLY
    hold: float = math.inf
    followed_by: str | None = None
    """The sensor that should equal it, which gives the PID baseline its error."""

    def __post_init__(self) -> None:
        self._require_sizes("hold")
        if not -math.inf < self.low <= self.high < math.inf:
            raise EvoboardError(f"{self}: the range needs finite ends, low first")


@dataclass(frozen=True)
class Vary(Declaration):
    """Each case draws this parameter uniformly within a `share` of its value, plus `by`, either way."""

    share: float = 0.0
    _: KW_ONLY
    by: float = 0.0

    def __post_init__(self) -> None:
        self._require_sizes("share", "by")
        if self.share >= 1:
            raise EvoboardError(f"{self}: the share must be below 1; write 0.2 for 20%")


@dataclass(frozen=True)
class Disturbance(Declaration):
    """A field of the state, drawn uniformly within `size` of zero every `hold` seconds, or every step."""

    size: float
    _: KW_ONLY
    hold: float = 0.0

    def __post_init__(self) -> None:
        self._require_sizes("size", "hold")


@dataclass(frozen=True)
class Reading(Declaration):
    """How a sensor errs."""

    _: KW_ONLY
    noise: float = 0.0
    """The standard deviation of each reading."""
    bias: float = 0.0
    """The most that all of a case's readings are off by."""
    quantum: float = 0.0
    """Readings are multiples of this."""

    def __post_init__(self) -> None:
        self._require_sizes("noise", "bias", "quantum")


@dataclass(frozen=True)
class Drive(Declaration):
    """How an actuator falls short of its command, and what it costs to shake it."""

    _: KW_ONLY
    dead_band: float = 0.0
    """This much of a command's distance from the safe value has no effect."""
    saturation: float = math.inf
    """The furthest that it gets from the safe value."""
    slew: float = math.inf
    """The most that it changes in a second."""
    chatter: float = 0.0
    """The penalty for a step in which the command crosses its whole range; less costs in proportion."""

    def __post_init__(self) -> None:
        self._require_sizes("dead_band", "saturation", "slew", "chatter")


@dataclass(frozen=True)
class Trip:
    """The readings of one sensor at which the rig stops the machine."""

    name: str
    low: float | None
    high: float | None
    stuck_after: float | None

    def is_set_off_by(self, reading: float) -> bool:
        return (self.low is not None and reading < self.low) or (
            self.high is not None and reading > self.high
        )


@dataclass(frozen=True, kw_only=True)
class ControlTask:
    """What a problem says of itself beyond its signals and its cost. A puzzle says none of it."""

    is_continuing: bool = False
    """It could go on for ever: its cost is a mean over time, and a hit is a case that did not fail."""
    setpoints: Sequence[Setpoint] = ()
    robustness: Sequence[Declaration] = ()
    baseline_terms: Sequence[Sequence[str]] | None = None
    """For each actuator, the formulas that the baseline weighs and adds."""
    delay_parameter: str | None = None
    """The parameter that holds the seconds from a reading to the effect of its command."""
    trips: Sequence[Trip] | None = None
    """None if it names no rig."""
    output_limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By actuator, the least and the most that the rig lets through."""
