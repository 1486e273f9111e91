"""`coevolve`: breeds both players of a game, each against the other."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoboard.compiling import ProblemLike, as_problem
from evoboard.controller import Controller
from evoboard.loading import ProgramLike, load_controller
from evoboard.runs.games.folder import PLAYER_FILE, TOURNAMENT_FILE, GameFolder, GamePlan, read_rows
from evoboard.runs.games.game import SEATS, Game
from evoboard.runs.games.player import Player, finalists
from evoboard.runs.games.referee import Referee, Row
from evoboard.runs.resuming import are_alike
from evoboard.runs.store.appending import GrowingFile
from evoboard.runs.store.checkpoint import Checkpoint
from evoboard.runs.store.checkpointed import RunClock, writing
from evoboard.runs.store.origin import Origin
from evoboard.runs.store.plan import changed_problem, resumed_settings
from evoboard.runs.store.provenance import Provenance
from evoboard.scoring import Score
from evoboard.search.loop import Search
from evoboard.search.settings import Settings, SettingsLike, all_changes, checked_changes, make_settings
from evoboard.seeds import TRAINING, chosen_seed, stream
from evoboard.trees.programs import Programs
from evoboard_sim.command_scope import one_command
from evoboard_sim.engine.waiting import stopwatch
from evoboard_sim.errors import EvoboardError
from evoboard_sim.evaluator import Floats
from evoboard_sim.io.options import hint_at
from evoboard_sim.problem import Problem

GENERATIONS = 300
USUAL = {"population": 200, "max_size": 50, "restart_after": None, "growth": None, "racing": None}
"""Where the default preset differs from that of `evolve`."""
SHARED = ("generations", "seconds", "cases", "validation_cases", "test_cases")
UNUSED = ("evaluations", "patience", "polish", "restart_after")
"""They need scores that compare across generations, or one population."""


@dataclass(frozen=True)
class Champion:
    """The program of one player that did best against the other's champions of all generations."""

    controller: Controller
    """It drives this player's actuator alone."""
    generation: int
    against_fixed: Score | None


@dataclass(frozen=True)
class Coevolution:
    """What `coevolve` found."""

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
    folder: Path | None
    problem: Problem[Any] = dataclasses.field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        champions = {
            name: {
                "generation": each.generation,
                "against_fixed": each.against_fixed and dataclasses.asdict(each.against_fixed),
                **each.controller.summary(),
            }
            for name, each in self.champions.items()
        }
        return {
            **self.controller.summary(),
            "champions": champions,
            "between_champions": dataclasses.asdict(self.between_champions),
            "between_fixed": self.between_fixed and dataclasses.asdict(self.between_fixed),
            **{name: getattr(self, name) for name in ("generations", "seconds", "seed", "interrupted")},
            "folder": self.folder and str(self.folder),
        }


@one_command()
def coevolve(
    problem: ProblemLike,
    *,
    preset: str | None = None,
    settings: SettingsLike = None,
    seed: int | None = None,
    against: ProgramLike | None = None,
    players: Mapping[str, SettingsLike] | None = None,
    out: Path | str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Callable[[Row], None] = lambda row: None,
    notify: Callable[[str], None] = lambda text: None,
    **changes: Any,
) -> Coevolution:
    """`settings` and other keywords are for both players; `players` holds changes for one, by name.

    `against` is a program for both players, by default the problem's reference. Its halves are the fixed
    opponents, which measure progress and never affect the result. Ctrl-C returns the best so far.
    """
    changes = checked_changes(all_changes(settings, changes, preset))
    preset = changes.pop("preset", None)
    folder = None if out is None else GameFolder(out, notify)
    with writing(folder, resume, overwrite) as earlier:
        problem = earlier.origin.resumed(problem) if earlier else as_problem(problem)
        game = Game(problem, workers)
        fixed = load_controller(against, problem).program if against else None
        by_player = _changes_by_player(game, changes, players or {})
        if earlier:
            earlier.require_given(seed=seed, preset=preset, against=fixed)
            seed, preset, fixed = earlier.seed, earlier.preset, earlier.against
            both = [resumed_settings(earlier.settings[name], by_player[name]) for name in game.names]
        else:
            seed, preset = chosen_seed(seed), preset or "default"
            usual = USUAL if preset == "default" else {}
            both = [make_settings(problem, preset, **usual | by_player[name]) for name in game.names]
        run = _Contest(game, both, fixed or problem.reference, seed, folder)
        if folder:
            setup = (problem.interface, problem.functions)
            provenance = Provenance.of(problem, setup, run.referee.validation_cases)
            if earlier:
                run.resume(folder, earlier, provenance)
            stored = dict(zip(game.names, map(dataclasses.asdict, both), strict=True))
            folder.write_plan(GamePlan(Origin.of(problem), provenance, seed, stored, preset, fixed))
        return run.conclude(interrupted=not run.go(progress))


