"""Where compiled code and the virtual board's MicroPython are kept between commands."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    root = os.environ.get("EVOBOARD_CACHE") or platformdirs.user_cache_dir("evoboard", appauthor=False)
    folder = Path(root) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
