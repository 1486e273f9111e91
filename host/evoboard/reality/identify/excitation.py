"""Shakes a machine with square waves, as hard as the simulator says is safe."""

import math
from collections.abc import Iterator
from typing import Any

from evoboard.baseline.remembered import usual_baseline
from evoboard.compiling import compile_text
from evoboard.controller import Controller
from evoboard.reality.screen import MOST_MISHAPS, Screen
from evoboard.trees.syntax import read_forms
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator
from evoboard_sim.problem import Problem

STRENGTHS = (0.4, 0.2, 0.1)
"""Shares of the way from the safe value to the limit."""
CYCLE_TICKS = (71.0, 19.0)
"""The slow wave shows the machine's gains, and the fast one its delay."""
STRETCH = 1.27
"""Each output and episode has cycles of its own, so that their effects can be told apart."""


def _waves(actuator: Actuator, period: float, strength: float, variant: int) -> str:
    reaches = (actuator.high - actuator.safe, actuator.safe - actuator.low)
    size = strength * (min(reaches) or max(reaches))
    cycles = [ticks * period * STRETCH ** (variant % 5 - 1) for ticks in CYCLE_TICKS]
    slow, fast = (f"(SIG (COS (INTEGRAL {math.tau / cycle:.6g})))" for cycle in cycles)
    waves = f"(+ (* {0.6 * size:.6g} {slow}) (* {0.4 * size:.6g} {fast}))"
    if min(reaches):
        return waves
    return f"(* {math.copysign(0.5, reaches[0] - reaches[1])} (+ {size:.6g} {waves}))"


def _shaken(problem: Problem[Any], keeper: Controller | None, strength: float, episode: int) -> Controller:
    count = len(problem.actuators)
    actuators = enumerate(problem.actuators)
    outputs = [_waves(each, problem.period, strength, episode + 2 * at) for at, each in actuators]
    definitions = []
    if keeper:
        *definitions, main = read_forms(keeper.program)
        own = main.arguments if count > 1 else [main]
        outputs = [f"(+ {body} {waves})" for body, waves in zip(own, outputs, strict=True)]
    main_text = f"(LIST{count} {' '.join(outputs)})" if count > 1 else outputs[0]
    return compile_text(problem, " ".join([*map(str, definitions), main_text]))


def excitations(screen: Screen, episodes: int, keeper: Controller | None) -> list[Controller]:
    """Open loop where that is safe; else on top of `keeper`, or of a baseline tuned in the simulator."""

    def keepers() -> Iterator[Controller | None]:
        yield keeper
        if keeper is None:
            yield usual_baseline(screen.simulation).controller

    for each in keepers():
        # Shaking may add no mishap to the few that a keeper has by itself.
        usual_mishaps = screen.mishaps(screen.scores([each]))[0] if each else 0
        allowed = min(usual_mishaps, MOST_MISHAPS * len(screen.cases))
        for strength in STRENGTHS:
            controllers = [_shaken(screen.problem, each, strength, episode) for episode in range(episodes)]
            if screen.mishaps(screen.scores(controllers)).max() <= allowed:
                return controllers
    raise EvoboardError(
        "in the simulator even a gentle excitation makes the machine fail or trip; "
        "give a controller that keeps it safe with --controller"
    )
