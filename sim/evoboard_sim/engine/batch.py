"""The compiled loop that runs many images on many cases."""

from typing import NamedTuple

import numpy as np

from evoboard_sim.engine.jit import kernel, part, pointer, take_ticket
from evoboard_sim.engine.lanes.graph import MAX_NODES
from evoboard_sim.engine.lanes.runs import NEEDS_SCALAR, LaneWork, new_lane_work, run_lanes
from evoboard_sim.engine.plant import Plant
from evoboard_sim.engine.scalar_runs import ScalarWork, new_scalar_work, run_scalar
from evoboard_sim.engine.stepping import Bench, new_bench, unpack_image
from evoboard_sim.evaluator import Floats, Images, Integers
from evoboard_sim.translator.entries import PlantCode
from evoboard_vm import opcodes as op

CASES_PER_TICKET = 1024


class Workspace(NamedTuple):
    """One thread's arrays."""

    image: Integers
    bench: Bench
    lanes: LaneWork
    scalar: ScalarWork


def new_workspace(plant: Plant) -> Workspace:
    image = np.zeros(op.MAX_IMAGE_BYTES, np.int64)
    return Workspace(image, new_bench(plant.code, MAX_NODES), new_lane_work(plant), new_scalar_work(plant))


@kernel
def run_batch(
    plant: PlantCode,
    work: Workspace,
    images: Images,
    cases: Integers,
    outcomes: Floats,
    tickets: Integers,
    together: int,
) -> int:
    """Take (some images, some cases) tickets until none are left, beside other threads. Returns a fault or 0.

    A ticket has so many images `together`, which must then be equally long.
    """
    per_image = (len(cases) + CASES_PER_TICKET - 1) // CASES_PER_TICKET
    while True:
        ticket = take_ticket(tickets)
        first_image, first = ticket // per_image * together, ticket % per_image * CASES_PER_TICKET
        if first_image >= len(outcomes):
            return 0
        some_cases = cases[first : first + CASES_PER_TICKET]
        count = min(together, len(outcomes) - first_image)
        at = first_image
        while at < first_image + count:
            side_by_side = count if at == first_image and together > 1 else 1
            their_outcomes = outcomes[at : at + side_by_side, first : first + CASES_PER_TICKET]
            fault = _run(plant, work, images, at, some_cases, their_outcomes)
            if fault == NEEDS_SCALAR:
                side_by_side = 1
                fault = _run(plant, work, images, at, some_cases, their_outcomes[:1])
            if fault:
                return fault
            at += side_by_side


@part
def _run(
    plant: PlantCode, work: Workspace, images: Images, index: int, cases: Integers, outcomes: Floats
) -> int:
    """As many images as there are rows of outcomes. NEEDS_SCALAR if they cannot share the lanes."""
    image = pointer(work.image)
    if not unpack_image(images, index, image):
        return 0
    fault = NEEDS_SCALAR
    if plant.width > 1:
        variants = Images(images.data, images.starts[index : index + len(outcomes) + 1])
        fault = run_lanes(plant, work.bench, work.lanes, image, variants, cases, outcomes)
    if fault == NEEDS_SCALAR and len(outcomes) == 1:
        fault = run_scalar(plant, work.bench, work.scalar, image, cases, outcomes[0])
    return fault
