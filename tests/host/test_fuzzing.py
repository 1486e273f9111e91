import json
import math
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fuzzing

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
edits = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 3), st.binary(max_size=3)), max_size=3)
ATHERIS_RUNS = {"image": 8_000, "file": 3_000, "frames": 10_000, "text": 3_000}


@pytest.mark.parametrize("check", fuzzing.CHECKS)
@quick
@given(which=st.integers(0, 29), edits=edits)
def test_edited_input_is_refused_or_runs_bounded(check, which, edits):
    inputs = fuzzing.good_inputs(check)
    data = bytearray(inputs[which % len(inputs)])
    for at, removed, added in edits:
        at %= len(data)
        data[at : at + removed] = added
    fuzzing.CHECKS[check](bytes(data))


def test_any_value_in_the_trailer_is_refused_or_usable():
    values = [None, True, -1, 10**400, 1e308, 5e-324, math.nan, math.inf, "", "\n", "\ud800", [1], {"a": 1}]
    for file in fuzzing.good_inputs("file")[::2]:
        for field in re.finditer(rb'":("[^"]*"|[^,{}\[]+)', file):
            for value in values:
                fuzzing.check_file(file[: field.start(1)] + json.dumps(value).encode() + file[field.end(1) :])


@pytest.mark.parametrize(("check", "runs"), ATHERIS_RUNS.items())
def test_atheris_finds_no_crash_or_hang(tmp_path, check, runs):
    command = [sys.executable, fuzzing.__file__, check, f"-runs={runs}", "-seed=1"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONHASHSEED": "0"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, timeout=600)
    report = run.stdout + run.stderr
    assert run.returncode == 0, report[-3000:].decode(errors="replace")
    # NEW lines show that coverage feedback reached the fuzzer.
    assert b"NEW" in report and f"Done {runs} runs".encode() in report
