"""A log of a machine, from any source, as stretches of rows that are one period apart."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Actuator, Interface, Signal
from evoboard_sim.io.clocks import Clock, clock_name, clock_of
from evoboard_sim.io.options import hint_at
from evoboard_sim.io.tables import DataTable, are_same_units, name_and_unit, read_table, spelling

TIME = "time"
LONGEST_STEP, SHORTEST_STEP = 30.0, 0.005
"""The usual step of a log, in periods."""
GAP_STEPS = 5.0
"""After a pause of this many usual steps, what the outputs did is anyone's guess."""
LEAST_TICKS = 20
MAX_TICKS = 200_000
RANGE_SLACK = 0.05
OUTPUT_DIGITS = 9
"""So that an output that was steady stays so, whatever resampling rounds."""


@dataclass(frozen=True)
class Stretch:
    """A row per tick: what the sensors read, and what was then driven for one period."""

    readings: Floats
    outputs: Floats
    is_read: NDArray[np.bool_]
    """False where the log has no row, and the readings are only interpolated."""

    def __len__(self) -> int:
        return len(self.outputs)


@dataclass(frozen=True)
class LogFormat:
    """What a log's own headings and clock do not say."""

    columns: Mapping[str, str | int] = field(default_factory=dict)
    """For a signal or `time`, its column's heading, or its number from 1."""
    sample_time: float | None = None
    """Seconds from row to row, in place of a clock."""

    def __post_init__(self) -> None:
        if self.sample_time is not None and not 0 < self.sample_time < math.inf:
            raise EvoboardError(f"the sample time must be above 0 seconds, not {self.sample_time}")

    def require_known(self, names: Sequence[str]) -> None:
        for name in self.columns:
            if spelling(name) not in map(spelling, [TIME, *names]):
                raise EvoboardError(f"--column names no signal {name!r}; {hint_at(name, [TIME, *names])}")

    def heading(self, table: DataTable, name: str) -> str | None:
        """The column that was given for `name`, if one was."""
        given = next(
            (str(each) for key, each in self.columns.items() if spelling(key) == spelling(name)), None
        )
        if given and given.isdecimal() and not table.has(given):
            if not 1 <= int(given) <= len(table.names):
                raise EvoboardError(f"{table.path} has no column {given}; count from 1 to {len(table.names)}")
            return table.names[int(given) - 1]
        return None if given is None else table.names[table.index(given)]

    def clock(self, table: DataTable, signals: Sequence[str]) -> Clock:
        """`signals` are the headings of the other columns in use."""
        if self.sample_time:
            return Clock("the sample time", np.asarray(np.arange(len(table.rows)) * self.sample_time, float))
        given = self.heading(table, TIME)
        unit = next((name_and_unit(key)[1] for key in self.columns if spelling(key) == TIME), "")
        clock = clock_of(table, clock_name(table, signals) if given is None else given, unit)
        if clock is None:
            raise EvoboardError(
                f"{table.path} has no column of times; give the seconds from row to row with --sample-time, "
                "or name the clock with --column time=COLUMN"
            )
        return clock


def read_recording(
    log: Path | str | DataTable,
    interface: Interface,
    measured: list[bool],
    notify: Callable[[str], None],
    log_format: LogFormat | None = None,
) -> list[Stretch]:
    """Sensors that are not `measured`, such as setpoints, need no column."""
    log_format = log_format or LogFormat()
    names = [each.name for each in (*interface.sensors, *interface.actuators)]
    log_format.require_known(names)
    table = log if isinstance(log, DataTable) else read_table(log)
    path = table.path
    for note in table.notes:
        notify(note)
    headings = {name: log_format.heading(table, name) or name for name in names}
    columns = [
        _column(table, sensor, headings[sensor.name])
        if needed or table.has(headings[sensor.name])
        else np.zeros(len(table.rows))
        for sensor, needed in zip(interface.sensors, measured, strict=True)
    ]
    readings = np.column_stack(columns)
    outputs = np.column_stack([_output(table, each, headings[each.name]) for each in interface.actuators])
    clock, times = log_format.clock(table, list(headings.values()))
    steps = np.diff(times)
    if (steps < 0).sum() > (steps > 0).sum():
        times, readings, outputs, steps = times[::-1], readings[::-1], outputs[::-1], -steps[::-1]
    usual = _usual_step(table, clock, steps, interface.period)
    is_break = (steps < 0) | (steps > GAP_STEPS * max(usual, interface.period))
    breaks = np.flatnonzero(is_break) + 1
    if steps[~is_break].sum() > MAX_TICKS * interface.period:
        raise EvoboardError(f"{path} spans more than the limit of {MAX_TICKS:,} periods; give a part of it")
    parts = zip(*(np.split(array, breaks) for array in (times, readings, outputs)), strict=True)
    stretches = [_resampled(when, read, driven, interface.period) for when, read, driven in parts]
    stretches = [each for each in stretches if len(each) >= LEAST_TICKS]
    if not stretches:
        raise EvoboardError(
            f"{path} has no {LEAST_TICKS} periods in a row without a pause or a step back in {clock}; "
            "record for longer, or sort it by time"
        )
    if len(breaks):
        notify(f"{path}: {clock} pauses or starts again {len(breaks)} times; the parts are fitted apart.")
    return stretches


