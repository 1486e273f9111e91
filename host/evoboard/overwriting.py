"""A file is replaced only if it is empty, if it is our own unedited output, or if the user says so."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import read_bytes

MAX_OWN_BYTES = 200_000_000
BLANK_SEAL = "Evoboard checksum 0000000000000000"
"""Text that holds this can be `sealed`."""
SEAL = re.compile(rb"Evoboard checksum [0-9a-f]{16}")

Objection = Callable[[bytes], str | None]
"""Given what a file holds, says why it must stay, as in "has been edited"."""


def require_replaceable(path: Path, objection: Objection, overwrite: bool) -> None:
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        return
    except OSError as error:
        raise EvoboardError(f"cannot write {path}: {error.strerror}") from error
    if not path.is_file():
        raise EvoboardError(f"cannot write {path}: it is a folder or a device; give a file's name")
    if overwrite or not size:
        return
    if reason := "exists already" if size > MAX_OWN_BYTES else objection(read_bytes(path, MAX_OWN_BYTES)):
        raise refusal(path, reason)


def refusal(path: Path, reason: str) -> EvoboardError:
    return EvoboardError(f"{path} {reason}; choose another name, or replace it with --force (overwrite=True)")


def sealed(data: bytes) -> bytes:
    """With the checksum of all the rest in its seal."""
    digest = hashlib.sha256(SEAL.sub(b"", data, 1).replace(b"\r", b"")).hexdigest()
    return SEAL.sub(f"Evoboard checksum {digest[:16]}".encode(), data, 1)


def is_unedited(data: bytes) -> bool:
    """Other line endings, as Git gives on Windows, are no edit."""
    return bool(SEAL.search(data)) and sealed(data) == data
