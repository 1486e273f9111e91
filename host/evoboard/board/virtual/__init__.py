"""The virtual board: real MicroPython behind a pseudo-terminal, with a folder as its flash."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from evoboard.board.virtual.unix_port import micropython_path
from evoboard_sim.errors import EvoboardError

DEFAULT_HEAP = 2 * 1024 * 1024
SMALLEST_HEAP = 32 * 1024
LARGEST_HEAP = 1024 * 1024 * 1024
MARK = "evoboard-virtual"
"""Its `sys.argv`, by which a command knows it behind any port."""

# Opening the terminal makes it the controlling one, so the process ends when its relay does.
# The space tells the relay that the PC's own files are out of reach.
STARTUP = """\
def _start(terminal, root, folders, scripts):
    import os, sys
    open(terminal).close()
    os.umount('/')
    os.mount(os.VfsPosix(root), '/')
    sys.path[:] = ['', '.frozen', '/lib']
    for number, folder in enumerate(folders):
        os.mount(os.VfsPosix(folder), '/.modules%d' % number)
        sys.path.append('/.modules%d' % number)
    os.chdir('/')
    sys.argv[:] = [{mark!r}]
    print(end=' ')
    for script in scripts:
        if script in os.listdir('/'):
            try:
                execfile('/' + script, globals())
            except (Exception, KeyboardInterrupt) as error:
                sys.print_exception(error)
                return
globals().pop('_start')(*{arguments!r})
"""


class VirtualBoard:
    """A context manager. `port` is its serial device and `root` the folder that it sees as `/`.

    It runs _boot.py, boot.py and main.py at the start and after a reset; as on a board, a soft reset in
    the raw REPL skips main.py. If the process is killed or exits with an error, that is a hard reset.
    `module_path` adds folders of the PC to the board's `sys.path`.
    """

    port: str
    root: Path

    def __init__(
        self,
        root: Path | str | None = None,
        *,
        heap: int = DEFAULT_HEAP,
        module_path: Sequence[Path | str] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        if sys.platform not in ("linux", "darwin"):
            raise EvoboardError("the virtual board needs Linux or macOS; use WSL, or a real board's --port")
        if not SMALLEST_HEAP <= heap <= LARGEST_HEAP:
            raise EvoboardError("give the virtual board a heap between 32 KB and 1 GB")
        self._kept_root = root
        self._heap = heap
        self._module_path = [str(Path(folder).resolve()) for folder in module_path]
        self._environment = dict(environment or {})

    def __enter__(self) -> Self:
        from evoboard.board.virtual.relay import Relay  # Windows cannot import it.

        self._program = micropython_path()
        with ExitStack() as stack:
            folder = self._kept_root or stack.enter_context(tempfile.TemporaryDirectory(prefix="evoboard-"))
            self.root = Path(folder).resolve()
            try:
                self.root.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise EvoboardError(f"cannot use {folder} as the board's folder: {error.strerror}") from error
            self._relay = Relay(self._command, self._environment)
            stack.callback(self._relay.close)
            self.port = self._relay.port
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def starts(self) -> int:
        """How often it has started: 1, plus one for each soft or hard reset."""
        return self._relay.starts

    def reset(self) -> None:
        """Cut the power and restore it."""
        self._relay.reset()

    def _command(self, terminal: str, run_main: bool) -> list[str]:
        scripts = ["_boot.py", "boot.py", "main.py"] if run_main else ["_boot.py", "boot.py"]
        startup = STARTUP.format(mark=MARK, arguments=(terminal, str(self.root), self._module_path, scripts))
        return [str(self._program), "-X", f"heapsize={self._heap}", "-i", "-c", startup]
