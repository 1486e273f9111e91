"""Every node's values on the rows, from the leaves up, and its adjoints, from the roots down."""

import math

from evoboard.regression import nodes as n
from evoboard.regression.bench import Bench
from evoboard_sim.engine.jit import part
from evoboard_sim.evaluator import Floats


@part
def _count_above_zero(a: Floats) -> int:
    count = 0
    for row in range(len(a)):
        count += a[row] > 0
    return count


@part
def link(bench: Bench, count: int) -> None:
    """Find each node's arguments. `roots` serves as the stack, and ends with the last term first."""
    depth = fitted = 0
    for at in range(count - 1, -1, -1):
        kind = bench.kinds[at]
        bench.second[at] = at
        bench.is_steady[at] = kind >= n.INPUT or (kind < n.SHIFT and bench.is_steady[at + 1])
        if kind < n.INVERSE:
            depth -= 1
            bench.second[at] = bench.roots[depth - 1]
            bench.is_steady[at] &= bench.is_steady[bench.second[at]]
        depth += kind >= n.INPUT
        bench.roots[depth - 1] = at
        if n.SHIFT <= kind < n.INPUT:
            bench.fitted[fitted] = at
            fitted += 1
    for at in range(depth // 2):
        bench.roots[at], bench.roots[depth - 1 - at] = bench.roots[depth - 1 - at], bench.roots[at]
    bench.counts[0], bench.counts[1], bench.counts[2] = count, depth, fitted


@part
def apply(kind: int, constant: float, a: Floats, b: Floats, out: Floats) -> None:
    """LLVM lifts the choice out of the loop only when it is written outside."""
    if kind == n.ADD or kind == n.SUBTRACT:
        sign = 1.0 if kind == n.ADD else -1.0
        for row in range(len(out)):
            out[row] = a[row] + sign * b[row]
    elif kind == n.MULTIPLY or kind == n.SQUARE:
        for row in range(len(out)):
            out[row] = a[row] * b[row]
    elif kind == n.DIVIDE:
        for row in range(len(out)):
            out[row] = a[row] / b[row]
    elif kind == n.INVERSE:
        for row in range(len(out)):
            out[row] = 1 / a[row]
    elif kind == n.ROOT:
        for row in range(len(out)):
            out[row] = math.sqrt(a[row])
    elif kind == n.ABS:
        for row in range(len(out)):
            out[row] = abs(a[row])
    elif kind == n.AT_LEAST or kind == n.AT_MOST:
        low, high = (constant, math.inf) if kind == n.AT_LEAST else (-math.inf, constant)
        for row in range(len(out)):
            out[row] = low if a[row] < low else high if a[row] > high else a[row]
    elif kind == n.SHIFT or kind >= n.INPUT or kind == n.SCALE:
        factor = constant if kind == n.SCALE else 1.0
        offset = constant if kind == n.SHIFT else 0.0
        for row in range(len(out)):
            out[row] = factor * a[row] + offset
    else:
        for row in range(len(out)):
            out[row] = _transcendental(kind, constant, a[row])


@part
def _transcendental(kind: int, constant: float, a: float) -> float:
    if kind == n.EXP:
        return math.exp(a)
    if kind == n.LOG:
        return math.log(a)
    if kind == n.POWER:
        return math.exp(constant * math.log(a))
    return math.sin(a) if kind == n.SIN else math.cos(a)


@part
def evaluate(bench: Bench, everything: bool) -> bool:
    """False if a divisor changes its sign, which puts a pole between the rows."""
    for at in range(bench.counts[0] - 1, -1, -1):
        if everything or not bench.is_steady[at]:
            kind = bench.kinds[at]
            a = bench.inputs[kind - n.INPUT] if kind >= n.INPUT else bench.values[at + 1]
            b = bench.values[bench.second[at]] if kind < n.INVERSE else a
            if (kind == n.DIVIDE or kind == n.INVERSE) and 0 < _count_above_zero(b) < len(b):
                return False
            apply(kind, bench.constants[at], a, b, bench.values[at])
    return True


@part
def _pass_back(
    kind: int, constant: float, own: Floats, a: Floats, b: Floats, adjoint: Floats, out: Floats
) -> None:
    """The adjoint of a node's first argument."""
    if kind == n.MULTIPLY or kind == n.EXP:
        apply(n.MULTIPLY, 0.0, adjoint, b if kind == n.MULTIPLY else own, out)
    elif kind == n.DIVIDE or kind == n.LOG:
        apply(n.DIVIDE, 0.0, adjoint, b, out)
    elif kind == n.ADD or kind == n.SUBTRACT or kind == n.SHIFT or kind == n.SCALE:
        apply(n.SCALE, constant if kind == n.SCALE else 1.0, adjoint, adjoint, out)
    elif kind == n.SIN or kind == n.COS:
        for row in range(len(out)):
            out[row] = adjoint[row] * (math.cos(a[row]) if kind == n.SIN else -math.sin(a[row]))
    elif kind == n.AT_LEAST or kind == n.AT_MOST:
        for row in range(len(out)):
            out[row] = adjoint[row] if own[row] == a[row] else 0.0
    else:
        power = -1.0 if kind == n.INVERSE else 2.0 if kind == n.SQUARE else 0.5 if kind == n.ROOT else 1.0
        power = constant if kind == n.POWER else power
        for row in range(len(out)):
            out[row] = adjoint[row] * power * own[row] / a[row] if a[row] else 0.0


@part
def differentiate(bench: Bench, everything: bool) -> None:
    values, adjoints = bench.values, bench.adjoints
    for term in range(bench.counts[1]):
        adjoints[bench.roots[term]][:] = bench.weights[term]
    for at in range(bench.counts[0]):
        kind, second = bench.kinds[at], bench.second[at]
        if kind >= n.INPUT:
            continue
        a = values[at + 1]
        b = values[second] if kind < n.INVERSE else a
        if everything or not bench.is_steady[at + 1]:
            _pass_back(kind, bench.constants[at], values[at], a, b, adjoints[at], adjoints[at + 1])
        if kind < n.INVERSE and (everything or not bench.is_steady[second]):
            out = adjoints[second]
            if kind == n.MULTIPLY:
                apply(n.MULTIPLY, 0.0, adjoints[at], a, out)
            else:
                apply(n.SCALE, 1.0 if kind == n.ADD else -1.0, adjoints[at], a, out)
            if kind == n.DIVIDE:
                for row in range(len(out)):
                    out[row] *= values[at, row] / b[row]
