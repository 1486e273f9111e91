"""What a page holds, and the sections that every kind of run shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evoboard.controller import Controller
from evoboard.reports.drawing import Chart
from evoboard.reports.replay import Replay
from evoboard.reports.tree import tree_chart
from evoboard.trees.views import disassemble, formula

Table = Sequence[Sequence[str]]
"""Its first row holds the headings."""


@dataclass(frozen=True)
class Section:
    """One titled part of a page."""

    title: str
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
    charts: Mapping[str, Chart] = field(default_factory=dict)
    """By the name of their picture file."""
    replays: Sequence[Replay] = ()
    listings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Lines of code, by heading."""


@dataclass(frozen=True)
class Content:
    """All that a page says, before it is laid out."""

    title: str
    summary: str
    formula: str
    headlines: Sequence[tuple[str, str]]
    """Each a figure, and what it counts."""
    sections: Sequence[Section]


def summary_of(problem: object) -> str:
    """The first line of its own docstring; a dataclass without one is given its signature."""
    line = (type(problem).__doc__ or "").strip().partition("\n")[0] if problem else ""
    return "" if line.startswith(f"{type(problem).__name__}(") else line


def formula_of(controller: Controller) -> str:
    return formula(controller.program, controller.interface)


def controller_section(controller: Controller) -> Section:
    listings = {
        f"Bytecode: {len(controller.image):,} bytes with header and checksum": disassemble(
            controller.image, controller.interface
        ),
        "Program": [controller.program],
    }
    return Section("Controller", charts={"tree": tree_chart(controller.program)}, listings=listings)
