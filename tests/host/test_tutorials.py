"""Runs each tutorial's commands. The heater's last two, which start from a log, are in test_new_from_log."""

import json

import pytest

from rig_bench import run_micropython
from tutorials import blocks, run_command

OWN_LOOP = """
import sys
sys.path.append('')
angle = speed = 0
for target in (0.5, -0.5):
    exec({!r})
    print(volts)
"""


@pytest.mark.parametrize("page", ["your-robot.md", "balancer.md", "line-follower.md", "heater.md"])
def test_a_tutorial(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    lines = "".join(each for each in blocks(page, "sh") if "--from" not in each).splitlines()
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
