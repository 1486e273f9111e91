"""Finds MicroPython's unix port, or installs it once into the user's cache."""

import asyncio
import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.cache import cache_folder

# Older unix ports have no raw REPL that mpremote can talk to.
OLDEST = (1, 28)


@functools.cache
def micropython_path() -> Path:
    """MicroPython from PATH if it is recent enough, else conda-forge's build."""
    if (found := shutil.which("micropython")) and _version(found) >= OLDEST:
        return Path(found).absolute()
    import fcntl  # Windows has none, and no virtual board.

    folder = cache_folder("micropython").absolute()
    with (folder / "installed").open("a+") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX)
        program = folder / "prefix" / "bin" / "micropython"
        marker.seek(0)
        if not (marker.read() and program.exists()):
            marker.truncate(0)
            _install(folder)
            marker.write("complete\n")
    return program


def _version(program: str) -> tuple[int, ...]:
    # Some builds answer --version with a commit hash.
    command = [program, "-c", "import sys; print(sys.implementation.version)"]
    try:
        text = subprocess.run(command, capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    match = re.search(rb"\((\d+), (\d+)", text)
    return tuple(map(int, match.groups())) if match else ()


def _install(folder: Path) -> None:
    # In a process of its own, so that it works under a notebook's running event loop too.
    shutil.rmtree(folder / "prefix", ignore_errors=True)
    try:
        result = subprocess.run([sys.executable, "-P", __file__, folder], capture_output=True, timeout=300)
        if result.returncode == 0:
            return
        cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()
    except subprocess.TimeoutExpired:
        cause = "timed out"
    raise EvoboardError(
        f"cannot install MicroPython from conda-forge for the virtual board ({cause}); "
        f"check the network, or put micropython {OLDEST[0]}.{OLDEST[1]} or later on PATH"
    )


async def _download(folder: Path) -> None:
    import rattler

    packages = await rattler.solve(
        ["conda-forge"],
        [f"micropython>={OLDEST[0]}.{OLDEST[1]}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, folder / "prefix", show_progress=False)


if __name__ == "__main__":
    asyncio.run(_download(Path(sys.argv[1])))
    # Rattler's threads can crash an interpreter that is shutting down, and cannot be stopped.
    os._exit(0)
