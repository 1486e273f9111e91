"""A search as bytes: a zip of plain arrays and one JSON record, with no pickle."""

import dataclasses
import io
import json
import zipfile
import zlib
from typing import Any

import numpy as np

from evoboard.search.island import Island
from evoboard.search.loop import Search
from evoboard.search.population import Population
from evoboard.trees.language import FIRST_NAMED, Language
from evoboard.trees.programs import Programs
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Scores, end_to_end

VERSION = 1
POPULATIONS = ("population", "front")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError)


def _counts(record: Any, *others: str) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in others}


def dump(search: Search, language: Language, notes: dict[str, Any]) -> bytes:
    arrays: dict[str, Any] = {}
    islands = []
    for number, island in enumerate(search.islands):
        islands.append(
            {**_counts(island, "rng", "seen", *POPULATIONS), "rng": island.rng.bit_generator.state}
        )
        arrays[f"{number}.seen"] = np.array([list(island.seen), list(island.seen.values())], np.int64)
        for role in POPULATIONS:
            population = getattr(island, role)
            parts = {**Programs(*end_to_end([population.programs]))._asdict(), **vars(population.scores)}
            parts |= _counts(population, "programs", "scores")
            arrays |= {f"{number}.{role}.{name}": array for name, array in parts.items()}
    record = {
        "version": VERSION,
        "search": _counts(search, "islands"),
        "islands": islands,
        # Nodes are stored as numbers; the names let a release with more primitives renumber them.
        "primitives": [each.name for each in language.primitives[FIRST_NAMED:]],
        "first_named": FIRST_NAMED,
        "notes": notes,
    }
    buffer = io.BytesIO()
    np.savez(buffer, record=np.frombuffer(json.dumps(record).encode(), np.uint8), **arrays)
    return buffer.getvalue()


def load(data: bytes, language: Language) -> tuple[Search, dict[str, Any]]:
    try:
        # NumPy stops reading before a member's checksum if damage shortens its stated shape.
        if damaged := zipfile.ZipFile(io.BytesIO(data)).testzip():
            raise ValueError(f"wrong checksum in {damaged}")
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            record = json.loads(arrays["record"].tobytes())
            if record["version"] > VERSION:
                raise EvoboardError(
                    f"it has format version {record['version']}, which needs a newer Evoboard"
                )
            numbers = np.array(
                [*range(record["first_named"]), *(language.numbers[name] for name in record["primitives"])]
            )
            islands = [_island(arrays, at, counts, numbers) for at, counts in enumerate(record["islands"])]
            return Search(islands, **record["search"]), record["notes"]
    except DAMAGE as error:
        raise EvoboardError(f"it is damaged ({error})") from error


def _island(arrays: Any, number: int, counts: dict[str, Any], numbers: Any) -> Island:
    def population(role: str) -> Population:
        def array(name: str) -> Any:
            return arrays[f"{number}.{role}.{name}"]

        nodes = array("nodes")
        is_primitive = nodes < len(numbers)
        nodes[is_primitive] = numbers[nodes[is_primitive]]
        scores = Scores(*(array(field.name) for field in dataclasses.fields(Scores)))
        return Population(Programs(nodes, array("starts")), scores, array("sizes"), array("image_bytes"))

    rng = np.random.default_rng()
    rng.bit_generator.state = counts.pop("rng")
    seen = dict(zip(*arrays[f"{number}.seen"].tolist(), strict=True))
    return Island(rng, population("population"), population("front"), seen=seen, **counts)
