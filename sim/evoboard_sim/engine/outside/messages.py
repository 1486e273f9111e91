"""What passes between a command and its workers, and the pipes that carry it."""

import pickle
import re
import sysconfig
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, cast

import evoboard_sim
from evoboard_sim.engine.episode import Episode
from evoboard_sim.io.user_modules import PACKAGE_FOLDERS

MARK = b"\0"
"""Begins a message. Anything else is the text that Python's fault handler writes as a process dies."""
LENGTH_BYTES = 8


class Job(NamedTuple):
    """One episode. The worker answers with its result, or with a `Failure`."""

    image: bytes
    case: Sequence[int]
    steps: int
    kind: type[Episode] = Episode
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Load:
    """The model for the jobs that follow. The worker answers with None, or with why it cannot have it."""

    pickled: bytes
    folder: str
    import_paths: list[str]


@dataclass(frozen=True)
class Question:
    """The readings of a relayed episode. The worker waits for the outputs."""

    readings: list[int]


@dataclass(frozen=True)
class Failure:
    message: str
    is_mistake: bool = False
    """It lies in the code, not in where a controller took the plant, so it stops the run."""
    result: Any = None
    """As far as the episode got."""


class Closed(Exception):
    """The other end has gone. The message holds its last words, if it had any."""


class Channel(Protocol):
    def send(self, message: Any) -> None: ...

    def receive(self) -> Any: ...


class Pipes:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = cast(BufferedReader, incoming)
        self._outgoing = outgoing
        self._arrived = 0
        """Bytes that are known to be there, unread."""

    @property
    def has_more(self) -> bool:
        """If not, `receive` may have to wait."""
        return self._arrived > 0

    def send(self, message: Any) -> None:
        data = pickle.dumps(message)
        try:
            self._outgoing.write(MARK + len(data).to_bytes(LENGTH_BYTES) + data)
            self._outgoing.flush()
        except OSError as error:
            raise Closed from error

    def receive(self) -> Any:
        if self._arrived <= 0:
            self._arrived = len(self._incoming.peek())
        header = self._incoming.read(len(MARK) + LENGTH_BYTES)
        if not header.startswith(MARK):
            raise Closed((header + self._incoming.read()).decode(errors="replace"))
        length = int.from_bytes(header[len(MARK) :])
        data = self._incoming.read(length)
        if not 0 < length == len(data):
            raise Closed
        self._arrived -= len(header) + length
        return pickle.loads(data)


def position_among(frames: Iterable[tuple[str, int | None]]) -> str:
    """Of files and lines, the innermost first: the user's own, or else their simulator's, with a colon."""
    ours = str(Path(evoboard_sim.__file__).parent)
    frames = [each for each in frames if not each[0].startswith((ours, "<frozen"))]
    installed = [each for each in frames if any(folder in each[0] for folder in PACKAGE_FOLDERS)]
    users = [each for each in frames if not each[0].startswith(sysconfig.get_path("stdlib"))]
    found = [each for each in users if each not in installed] + installed
    return f"{found[0][0]}, line {found[0][1]}: " if found else ""


def death(last_words: str, exit_code: int) -> Failure:
    frames = re.findall(r'File "(.*)", line (\d+)', last_words)
    position = position_among((file, int(line)) for file, line in frames)
    if last_words.startswith("Timeout"):
        return Failure(f"{position}the simulator hung (if a step is only slow, raise hang_seconds)")
    cause = last_words.partition("\n")[0].removeprefix("Fatal Python error: ") or f"exit code {exit_code}"
    return Failure(f"{position}the simulator crashed ({cause})")
