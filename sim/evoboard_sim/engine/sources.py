"""Which of our source files a module depends on, so that compiled code is never stale."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path


@functools.cache
def source_digest(module: str) -> str:
    """Changes with a loaded module or anything of ours that it imports, directly or not."""
    found: set[Path] = set()
    waiting = {Path(str(sys.modules[module].__file__))}
    while waiting:
        found |= waiting
        waiting = set().union(*(_read(path)[1] for path in waiting)) - found
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in found))).hexdigest()[:20]


def package_digest(*folders: Path) -> str:
    """Changes with any Python file in these folders."""
    files = (file for folder in folders for file in sorted(folder.rglob("*.py"), key=str))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:20]


@functools.cache
def _read(path: Path) -> tuple[bytes, set[Path]]:
    """The hash of a file, and the files of ours that it imports, whether or not they are loaded yet."""
    source = path.read_bytes()
    files = {file for name in _imported(path, source) if (file := _file_at(*name))}
    return hashlib.sha256(path.name.encode() + source).digest(), files


def _imported(path: Path, source: bytes) -> Iterator[tuple[Path, str]]:
    """A folder and a dotted name within it, for each imported name that may be a module."""
    for node in _import_statements(_parse_imports(source)):
        if isinstance(node, ast.Import):
            for parts in (alias.name.split(".") for alias in node.names if alias.name.startswith("evoboard")):
                # `import a.b` binds `a`, and so all that `a` exports.
                yield from ((_root(parts[0]), ".".join(parts[: end + 1])) for end in range(len(parts)))
        elif isinstance(node, ast.ImportFrom) and (node.level or str(node.module).startswith("evoboard")):
            origin = node.module or ""
            folder = path.parents[node.level - 1] if node.level else _root(origin.partition(".")[0])
            yield folder, origin
            file = _file_at(folder, origin)
            if not file or file.name == "__init__.py":
                yield from ((folder, f"{origin}.{alias.name}") for alias in node.names)


def _import_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Several times as fast as `ast.walk`, since no expression holds an import."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _import_statements(child)


def _parse_imports(source: bytes) -> ast.Module:
    """Parses only to the first empty line after the last import, as whole files would slow every start."""
    end = source.find(b"\n\n", max(source.rfind(b"import"), 0))
    try:
        return ast.parse(source[:end] if end >= 0 else source)
    except SyntaxError:
        return ast.parse(source)


@functools.cache
def _root(package: str) -> Path:
    """The folder that holds a top-level package."""
    spec = importlib.util.find_spec(package)
    return Path(str(spec and spec.origin)).parent.parent


@functools.cache
def _file_at(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)
