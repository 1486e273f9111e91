"""What a board is and what Evoboard has put on it. Looking installs nothing."""

from dataclasses import dataclass

from evoboard.board.deploy.flash import HOOK, IMAGE
from evoboard.board.runtime.files import architecture
from evoboard.board.runtime.install import Release, Store
from evoboard.board.transport.connection import PortLike, open_board


@dataclass(frozen=True)
class Installed:
    """A controller that is flashed on a board."""

    problem: str
    bytes: int
    mode: str


@dataclass(frozen=True)
class BoardInfo:
    """A board's firmware, memory and controllers, as `board info` shows them."""

    port: str
    micropython: str
    machine: str
    architecture: str | None
    free_heap: int
    has_runtime: bool
    starts_at_power_up: bool
    controller: Installed | None
    previous: Installed | None


def board_info(port: PortLike) -> BoardInfo:
    with open_board(port) as board:
        board.exec("import gc, sys\ngc.collect()")
        free_heap, version, machine, mpy = board.eval(
            "(gc.mem_free(), sys.implementation.version[:3],"
            " getattr(sys.implementation, '_machine', sys.platform), getattr(sys.implementation, '_mpy', 0))"
        )
        store = Store(board)
        *_, previous, current = None, None, *(_installed(store, each) for each in store.releases())
        return BoardInfo(
            board.port,
            ".".join(map(str, version)),
            machine,
            architecture(mpy),
            free_heap,
            not store.differing(store.runtime()[1]),
            bool(current and current.mode == "autostart" and store.call("has_line", "main.py", HOOK)),
            current,
            previous,
        )


def _installed(store: Store, release: Release) -> Installed:
    size, *_ = store.call("checksum", f"{release.folder}/{IMAGE}") or [0]
    return Installed(release.problem, size, release.mode)