class _Contest:
    """The two players' turns, with the clock, the checkpoints and Ctrl-C around them."""

    def __init__(
        self, game: Game, both: list[Settings], against: str | None, seed: int, folder: GameFolder | None
    ) -> None:
        self.game = game
        self.seed = seed
        self.folder = folder
        self.shared = both[0]
        self.sides = [Player(game, seat, both[seat], seed) for seat in SEATS]
        self.referee = Referee(game, game.split(against) if against else [], self.shared, seed)
        self.archive: list[Row] = []
        self.saved_rows = 0
        self.seconds = 0.0

    def resume(self, folder: GameFolder, earlier: GamePlan, now: Provenance) -> None:
        """Each generation scores its parents again, so no stored score can be stale."""
        earlier.require_unedited(now)
        if not (state := folder.load(self.game.language)):
            return
        for side, champions in zip(self.sides, state.archives, strict=True):
            side.island = state.search.islands[side.seat]
            side.rng.bit_generator.state = state.notes["opponent_streams"][side.seat]
            side.champions = [champions.program(at) for at in range(champions.total)]
        self.seconds = state.notes["seconds"]
        self.saved_rows = state.archives[0].total
        self.archive = read_rows(folder.table.path)[: self.saved_rows]
        if len(self.archive) < self.saved_rows:
            raise EvoboardError(f"{folder.table.path} has lost rows; restore it, or use another --out")
        is_same_engine = now.engine == earlier.provenance.engine
        if is_same_engine and not are_alike(np.array(state.notes["last_match"]), self._last_match()):
            raise changed_problem()

    def go(self, progress: Callable[[Row], None]) -> bool:
        """Whether it reached the end of its budget."""
        shared, archive = self.shared, self.archive
        generations = shared.generations or (np.inf if shared.seconds else GENERATIONS)
        try:
            run_clock = RunClock(stopwatch(), self.seconds)
            while len(archive) < generations and self.seconds < (shared.seconds or np.inf):
                draw = stream(self.seed, TRAINING, len(archive))
                cases = self.game.simulation.cases(draw, shared.cases)
                for side in self.sides:
                    side.advance(self.sides[1 - side.seat].opponents(), cases)
                archive.append({"generation": len(archive), **self.referee.monitor(self.sides)})
                self.seconds = run_clock.seconds
                run_clock.save_if_due(self._save)
                progress(archive[-1])
        except KeyboardInterrupt:
            # The generation is half done, so the last checkpoint stands.
            if not archive:
                raise
            return False
        self._save()
        return True

    def conclude(self, interrupted: bool) -> Coevolution:
        game, referee, folder = self.game, self.referee, self.folder
        chosen, tournament = referee.tournament(self.sides, finalists(len(self.archive)))
        bred = [side.breeder.simplify(side.champions[chosen[side.seat]]) for side in self.sides]
        controllers = [game.controller(seat, program) for seat, program in enumerate(bred)]
        best = [game.tree(seat, player) for seat, player in enumerate(controllers)]
        champions = {
            name: Champion(controllers[seat], chosen[seat], referee.test(seat, best[seat]))
            for seat, name in enumerate(game.names)
        }
        joined = game.joined(*controllers)
        game.simulation.report_failures()
        game.simulation.check_controller(joined.image)
        result = Coevolution(
            champions,
            joined,
            referee.match(0, best[0], best[1], referee.test_cases),
            referee.test(0, referee.fixed[0]) if referee.fixed else None,
            self.archive,
            tournament,
            len(self.archive),
            self.seconds,
            self.seed,
            interrupted,
            folder.path if folder else None,
            game.problem,
        )
        if folder:
            if interrupted:
                folder.table.append_rows(self.archive[self.saved_rows :])
            GrowingFile(folder.path / TOURNAMENT_FILE).append_rows(tournament)
            players = {PLAYER_FILE.format(name): each.controller for name, each in champions.items()}
            folder.write_result(result.to_dict(), result.controller, players)
        return result

    def _last_match(self) -> Floats:
        """The latest champions' costs against each other, which show a change in the problem's data."""
        first, second = (Programs.of(side.champions[-1:]) for side in self.sides)
        return self.game.play(0, first, second, self.referee.validation_cases).case_costs

    def _save(self) -> None:
        if not self.folder:
            return
        notes = {
            "seconds": self.seconds,
            "opponent_streams": [side.rng.bit_generator.state for side in self.sides],
            "last_match": self._last_match().tolist(),
        }
        search = Search([side.island for side in self.sides if side.island])
        state = Checkpoint(search, notes, [Programs.of(side.champions) for side in self.sides])
        self.folder.save(state, self.game.language, self.archive[self.saved_rows :])
        self.saved_rows = len(self.archive)


def _changes_by_player(
    game: Game, changes: dict[str, Any], players: Mapping[str, SettingsLike]
) -> dict[str, dict[str, Any]]:
    own = {name.lower(): checked_changes(all_changes(each, {})) for name, each in players.items()}
    for name, each in own.items():
        if name not in game.names:
            raise EvoboardError(f"{name!r} is not a player; {hint_at(name, game.names)}")
        if shared := [key for key in each if key in (*SHARED, "preset")]:
            raise EvoboardError(f"{shared[0]} is the same for both players; give it without {name}")
    if unused := [key for each in (changes, *own.values()) for key in each if key in UNUSED and each[key]]:
        raise EvoboardError(f"co-evolution does not use {unused[0]}; limit it with generations or seconds")
    return {name: changes | own.get(name, {}) for name in game.names}
