"""Runs islands and independent runs on a Dask cluster.

Each task is a pure function of its arguments, so one that is lost with its worker is simply run again.
"""

import contextlib
import copy
import dataclasses
import pickle
from collections.abc import Iterator, Sequence
from typing import Any

from evoboard.search.context import SearchContext
from evoboard.search.island import Island
from evoboard.search.loop import Epoch, EpochRunner, run_epoch
from evoboard_sim.errors import EvoboardError

CONNECT_SECONDS = 15
WORKER_SECONDS = 60


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError as error:
        raise EvoboardError("--scheduler needs Dask; install Evoboard with the extra [cluster]") from error
    try:
        get_address_host_port(address)
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise EvoboardError(f"no Dask scheduler answers at {address}; check the address") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise EvoboardError(
                f"the scheduler at {address} has no workers; start `dask worker {address}`"
            ) from error
        yield client


def share(client: Any, value: object) -> Any:
    """A future for a value that is sent once, and sent again if the workers that hold it are lost."""
    return client.submit(pickle.loads, pickle.dumps(value))


def for_this_thread(context: SearchContext) -> SearchContext:
    """Tasks in one worker share their arguments, but each needs a simulator to itself."""
    return dataclasses.replace(context, evaluator=copy.copy(context.evaluator))


def _epoch(context: SearchContext, island: bytes, generations: int, allowance: int) -> Epoch:
    return run_epoch(for_this_thread(context), pickle.loads(island), generations, True, allowance)


def epoch_runner(client: Any, context: SearchContext) -> EpochRunner:
    shared = share(client, context)

    def run(islands: Sequence[Island], generations: int, allowance: int) -> list[Epoch]:
        tasks = [
            client.submit(_epoch, shared, pickle.dumps(island), generations, allowance, pure=False)
            for island in islands
        ]
        return list(client.gather(tasks))

    return run