def _usual_step(table: DataTable, clock: str, steps: Floats, period: float) -> float:
    if not len(steps):
        raise EvoboardError(f"{table.path} has only one row; record for longer")
    if (steps == 0).mean() > 0.1:
        line = table.rows[int((steps == 0).argmax()) + 1].line
        raise EvoboardError(
            f"{table.path}, line {line}: {clock} repeats, as in many rows; save it with more decimals, "
            "or give --sample-time"
        )
    usual = float(np.median(steps))
    if not SHORTEST_STEP <= usual / period <= LONGEST_STEP * 1.01:
        raise EvoboardError(
            f"{table.path} has rows {usual:g} s apart, and the problem's period is {period:g} s; "
            f"if {clock} is in another unit, say so as in `time (ms)`, or else log more often"
        )
    return usual


def _column(table: DataTable, signal: Signal, heading: str) -> Floats:
    if not table.has(heading):
        known = ", ".join(filter(None, table.names[:12]))
        raise EvoboardError(
            f"{table.path} has no column {heading!r}; say which of {known} "
            f"holds it, with --column {signal.name}=COLUMN"
        )
    unit = table.unit(heading)
    if not are_same_units(unit, signal.unit):
        raise EvoboardError(f"{table.path} gives {signal.name} in {unit!r}; convert it to {signal.unit!r}")
    values = table.column(heading)
    if _is_outside(values, signal).mean() > 0.25:
        raise _outside(table, signal, values)
    return values


def _output(table: DataTable, actuator: Actuator, heading: str) -> Floats:
    values = _column(table, actuator, heading)
    if _is_outside(values, actuator).any():
        raise _outside(table, actuator, values)
    return values


def _is_outside(values: Floats, signal: Signal) -> Floats:
    slack = RANGE_SLACK * (signal.high - signal.low)
    return np.asarray((values < signal.low - slack) | (values > signal.high + slack))


def _outside(table: DataTable, signal: Signal, values: Floats) -> EvoboardError:
    row = int(_is_outside(values, signal).argmax())
    return EvoboardError(
        f"{table.path}, line {table.rows[row].line}: {signal.name} is {values[row]:g}, outside its range of "
        f"{signal.low:g} to {signal.high:g}; convert the column to {signal.unit or 'that range'}"
    )


def _resampled(times: Floats, readings: Floats, outputs: Floats, period: float) -> Stretch:
    """Readings are interpolated. An output holds until the next row, and each tick gets its mean."""
    ticks = (times - times[0]) / period
    grid = np.arange(int(ticks[-1] + 1e-3) + 1)
    # Where a steady loop's rows are missing, an output changed at some tick in between: guess the middle.
    steps = np.diff(ticks)
    is_steady = (np.abs(steps - steps.round()) < 0.2).sum() > 0.8 * len(steps)
    missing = np.maximum(steps.round() - 1, 0) * is_steady
    changes = np.concatenate([[0], ticks[1:] - missing / 2, [ticks[-1] + 1]])
    impulses = np.vstack([np.zeros(outputs.shape[1]), np.cumsum(outputs * np.diff(changes)[:, None], axis=0)])
    means = np.column_stack([np.diff(np.interp(grid, changes, column)) for column in impulses.T])
    return Stretch(
        np.column_stack([np.interp(grid[:-1], ticks, column) for column in readings.T]),
        means.round(OUTPUT_DIGITS - math.ceil(math.log10(np.abs(outputs).max() or 1))),
        np.isin(grid[:-1], ticks.round()),
    )
