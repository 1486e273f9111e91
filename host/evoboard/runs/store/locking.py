"""One writer to a folder at a time. A folder that was made for nothing is removed again."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import filelock

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import make_folder

LOCK_FILE = ".evoboard.lock"


@contextlib.contextmanager
def locked_folder(path: Path) -> Iterator[None]:
    """The lock is the operating system's, so it ends with its process, however that ends."""
    lock = filelock.FileLock(path / LOCK_FILE, blocking=False)
    with _removed_if_unused(path):
        make_folder(path)
        try:
            lock.acquire()
        except filelock.Timeout as error:
            raise EvoboardError(
                f"{path} is in use by another run; wait for it, or use another --out"
            ) from error
        except OSError as error:
            raise EvoboardError(f"cannot write in {path}: {error.strerror}") from error
        try:
            yield
        finally:
            # While it is still held, so that it cannot be another run's. Windows removes it on release.
            with contextlib.suppress(OSError):
                (path / LOCK_FILE).unlink()
            lock.release()


@contextlib.contextmanager
def numbered_folder(parent: Path, stem: str) -> Iterator[Path]:
    """A new folder, STEM-1 or the next. Making it is what claims it, so no two runs get the same."""
    stem = stem.replace(":", "-").replace("/", "-")
    with _removed_if_unused(parent):
        make_folder(parent)
        path = next(filter(_is_newly_made, (parent / f"{stem}-{number}" for number in itertools.count(1))))
        try:
            yield path
        finally:
            _remove_if_empty(path)


def _is_newly_made(path: Path) -> bool:
    try:
        path.mkdir(parents=True)
    except FileExistsError:
        return False
    except OSError as error:
        raise EvoboardError(f"cannot make the folder {path}: {error.strerror}") from error
    return True


@contextlib.contextmanager
def _removed_if_unused(path: Path) -> Iterator[None]:
    missing = [each for each in (path, *path.parents) if not os.path.exists(each)]  # noqa: PTH110 - never raises
    try:
        yield
    finally:
        for each in missing:
            _remove_if_empty(each)


def _remove_if_empty(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.rmdir()
