"""Runs a rig file on the PC, which gives its declaration and opens no hardware."""

import contextlib
import sys
from pathlib import Path

from evoboard_sim.errors import EvoboardError, error_in_users_file
from evoboard_sim.io.files import read_text
from evoboard_sim.io.user_modules import fresh_imports
from evoboard_vm.rig import Rig

MAX_RIG_BYTES = 32_000


def read_rig_source(path: Path) -> str:
    return read_text(path, MAX_RIG_BYTES).replace("\r\n", "\n").replace("\r", "\n")


def declared_rig(source: str, name: str) -> Rig:
    namespace: dict[str, object] = {"__name__": "rig"}
    try:
        with fresh_imports(), contextlib.redirect_stdout(sys.stderr):
            exec(compile(source, name, "exec"), namespace)
    except SyntaxError as error:
        raise EvoboardError(f"{name}, line {error.lineno or 1}: {error.msg}") from error
    except ModuleNotFoundError as error:
        remedy = "the PC reads this file too, so import a board's own modules inside a driver's open()"
        raise EvoboardError(f"{error_in_users_file(error, name)}; {remedy}") from error
    except Exception as error:
        raise EvoboardError(str(error_in_users_file(error, name)).replace("RigError: ", "", 1)) from error
    rig = namespace.get("rig")
    if not isinstance(rig, Rig):
        raise EvoboardError(f"{name} does not define a rig; end it with rig = Rig(...)")
    return rig
