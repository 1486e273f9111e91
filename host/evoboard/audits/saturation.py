"""Holds the bytecode to its formula in floats, over the sensors' declared ranges."""

from collections.abc import Iterator

import numpy as np

from evoboard.audits.result import Finding
from evoboard.audits.subject import Subject
from evoboard.audits.words import amount
from evoboard.seeds import AUDIT, stream
from evoboard.tidying.probes import as_sensed, bytecode_outputs
from evoboard.trees.floats import run_in_floats
from evoboard_sim.engine.phases import Phase
from evoboard_sim.evaluator import Floats

TRIAL = "formula"
RUNS = 600
TICKS = 48
TOLERANCE = 0.05
"""Of an actuator's range."""
MOST_DIFFERING = 0.005
"""The share of all ticks. Rounding alone tips a comparison now and then."""


def formula_against_bytecode(subject: Subject) -> Iterator[Finding]:
    interface = subject.controller.interface
    readings = as_sensed(interface, _readings(subject))
    constants = dict(each for each in subject.problem.constants if isinstance(each, tuple))
    meant = run_in_floats(subject.controller.program, interface, readings, constants)
    computed = bytecode_outputs(subject.controller, readings)
    gaps = np.nan_to_num(np.abs(computed - meant), nan=np.inf) / subject.spans
    share = float((gaps > TOLERANCE).any(axis=2).mean())
    if share <= MOST_DIFFERING:
        yield Finding(TRIAL, "passed", "The bytecode does what the formula says, over the declared ranges.")
        return
    run, tick, output = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
    actuator = interface.actuators[output]
    pairs = zip(interface.sensors, readings[run, tick], strict=True)
    where = ", ".join(f"{sensor.name} {amount(value, sensor)}" for sensor, value in pairs)
    yield Finding(
        TRIAL,
        "failed",
        f"At {where}, the formula gives {actuator.name} {amount(meant[run, tick, output], actuator)} and the "
        f"bytecode {amount(computed[run, tick, output], actuator)}. They differ on {share:.0%} of readings.",
        "hidden saturation",
    )


def _readings(subject: Subject) -> Floats:
    """Stretches of real runs, so that rates of change are real too; two in three are moved anywhere."""
    rng = np.random.default_rng(stream(0, AUDIT, 1))
    steps = min(subject.length, 4000)
    courses = [subject.run(case, Phase(steps, subject.image, most_frames=steps))[0] for case in subject.cases]
    stretches = []
    for run in range(RUNS):
        course = courses[run % len(courses)].readings
        first = rng.integers(max(len(course) - TICKS, 1))
        stretches.append(course[np.minimum(first + np.arange(TICKS), len(course) - 1)])
    readings = np.array(stretches)
    for at, sensor in enumerate(subject.problem.sensors):
        moved = readings[RUNS // 3 :, :, at]
        if sensor.type == "number":
            moved += rng.uniform(sensor.low, sensor.high, (len(moved), 1)) - moved[:, :1]
            readings[..., at] = readings[..., at].clip(sensor.low, sensor.high)
    return readings
