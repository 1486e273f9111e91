"""Tells a real difference from one of rounding, and names it.

Each compiled step begins from Python's state, so rounding has no time to grow.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evoboard_sim.engine.guard.drivers import Driver
from evoboard_sim.engine.guard.stages import Compiled, Guarded, InPython, Outcome, Stage
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Flags, Floats, Integers
from evoboard_sim.translator.faults import NotCompiled, Severity
from evoboard_sim.translator.harness import FAULT_WORD, FIRST_STATE_WORD, World
from evoboard_sim.translator.state.copying import copy_of
from evoboard_sim.translator.state.layout import scalars_in

TOLERANCE, SINGLE_PRECISION_TOLERANCE = 1e-9, 1e-5
NEGLIGIBLE = 1e-15
NUDGES = 24
NUDGE_PER_TOLERANCE = 1e-4
DIVERGED = 1e9
MOST_SECONDS = 2.0
"""For a batch of cases, since a large plant can be very slow as plain Python."""
METHODS = {"observe": "sense", "advance": "step", "finish": "cost"}


@dataclass
class ComparedCase:
    """One case in plain Python."""

    number: int
    driver: Driver
    world: World
    row: Integers
    lagging: World
    """A copy that is brought up to the latest stage only if that must be tried again."""
    unreplayed: list[tuple[Stage, Sequence[int]]] = field(default_factory=list)

    @property
    def goes_on(self) -> bool:
        return bool(self.row[-1])


class Comparison:
    def __init__(self, plant: Guarded, rng: np.random.Generator) -> None:
        self._plant = plant
        self._rng = rng
        self._python = InPython(plant)
        self._compiled = Compiled(plant.code)
        self._words = plant.code.words
        self._cases_drawn = 0
        self._tolerance = SINGLE_PRECISION_TOLERANCE if plant.findings.has_single_precision else TOLERANCE
        self._is_float = np.zeros(self._words + plant.code.sensors + 1, np.bool_)
        self._is_float[plant.code.float_words] = True
        self._slack = np.where(self._is_float, NEGLIGIBLE, 0.0)
        # A reading may round either way.
        self._slack[self._words : -1] = [each.type == "number" for each in plant.interface.sensors]

    def run(self, drivers: Sequence[Driver], most_steps: int) -> None:
        deadline = time.process_time() + MOST_SECONDS
        running = self._compare("observe", self._draw(drivers))
        ended: list[ComparedCase] = []
        for _ in range(most_steps):
            ended += [case for case in running if not case.goes_on]
            running = self._compare("advance", [case for case in running if case.goes_on])
            if not running or time.process_time() > deadline:
                break
        self._compare("finish", [*ended, *running])

    def _draw(self, drivers: Sequence[Driver]) -> list[ComparedCase]:
        plant, cases = self._plant, []
        numbers = [(self._cases_drawn + at) % plant.problem.cases for at in range(len(drivers))]
        self._cases_drawn += len(drivers)
        for number, driver, start in zip(numbers, drivers, plant.starts(self._rng, numbers), strict=True):
            world, lagging = (copy_of(start, plant.layout) for _ in range(2))
            cases.append(ComparedCase(number, driver, world, self._python.row_of(world), lagging))
        return cases

    def _compare(self, stage: Stage, cases: Sequence[ComparedCase]) -> list[ComparedCase]:
        """Take the cases through a stage both ways. Returns those in which nothing was raised."""
        idle = [0] * self._plant.code.outputs
        outputs = [
            case.driver(case.row[self._words : -1].tolist()) if stage == "advance" else idle for case in cases
        ]
        compiled = self._compiled.run(stage, [case.row for case in cases], outputs)
        sound = []
        for case, given, found in zip(cases, outputs, compiled, strict=True):
            if self._is_endless(int(found[FAULT_WORD])):
                continue
            expected = self._python.run(stage, case.world, given)
            if expected.has_outgrown_its_layout:
                code = self._plant.problem.users_method(METHODS[stage]).__code__
                raise NotCompiled(f"{code.co_filename}, line {code.co_firstlineno}: {expected.error}")
            if not self._agree(expected, found, case.row):
                self._require_rounding(stage, case, given, expected, found)
            case.unreplayed.append((stage, given))
            case.row = expected.row
            if not expected.error and not found[FAULT_WORD]:
                sound.append(case)
        return sound

    def _is_endless(self, code: int) -> bool:
        return code > 0 and self._plant.findings.faults[code - 1].severity is Severity.ENDLESS

    def _agree(self, expected: Outcome, found: Integers, before: Integers) -> bool:
        if expected.error:
            return bool(found[FAULT_WORD])
        if found[FAULT_WORD]:
            changed = expected.row.view(np.float64)[self._is_float & (expected.row != before)]
            return not (np.abs(changed) < DIVERGED).all()
        return (
            expected.row.tobytes() == found.tobytes()
            or not self._differing(expected.row, found, before).any()
        )

    def _numbers(self, row: Integers) -> Floats:
        return np.where(self._is_float, row.view(np.float64), row)

    def _differing(self, expected: Integers, found: Integers, before: Integers, spread: Any = 0.0) -> Flags:
        ours, theirs = self._numbers(found), self._numbers(expected)
        size = np.fmax(np.abs(theirs), np.abs(self._numbers(before)))
        allowed = (
            np.where(self._is_float & np.isfinite(size), self._tolerance * size, 0) + self._slack + spread
        )
        is_close = (np.abs(ours - theirs) <= allowed) & (allowed > 0)
        differs: Flags = (expected != found) & ~is_close & ~(np.isnan(ours) & np.isnan(theirs))
        return differs

    def _require_rounding(
        self, stage: Stage, case: ComparedCase, outputs: Sequence[int], expected: Outcome, found: Integers
    ) -> None:
        """A difference is one of rounding if Python's own result moves as far when the last digits change."""
        again, *tries = self._try_again(stage, case, outputs)
        if again.error != expected.error or not np.array_equal(again.row, expected.row):
            tries = []  # It draws at random, or reads the time, so its moves say nothing of rounding.
        if expected.error or found[FAULT_WORD]:
            if all(bool(each.error) == bool(expected.error) for each in tries):
                raise self._difference_in_errors(METHODS[stage], case, expected, int(found[FAULT_WORD]))
            return
        moves = [self._numbers(each.row) - self._numbers(expected.row) for each in tries if not each.error]
        spread = np.fmax.reduce(np.abs([0 * self._slack, *moves]))
        differs = self._differing(expected.row, found, case.row, 2 * spread)
        if differs.any():
            # What the harness counts follows from the state and the readings, so it comes last.
            word = (int(np.roll(differs, -FIRST_STATE_WORD).argmax()) + FIRST_STATE_WORD) % len(differs)
            method, name = self._blame(stage, word)
            ours, theirs = self._numbers(found)[word], self._numbers(expected.row)[word]
            what = f"gives {name} = {ours:.12g} when compiled, but {theirs:.12g} in Python"
            raise self._stop(method, case, what, name)

    def _try_again(self, stage: Stage, case: ComparedCase, outputs: Sequence[int]) -> list[Outcome]:
        """Once as it was, and then with nudges."""
        for earlier_stage, earlier_outputs in case.unreplayed:
            self._python.run(earlier_stage, case.lagging, earlier_outputs)
        case.unreplayed.clear()

        def nudge(number: Any) -> Any:
            return number * (1 + NUDGE_PER_TOLERANCE * self._tolerance * self._rng.uniform(-1, 1))

        layout = self._plant.layout
        worlds = [
            copy_of(case.lagging, layout),
            *(copy_of(case.lagging, layout, nudge) for _ in range(NUDGES)),
        ]
        return [self._python.run(stage, world, outputs) for world in worlds]

    def _difference_in_errors(
        self, method: str, case: ComparedCase, expected: Outcome, code: int
    ) -> EvoboardError:
        if expected.error:
            return self._stop(method, case, f"raises in Python ({expected.error}), but not when compiled")
        fault = self._plant.findings.faults[abs(code) - 1]
        if fault.severity is Severity.LIMIT:
            return NotCompiled(fault.message)
        return self._stop(method, case, f"fails when compiled ({fault.message}), but not in Python")

    def _blame(self, stage: Stage, word: int) -> tuple[str, str]:
        """The method that sets a word of a row, and the word's name."""
        sensors = self._plant.interface.sensors
        if word == self._words + len(sensors):
            return "done", "its result"
        if word >= self._words:
            return "sense", f"{sensors[word - self._words].name}, in the controller's counts,"
        path = next(path for at, _, path in scalars_in(self._plant.layout) if at == word)
        if path.startswith(".state"):
            return METHODS[stage], path[1:].removeprefix("state.")
        return ("sense", "the count out of range") if path == ".out_of_range" else (path[1:], "its result")

    def _stop(self, method: str, case: ComparedCase, what: str, name: str = "") -> EvoboardError:
        code = self._plant.problem.users_method(method, name).__code__
        return EvoboardError(
            f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name}() {what}, "
            f"at step {case.lagging.clock} of case {case.number}. Unless it depends on more than the state "
            "and the parameters, the fault is Evoboard's: please report it, and meanwhile write it another "
            "way, or give the class `plain_python = True`"
        )
