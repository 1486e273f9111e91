"""`tune`: the best constants for a law of the user's own."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from evoboard.compiling import ProblemLike
from evoboard.loading import ProgramLike, source_text
from evoboard.runs.evolution import Progress, evolve
from evoboard.runs.result import Result
from evoboard.scoring import Ports
from evoboard.trees.syntax import DECIMAL
from evoboard_sim.errors import EvoboardError


def tune(
    problem: ProblemLike,
    program: ProgramLike,
    *,
    hold: Iterable[float | str] | float | str = (),
    seed: int | None = None,
    seconds: float | None = None,
    evaluations: int | None = None,
    out: Path | str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    port: Ports = None,
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    notify: Callable[[str], None] = lambda text: None,
) -> Result:
    """Tune all of a program's constants together, and leave its structure as it is. See also `evolve`.

    `hold` gives constants that stay: by value, or by a name that the formula gives one, as in `kp = 2.5`.
    With no budget it takes about ten seconds.
    """
    names = [hold] if isinstance(hold, int | float | str) else hold
    held = tuple(_value_of(each, program) for each in names)
    given = {"seconds": seconds, "evaluations": evaluations, "hold": held or None}
    return evolve(
        problem,
        settings={"form": "constants"} | {name: value for name, value in given.items() if value is not None},
        start_from=[program],
        seed=seed,
        out=out,
        resume=resume,
        overwrite=overwrite,
        port=port,
        workers=workers,
        progress=progress,
        notify=notify,
    )


def _value_of(constant: float | str, program: ProgramLike) -> float:
    name = str(constant).strip()
    if DECIMAL.fullmatch(name.upper()):
        return float(name)
    definition = rf"(?:^|;)\s*{re.escape(name)}\s*=\s*({DECIMAL.pattern})\s*(?:$|[;#])"
    if match := re.search(definition, source_text(program), re.IGNORECASE | re.MULTILINE):
        return float(match[1])
    raise EvoboardError(
        f"cannot hold {name!r}: give a number of the program, or a name from a line like {name} = 2.5"
    )
