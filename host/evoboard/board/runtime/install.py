"""Evoboard's one folder on a board, and copying files into it with mpremote.

A runtime's folder is named after its contents, so installing one never changes what a flashed
controller runs on. A release is a numbered folder; the highest number is the current one.
"""

import ast
import functools
import hashlib
import itertools
import re
import sys
import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from evoboard.board.runtime.files import runtime_files
from evoboard.board.runtime.stripping import DEVICE_FOLDER, module_source, strip
from evoboard.board.transport.connection import Board, BoardError
from evoboard.board.transport.line import LinkLost
from evoboard_sim.errors import EvoboardError

FOLDER = "evoboard_store"
TRASH = f"{FOLDER}/trash"
RUNTIME_NAME = re.compile(r"runtime-[0-9a-f]{12}")
# mpremote spends up to four bytes on each, at 11,520 a second; this allows several times that.
SECONDS_PER_BYTE = 0.002
REPORT_SECONDS = 2.0
CHECKED = """\
w=lambda s:sum(i*b for i,b in enumerate(s,1))
s={!r}
if w(s)=={}:s=repr({}(s));print(w(s.encode()),s)
"""


@dataclass(frozen=True)
class Release:
    """One flashed controller on a board, with the runtime that it runs on."""

    number: int
    runtime: str
    mode: str
    """`controller`, `rig` or `autostart`."""
    problem: str

    @property
    def folder(self) -> str:
        return f"{FOLDER}/{self.number}"


@functools.cache
def runtime_for(mpy: int) -> tuple[str, dict[str, bytes]]:
    """The runtime's name, and its files by their path on the board."""
    paths = [path.relative_to(DEVICE_FOLDER).with_suffix("") for path in DEVICE_FOLDER.rglob("*.py")]
    modules = {".".join(path.parts) for path in paths if path.name != "__init__"}
    files = runtime_files(modules, mpy)
    name = "runtime-" + hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]
    return name, {f"{FOLDER}/{name}/{path}": data for path, data in files.items()}


class Store:
    """The files of one board, through the functions of `evoboard_vm.store`.

    Its first use puts back a main.py that a power cut has left aside.
    """

    def __init__(self, board: Board) -> None:
        self.board = board
        self._program: int | None = None

    def eval(self, expression: str) -> Any:
        if self._program != self.board.programs_started:
            self._run(f"import sys\n{_store_source()}restore_scripts()", "exec")
        value = self._run(expression, "eval")
        self._program = self.board.programs_started
        return value

    def _run(self, source: str, how: str) -> Any:
        """The REPL has no checksums, and one wrong byte in a path could remove the wrong file."""
        data = source.encode()
        weight, _, text = self.board.exec(CHECKED.format(data, _weigh(data), how)).strip().partition(" ")
        if weight != str(_weigh(text.encode())):
            raise LinkLost(f"the line to {self.board.port} garbles bytes; check the cable and try again")
        return ast.literal_eval(text)

    def call(self, function: str, *arguments: object) -> Any:
        return self.eval(f"{function}(*{arguments!r})")

    def runtime(self) -> tuple[str, dict[str, bytes]]:
        return runtime_for(self.eval("getattr(sys.implementation, '_mpy', 0)"))

    def releases(self) -> list[Release]:
        """Oldest first."""
        found = []
        for number in sorted(int(name) for name in self.call("names", FOLDER) if is_release(name)):
            settings = self.call("contents", f"{FOLDER}/{number}/settings") or b""
            runtime, mode, problem = [*settings.decode(errors="replace").split("\n"), "", ""][:3]
            found.append(Release(number, runtime, mode, problem))
        return found

    def differing(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        found = self.eval(f"[checksum(path) for path in {list(files)!r}]")
        return {
            path: data
            for (path, data), checksum in zip(files.items(), found, strict=True)
            if checksum != (len(data), *divmod(zlib.adler32(data), 1 << 16))
        }

    def copy(self, files: Mapping[str, bytes]) -> list[str]:
        """Write the files that differ, check what arrived, and return their paths."""
        changed = self.differing(files)
        if not changed:
            return []
        try:
            self._send(changed)
        except (LinkLost, BoardError) as error:
            if not re.search("No space|ENOSPC|OSError: 28", str(error)):
                raise
            self.eval(f"[remove(path) for path in {list(changed)!r}]")
            self.drop_unused_runtimes(keep=self.board.runtime)
            raise EvoboardError(
                f"the board on {self.board.port} has no room for {sum(map(len, changed.values())):,} "
                "more bytes; delete some of its files and try again"
            ) from error
        if damaged := self.differing(changed):
            raise LinkLost(f"{min(damaged)} arrived damaged on {self.board.port}; check the cable and retry")
        return list(changed)

    def _send(self, files: Mapping[str, bytes]) -> None:
        """One `cp` a file, since mpremote names each as it starts. A slow copy reports on standard error."""
        folders = {str(folder) for path in files for folder in PurePosixPath(path).parents[:-1]}
        self.call("make_folders", sorted(folders))
        sizes = [len(data) for data in files.values()]
        sent = itertools.accumulate(sizes, initial=0)
        total = sum(sizes)
        reported = time.monotonic()

        def report(line: str) -> None:
            nonlocal reported
            done = next(sent, total) if line.startswith("cp ") else 0
            if done and time.monotonic() - reported >= REPORT_SECONDS:
                reported = time.monotonic()
                print(f"Copying to {self.board.port}: {done:,} of {total:,} bytes", file=sys.stderr)

        with TemporaryDirectory() as folder:
            commands = []
            for number, (path, data) in enumerate(files.items()):
                Path(folder, str(number)).write_bytes(data)
                commands += ["+", "cp", "-f", str(number), f":{path}"]
            self.board.mpremote(commands[1:], Path(folder), 30 + SECONDS_PER_BYTE * total, report)

    def discard(self, path: str) -> None:
        """Remove a folder so that it is never seen half empty under its own name."""
        self.call("remove", TRASH)
        self.call("os.rename", path, TRASH)
        self.call("remove", TRASH)

    def drop_unused_runtimes(self, keep: str | None) -> None:
        used = {keep, *(release.runtime for release in self.releases())}
        for name in self.call("names", FOLDER):
            if RUNTIME_NAME.fullmatch(name) and name not in used:
                self.call("remove", f"{FOLDER}/{name}")

    def install(self, extra: Mapping[str, bytes]) -> list[str]:
        """Copy the runtime, unless it is there, and `extra` in one call of mpremote."""
        name, files = self.runtime()
        if self.board.runtime == name:
            return self.copy(extra)
        self.drop_unused_runtimes(keep=name)
        written = self.copy({**files, **extra})
        self.board.runtime = name
        return written


def is_release(name: str) -> bool:
    return name.isascii() and name.isdigit()


def _weigh(data: bytes) -> int:
    return sum(place * byte for place, byte in enumerate(data, 1))


@functools.cache
def _store_source() -> str:
    return strip(module_source("store"))


def use_runtime(board: Board) -> None:
    """Install the runtime if it is missing, and make `evoboard_vm` importable until the next reset."""
    if board.runtime is None:
        Store(board).install({})
        board.connect()
    board.exec(f"import os, sys\nsys.path.insert(0, os.getcwd().rstrip('/') + '/{FOLDER}/{board.runtime}')")
