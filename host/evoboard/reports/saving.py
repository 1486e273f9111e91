"""Reports replace earlier reports, and nothing else."""

from pathlib import Path

from evoboard_sim.errors import EvoboardError
from evoboard_sim.files import make_folder, write_atomically

SIGNATURE = "Evoboard report"
"""Near the start of every page and picture."""
SEARCHED_BYTES = 2048


def require_replaceable(path: Path, *suffixes: str) -> None:
    if suffixes and path.suffix.lower() not in suffixes:
        raise EvoboardError(f"cannot tell the format of {path}; end it in {' or '.join(suffixes)}")
    try:
        with path.open("rb") as file:
            start = file.read(SEARCHED_BYTES)
    except FileNotFoundError:
        start = b""
    except OSError as error:
        raise EvoboardError(f"cannot write {path}: {error.strerror}") from error
    if start and SIGNATURE.encode() not in start:
        raise EvoboardError(f"{path} exists and is not from a report; choose another name")


def write_own(path: Path, data: bytes) -> None:
    require_replaceable(path)
    make_folder(path.parent)
    write_atomically(path, data)
