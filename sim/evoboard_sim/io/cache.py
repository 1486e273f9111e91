"""Where compiled code and the virtual board's MicroPython are kept between commands."""

import os
from pathlib import Path

import platformdirs

from evoboard_sim.errors import EvoboardError


def cache_folder(name: str) -> Path:
    root = os.environ.get("EVOBOARD_CACHE") or platformdirs.user_cache_dir("evoboard", appauthor=False)
    folder = Path(root) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EvoboardError(
            f"cannot make {folder}: {error.strerror}; set EVOBOARD_CACHE to a folder you own"
        ) from error
    return folder
