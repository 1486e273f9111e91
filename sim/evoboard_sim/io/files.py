"""Reading what users saved, and writing so that a crash leaves the old file or the new one."""

import os
import tomllib
import uuid
from pathlib import Path
from typing import Any

from evoboard_sim.errors import EvoboardError


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise EvoboardError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise EvoboardError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise EvoboardError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, 1_000_000))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EvoboardError(f"{path} is not valid TOML: {error}") from error


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EvoboardError(f"cannot make the folder {path}: {error.strerror}") from error


def write_atomically(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise EvoboardError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
