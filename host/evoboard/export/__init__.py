"""Controllers as single files that need nothing of Evoboard: a C header or a MicroPython module."""

from pathlib import Path

from evoboard.controller import Controller
from evoboard.export.c_header import c_header
from evoboard.export.description import FIRST_LINE
from evoboard.export.micropython_module import micropython_module
from evoboard_sim.errors import EvoboardError
from evoboard_sim.files import write_atomically

__all__ = ["c_header", "export_controller", "micropython_module"]


def export_controller(controller: Controller, path: Path | str) -> None:
    """Write a C header if the path ends in .h, or a MicroPython module if it ends in .py."""
    path = Path(path)
    match path.suffix.lower():
        case ".h":
            text = c_header(controller, path.stem)
        case ".py":
            text = micropython_module(controller)
        case _:
            raise EvoboardError(
                f"cannot tell the format of {path}; end it in .h for C or .py for MicroPython"
            )
    if _holds_other_work(path):
        raise EvoboardError(f"{path} exists and is not an exported controller; choose another name")
    write_atomically(path, text.encode())


def _holds_other_work(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(len(FIRST_LINE) + 8)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise EvoboardError(f"cannot write {path}: {error.strerror}") from error
    return bool(start) and FIRST_LINE.encode() not in start
