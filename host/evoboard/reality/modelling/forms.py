"""The standard forms, each with a dead time, as the parts of a problem file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

MEANINGS = {
    "gain": "{sensor} at rest, for each unit of {output}",
    "slope": "{sensor} a second, for each unit of {output}",
    "tau": "s, the time constant",
    "damping": "below 1 it swings; above, it is two lags in a row",
    "rest": "{sensor} with {output} at 0",
    "drift": "{sensor} a second with {output} at 0",
    "delay": "s, the dead time",
}


@dataclass(frozen=True)
class Form:
    name: str
    parameters: tuple[str, ...]
    """The gain first. Every form has a delay too."""
    body: str
    """Of `derivatives`. `$y` is the sensor's field, and `push` is the output with a disturbance added."""

    @property
    def settles(self) -> bool:
        return "rest" in self.parameters

    def lags(self, values: Mapping[str, float]) -> tuple[float, float]:
        """The shortest and the longest time constant; 0 if it has none."""
        tau, damping = values.get("tau", 0.0), values.get("damping", 1.0)
        ratio = damping + math.sqrt(damping**2 - 1) if damping > 1 else 1.0
        return tau / ratio, tau * ratio / min(damping, 1.0)


FORMS = (
    Form("integrating", ("slope", "drift"), "return (self.slope * push + self.drift,)"),
    Form(
        "first order",
        ("gain", "tau", "rest"),
        "return ((self.rest + self.gain * push - state.$y) / self.tau,)",
    ),
    Form(
        "integrating, with a lag",
        ("slope", "tau", "drift"),
        "return state.rate, (self.slope * push + self.drift - state.rate) / self.tau",
    ),
    Form(
        "second order",
        ("gain", "tau", "damping", "rest"),
        "pull = (self.rest + self.gain * push - state.$y) / self.tau\n"
        "        return state.rate, (pull - 2 * self.damping * state.rate) / self.tau",
    ),
)
"""The simplest first."""
