"""`coevolve`: breeds both players of a game, each against the other."""

import contextlib
import csv
import dataclasses
import io
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.compiling import ProblemLike, as_problem, build_controller
from evoboard.controller import Controller
from evoboard.json_text import to_json
from evoboard.loading import BEST_FILE, ProgramLike
from evoboard.runs.games.game import SEATS, Game, own_costs
from evoboard.runs.games.player import Player, finalists
from evoboard.runs.store.locking import LOCK_FILE, locked_folder
from evoboard.scoring import Score
from evoboard.search.loop import affordable_cases
from evoboard.search.settings import Settings, checked_changes, make_settings
from evoboard.seeds import TEST, TRAINING, VALIDATION, chosen_seed, stream
from evoboard.trees.notation import to_text
from evoboard.trees.programs import Programs
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Integers, Words
from evoboard_sim.io.files import write_atomically
from evoboard_sim.io.options import hint_at

GENERATIONS = 300
VALIDATION_CASES, MONITORING_CASES, TEST_CASES = 100, 200, 2000
USUAL = {"population": 200, "max_size": 50, "restart_after": None, "growth": None, "racing": None}
"""Where the default preset differs from that of `evolve`."""
SHARED = ("generations", "seconds", "cases", "validation_cases", "test_cases")
UNUSED = ("evaluations", "patience", "polish", "restart_after")
"""They need scores that compare across generations, or one population."""

Row = dict[str, int | float | str]


@dataclass(frozen=True)
class Champion:
    controller: Controller
    """It drives this player's actuator alone."""
    generation: int
    against_fixed: Score | None


@dataclass(frozen=True)
class Coevolution:
    champions: dict[str, Champion]
    """By player, in the order of the actuators. Scores are the problem's own, on unseen cases."""
    controller: Controller
    """Both champions in one program."""
    between_champions: Score
    between_fixed: Score | None
    archive: list[Row]
    """Each generation's champions, and their mean raw scores against the fixed opponents."""
    tournament: list[Row]
    """Mean cost between champions of different generations. Cycling shows as old ones beating new ones."""
    generations: int
    seconds: float
    seed: int
    interrupted: bool

    def to_dict(self) -> dict[str, Any]:
        fields = dataclasses.asdict(dataclasses.replace(self, archive=[], tournament=[]))
        for name, champion in fields["champions"].items():
            controller = self.champions[name].controller
            del champion["controller"]
            champion |= {"program": controller.program, "bytes": len(controller.image)}
        return {key: fields[key] for key in fields if key not in ("controller", "archive", "tournament")}

    def save(self, folder: Path) -> None:
        self.controller.save(folder / BEST_FILE)
        for name, champion in self.champions.items():
            champion.controller.save(folder / f"player-{name}.evb")
        write_atomically(folder / "result.json", to_json(self.to_dict(), indent=1).encode())
        for name, rows in (("archive.csv", self.archive), ("tournament.csv", self.tournament)):
            text = io.StringIO()
            csv.writer(text).writerows([list(rows[0]), *(row.values() for row in rows)])
            write_atomically(folder / name, text.getvalue().encode())


def coevolve(
    problem: ProblemLike,
    *,
    preset: str = "default",
    seed: int | None = None,
    against: ProgramLike | None = None,
    players: Mapping[str, Mapping[str, Any]] | None = None,
    out: Path | str | None = None,
    workers: int | None = None,
    progress: Callable[[Row], None] = lambda row: None,
    **changes: Any,
) -> Coevolution:
    """Other keywords are fields of `Settings` for both players; `players` holds changes for one, by name.

    `against` is a program for both players, by default the problem's reference. Its halves are the fixed
    opponents, which measure progress and never affect the result. Ctrl-C returns the best so far.
    """
    game = Game(as_problem(problem), workers)
    seed = chosen_seed(seed)
    both = _settings(game, preset, changes, players or {})
    sides, shared = [Player(game, seat, both[seat], seed) for seat in SEATS], both[0]
    against = against or game.problem.reference
    referee = _Referee(game, game.split(against) if against else [], shared, seed)
    with contextlib.nullcontext() if out is None else _empty_folder(Path(out)):
        result = _play(game, sides, referee, shared, seed, progress)
        if out is not None:
            result.save(Path(out))
    return result


