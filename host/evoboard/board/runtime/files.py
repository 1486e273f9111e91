"""The files that put the device package on a board: `.mpy` where its firmware takes ours, else source."""

import functools
import hashlib
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from evoboard.board.runtime.stripping import (
    DEVICE_FOLDER,
    PACKAGE,
    imported_modules,
    module_path,
    module_source,
    strip,
)
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import write_atomically

# The fields of `sys.implementation._mpy`. Bytecode needs the version; machine code needs all three.
MPY_VERSION = 6
MPY_SUB_VERSION = 3
ARCHITECTURES = (
    *(None, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc"),
)
# No self-test guards the drivers' machine code, so they get it only where the tests run it.
NATIVE_ARCHITECTURES = ("armv6m", "armv7m")
_version = functools.cache(version)


def runtime_files(modules: Iterable[str], mpy: int) -> dict[str, bytes]:
    """The named device modules and all that they import, by path below the board's library folder.

    `mpy` is the board's `getattr(sys.implementation, "_mpy", 0)`. A PC with no mpy-cross sends source.
    """
    if not find_spec("mpy_cross"):
        mpy = 0
    is_native = _takes_machine_code(mpy) and architecture(mpy) in NATIVE_ARCHITECTURES
    sources: dict[str, str] = {}
    waiting = {"", *modules}
    while waiting:
        name = waiting.pop()
        sources[name] = strip(module_source(name), is_native)
        waiting |= {name.rpartition(".")[0], *imported_modules(sources[name])}
        waiting -= sources.keys()
    return dict(
        _board_file(f"{PACKAGE}/{module_path(name).relative_to(DEVICE_FOLDER).as_posix()}", source, mpy)
        for name, source in sorted(sources.items())
    )


def architecture(mpy: int) -> str | None:
    """The processor that the firmware runs machine code for, by mpy-cross's name for it."""
    number = mpy >> 10 & 0x3F
    return ARCHITECTURES[number] if number < len(ARCHITECTURES) else None


def _takes_machine_code(mpy: int) -> bool:
    return mpy & 0xFF == MPY_VERSION and mpy >> 8 & 3 == MPY_SUB_VERSION and architecture(mpy) is not None


def _board_file(path: str, source: str, mpy: int) -> tuple[str, bytes]:
    options = ["-s", path.rpartition("/")[2], "-O3"]
    matches = mpy & 0xFF == MPY_VERSION
    if "@micropython.viper" in source or "@micropython.native" in source:
        options.append(f"-march={architecture(mpy)}")
        matches = _takes_machine_code(mpy)
    if not matches:
        return path, source.encode()
    return path.removesuffix(".py") + ".mpy", _compiled(source, options)


def _compiled(source: str, options: list[str]) -> bytes:
    key = hashlib.sha256(repr((_version("mpy-cross"), options, source)).encode()).hexdigest()
    cached = cache_folder("mpy") / f"{key[:32]}.mpy"
    if not cached.exists():
        write_atomically(cached, _run_mpy_cross(source, options))
    return cached.read_bytes()


def _run_mpy_cross(source: str, options: list[str]) -> bytes:
    import mpy_cross

    # Through files, since Windows would translate newlines in a pipe.
    with TemporaryDirectory() as folder:
        Path(folder, "module.py").write_bytes(source.encode())
        process = mpy_cross.run(*options, "module.py", cwd=folder, stderr=subprocess.PIPE, text=True)
        complaint = " ".join(process.communicate()[1].split())
        if process.returncode:
            raise EvoboardError(f"mpy-cross failed ({complaint}); reinstall the mpy-cross package")
        return Path(folder, "module.mpy").read_bytes()
