"""A log of a machine, from any source, as stretches of rows that are one period apart."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Actuator, Interface, Signal
from evoboard_sim.io.tables import DataTable, read_table, spelling

SECONDS_PER = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "micros", "microseconds"), 1e-6),
}
CLOCKS = ("time", "t", "timestamp", "ticks", "elapsed")
LONGEST_STEP, SHORTEST_STEP = 5.0, 0.005
"""The usual step of a log, in periods."""
GAP_STEPS = 5.0
"""After a pause of this many usual steps, what the outputs did is anyone's guess."""
LEAST_TICKS = 20
MAX_TICKS = 200_000
RANGE_SLACK = 0.05


@dataclass(frozen=True)
class Stretch:
    """A row per tick: what the sensors read, and what was then driven for one period."""

    readings: Floats
    outputs: Floats

    def __len__(self) -> int:
        return len(self.outputs)


def read_recording(
    path: Path | str, interface: Interface, measured: list[bool], notify: Callable[[str], None]
) -> list[Stretch]:
    """Sensors that are not `measured`, such as setpoints, need no column."""
    table = read_table(path)
    for note in table.notes:
        notify(note)
    clock, times = _times(table, interface)
    columns = [
        _column(table, sensor) if needed or table.has(sensor.name) else np.zeros(len(times))
        for sensor, needed in zip(interface.sensors, measured, strict=True)
    ]
    readings = np.column_stack(columns)
    outputs = np.column_stack([_output(table, actuator) for actuator in interface.actuators])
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


def _times(table: DataTable, interface: Interface) -> tuple[str, Floats]:
    """The unit is in brackets, or in the name as in `time_ms` and `millis`; or else it is seconds."""
    signals = {spelling(each.name) for each in (*interface.sensors, *interface.actuators)}
    # A sensor named T is a temperature, unless no other column can be the clock.
    for name in sorted(table.names, key=lambda name: spelling(name) in signals):
        stem, _, suffix = spelling(name).partition("_")
        is_a_unit = stem in SECONDS_PER and len(stem) > 1 and not suffix
        if is_a_unit or (stem in CLOCKS and suffix in ("", *SECONDS_PER)):
            unit = table.unit(name).casefold().strip("-") or suffix or (stem if stem in SECONDS_PER else "s")
            if unit not in SECONDS_PER:
                raise EvoboardError(f"{table.path} gives {name} in {unit!r}; convert it to s, ms or us")
            return name, table.column(name) * SECONDS_PER[unit]
    raise EvoboardError(
        f"{table.path} has no column of times; name it `time (s)`, `time (ms)` or `time (us)`"
    )


def _usual_step(table: DataTable, clock: str, steps: Floats, period: float) -> float:
    if not len(steps):
        raise EvoboardError(f"{table.path} has only one row; record for longer")
    if (steps == 0).mean() > 0.1:
        line = table.rows[int((steps == 0).argmax()) + 1].line
        raise EvoboardError(
            f"{table.path}, line {line}: {clock} repeats, as in many rows; save it with more decimals"
        )
    usual = float(np.median(steps))
    if not SHORTEST_STEP <= usual / period <= LONGEST_STEP * 1.01:
        raise EvoboardError(
            f"{table.path} has rows {usual:g} s apart, and the problem's period is {period:g} s; "
            f"if {clock} is in another unit, say so as in `time (ms)`, or else log every period"
        )
    return usual


def _column(table: DataTable, signal: Signal) -> Floats:
    def plain(unit: str) -> str:
        return unit.casefold().replace("²", "2").replace("^", "").replace(" ", "").strip("-")

    unit = table.unit(signal.name)
    if plain(unit) not in ("", plain(signal.unit)):
        raise EvoboardError(f"{table.path} gives {signal.name} in {unit!r}; convert it to {signal.unit!r}")
    values = table.column(signal.name)
    if _is_outside(values, signal).mean() > 0.25:
        raise _outside(table, signal, values)
    return values


def _output(table: DataTable, actuator: Actuator) -> Floats:
    values = _column(table, actuator)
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
    return Stretch(
        np.column_stack([np.interp(grid[:-1], ticks, column) for column in readings.T]),
        np.column_stack([np.diff(np.interp(grid, changes, column)) for column in impulses.T]),
    )
