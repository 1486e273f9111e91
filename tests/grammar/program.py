"""A random program as a module: its code, with a state class of just the fields that it uses."""

import contextlib
import linecache
import re
import sys
import tempfile
import types
from pathlib import Path

from grammar.states import FIELDS, Draw
from grammar.writer import RESULTS, write_code

CASES = 12
STEPS = 2
MODULE = """\
import functools
import itertools
import math
import operator
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg
import scipy.special

from grammar.parts import *


@dataclass
class State:
    {fields}


def snapshot(s):
    return [{numbers}]


{code}"""


class Program:
    def __init__(self, seed, code=None):
        self.seed = seed
        self.code = code or write_code(seed)
        used = {"x", *re.findall(r"\bs\.(\w+)", self.code)}
        self.fields = {name: field for name, field in FIELDS.items() if name in used}
        numbers = [f"s.{name}{part}" for name, field in self.fields.items() for part in field.parts]
        returned = [f"result {at} of step {step + 1}" for step in range(STEPS) for at in range(RESULTS)]
        self.labels = [*returned, *numbers]
        self.source = MODULE.format(
            fields="\n    ".join(f"{name}: {field.annotation}" for name, field in self.fields.items()),
            numbers=", ".join(numbers),
            code=self.code,
        )

    def start(self, case):
        """The values of the state's fields. Each has its own stream, so a shrunk program keeps them."""
        return {name: field.start(Draw(self.seed, case, name)) for name, field in self.fields.items()}

    @contextlib.contextmanager
    def imported(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"random_plant_{self.seed}.py")
            path.write_text(self.source, encoding="utf-8")
            module = sys.modules[path.stem] = types.ModuleType(path.stem)
            module.__file__ = str(path)
            try:
                exec(compile(self.source, path, "exec"), vars(module))
                yield module
            finally:
                del sys.modules[path.stem]
                linecache.cache.pop(str(path), None)
