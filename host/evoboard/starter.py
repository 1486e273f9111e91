"""`new`: a problem file and its rig, to start a machine of one's own from."""

import re
from importlib import resources
from pathlib import Path
from string import Template

from evoboard_sim.errors import EvoboardError

# The template's own names, and the Python constants that a capital would make.
TAKEN = {"State", "Machine", "Actuator", "Disturbance", "Drive", "Reading", "Sensor", "Setpoint", "Vary"}
TAKEN |= {"None", "True", "False"}


def new(name: str | Path) -> tuple[Path, Path]:
    """Write NAME.py and NAME_rig.py, and return them. NAME may include a folder. Nothing is overwritten."""
    path = Path(name)
    stem = path.stem if path.suffix.lower() == ".py" else path.name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", stem):
        raise EvoboardError(f"bad name {stem!r}: use up to 60 letters, digits, - and _, a letter first")
    class_name = "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", stem))
    problem, rig = path.with_name(f"{stem}.py"), path.with_name(f"{stem}_rig.py")
    names = {
        "class_name": f"My{class_name}" if class_name in TAKEN else class_name,
        "problem_file": problem.name,
        "rig_file": rig.name,
    }
    written: list[Path] = []
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for file, template in ((problem, "problem.py.in"), (rig, "rig.py.in")):
            text = resources.files("evoboard").joinpath("templates", template).read_text("utf-8")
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
