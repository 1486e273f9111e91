"""Records a lineage's runs, which show how its readings vary and how long its episodes last."""

from dataclasses import replace
from typing import NamedTuple

from evoboard.frugal.lineage import Lineage
from evoboard.frugal.purse import Purse
from evoboard.laws.jobs import Stock
from evoboard.laws.samples import Samples
from evoboard_sim.engine.recording import Recording

OWN_RUNS = 4
WIDER_SHARE = 0.05
"""The weight of the step tests' readings beside a law's own, in which some signals may hardly move."""


class Seen(NamedTuple):
    samples: Samples
    lengths: list[int]
    """Of the law's own episodes."""


def watch(stock: Stock, purse: Purse, formula: str, lineage: Lineage | None = None) -> Seen:
    """A law that holds still shows nothing of how its readings vary, so its neighbours' runs come first."""
    own = purse.recordings([formula] * OWN_RUNS) if formula else []
    shown = own
    if lineage and (nearby := purse.recordings(lineage.neighbours, len(lineage.neighbours))):
        shown = [_until(each, lineage.least_horizon) for each in nearby]
    samples = stock.samples
    if shown:
        samples = Samples.of(shown, stock.language.interface).beside(samples, WIDER_SHARE)
    return Seen(samples, [int(each.ticks[-1]) for each in own])


def _until(recording: Recording, steps: int) -> Recording:
    is_early = recording.ticks <= steps
    return replace(recording, ticks=recording.ticks[is_early], wires=recording.wires[is_early])
