"""Keeps a plant's translation on disk, under a fingerprint of all that the translator could have read."""

import dataclasses
import hashlib
import io
import pickle
import sys
import types
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

import llvmlite
import numpy as np

import evoboard_sim
import evoboard_vm
from evoboard_sim.engine.fingerprint import fingerprint
from evoboard_sim.engine.snapshot import Snapshot, snapshot_of
from evoboard_sim.engine.sources import package_digest
from evoboard_sim.evaluator import Integers
from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import write_atomically
from evoboard_sim.translator.flow.context import Findings
from evoboard_sim.translator.llvm.memory import ConstantPool
from evoboard_sim.translator.state.layout import Layout

OWN_FOLDERS = [Path(str(package.__file__)).parent for package in (evoboard_sim, evoboard_vm)]


class Translation(NamedTuple):
    assembly: str
    layout: Layout
    findings: Findings
    table_words: Integers
    meaning: str
    """Of the Python that was translated. Comments and positions are no part of it."""

    @classmethod
    def of(cls, assembly: str, layout: Layout, findings: Findings) -> Self:
        return cls(
            assembly, layout, findings, findings.tables.words, " ".join(map(_meaning, findings.sources))
        )


def _meaning(code: types.CodeType) -> str:
    constants = [
        _meaning(each) if isinstance(each, types.CodeType) else repr(each) for each in code.co_consts
    ]
    return f"{code.co_code.hex()} {code.co_names} {constants}"


# A snapshot does not look into our own modules.
TRANSLATOR = f"{package_digest(*OWN_FOLDERS)} {sys.version} {np.__version__} {llvmlite.__version__}"


def remembered(inputs: Any, translate: Callable[[], Translation]) -> Translation:
    """`inputs` must lead to all that the translation depends on."""
    before = snapshot_of(inputs)
    if not before:
        return translate()
    key = hashlib.sha256(f"{TRANSLATOR} {fingerprint(before)}".encode()).hexdigest()[:40]
    path = cache_folder("translations") / key
    anchors = _anchors(before)
    if path.exists():
        return _unpickled(zlib.decompress(path.read_bytes()), anchors)
    translation = translate()
    # Translating may import a module or fill a cached property, which the fingerprint then knows nothing of.
    after = snapshot_of(inputs)
    if after and after.is_same(before) and _read_nothing_but(anchors, translation.findings):
        write_atomically(path, zlib.compress(_pickled(translation, anchors), 1))
    return translation


def _anchors(snapshot: Snapshot) -> list[Any]:
    """A stored translation refers to these by their places, and so comes to refer to the next user's own."""
    functions = (each for each in snapshot.things if isinstance(each, types.FunctionType))
    return [*snapshot.things, *(each.__globals__ for each in functions)]


def _read_nothing_but(anchors: list[Any], findings: Findings) -> bool:
    """Whether each constant and function that the translator read is among these."""
    known = set(map(id, anchors))
    constants = [each for use in findings.constants.uses for each in (use.owner, use.value)]
    code = [
        each for each in findings.sources if not any(map(Path(each.co_filename).is_relative_to, OWN_FOLDERS))
    ]
    return all(id(each) in known for each in (*constants, *code))


def _pickled(translation: Translation, anchors: list[Any]) -> bytes:
    places = {id(thing): place for place, thing in enumerate(anchors)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            return places.get(id(thing))

    findings = dataclasses.replace(translation.findings, sources={}, tables=ConstantPool())
    file = io.BytesIO()
    Pickler(file).dump(translation._replace(findings=findings))
    return file.getvalue()


def _unpickled(data: bytes, anchors: list[Any]) -> Translation:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return anchors[place]

    translation: Translation = Unpickler(io.BytesIO(data)).load()
    return translation
