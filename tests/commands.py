"""Runs the command line in this process."""

import json
import sys
from unittest import mock

from evoboard.cli import main


def run(capsys, *arguments):
    """The exit status or error line, and what was printed on standard output."""
    capsys.readouterr()
    try:
        with mock.patch.object(sys, "argv", ["evoboard", *map(str, arguments)]):
            main()
    except SystemExit as ending:
        return ending.code, capsys.readouterr().out
    raise AssertionError("the command line always exits")


def facts(capsys, *arguments):
    status, output = run(capsys, *arguments, "--json")
    assert status == 0
    return json.loads(output)
