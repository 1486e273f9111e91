"""Runs a tutorial's commands with a small budget, and on the virtual board."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from evoboard.cli import app

ROOT = Path(__file__).parents[1]
SMALL = {
    "evolve": "--evaluations 200 --workers 1 --option validation_cases=50 --option test_cases=100 --json",
    "check": "--seconds 0",
    "run": "--set steps=50",
    "score": "--cases 4",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_command(line):
    words = shlex.split(line.replace("--port auto", "--port virtual"), comments=True)[1:]
    words += SMALL.get(words[words[0] == "board"], "").split()
    return CliRunner().invoke(app, words, catch_exceptions=False)
