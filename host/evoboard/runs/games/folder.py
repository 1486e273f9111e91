"""The folder of a co-evolution."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoboard.run_files import GAME_PLAN
from evoboard.runs.games.referee import Row
from evoboard.runs.store.checkpointed import CHECKPOINT_FILE, CheckpointedFolder
from evoboard.runs.store.folder import MAX_BYTES, blaming
from evoboard.runs.store.plan import Plan
from evoboard_sim.io.files import read_text

TOURNAMENT_FILE = "tournament.csv"
PLAYER_FILE = "player-{}.evb"


@dataclass(frozen=True)
class GamePlan(Plan):
    """What `coevolve` was asked to do. Its settings are complete, by player."""

    preset: str
    against: str | None


class GameFolder(CheckpointedFolder[GamePlan]):
    """It adds each player's champion, and the tournament that chose them."""

    plan_type = GamePlan
    plan_file = GAME_PLAN
    table_file = "archive.csv"
    other_files = (CHECKPOINT_FILE, table_file, TOURNAMENT_FILE, PLAYER_FILE.format("*"))

    def _other_programs(self, result: Mapping[str, Any]) -> Mapping[str, str]:
        return {PLAYER_FILE.format(name): each["program"] for name, each in result["champions"].items()}


def read_rows(path: Path) -> list[Row]:
    """Of the archive or the tournament, without a last line that a crash cut off."""

    def typed(column: str, text: str) -> int | float | str:
        if column.endswith("_program"):
            return text
        return int(text) if column.endswith("generation") else float(text)

    with blaming(path):
        rows = csv.DictReader(read_text(path, MAX_BYTES).split("\n")[:-1])
        return [{column: typed(column, text) for column, text in row.items()} for row in rows]
