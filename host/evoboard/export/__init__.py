"""Controllers as single files that need nothing of Evoboard: a C header or a MicroPython module."""

from pathlib import Path

from evoboard.compiling import ProblemLike
from evoboard.export import unsealed
from evoboard.export.c_header import c_header
from evoboard.export.description import FIRST_LINE
from evoboard.export.micropython_module import micropython_module
from evoboard.loading import ProgramLike, load_controller
from evoboard.overwriting import is_unedited, require_replaceable
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import write_atomically

__all__ = ["c_header", "export_controller", "micropython_module"]


def export_controller(
    controller: ProgramLike, path: Path | str, *, problem: ProblemLike | None = None, overwrite: bool = False
) -> None:
    """Write a C header if the path ends in .h, or a MicroPython module if it ends in .py."""
    controller = load_controller(controller, problem)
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
    require_replaceable(path, _objection, overwrite)
    write_atomically(path, text.encode())


def _objection(data: bytes) -> str | None:
    if FIRST_LINE.encode() not in data:
        return "exists and is not an exported controller"
    return (
        None if is_unedited(data) or unsealed.is_unedited(data) else "may have been edited since its export"
    )
