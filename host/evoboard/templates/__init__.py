"""`new`: a problem file and its rig, to start a machine of one's own from."""

import keyword
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from string import Template

from evoboard.templates.boards import board_names
from evoboard_sim.errors import EvoboardError

EXAMPLES = ("arm", "balancer", "heater", "line-follower", "swing-up")


def _template(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.py.in").read_text("utf-8")


def new(name: str | Path, example: str | None = None, *, board: str = "pico") -> tuple[Path, Path]:
    """Write NAME.py and NAME_rig.py, and return them. NAME may include a folder. Nothing is overwritten.

    They are a copy of `example`: by default the one called NAME, or else the arm. The rig has the
    pins of `board`: pico, esp32 or esp32-s3.
    """
    chosen = (example or Path(name).stem).lower().replace("_", "-")
    if example and chosen not in EXAMPLES:
        raise EvoboardError(f"there is no example {example!r}; give one of {', '.join(EXAMPLES)}")
    source = chosen.replace("-", "_") if chosen in EXAMPLES else EXAMPLES[0]
    return write(name, source, board, {})


def write(name: str | Path, source: str, board: str, fields: Mapping[str, str]) -> tuple[Path, Path]:
    """The two templates of `source`, with `fields` filled in besides the names and pins."""
    path = Path(name)
    stem = path.stem if path.suffix.lower() == ".py" else path.name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", stem):
        raise EvoboardError(f"bad name {stem!r}: use up to 60 letters, digits, - and _, a letter first")
    templates = _template(source), _template(f"{source}_rig")
    class_name = "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", stem))
    is_taken = keyword.iskeyword(class_name) or class_name in re.findall(r"\w+", templates[0])
    problem, rig = path.with_name(f"{stem}.py"), path.with_name(f"{stem}_rig.py")
    names = {
        "class_name": f"My{class_name}" if is_taken else class_name,
        "problem_file": problem.name,
        "rig_file": rig.name,
        **board_names(board),
        **fields,
    }
    written: list[Path] = []
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for file, text in zip((problem, rig), templates, strict=True):
            with file.open("x", encoding="utf-8") as stream:
                written.append(file)
                stream.write(Template(text).substitute(names))
    except OSError as error:
        for file in written:
            file.unlink()
        raise EvoboardError(
            f"cannot create {error.filename}: {error.strerror}; choose another name"
        ) from error
    return problem, rig
