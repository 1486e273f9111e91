"""A cached kernel is used again until anything that it depends on is edited."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from evoboard_sim.engine.jit import kernel, part, switch

KERNELS = """
from evoboard_sim.engine.jit import kernel

from . import parts

@kernel
def answer():
    return parts.gain()
"""
PACKAGE = {
    "__init__.py": "",
    "kernels.py": KERNELS,
    "unrelated.py": "",
    "parts/__init__.py": "from .inner.gains import gain",
    "parts/inner/gains.py": "from evoboard_sim.engine.jit import part\nfrom ...values import GAIN\n"
    "gain = part(lambda: GAIN)",
    "values.py": "GAIN = 1",
}


def write(folder, files):
    for name, text in files.items():
        path = folder / "evoboard_trial" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def printed(folder, script):
    environment = {**os.environ, "EVOBOARD_CACHE": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_editing_a_dependency_recompiles_a_kernel_and_editing_another_file_does_not(tmp_path):
    script = "import sys, evoboard_trial.kernels as k; print(k.answer(), 'numba' not in sys.modules)"
    write(tmp_path, PACKAGE)
    assert printed(tmp_path, script) == ["1", "False"]
    write(tmp_path, {"unrelated.py": "GAIN = 3"})
    assert printed(tmp_path, script) == ["1", "True"]
    write(tmp_path, {"values.py": "GAIN = 2"})
    assert printed(tmp_path, script) == ["2", "False"]


@pytest.mark.parametrize(
    "source",
    [
        "import evoboard_trial.values",
        "import os, evoboard_trial.values as values",
        "from evoboard_trial import values as renamed",
        "from evoboard_trial.parts import *",
        "from . import (  # (both)\n    unrelated,\n\n    values,\n)",
        "from \\\n  .values import GAIN",
        "x = 1\r\n\r\nif x: from . import values\r\n",
        "def late():\n    pass\n\n    from .parts import gain\n\n    return gain",
        "from . import values\n\nTEXT = '''\nimport nothing\n\n'''",
        "from . import user, values",
    ],
)
def test_every_form_of_import_counts(source, tmp_path):
    script = "import evoboard_trial.user as m, evoboard_sim.engine.sources as s\n"
    script += "print(s.source_digest(m.__name__))"
    write(tmp_path, PACKAGE | {"user.py": source})
    before = printed(tmp_path, script)
    write(tmp_path, {"values.py": "GAIN = 2"})
    assert printed(tmp_path, script) != before


def test_a_switch_calls_the_part_at_a_position_and_no_other():
    @kernel
    def choose(position):
        return SUM_OR_PRODUCT(position, (3, 4))

    assert [choose(0), choose(1)] == [7, 12]
    for position in (-1, 2):
        with pytest.raises(IndexError):
            choose(position)


SUM_OR_PRODUCT = switch([part(lambda a, b: a + b), part(lambda a, b: a * b)])


class Pair(NamedTuple):
    values: np.ndarray
    gain: float


@kernel
def last_times_gain(pair):
    return pair.values[-1] * pair.gain, len(pair.values)


def test_a_kernel_reads_each_kind_of_argument_as_what_it_is():
    values = np.arange(6)
    for array in (values, values[::2], values.astype(np.int32), values * 0.5, values[:2]):
        assert last_times_gain(Pair(array, 2.0)) == (array[-1] * 2, len(array))
    assert last_times_gain(Pair(values, np.float64(3))) == (15, 6)
    for wrong in ([1, 2], values.astype(values.dtype.newbyteorder()), values.astype(object)):
        with pytest.raises(TypeError, match="a kernel takes"):
            last_times_gain(Pair(wrong, 2.0))
