"""What a page holds, and the sections that every kind of run shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from evoboard.controller import Controller
from evoboard.reports.drawing import Chart
from evoboard.reports.replay import Replay
from evoboard.reports.tree import tree_chart
from evoboard.trees.views import disassemble, explanations, formula

Tone = Literal["good", "caution", "bad", "neutral"]
CellKind = Literal["number", "text", "code"]


@dataclass(frozen=True)
class Table:
    """On a narrow screen each row becomes a card, headed by its first cell."""

    columns: Mapping[str, CellKind]
    """By heading."""
    rows: Sequence[Sequence[str]]
    tones: Mapping[int, Tone] = field(default_factory=dict)
    """Of the rows that stand out."""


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


class Check(NamedTuple):
    """One of the facts behind an answer."""

    name: str
    figure: str
    detail: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Answer:
    """What the page opens with: whether the controller can be used, and why."""

    question: str
    verdict: str
    tone: Tone
    checks: Sequence[Check]


@dataclass(frozen=True)
class Content:
    """All that a page says, before it is laid out."""

    controller: Controller
    summary: str
    answer: Answer
    sections: Sequence[Section]

    @property
    def title(self) -> str:
        return self.controller.problem

    @property
    def formula(self) -> str:
        return formula(self.controller.program, self.controller.interface, self.controller.primitives)

    @property
    def glossary(self) -> Mapping[str, str]:
        """What each function in the formula means."""
        return explanations(self.controller.program, self.controller.interface)


def summary_of(problem: object) -> str:
    """The first line of its own docstring; a dataclass without one is given its signature."""
    line = (type(problem).__doc__ or "").strip().partition("\n")[0] if problem else ""
    return "" if line.startswith(f"{type(problem).__name__}(") else line


def controller_section(controller: Controller) -> Section:
    listings = {
        f"Bytecode: {len(controller.image):,} bytes with header and checksum": disassemble(
            controller.image, controller.interface
        ),
        "Program": [controller.program],
    }
    return Section("Controller", charts={"tree": tree_chart(controller.program)}, listings=listings)
