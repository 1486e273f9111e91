"""Tries a plant that cannot be compiled as plain Python, and tells its user why, and at what price."""

import warnings

from evoboard_sim.engine.outside.messages import Failure
from evoboard_sim.engine.outside.simulation import WorkerSimulation
from evoboard_sim.errors import EvoboardError, EvoboardWarning
from evoboard_sim.translator.faults import NotCompiled

TIMED_STEPS = 100


def announce(simulation: WorkerSimulation, refusal: NotCompiled) -> None:
    """It raises if the plant does not run in Python either."""
    first, again = (simulation.at_rest(TIMED_STEPS) for _ in range(2))
    if isinstance(first, Failure) and first.is_mistake:
        # Where both speak of one line, the translator's message has the remedy.
        is_the_same = first.message.partition(": ")[0] == str(refusal).partition(": ")[0]
        raise EvoboardError(str(refusal) if is_the_same and refusal.foresees_an_error else first.message)
    name, causes = simulation.problem.name, refusal.causes
    speed = "as a rule hundreds of times slower"
    timings = [each for each in (first, again) if not isinstance(each, Failure)]
    if fastest := max((each.steps_per_second for each in timings), default=0):
        rate = float(f"{fastest:.1g}")
        speed = f"at about {rate:,.10g} steps a second on each core, where compiled plants make millions"
    price = f"{name} runs uncompiled, as plain Python, {speed}"
    if len(causes) == 1:
        _warn(f"{price}, because of {causes[0]}")
    else:
        _warn(f"{price}, because of these {len(causes)} things:")
        for cause in causes:
            _warn(cause)
    if timings and timings[0].outcome != timings[-1].outcome:
        _warn(
            f"{name} scores one case differently each time, so no seed repeats a run; keep all that changes "
            "in the state, and draw random numbers from `rng`, `random` or `np.random`'s own functions"
        )


def _warn(message: str) -> None:
    warnings.warn(EvoboardWarning(message), stacklevel=1)
