"""The same problems under DEAP, written the way its tutorial and its ant example do it."""

import contextlib
import copy
import dataclasses
import functools
import math
import operator
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import algorithms, base, creator, gp, tools

from evoboard.trees.syntax import read_forms
from evoboard_sim.problem import Problem

creator.create("Fitness", base.Fitness, weights=(1.0,))
creator.create("Individual", gp.PrimitiveTree, fitness=creator.Fitness)
COMPASS = ((0, 1), (1, 0), (0, -1), (-1, 0))


def protected_division(a: float, b: float) -> float:
    try:
        return a / b
    except ZeroDivisionError:
        return 1.0


# Koza's name: DEAP's name, function, arity.
ARITHMETIC: dict[str, tuple[str, Callable[..., Any], int]] = {
    "+": ("add", operator.add, 2),
    "-": ("sub", operator.sub, 2),
    "*": ("mul", operator.mul, 2),
    "%": ("div", protected_division, 2),
    "AQ": ("aq", lambda a, b: a / math.sqrt(1 + b * b), 2),
    "GT": ("gt", lambda a, b: 1.0 if a > b else -1.0, 2),
    "MIN": ("least", min, 2),
    "MAX": ("most", max, 2),
    "ABS": ("abs", abs, 1),
    "SIG": ("sig", lambda a: 1.0 if a > 0 else -1.0, 1),
    "SRT": ("srt", lambda a: math.sqrt(abs(a)), 1),
    "SQ": ("sq", lambda a: a * a, 1),
    "CUB": ("cub", lambda a: a * a * a, 1),
    "SIN": ("sin", math.sin, 1),
    "COS": ("cos", math.cos, 1),
    "ATG": ("atg", math.atan2, 2),
    "IFLTZ": ("ifltz", lambda a, b, c: b if a < 0 else c, 3),
    "IFLTE": ("iflte", lambda a, b, c, d: c if a <= b else d, 4),
}


def python_name(name: str) -> str:
    return (
        ARITHMETIC[name][0] if name in ARITHMETIC else name.replace("-", "_") if name[0].isalpha() else name
    )


class Peer(ABC):
    primitives: gp.PrimitiveSet

    @abstractmethod
    def simulate(self, tree: Any) -> tuple[float, int]:
        """The cost over all cases, and the steps simulated."""

    def tree(self, program: str) -> Any:
        """An Evoboard S-expression as a DEAP tree."""
        text = read_forms(program)[0].fold(
            lambda form, parts: python_name(form.name) + (f"({', '.join(parts)})" if parts else "")
        )
        return gp.PrimitiveTree.from_string(text, self.primitives)


class Reactive(Peer):
    """Any reactive problem, through its own methods as plain Python."""

    def __init__(
        self, problem: Problem[Any], seed: int | np.random.SeedSequence, cases: int | None = None
    ) -> None:
        rng = np.random.default_rng(seed)
        self.problem = problem
        # NumPy's scalars are slower than Python's, which would flatter us.
        self.starts = [
            with_python_numbers(problem.start(rng, case)) for case in range(cases or problem.cases)
        ]
        self.primitives = gp.PrimitiveSet("main", len(problem.sensors))
        self.primitives.renameArguments(
            **{f"ARG{at}": python_name(each.name) for at, each in enumerate(problem.sensors)}
        )
        for name, function, arity in (ARITHMETIC[each] for each in problem.functions.split()):
            self.primitives.addPrimitive(function, arity, name)
        if len(problem.actuators) > 1:
            self.primitives.addPrimitive(
                lambda *outputs: outputs, len(problem.actuators), f"LIST{len(problem.actuators)}"
            )
        for constant in problem.constants:
            self.primitives.addTerminal(*(constant[::-1] if isinstance(constant, tuple) else [constant]))

    def simulate(self, tree: Any) -> tuple[float, int]:
        problem, controller = self.problem, gp.compile(tree, self.primitives)
        limits = [(each.low, each.high, each.wrapper == "bang-bang") for each in problem.actuators]
        low, high, bang_bang = limits[0]
        cost, total = 0.0, 0
        for start in self.starts:
            state, steps = copy.deepcopy(start), 0
            while steps < problem.steps and not problem.done(state):
                value = controller(*problem.sense(state))
                if len(limits) > 1:
                    problem.step(
                        state,
                        *[min(max(each, ends[0]), ends[1]) for each, ends in zip(value, limits, strict=True)],
                    )
                else:
                    problem.step(
                        state, (high if value > 0 else low) if bang_bang else min(max(value, low), high)
                    )
                steps += 1
            cost, total = cost + problem.cost(state), total + steps
        return cost, total


