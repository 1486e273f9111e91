"""Reports replace earlier reports, and nothing else."""

from pathlib import Path

from evoboard.overwriting import SEAL, is_unedited, require_replaceable
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import make_folder, write_atomically

SIGNATURE = "Evoboard report"
"""Near the start of every page and picture."""
SEARCHED_BYTES = 2048


def require_savable(path: Path, overwrite: bool, *suffixes: str) -> None:
    if suffixes and path.suffix.lower() not in suffixes:
        raise EvoboardError(f"cannot tell the format of {path}; end it in {' or '.join(suffixes)}")
    require_replaceable(path, _objection, overwrite)


def _objection(data: bytes) -> str | None:
    if SIGNATURE.encode() not in data[:SEARCHED_BYTES]:
        return "exists and is not from a report"
    # Pictures have no seal, nor have the earliest pages.
    return "has been edited" if SEAL.search(data) and not is_unedited(data) else None


def write_own(path: Path, data: bytes, overwrite: bool) -> None:
    require_savable(path, overwrite)
    make_folder(path.parent)
    write_atomically(path, data)
