"""Runs the user's Python as it is on disk now, whatever `sys.modules` and .pyc files remember of it."""

import _imp
import contextlib
import hashlib
import importlib
import inspect
import io
import itertools
import linecache
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from evoboard_sim.errors import error_in_users_file

NEVER_RELOADED = ("__main__", "evoboard", "evoboard_sim", "evoboard_vm")
STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
PACKAGE_FOLDERS = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
FILE_MODULE = "evoboard_problem_"
SOURCES = "_user_sources"
"""The attribute of a problem, or of its module, that holds its `Sources`."""
FILE_TEXT = "the problem file"

Sources = dict[str, str]
"""The text that ran, by module name."""

_compiled: dict[str, list[CodeType]] = {}
"""By file, all the code made from the text that `linecache` holds for it."""
_edits = itertools.count(1)
_one_load_at_a_time = threading.RLock()


def compile_source(source: str, file: str) -> CodeType:
    """From now on `inspect` and `linecache` give this text for this code, even if the file is edited."""
    code = compile(source, file, "exec", dont_inherit=True)
    lines = [line.rstrip("\n") + "\n" for line in io.StringIO(source, newline=None)]
    if file in _compiled and (earlier := linecache.getlines(file)) != lines:
        # Problems that were loaded before the edit still run the earlier text, so it needs its own name.
        earlier_file = f"{file} (before edit {next(_edits)})"
        _remember(earlier_file, earlier)
        for each in _compiled.pop(file):
            _imp._fix_co_filename(each, earlier_file)  # type: ignore[attr-defined]
    _remember(file, lines)
    _compiled.setdefault(file, []).append(code)
    _finder.watch(Path(file).stem)
    return code


def _remember(file: str, lines: list[str]) -> None:
    """With no time stamp, `linecache` never reads the file again."""
    linecache.cache[file] = (sum(map(len, lines)), None, lines, file)


class _Loader(SourceFileLoader):
    """It ignores .pyc files, which miss an edit that keeps the size and comes within a second."""

    is_helper = False
    """Whether a problem or rig imported the module, not the user's own program."""

    def get_code(self, fullname: str) -> CodeType:
        self.source = self.get_source(fullname) or ""
        _finder.watch(fullname)
        for sources in _finder.loads:
            sources[fullname] = self.source
        return compile_source(self.source, self.path)


class _Finder:
    """Gives `_Loader` the user's modules during a load, and later those whose text `linecache` keeps."""

    def __init__(self) -> None:
        self.loads: list[Sources] = []
        self._watched: set[str] = set()

    def install(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def watch(self, name: str) -> None:
        self.install()
        self._watched.add(name)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not self.loads and name not in self._watched:
            return None
        # `inspect` fails on a folder with no __init__.py if it remembers a file for that name.
        vars(inspect).get("_filesbymodname", {}).pop(name, None)
        spec = PathFinder.find_spec(name, path, target)
        if not spec or type(spec.loader) is not SourceFileLoader or not _is_users(name, spec.origin):
            return None
        spec.loader = loader = _Loader(name, str(spec.origin))
        loader.is_helper = bool(self.loads)
        return spec


_finder = _Finder()


@contextlib.contextmanager
def fresh_imports(folder: Path | None = None) -> Iterator[Sources]:
    """Inside, `import` looks in `folder` first and runs helper modules anew. It collects their text."""
    with _one_load_at_a_time, contextlib.ExitStack() as stack:
        if not _finder.loads:
            stack.callback(_put_back, _take_out_stale_modules(folder))
        if folder:
            sys.path.insert(0, str(folder))
            stack.callback(sys.path.remove, str(folder))
        importlib.invalidate_caches()
        _finder.install()
        _finder.loads.append({})
        stack.callback(_finder.loads.pop)
        yield _finder.loads[-1]


def run_source(source: str, path: Path) -> ModuleType:
    """Run the text of a problem file as a module of its own."""
    file = str(path.resolve())
    module = ModuleType(f"{FILE_MODULE}{hashlib.sha256((file + source).encode()).hexdigest()[:16]}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    try:
        with fresh_imports(path.resolve().parent) as helpers:
            exec(compile_source(source, file), vars(module))
    except Exception as error:
        raise error_in_users_file(error, file) from error
    vars(module)[SOURCES] = {FILE_TEXT: source, **helpers}
    return module


def users_modules() -> list[ModuleType]:
    """Those that are loaded, and are neither installed packages nor have any part in machine code."""
    files = {
        name: getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.copy().items()
    }
    users = [name for name, file in files.items() if _is_users(name, file)]
    compiled = {_package(name) for name in users if str(files[name]).endswith(tuple(EXTENSION_SUFFIXES))}
    return [
        sys.modules[name]
        for name in users
        if _package(name) not in compiled and sys.modules[name].__name__ == name
    ]


def _is_users(name: str, file: object) -> bool:
    if _package(name) in NEVER_RELOADED or not isinstance(file, str):
        return False
    return not file.startswith(STANDARD_LIBRARY) and not any(each in file for each in PACKAGE_FOLDERS)


def _package(name: str) -> str:
    return name.partition(".")[0]


def _take_out_stale_modules(folder: Path | None) -> dict[str, ModuleType]:
    """All helpers. What the user imported may hold their changes, so it stays unless out of date."""
    specs = {
        name: getattr(module, "__dict__", {}).get("__spec__") for name, module in sys.modules.copy().items()
    }
    users = {
        name: spec
        for name, spec in specs.items()
        if spec and spec.has_location and _is_users(name, spec.origin)
    }
    stale = {name for name, spec in users.items() if getattr(spec.loader, "is_helper", False)}
    if any(_is_edited(users[name]) or _is_shadowed(users[name], folder) for name in users.keys() - stale):
        stale = set(users)
    # Machine code cannot be loaded twice.
    extensions = [name for name, spec in users.items() if spec.origin.endswith(tuple(EXTENSION_SUFFIXES))]
    packages = set(map(_package, stale)) - set(map(_package, extensions))
    return {name: sys.modules.pop(name) for name in specs if _package(name) in packages}


def _is_edited(spec: ModuleSpec) -> bool:
    import psutil

    try:
        if isinstance(spec.loader, _Loader):
            return spec.loader.get_source(spec.name) != spec.loader.source
        status = Path(str(spec.origin)).stat()
    except (OSError, ImportError):
        return True
    return max(status.st_mtime, status.st_ctime) >= psutil.Process().create_time()


def _is_shadowed(spec: ModuleSpec, folder: Path | None) -> bool:
    if folder is None or "." in spec.name:
        return False
    beside = PathFinder.find_spec(spec.name, [str(folder)])
    return bool(beside and beside.origin and Path(beside.origin) != Path(str(spec.origin)).resolve())


def _put_back(modules: dict[str, ModuleType]) -> None:
    """Those that nothing has replaced, since earlier problems may still need them."""
    replaced = set(map(_package, list(sys.modules)))
    sys.modules.update({name: module for name, module in modules.items() if _package(name) not in replaced})
