"""The names of the files that mark a run folder."""

import json
from pathlib import Path
from typing import Any

from evoboard_sim.errors import EvoboardError

REJECTED_FILE = "rejected.evb"
BEST_FILE = "best.evb"
RESULT_FILE = "result.json"
SIMULATION_PLAN, MACHINE_PLAN, GAME_PLAN = "run.json", "machine.json", "game.json"
KINDS = {
    SIMULATION_PLAN: "a run in the simulator",
    MACHINE_PLAN: "a run on a machine",
    GAME_PLAN: "a co-evolution",
}
RESULT_PATTERNS = (BEST_FILE, "front/*-bytes.evb", "player-*.evb")


def is_result_of_a_run(path: Path) -> bool:
    for pattern in RESULT_PATTERNS:
        if path.match(pattern):
            folder = path.parents[pattern.count("/")]
            return any((folder / name).exists() for name in (*KINDS, RESULT_FILE))
    return False


def stored_parameters(folder: Path) -> dict[str, Any]:
    """Of a simulated run's problem. A controller can be used without them, so a damaged plan has none."""
    try:
        return dict(json.loads((folder / SIMULATION_PLAN).read_bytes())["parameters"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def require_not_rejected(folder: Path) -> None:
    if (folder / REJECTED_FILE).exists() and not (folder / BEST_FILE).exists():
        raise EvoboardError(
            f"nothing in {folder} passed the audit; its best failure is {folder / REJECTED_FILE}, "
            "and --resume with a larger budget searches on"
        )
