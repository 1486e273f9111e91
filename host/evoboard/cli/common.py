"""Options and output that the commands share."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

import evoboard
from evoboard.board.firmware import shipped_rigs
from evoboard.cli.streams import answer, shown_warnings
from evoboard.json_text import to_json
from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.files import read_toml

LOWER_IS_BETTER = "Lower is better."


def _completions(incomplete: str, names: Iterable[str]) -> list[str]:
    """The shell offers files only when nothing here matches, so arm.py must come with arm."""
    matches = [name for name in names if name.startswith(incomplete)]
    return matches and matches + sorted(path.name for path in Path().glob(f"{incomplete}*.py"))


def complete_problem(incomplete: str) -> list[str]:
    return _completions(incomplete, evoboard.problem_names())


def _complete_rig(incomplete: str) -> list[str]:
    return _completions(incomplete, shipped_rigs())


def output_option(help: str) -> Any:
    return typer.Option("--output", "--out", "-o", metavar="FILE", help=help)


def port_option(help: str) -> Any:
    return typer.Option("--port", metavar="PORT", help=help, autocompletion=lambda: ["auto", "virtual"])


def problem_option(help: str) -> Any:
    return typer.Option("--problem", metavar="PROBLEM", help=help, autocompletion=complete_problem)


def problem_argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, autocompletion=complete_problem)


ProblemArgument = Annotated[
    str, problem_argument("PROBLEM", "A built-in name, a .py or .fmu file, or gym:ID.")
]
ProgramArgument = Annotated[
    str,
    typer.Argument(metavar="PROGRAM", help="A formula, a file holding one, an .evb or a run folder."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace a file even if you edited it, or it is not Evoboard's.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Set a parameter of the problem, or all those in a .toml file."
    ),
]
PORT_HELP = "A serial device, a pyserial URL, auto or virtual."
PortOption = Annotated[str, port_option(PORT_HELP)]
PortsOption = Annotated[list[str] | None, port_option(f"{PORT_HELP} Repeat to share the work.")]
ProblemOption = Annotated[str | None, problem_option("The problem that a formula is for.")]
_RIG = typer.Option(
    "--rig",
    metavar="FILE",
    help="The real machine: a rig file, or a shipped rig's name.",
    autocompletion=_complete_rig,
)
RigOption = Annotated[str, _RIG]
OptionalRigOption = Annotated[str | None, _RIG]
RigSeedOption = Annotated[int, typer.Option(help="Chooses where a simulated rig starts.")]
FolderOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The folder to write; a new one in runs/ by default."),
]
WorkersOption = Annotated[int | None, typer.Option(help="The cores to use; all by default.")]


def key_values(pairs: Sequence[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise EvoboardError(f"{pair!r} has no value; write KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or ())


def problem_from(name: str, pairs: Sequence[str] | None) -> "evoboard.Problem[Any]":
    if os.path.isfile(f"{name}.py"):  # noqa: PTH113 - Path.is_file raises on long text
        if name.lower() not in evoboard.problem_names():
            raise EvoboardError(f"unknown problem {name!r}; for your file, write {name}.py")
        say(f"This is the built-in {name}; for your file, write {name}.py.")
    values: dict[str, Any] = {}
    for pair in pairs or ():
        is_file = pair.lower().endswith(".toml") and "=" not in pair
        values |= read_toml(Path(pair)) if is_file else key_values([pair])
    return evoboard.load_problem(name, **values)


def optional_problem(name: str | None, pairs: Sequence[str] | None) -> "evoboard.Problem[Any] | None":
    if name is None and pairs:
        raise EvoboardError("--set changes a problem's parameters; give --problem too")
    return None if name is None else problem_from(name, pairs)


def require_evb(command: str, output: Path) -> None:
    if output.suffix.lower() in (".h", ".c", ".py"):
        raise EvoboardError(f"{command} writes an .evb, not {output}; for C or MicroPython use export")


def output_folder(out: Path | None, stem: str) -> AbstractContextManager[Path]:
    from evoboard.runs.store.locking import numbered_folder

    return nullcontext(out) if out else numbered_folder(Path("runs"), stem)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def direction(problem: "evoboard.Problem[Any]", scores: Sequence["evoboard.Score"]) -> str:
    """Which way the printed scores run, if that can be told."""
    from evoboard.scoring import is_higher_better

    is_higher = is_higher_better(problem.higher_is_better, scores)
    return {True: "Higher is better.", False: LOWER_IS_BETTER, None: ""}[is_higher]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def finish(as_json: bool, fields: Mapping[str, Any], text: str) -> None:
    warned = {"warnings": shown_warnings} if shown_warnings else {}
    answer(to_json({**fields, **warned}) if as_json else text)
