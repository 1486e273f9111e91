"""A game is a problem with two actuators. The first player lowers its cost, and the second raises it.

A player's program is one branch. Joining one from each player makes an ordinary two-output program.
"""

import copy
import itertools
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from evoboard.compiling import compile_formula, machine_program
from evoboard.controller import Controller
from evoboard.loading import ProgramLike, load_controller
from evoboard.search.context import SearchContext
from evoboard.search.population import Population
from evoboard.tidying.bred import FINE_TOLERANCE, build_controller
from evoboard.trees import language as lang
from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language
from evoboard.trees.programs import Programs
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats, Integers, Scores, Words
from evoboard_sim.problem import Problem
from evoboard_sim.simulation import simulation_of

SEATS = (0, 1)
GAMES_AT_ONCE = 1 << 14


class Game:
    """A two-player problem, which plays any program of one side against any of the other."""

    def __init__(self, problem: Problem[Any], workers: int | None = None) -> None:
        if len(problem.actuators) != len(SEATS):
            raise EvoboardError(
                f"{problem.name} is not a two-player problem; declare one actuator per player, as chase does"
            )
        self.problem = problem
        self.language = Language.of(problem)
        self.names = [actuator.name.lower() for actuator in problem.actuators]
        self.simulation = simulation_of(problem, workers)

    def seen_from(self, seat: int) -> Problem[Any]:
        """The problem with one player's actuator only, which is what that player's programs drive."""
        view = copy.copy(self.problem)
        view.actuators = (self.problem.actuators[seat],)
        return view

    def join(self, first: Words, second: Words) -> Words:
        return np.concatenate([first, [lang.FIRST_OUTPUT + 1], second[1:]], dtype=np.int32)

    def split(self, program: ProgramLike) -> list[Words]:
        nodes = machine_program(self.language, load_controller(program, self.problem).program)
        if nodes[0] != lang.FIRST_OUTPUT:
            raise EvoboardError("players cannot share a DEFUN; write each player's program out in full")
        self.check_independent(nodes)
        first, second = np.split(nodes, np.flatnonzero(nodes == lang.FIRST_OUTPUT + 1))
        second[0] = lang.FIRST_OUTPUT
        return [first, second]

    def check_independent(self, nodes: Integers | Words) -> None:
        for node in nodes.tolist():
            primitive = self.language.primitives[lang.primitive_of(node)]
            if primitive.has_effect:
                raise EvoboardError(f"the players would share {primitive.name}'s memory; leave it out")

    def controller(self, seat: int, program: Words) -> Controller:
        name = f"{self.problem.name}'s {self.names[seat]}"
        return build_controller(Language.of(self.seen_from(seat)), program, name, FINE_TOLERANCE)

    def tree(self, seat: int, player: Controller) -> Words:
        """What the player's image was compiled from."""
        return machine_program(Language.of(self.seen_from(seat)), player.program)

    def joined(self, first: Controller, second: Controller) -> Controller:
        return compile_formula(self.language, f"(LIST2 {first.program} {second.program})", self.problem.name)

    def play(self, seat: int, players: Programs, opponents: Programs, cases: Integers) -> Scores:
        """A row for each player against each opponent, the opponents changing fastest."""
        ours, theirs = ([side.program(at) for at in range(side.total)] for side in (players, opponents))
        pairs = ((b, a) if seat else (a, b) for a in ours for b in theirs)
        parts = []
        for _ in range(0, max(len(ours) * len(theirs), 1), GAMES_AT_ONCE):
            games = Programs.of([self.join(*pair) for pair in itertools.islice(pairs, GAMES_AT_ONCE)])
            parts.append(self.simulation.evaluate(compile_programs(self.language.tables, games), cases))
        return Scores.join(parts)


def own_costs(seat: int, costs: Floats) -> Floats:
    """Lower is better for this player. A game that diverged is the worst for both."""
    return np.where(np.isinf(costs), np.inf, -costs if seat else costs)


@dataclass(frozen=True, kw_only=True)
class Arena(SearchContext):
    """A context in which fitness is the mean result against some opponents."""

    game: Game
    seat: int
    opponents: Programs

    def score(self, programs: Programs) -> Population:
        played, rivals = self.game.play(self.seat, programs, self.opponents, self.cases), self.opponents.total
        columns: dict[str, Any] = {
            each.name: getattr(played, each.name).reshape(programs.total, rivals).sum(axis=1)
            for each in fields(played)
            if each.name != "case_costs"
        }
        # Each case against each opponent is a test of its own, for lexicase selection.
        tests = own_costs(self.seat, played.case_costs).reshape(programs.total, rivals * len(self.cases))
        columns.update(cost=tests.sum(axis=1) / rivals, case_costs=tests)
        image_bytes = np.diff(compile_programs(self.breeder.language.tables, programs).starts)
        return Population(programs, Scores(**columns), programs.sizes(), image_bytes)
