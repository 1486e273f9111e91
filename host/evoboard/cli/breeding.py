"""Options of the commands that breed programs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from evoboard.cli.common import key_values

INTERRUPTED = 130

PresetOption = Annotated[
    str | None,
    typer.Option(
        help="default, or koza for the run of Koza 1992.", autocompletion=lambda: ["default", "koza"]
    ),
]
SeedOption = Annotated[int | None, typer.Option(help="Repeats a run; drawn at random by default.")]
PopulationOption = Annotated[int | None, typer.Option(help="Programs per generation.")]
GenerationsOption = Annotated[int | None, typer.Option(help="Stop after this many, counting generation 0.")]
EvaluationsOption = Annotated[int | None, typer.Option(help="Stop after this many evaluations.")]
SecondsOption = Annotated[float | None, typer.Option(help="Stop after this long.")]
IslandsOption = Annotated[int | None, typer.Option(help="Populations that exchange migrants.")]
SettingsOption = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="A TOML file of settings.")
]
ChangeOption = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="Change one search setting.")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def changed_settings(pairs: Sequence[str] | None, file: Path | None = None, **named: Any) -> dict[str, Any]:
    """Named options beat --option, which beats the file."""
    from evoboard.search.settings import checked_changes, read_settings_file

    given = {name: value for name, value in named.items() if value is not None}
    return (read_settings_file(file) if file else {}) | checked_changes(key_values(pairs)) | given
