"""The compiled loop that runs many images on many cases."""

from typing import NamedTuple

import numpy as np

from evoboard_sim.engine.jit import kernel, pointer, take_ticket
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
) -> int:
    """Take (image, some cases) tickets until none are left, beside other threads. Returns a fault or 0."""
    bench = work.bench
    per_image = (len(cases) + CASES_PER_TICKET - 1) // CASES_PER_TICKET
    while True:
        ticket = take_ticket(tickets)
        index, first = ticket // per_image, ticket % per_image * CASES_PER_TICKET
        if index >= len(outcomes):
            return 0
        image = pointer(work.image)
        if not unpack_image(images, index, image):
            continue
        some_cases = cases[first : first + CASES_PER_TICKET]
        their_outcomes = outcomes[index][first : first + CASES_PER_TICKET]
        fault = NEEDS_SCALAR
        if plant.width > 1:
            fault = run_lanes(plant, bench, work.lanes, image, some_cases, their_outcomes)
        if fault == NEEDS_SCALAR:
            fault = run_scalar(plant, bench, work.scalar, image, some_cases, their_outcomes)
        if fault:
            return fault
