"""Runs each tutorial's commands with a small budget."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from evoboard.cli import app
from rig_bench import run_micropython

ROOT = Path(__file__).parents[2]
SMALL = {
    "evolve": "--evaluations 200 --workers 1 --option validation_cases=50 --option test_cases=100 --json",
    "check": "--seconds 0",
    "run": "--set steps=50",
    "score": "--cases 4",
}

OWN_LOOP = """
import sys
sys.path.append('')
angle = speed = 0
for target in (0.5, -0.5):
    exec({!r})
    print(volts)
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_command(line):
    words = shlex.split(line, comments=True)[1:]
    words += SMALL.get(words[words[0] == "board"], "").split()
    return CliRunner().invoke(app, words, catch_exceptions=False)


@pytest.mark.parametrize("page", ["your-robot.md", "balancer.md", "line-follower.md"])
def test_a_tutorial(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "".join(blocks(page, "sh")).splitlines()
    assert len(lines) >= 5
    for line in lines:
        result = run_command(line)
        assert result.exit_code == 0, (line, result.output)
        if line.startswith("evoboard evolve"):
            facts = json.loads(result.stdout)
            for each in (facts["reliability"], facts["baseline"]):
                assert each["mean"] < 0.6 and each["mean"] < each["worst"] and each["failure_rate"] < 0.03
    for own_loop in blocks(page, "python"):
        printed = run_micropython(tmp_path, OWN_LOOP.format(own_loop))
        raising, lowering = map(float, printed.split())
        assert raising > 1 and lowering < -1
