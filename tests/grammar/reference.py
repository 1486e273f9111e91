"""What CPython makes of a program, on the cases where the last digit of a rounding does not matter."""

import ast
import contextlib
import pickle
import random
import warnings
from dataclasses import dataclass

import numpy as np

from grammar.program import CASES, STEPS

# Functions whose last digit depends on the library or on the order of the additions.
INEXACT = {"sin", "cos", "tan", "tanh", "asin", "acos", "atan", "atan2", "exp", "log", "log2", "log10"}
INEXACT |= {"pow", "hypot", "sum", "mean", "dot", "norm"}
NUDGE = 1e-14
NUDGE_SIGNS = ((1,), (-1,), (1, -1), (-1, 1))
STABLE_WITHIN = 1e-10
LARGEST_INT = 2**53
MAX_OPERATIONS = 20_000


@dataclass
class Expected:
    numbers: np.ndarray | None = None
    """The results of each step, then the final state."""
    error: str | None = None

    @property
    def is_finite(self):
        return self.error is None and bool(np.isfinite(self.numbers).all())

    def is_like(self, other):
        if self.is_finite and other.is_finite:
            return are_close(self.numbers, other.numbers, STABLE_WITHIN).all()
        return (self.is_finite, bool(self.error)) == (other.is_finite, bool(other.error))


class OutOfScope(BaseException):
    """Nothing is promised for this case. It is no `Exception`, which would pass for the program's own."""


class Watch:
    """Sees the value of every operation, and nudges the inexact ones."""

    def __init__(self, signs):
        self.signs = signs
        self.random = random.Random(0)
        self.operations = self.nudges = 0
        self.saw_complex = False

    def __call__(self, value, is_inexact):
        self.operations += 1
        is_int = isinstance(value, int | np.integer)
        if self.operations > MAX_OPERATIONS or (is_int and abs(int(value)) > LARGEST_INT):
            raise OutOfScope
        self.saw_complex |= isinstance(value, complex)
        if not is_inexact or np.asarray(value).dtype != float:
            return value
        self.nudges += 1
        nudge = NUDGE * self.signs[self.nudges % len(self.signs)] * self.random.uniform(0.5, 1)
        return value + nudge * (1 + abs(value))


class Watched(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return self.watch(self.generic_visit(node), isinstance(node.op, ast.Pow | ast.MatMult))

    def visit_Call(self, node):
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        return self.watch(self.generic_visit(node), name in INEXACT)

    def visit_While(self, node):
        self.generic_visit(node)
        node.test = self.watch(node.test, is_inexact=False)
        return node

    def watch(self, node, is_inexact):
        return ast.Call(ast.Name("watch", ast.Load()), [node, ast.Constant(is_inexact)], [])


def are_close(first, second, tolerance):
    return abs(first - second) <= tolerance * np.maximum(1, abs(first))


def run_steps(step, snapshot, state):
    results, diverged = [], False
    try:
        for _ in range(STEPS):
            results += step(state)
            numbers = np.array([float(each) for each in (*results, *snapshot(state))])
            diverged |= not np.isfinite(numbers).all()
    except Exception as error:
        return Expected(error=f"{type(error).__name__}: {error}")
    if diverged and np.isfinite(numbers).all():
        raise OutOfScope
    return Expected(numbers)


def run_case(module, watched, start):
    def run(step):
        return run_steps(step, module.snapshot, module.State(**pickle.loads(start)))

    # The watched runs come first, since only they stop a loop that never ends.
    nudged = []
    for signs in NUDGE_SIGNS:
        watch = watched["watch"] = Watch(signs)
        nudged.append(run(watched["step"]))
        if watch.saw_complex and not (nudged[-1].error and "complex" in nudged[-1].error):
            raise OutOfScope
        if not watch.nudges:
            break
    expected = run(module.step)
    if not all(map(expected.is_like, nudged)):
        raise OutOfScope
    return expected


def run_reference(program, module, starts):
    """What is expected of each case that can be judged, by its number."""
    tree = ast.fix_missing_locations(Watched().visit(ast.parse(program.code)))
    watched = {**vars(module), "watch": Watch((0,))}
    exec(compile(tree, "<watched>", "exec"), watched)
    expected = {}
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for case in range(CASES):
            with contextlib.suppress(OutOfScope):
                expected[case] = run_case(module, watched, pickle.dumps(starts[case]))
    return expected
