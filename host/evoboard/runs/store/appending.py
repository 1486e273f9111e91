"""Files that only grow, and that a crash cannot spoil."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoboard_sim.errors import EvoboardError


@dataclass
class GrowingFile:
    """A file whose first `length` bytes count. What a crash left beyond them, the next append replaces."""

    path: Path
    length: int = 0

    def append(self, data: bytes) -> None:
        try:
            with self.path.open("ab") as file:
                file.truncate(min(self.length, self.path.stat().st_size))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            self.length = self.path.stat().st_size
        except OSError as error:
            raise EvoboardError(
                f"cannot write {self.path}: {error.strerror}; the run can be resumed"
            ) from error

    def append_rows(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """As CSV, with headings before the first."""
        text = io.StringIO()
        if rows:
            writer = csv.DictWriter(text, list(rows[0]))
            if not self.length:
                writer.writeheader()
            writer.writerows(rows)
        self.append(text.getvalue().encode())
