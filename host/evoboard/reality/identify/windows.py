"""Logs cut into windows, each of which the model predicts from a start of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evoboard.reality.identify.recordings import Stretch
from evoboard_sim.evaluator import Floats, Integers
from evoboard_sim.replay.plain import Replay

EARLY_SHARE = 0.05
"""A step within this share of a log comes too soon for the log to show that the machine was at rest."""
LEAD_SHARE = 0.2
BLOCKS, BLOCKS_PER_HELD = 16, 4
MOST_PADDING = 3


@dataclass(frozen=True)
class Series:
    """All the stretches, end to end, with a row per tick."""

    readings: Floats
    outputs: Floats
    inputs: Floats
    """The outputs as they reach the plant, but for the delay."""
    is_read: Any
    is_lead: Any
    """Ticks put before a step test. They have no readings, but the model must hold still in them."""
    edges: Integers
    """Where each stretch begins, and the last ends."""
    is_step: bool
    """All are step tests, which cannot show what was driven before them."""

    @classmethod
    def of(cls, stretches: Sequence[Stretch], replay: Replay, from_rest: bool = False) -> Self:
        safe = np.array([each.safe for each in replay.problem.actuators], float)
        leads = [math.ceil(LEAD_SHARE * len(each)) * from_rest for each in stretches]
        parts = [_led_in(each, lead, safe) for each, lead in zip(stretches, leads, strict=True)]
        return cls(
            np.vstack([each.readings for each in parts]),
            np.vstack([each.outputs for each in parts]),
            np.vstack([replay.delivered(each.outputs) for each in parts]),
            np.concatenate([each.is_read for each in parts]),
            np.concatenate([np.arange(len(each)) < lead for each, lead in zip(parts, leads, strict=True)]),
            np.cumsum([0, *map(len, parts)]),
            all(is_step_test(each, safe) for each in stretches),
        )

    @property
    def longest(self) -> int:
        return int(np.diff(self.edges).max())

    @property
    def is_logged(self) -> Any:
        return self.is_read & ~self.is_lead

    def held_out(self, used: Sequence[bool]) -> Any:
        """Every fourth of some blocks, which are short where much happens, so that it holds some action."""
        ticks = np.flatnonzero(self.is_logged)
        readings = self.readings[ticks][:, used]
        chunks = np.array_split(readings / readings.std(axis=0), min(4 * BLOCKS, len(ticks)))
        means = np.array([chunk.mean(axis=0) for chunk in chunks])
        motion = np.abs(np.gradient(means, axis=0)).sum(axis=1) + 1e-12
        sizes = np.array(list(map(len, chunks)))
        shares = np.repeat(motion / motion.sum() / sizes, sizes) + 1 / len(ticks)
        blocks = (BLOCKS * (np.cumsum(shares) - shares / 2) / 2).astype(int)
        is_held = np.zeros(len(self.is_read), bool)
        is_held[ticks] = blocks % BLOCKS_PER_HELD == 2
        return is_held


def _changes(outputs: Floats) -> Integers:
    return np.flatnonzero((np.abs(np.diff(outputs, axis=0)) > 1e-6 * np.abs(outputs).max()).any(axis=1))


def is_step_test(stretch: Stretch, safe: Floats) -> bool:
    """Whether the outputs are steady from the start, or from soon after it, and are not merely off."""
    changes = _changes(stretch.outputs)
    if len(changes):
        return bool(changes[-1] < EARLY_SHARE * len(stretch))
    return not np.allclose(stretch.outputs[0], safe)


def _led_in(stretch: Stretch, lead: int, safe: Floats) -> Stretch:
    before = stretch.outputs[0] if len(_changes(stretch.outputs)) else safe
    return Stretch(
        np.vstack([np.tile(stretch.readings[0], (lead, 1)), stretch.readings]),
        np.vstack([np.tile(before, (lead, 1)), stretch.outputs]),
        np.concatenate([np.resize(stretch.is_read, lead), stretch.is_read]),
    )


@dataclass(frozen=True)
class Windows:
    """A *row* is a tick of a window that has a reading. Rows are numbered through all windows."""

    series: Series
    firsts: Integers
    lengths: Integers

    @classmethod
    def of(cls, series: Series, most_ticks: int) -> Self:
        """Each stretch in equal parts. All are simulated for as long as the longest, which limits that."""
        sizes = np.diff(series.edges)
        most_ticks = min(most_ticks, MOST_PADDING * int(sizes.mean()))
        cuts = [
            first + np.linspace(0, size, math.ceil(size / most_ticks) + 1).astype(int)
            for first, size in zip(series.edges, sizes, strict=False)
        ]
        windows = cls(
            series, np.concatenate([each[:-1] for each in cuts]), np.concatenate(list(map(np.diff, cuts)))
        )
        return windows._only(np.add.reduceat(series.is_read.astype(int), windows.firsts) > 0)

    def __len__(self) -> int:
        return len(self.firsts)

    def _only(self, chosen: Any) -> Self:
        return replace(self, firsts=self.firsts[chosen], lengths=self.lengths[chosen])

    def liveliest(self, most_ticks: int) -> Self:
        """Those in which the readings move most, for a quick first search."""
        count = max(most_ticks // self.ticks, 1)
        if count >= len(self):
            return self
        readings = self.series.readings / (self.series.readings.std(axis=0) + 1e-300)
        motion = np.ptp(readings[self.grid], axis=1).sum(axis=1)
        return self._only(np.sort(np.argsort(-motion)[:count]))

    @property
    def ticks(self) -> int:
        return int(self.lengths.max())

    @property
    def are_whole(self) -> bool:
        return len(self) == len(self.series.edges) - 1

    @cached_property
    def grid(self) -> Integers:
        """By window and tick, the tick of the series. A short window repeats its last."""
        return np.asarray(self.firsts[:, None] + np.minimum(np.arange(self.ticks), self.lengths[:, None] - 1))

    @cached_property
    def places(self) -> Integers:
        """For each row, its place in the flattened `grid`."""
        return np.flatnonzero(
            self.series.is_read[self.grid] & (np.arange(self.ticks) < self.lengths[:, None])
        )

    @cached_property
    def rows(self) -> Integers:
        """For each row, its tick of the series."""
        return np.asarray(self.grid.ravel()[self.places])

    @cached_property
    def row_edges(self) -> Integers:
        return np.searchsorted(self.places, np.arange(len(self) + 1) * self.ticks)

    @cached_property
    def origins(self) -> Integers:
        """For each window, the first tick of its stretch."""
        return self.series.edges[np.searchsorted(self.series.edges, self.firsts, "right") - 1]

    def inputs(self, lag: float, earlier: Floats) -> Floats:
        """By window, tick and actuator, `lag` ticks late. `earlier` was driven before each stretch."""

        def late(ticks: int) -> Floats:
            inputs = self.series.inputs[np.maximum(self.grid - ticks, 0)]
            is_earlier = self.grid[:, :ticks] - ticks < self.origins[:, None]
            inputs[:, :ticks] = np.where(is_earlier[:, :, None], earlier[:, None], inputs[:, :ticks])
            return np.asarray(inputs)

        whole, share = divmod(lag, 1)
        return late(int(whole)) * (1 - share) + late(int(whole) + 1) * share if share else late(int(whole))
