"""The games that measure co-evolution, and choose its result."""

import numpy as np

from evoboard.compiling import formula_of
from evoboard.runs.games.game import SEATS, Game, own_costs
from evoboard.runs.games.player import Player
from evoboard.scoring import Score
from evoboard.search.loop import affordable_cases
from evoboard.search.settings import Settings
from evoboard.seeds import TEST, VALIDATION, stream
from evoboard.trees.programs import Programs
from evoboard_sim.evaluator import Integers, Words

VALIDATION_CASES, MONITORING_CASES, TEST_CASES = 100, 200, 2000

Row = dict[str, int | float | str]


class Referee:
    """Plays the games that are not part of breeding."""

    def __init__(self, game: Game, fixed: list[Words], settings: Settings, seed: int) -> None:
        def cases(purpose: int, chosen: int | None, usual: int) -> Integers:
            return game.simulation.cases(stream(seed, purpose), affordable_cases(game.problem, chosen, usual))

        self.game = game
        self.fixed = fixed
        self.validation_cases = cases(VALIDATION, settings.validation_cases, VALIDATION_CASES)
        self.test_cases = cases(TEST, settings.test_cases, TEST_CASES)

    def match(self, seat: int, player: Words, opponent: Words, cases: Integers) -> Score:
        return Score.of(self.game.play(seat, Programs.of([player]), Programs.of([opponent]), cases))

    def test(self, seat: int, player: Words, count: int | None = None) -> Score | None:
        return self.match(seat, player, self.fixed[1 - seat], self.test_cases[:count]) if self.fixed else None

    def monitor(self, sides: list[Player]) -> Row:
        row: Row = {}
        for name, side in zip(self.game.names, sides, strict=True):
            row[f"{name}_program"] = formula_of(side.breeder.language, side.champions[-1])
            if score := self.test(side.seat, side.champions[-1], MONITORING_CASES):
                row[f"{name}_against_fixed"] = score.raw / score.cases
        return row

    def tournament(self, sides: list[Player], generations: list[int]) -> tuple[list[int], list[Row]]:
        """For each player, the generation whose champion does best against all; and all the results."""
        first, second = (Programs.of([side.champions[at] for at in generations]) for side in sides)
        costs = self.game.play(0, first, second, self.validation_cases).cost / len(self.validation_cases)
        table = costs.reshape(len(generations), -1)
        chosen = []
        for seat in SEATS:
            own = own_costs(seat, table.T if seat else table)
            # Fewest diverged games first, then the total of the others; of equals, the latest.
            total = own.sum(axis=1, where=np.isfinite(own))
            chosen.append(generations[np.lexsort((np.negative(generations), total, np.isinf(own).sum(1)))[0]])
        one, other = (f"{name}_generation" for name in self.game.names)
        rows: list[Row] = [
            {one: generations[row], other: generations[column], "cost": float(cost)}
            for (row, column), cost in np.ndenumerate(table)
        ]
        return chosen, rows
