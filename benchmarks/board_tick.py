"""Instructions per tick on the emulated Cortex-M3, for random 30-node formulas, four ways.

    python benchmarks/board_tick.py [--seed N]

No side clips its output, and the float rivals are not charged for collecting their garbage.
"""

import argparse
import random
import statistics
import sys
from pathlib import Path

from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.notation import parse
from evoboard.trees.programs import Programs
from evoboard.trees.syntax import Form
from evoboard_sim.interface import Actuator, Interface, Sensor
from evoboard_vm import fixed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from emulators import ArmBoard

NODES = 30
FORMULAS_PER_FAMILY = 8
SPREAD_TICKS = 100_000
SENSORS = "ABCD"
INTERFACE = Interface(tuple(map(Sensor, SENSORS)), (Actuator("OUT"),))
FAMILIES = ["+ - * % GT ABS", "+ - * % NEG", "+ - NEG", "* ABS", "% ABS", "+ * % MIN MAX SRT"]
FLOAT_SOURCE = {
    "+": "({0} + {1})",
    "-": "({0} - {1})",
    "*": "({0} * {1})",
    "%": "({0} / d{id} if (d{id} := {1}) else 1.0)",
    "GT": "(1.0 if {0} > {1} else minus_one)",
    "MIN": "min({0}, {1})",
    "MAX": "max({0}, {1})",
    "ABS": "abs({0})",
    "NEG": "(-{0})",
    "SRT": "sqrt(abs({0}))",
}

ON_BOARD = f"""
import gc, micropython
from math import sqrt
from time import ticks_cpu, ticks_diff
from evoboard_vm import engine, interpreter
assert engine.INTERPRETER == 'viper'
minus_one = -1.0

def walk(node, readings):
    if type(node) is int:
        return readings[node]
    if type(node) is float:
        return node
    if len(node) == 2:
        return node[0](walk(node[1], readings))
    return node[0](walk(node[1], readings), walk(node[2], readings))

def timed(calls):
    gc.collect()
    start = ticks_cpu()
    calls()
    return ticks_diff(ticks_cpu(), start) * {ArmBoard.INSTRUCTIONS_PER_CPU_TICK}

def cost(function, *arguments):
    names = ', '.join('abcd'[:len(arguments)])
    scope = {{}}
    exec('def run(f, %s):\\n for _ in range(50): f(%s)' % (names, names), scope)
    exec('def idle(f, %s):\\n for _ in range(50): pass' % names, scope)
    busy, idle = (timed(lambda: scope[name](function, *arguments)) for name in ('run', 'idle'))
    return (busy - idle) / 50

def prepared(image, readings):
    memory = engine.load(image).new_memory()
    for index, reading in enumerate(readings):
        memory[3 + index] = round(reading * {fixed.ONE})
    return memory

def measure(image, formula, tree, readings):
    memory = prepared(image, readings)
    costs = cost(engine.tick, image, memory), cost(interpreter.tick, image, memory)
    costs += cost(formula, *readings), cost(walk, tree, readings)
    return costs, (memory[{3 + len(SENSORS)}] / {fixed.ONE}, formula(*readings), walk(tree, readings))

def spread(image, readings):
    tick, memory, shortest, longest = engine.tick, prepared(image, readings), 1 << 29, 0
    micropython.heap_lock()
    for _ in range({SPREAD_TICKS}):
        start = ticks_cpu()
        tick(image, memory)
        took = ticks_diff(ticks_cpu(), start)
        shortest, longest = min(shortest, took), max(longest, took)
    micropython.heap_unlock()
    return (longest - shortest) / shortest
"""


def arity(name: str) -> int:
    return 2 if "{1}" in FLOAT_SOURCE[name] else 1


def random_formula(rng: random.Random, functions: list[str], nodes: int) -> Form:
    """Exactly `nodes` nodes. A quarter of the leaves are constants."""
    if nodes == 1:
        return Form(rng.choice(SENSORS) if rng.random() < 0.75 else f"{rng.uniform(0.3, 2):.3f}")
    name = rng.choice([each for each in functions if arity(each) < nodes])
    first = rng.randint(1, nodes - 2) if arity(name) == 2 else nodes - 1
    return Form(name, [random_formula(rng, functions, size) for size in (first, nodes - 1 - first) if size])


def as_source(formula: Form) -> str:
    def spell(form: Form, parts: list[str]) -> str:
        return FLOAT_SOURCE[form.name].format(*parts, id=id(form)) if parts else form.name

    return f"lambda {', '.join(SENSORS)}: {formula.fold(spell)}"


def as_tree(formula: Form) -> str:
    def spell(form: Form, parts: list[str]) -> str:
        if not parts:
            return str(SENSORS.index(form.name)) if form.name in SENSORS else form.name
        names = "ab"[: len(parts)]
        body = "a / b if b else 1.0" if form.name == "%" else FLOAT_SOURCE[form.name].format(*names)
        return f"(lambda {', '.join(names)}: {body}, {', '.join(parts)})"

    return formula.fold(spell)


def as_image(language: Language, formula: Form) -> bytes:
    return compile_programs(language.unwrapped_tables, Programs.of([parse(language, str(formula))])).image(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    rng = random.Random(parser.parse_args().seed)
    language = Language(INTERFACE)
    print("Mean instructions per tick, call included; then viper's share of each rival, mean (worst).")
    print(f"{'functions':20}{'viper':>7}{'plain':>7}{'source':>8}{'walker':>8}   of source     of walker")
    agreeing = 0
    with ArmBoard(icount_shift=0) as board:
        board.install(["engine"])
        board.run(ON_BOARD)
        for family in FAMILIES:
            rows = []
            for _ in range(FORMULAS_PER_FAMILY):
                formula = random_formula(rng, family.split(), NODES)
                image = as_image(language, formula)
                readings = [rng.choice([-1, 1]) * rng.uniform(0.3, 2) for _ in SENSORS]
                call = f"measure({image!r}, {as_source(formula)}, {as_tree(formula)}, {readings})"
                costs, (exact, source, walked) = board.evaluate(call)
                agreeing += source == walked and abs(exact - source) <= 0.01 * (1 + abs(source))
                rows.append(costs)
            viper, plain, source, walker = map(statistics.mean, zip(*rows, strict=True))
            shares = [[row[0] / row[rival] for row in rows] for rival in (2, 3)]
            summary = "".join(f"   {statistics.mean(each):.2f} ({max(each):.2f})" for each in shares)
            print(f"{family:20}{viper:7.0f}{plain:7.0f}{source:8.0f}{walker:8.0f}{summary}")
        print(f"Results agree within 1% on {agreeing} of {len(FAMILIES) * FORMULAS_PER_FAMILY} formulas.")
        image = as_image(language, random_formula(rng, FAMILIES[0].split(), NODES))
        spread = board.evaluate(f"spread({image!r}, {readings})")
        print(f"Longest tick over shortest in {SPREAD_TICKS:,} ticks with the heap locked: +{spread:.1%}")


if __name__ == "__main__":
    main()