def _play(
    game: Game,
    sides: list[Player],
    referee: "_Referee",
    shared: Settings,
    seed: int,
    progress: Callable[[Row], None],
) -> Coevolution:
    archive: list[Row] = []
    started, interrupted = time.monotonic(), False
    try:
        while len(archive) < (shared.generations or (np.inf if shared.seconds else GENERATIONS)):
            cases = game.plant.cases(stream(seed, TRAINING, len(archive)), shared.cases)
            for side in sides:
                side.advance(sides[1 - side.seat].opponents(), cases)
            archive.append({"generation": len(archive), **referee.monitor(sides)})
            progress(archive[-1])
            if time.monotonic() - started >= (shared.seconds or np.inf):
                break
    except KeyboardInterrupt:
        if not archive:
            raise
        interrupted = True

    chosen, tournament = referee.tournament(sides, finalists(len(archive)))
    best = [side.breeder.simplify(side.champions[chosen[side.seat]]) for side in sides]
    joined = build_controller(game.language, game.join(*best), game.problem.name)
    game.plant.report_failures()
    game.plant.check_controller(joined.image)
    return Coevolution(
        {
            name: Champion(game.controller(seat, best[seat]), chosen[seat], referee.test(seat, best[seat]))
            for seat, name in enumerate(game.names)
        },
        joined,
        referee.match(0, best[0], best[1], referee.test_cases),
        referee.test(0, referee.fixed[0]) if referee.fixed else None,
        archive,
        tournament,
        len(archive),
        time.monotonic() - started,
        seed,
        interrupted,
    )


def _settings(
    game: Game, preset: str, changes: Mapping[str, Any], players: Mapping[str, Mapping[str, Any]]
) -> list[Settings]:
    changes = checked_changes({"preset": preset, **changes})
    preset = changes.pop("preset")
    own = {name.lower(): checked_changes(each) for name, each in players.items()}
    for name, each in own.items():
        if name not in game.names:
            raise EvoboardError(f"{name!r} is not a player; {hint_at(name, game.names)}")
        if shared := [key for key in each if key in (*SHARED, "preset")]:
            raise EvoboardError(f"{shared[0]} is the same for both players; give it without {name}")
    if unused := [key for each in (changes, *own.values()) for key in each if key in UNUSED]:
        raise EvoboardError(f"co-evolution does not use {unused[0]}; limit it with generations or seconds")
    usual = USUAL if preset == "default" else {}
    return [make_settings(game.problem, preset, **usual | changes | own.get(name, {})) for name in game.names]


@contextlib.contextmanager
def _empty_folder(folder: Path) -> Iterator[None]:
    with locked_folder(folder):
        if any(each.name != LOCK_FILE for each in folder.iterdir()):
            raise EvoboardError(f"{folder} is not empty; use another --out")
        yield


class _Referee:
    """Plays the games that are not part of breeding."""

    def __init__(self, game: Game, fixed: list[Words], settings: Settings, seed: int) -> None:
        def cases(purpose: int, chosen: int | None, usual: int) -> Integers:
            return game.plant.cases(stream(seed, purpose), affordable_cases(game.problem, chosen, usual))

        self.game, self.fixed = game, fixed
        self.validation_cases = cases(VALIDATION, settings.validation_cases, VALIDATION_CASES)
        self.test_cases = cases(TEST, settings.test_cases, TEST_CASES)

    def match(self, seat: int, player: Words, opponent: Words, cases: Integers) -> Score:
        return Score.of(self.game.play(seat, Programs.of([player]), Programs.of([opponent]), cases))

    def test(self, seat: int, player: Words, count: int | None = None) -> Score | None:
        return self.match(seat, player, self.fixed[1 - seat], self.test_cases[:count]) if self.fixed else None

    def monitor(self, sides: list[Player]) -> Row:
        row: Row = {}
        for name, side in zip(self.game.names, sides, strict=True):
            row[f"{name}_program"] = to_text(side.breeder.language, side.champions[-1])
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