def with_python_numbers(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(
            value, **{name: with_python_numbers(each) for name, each in vars(value).items()}
        )
    if isinstance(value, list):
        return [with_python_numbers(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


class Cart(Reactive):
    """With the plant written into the loop, as fast as plain Python gets."""

    def simulate(self, tree: Any) -> tuple[float, int]:
        controller, total = gp.compile(tree, self.primitives), 0
        for start in self.starts:
            x, v, steps = start.x, start.v, 0
            while steps < 500 and x * x + v * v >= 0.01:
                x, v = x + 0.02 * v, v + (0.01 if controller(x, v) > 0 else -0.01)
                steps += 1
            total += steps
        return total * 0.02, total


def in_turn(*routines: Callable[[], Any]) -> Any:
    for routine in routines:
        value = routine()
    return value


def sequence(*routines: Callable[[], Any]) -> Callable[[], Any]:
    return functools.partial(in_turn, *routines)


class Ant(Peer):
    """Primitives return closures, and each evaluation copies the map, as in DEAP's example."""

    def __init__(self, problem: Any) -> None:
        self.trail, self.limit, self.pellets = problem.grid.tolist(), problem.steps, problem.pellets
        self.height, self.width = problem.grid.shape
        self.primitives = gp.PrimitiveSet("main", 0)
        self.primitives.addPrimitive(
            lambda yes, no: functools.partial(self.look, yes, no), 2, "IF_FOOD_AHEAD"
        )
        for arity in (2, 3):
            self.primitives.addPrimitive(sequence, arity, f"PROGN{arity}")
        for name, action in {"MOVE": self.move, "LEFT": self.left, "RIGHT": self.right}.items():
            self.primitives.addTerminal(action, name)

    def look(self, yes: Callable[[], None], no: Callable[[], None]) -> None:
        down, right = COMPASS[self.heading]
        (yes if self.food[(self.row + down) % self.height][(self.column + right) % self.width] else no)()

    def left(self) -> None:
        if self.steps < self.last_step:
            self.steps += 1
            self.heading = (self.heading - 1) % 4

    def right(self) -> None:
        if self.steps < self.last_step:
            self.steps += 1
            self.heading = (self.heading + 1) % 4

    def move(self) -> None:
        if self.steps < self.last_step:
            self.steps += 1
            down, right = COMPASS[self.heading]
            self.row, self.column = (self.row + down) % self.height, (self.column + right) % self.width
            if self.food[self.row][self.column]:
                self.food[self.row][self.column] = False
                self.eaten += 1
                if self.eaten == self.pellets:
                    self.last_step = self.steps

    def simulate(self, tree: Any) -> tuple[float, int]:
        routine = gp.compile(tree, self.primitives)
        self.food, self.last_step = copy.deepcopy(self.trail), self.limit
        self.row = self.column = self.heading = self.steps = self.eaten = 0
        while self.steps < self.last_step:
            routine()
        return self.pellets - self.eaten, self.steps


class Wall(Peer):
    """Closures as for the ant, around the problem's own methods as plain Python."""

    def __init__(self, problem: Any) -> None:
        self.problem = copy.deepcopy(problem)
        self.problem.floor.faces = [(axis, sign, faces.tolist()) for axis, sign, faces in problem.floor.faces]
        self.start = with_python_numbers(problem.start(np.random.default_rng(0), 0))
        self.primitives = gp.PrimitiveSet("main", 0)
        self.primitives.addPrimitive(sequence, 2, "PROGN2")
        self.primitives.addPrimitive(lambda a, b, c, d: lambda: c() if a() <= b() else d(), 4, "iflte")
        for at, sensor in enumerate(problem.sensors[:-1]):
            self.primitives.addTerminal(lambda at=at: self.readings[at], sensor.name)
        for name, value in problem.constants:
            self.primitives.addTerminal(lambda value=value: value, name)
        for number, action in enumerate(problem.actions, 1):
            self.primitives.addTerminal(functools.partial(self.act, number), action.name)

    def act(self, action: int) -> float:
        if self.steps < self.problem.steps and not self.problem.done(self.state):
            self.problem.step(self.state, action)
            self.readings = self.problem.sense(self.state)
            self.steps += 1
        return float(self.readings[-1])

    def simulate(self, tree: Any) -> tuple[float, int]:
        routine, self.state, self.steps = gp.compile(tree, self.primitives), copy.deepcopy(self.start), 0
        self.readings = self.problem.sense(self.state)
        while self.steps < self.problem.steps and not self.problem.done(self.state):
            before = self.steps
            routine()
            self.steps += self.steps == before
        return self.problem.cost(self.state), self.steps


class Solved(Exception):
    pass


def run_simple(
    peer: Peer, toolbox: Any, population: int, shares: tuple[float, float], generations: int, goal: float
) -> tuple[float, int]:
    """`eaSimple` until the cost reaches the goal. Returns the best cost and the node-steps simulated."""
    best, node_steps = math.inf, 0

    def evaluate(individual: Any) -> tuple[float]:
        nonlocal best, node_steps
        cost, steps = peer.simulate(individual)
        best, node_steps = min(best, cost), node_steps + steps * len(individual)
        if cost <= goal:
            raise Solved
        return (1 / (1 + cost),)

    toolbox.register("evaluate", evaluate)
    individuals = [creator.Individual(toolbox.expr()) for _ in range(population)]
    with contextlib.suppress(Solved):
        algorithms.eaSimple(individuals, toolbox, *shares, generations - 1, verbose=False)
    return best, node_steps


def koza_run(peer: Peer, seed: int, generations: int = 51) -> tuple[float, int]:
    """Koza's table 6.1, for all its generations even if solved. DEAP counts depth in edges."""
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genHalfAndHalf, peer.primitives, 1, 5)
    toolbox.register("select", tools.selRoulette)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 16))
    return run_simple(peer, toolbox, 500, (0.9, 0.0), generations, -math.inf)


def example_run(peer: Peer, seed: int) -> tuple[float, int]:
    """The settings of DEAP's ant example."""
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genFull, peer.primitives, 1, 2)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register(
        "mutate", gp.mutUniform, expr=functools.partial(gp.genFull, min_=0, max_=2), pset=peer.primitives
    )
    return run_simple(peer, toolbox, 300, (0.5, 0.2), 41, 0)
