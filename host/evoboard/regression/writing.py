"""A sum of terms as a program, which the board must compute as it is printed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evoboard.compiling import compile_formula, hazards
from evoboard.controller import Controller
from evoboard.regression import nodes as n
from evoboard.regression.nodes import Sum
from evoboard.regression.notation import text_of
from evoboard.regression.rows import Rows
from evoboard.trees.floats import FloatProgram
from evoboard.trees.language import Language
from evoboard_sim.engine.episode import RunningImage
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.interface import Interface

PROBES = 300
AGREEMENT = 0.01
"""Of the target's range, anywhere within the inputs' ranges."""
ROW_AGREEMENT, ERROR_SHARE = 1e-3, 0.3
"""On the rows the bytecode may stray by this share of the target's spread, or that share of the error."""


def in_floats(program: str, interface: Interface, inputs: Floats) -> Floats:
    """By row and output, what the printed formula gives."""
    return FloatProgram(program, interface, len(inputs)).tick(inputs)


def in_bytecode(controller: Controller, inputs: Floats) -> Floats:
    running = RunningImage(controller.image, controller.interface)
    return np.array([running.act(row) for row in inputs.tolist()])


class Writer:
    """For one target."""

    def __init__(self, interface: Interface, target: int, rows: Rows) -> None:
        self.interface = replace(interface, actuators=interface.actuators[target : target + 1])
        self._language = Language(self.interface, (), False)
        self._names = [each.name for each in interface.sensors]
        self._rows = rows
        rng = np.random.default_rng(0)
        lows, highs = np.array([(each.low, each.high) for each in interface.sensors], float).T
        shares = rng.uniform(-0.2, 1.2, (PROBES, len(lows))).clip(0, 1)
        self._anywhere = lows + shares * (highs - lows)
        self._some_rows = rng.permutation(rows.bench.inputs.T)[:PROBES]

    def predicted(self, formula: Sum, inputs: Floats) -> Floats:
        return in_floats(text_of(formula, self._names), self.interface, inputs)[:, 0]

    def program(self, formula: Sum) -> str | None:
        """With limits on as few terms as will do; None if the board cannot follow it even so."""
        if self._is_faithful(formula):
            return text_of(formula, self._names)
        limits = dict(self._limits(formula))
        if not limits or not self._is_faithful(_limited(formula, limits)):
            return None
        for at in list(limits):
            fewer = {place: each for place, each in limits.items() if place != at}
            if fewer and self._is_faithful(_limited(formula, fewer)):
                limits = fewer
        return text_of(_limited(formula, limits), self._names)

    def _limits(self, formula: Sum) -> Iterator[tuple[int, n.Node]]:
        """For what could run away in a corner of the ranges, a limit well beyond its values in the rows."""
        bench = self._rows.bench
        self._rows.linearise(formula.nodes, formula.weights)
        for at, (kind, _) in enumerate(formula.nodes):
            argument = int(bench.second[at]) if kind == n.DIVIDE else at + 1
            if kind in (n.DIVIDE, n.INVERSE, n.LOG, n.POWER, n.EXP) and formula.nodes[argument][0] < n.INPUT:
                low, high = bench.values[argument].min(), bench.values[argument].max()
                if kind == n.EXP:
                    yield argument, (n.AT_MOST, float(np.ceil(high + 1)))
                else:
                    yield (
                        argument,
                        (
                            n.AT_LEAST if low > 0 else n.AT_MOST,
                            float(f"{(low if low > 0 else high) / 2:.1g}"),
                        ),
                    )

    def _is_faithful(self, formula: Sum) -> bool:
        text = text_of(formula, self._names)
        try:
            controller = compile_formula(self._language, text, "")
        except EvoboardError:  # It is beyond a limit of the machine.
            return False
        # Whether digits are lost is measured below, since the compiler can only give the worst case.
        if any(each.kind != "underflow" for each in hazards(self._language, text)):
            return False
        on_rows, anywhere = (
            in_bytecode(controller, inputs) - in_floats(text, self.interface, inputs)
            for inputs in (self._some_rows, self._anywhere)
        )
        allowed = max(ROW_AGREEMENT**2, ERROR_SHARE**2 * formula.error) * self._rows.variance
        return bool(
            np.mean(on_rows**2) <= allowed
            and np.abs(anywhere).max() <= AGREEMENT * np.ptp(self._rows.bench.target)
        )


def _limited(formula: Sum, limits: dict[int, n.Node]) -> Sum:
    nodes = [each for at, node in enumerate(formula.nodes) for each in (limits.get(at), node) if each]
    return formula._replace(nodes=nodes)
