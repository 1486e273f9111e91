"""What sweep.py times: every command beside its Python call, and work whose size can be multiplied."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evoboard
from evoboard.board import commissioning, selftest
from evoboard.board.deploy import survey
from evoboard.board.deploy.flash import rollback, uninstall
from evoboard.board.episodes import open_rig
from evoboard.board.transport import ports
from evoboard.board.virtual import VirtualBoard
from evoboard_sim.logs import Log, score_log
from evoboard_sim.problem import Problem
from evoboard_sim.problems import problem_class
from whole_runs import SEED, command

HERE = Path(__file__).resolve().parent
KILN, LIFT = HERE / "plants/kiln.py", HERE / "plants/lift.py"
SLIDER, RIG = HERE / "slider/model.py", HERE / "slider/rig.py"
TRUTH = {"mass": 1.2, "friction": 1.5, "delay": 0.02, "lag": 0.06}
CENTRING, FOLLOWING = "(GT (* -1 X) (* V (ABS V)))", "(- (* 60 (- TARGET X)) (* 12 V))"
FACTORS = (1, 10)


class Job(NamedTuple):
    line: str
    """The command, in which the words in capitals of `Inputs.words` stand for files and programs."""
    call: Callable[[], object] | None
    before: Callable[[], object] = lambda: None


class Inputs:
    """Files and programs to work on, made when first asked for."""

    def __init__(self, folder: Path, board: VirtualBoard) -> None:
        self.folder, self.port = folder, board.port
        (board.root / "truth.json").write_text(json.dumps(TRUTH))
        self.run, self.table, self.log = map(functools.cache, (self._run, self._table, self._log))

    def words(self, line: str) -> list[object]:
        fixed = {"KILN": KILN, "LIFT": LIFT, "SLIDER": SLIDER, "RIG": RIG, "PORT": self.port, "SEED": SEED}
        fixed |= {"CENTRING": CENTRING, "FOLLOWING": FOLLOWING}
        made = {"RUN": self.run, "TABLE": self.table, "LOG": self.log}
        return [made[word]() if word in made else fixed.get(word, word) for word in line.split()]

    def _run(self) -> Path:
        """Made with the usual cache, so that it warms none under test."""
        command("evolve", "cart", "--seed", SEED, "--out", self.folder / "run", EVOBOARD_CACHE="")
        return self.folder / "run"

    def _table(self, rows: int = 200) -> Path:
        x, y, noise = np.random.default_rng(SEED).uniform(0.5, 2, (3, rows))
        path = self.folder / f"table-{rows}.csv"
        np.savetxt(path, np.c_[x, y, x * x / y + 0.05 * noise], "%.5f", ",", header="x,y,z", comments="")
        return path

    def _log(self, rows: int = 600) -> Path:
        path = self.folder / f"log-{rows}.csv"
        slider_log(rows).save_csv(path)
        return path

    def flash_twice(self) -> None:
        for program in ("X", CENTRING):
            evoboard.flash(evoboard.compile("cart", program), self.port)


@functools.cache
def slider_log(rows: int) -> Log:
    """The slider's model with other parameters, shaken about the middle of its rail."""
    slider: Any = evoboard.load_problem(SLIDER, mass=1.2, friction=1.5, delay=0.02)
    forces = np.sign(np.cos(np.arange(rows) * np.pi / 25 + 0.01)) + 0.5 * (-1) ** (np.arange(rows) // 7)
    readings = slider.replay(forces[:, None], [0, 0, 0])
    readings += np.random.default_rng(SEED).normal(0, [0.001, 0.01, 0], readings.shape)
    columns = dict(zip(("X", "V", "TARGET"), readings.T.tolist(), strict=True))
    return Log(slider.period, range(rows), columns, {"FORCE": forces.tolist()})


@functools.cache
def program_of(leaves: int) -> str:
    """For the cart: a balanced tree of four nodes a leaf, with no repeated subtree."""
    terms = [f"(* {'XV'[at % 2]} {at / leaves - 0.5:.4f})" for at in range(leaves)]
    while len(terms) > 1:
        pairs = [terms[at : at + 2] for at in range(0, len(terms), 2)]
        terms = [f"(+ {' '.join(pair)})" if len(pair) == 2 else pair[0] for pair in pairs]
    return terms[0]


def problems(inputs: Inputs) -> dict[str, Callable[[], Problem[Any]]]:
    def load(name: str | Path) -> Problem[Any]:
        return evoboard.load_problem(name, **{"file": inputs.table()} if name == "table" else {})

    return {
        Path(name).stem: functools.partial(load, name) for name in (*evoboard.problem_names(), KILN, LIFT)
    }


def any_program(problem: Problem[Any]) -> str:
    if problem.reference or problem.actions:
        return problem.reference or f"({problem.actions[0].name})"
    outputs = [each.name for each in problem.sensors[: len(problem.actuators)]]
    return f"(LIST{len(outputs)} {' '.join(outputs)})" if len(outputs) > 1 else outputs[0]


def show(controller: evoboard.Controller) -> object:
    interface = controller.interface
    return evoboard.formula(controller.program, interface), evoboard.disassemble(controller.image, interface)


def commands(inputs: Inputs) -> list[Job]:
    """In the order of a first day's use, since each finds in the cache what the earlier ones compiled."""
    port, machine = inputs.port, {"port": inputs.port, "rig": RIG, "out": "run"}

    def on_rig(work: Callable[[Any, Any], object]) -> Callable[[], object]:
        def call() -> object:
            with open_rig(port, RIG) as session:
                return work(session, evoboard.compile(SLIDER, FOLLOWING))

        return call

    rig = "--port PORT --rig RIG"
    return [
        Job("--help", None),
        Job("problems", lambda: [problem_class(name) for name in evoboard.problem_names()]),
        Job("new arm", lambda: evoboard.new("arm")),
        Job("show RUN", lambda: show(evoboard.load_controller(inputs.run()))),
        Job(
            "export RUN -o law.h",
            lambda: evoboard.export_controller(evoboard.load_controller(inputs.run()), Path("law.h")),
        ),
        Job("compile cart CENTRING -o law.evb", lambda: evoboard.compile("cart", CENTRING).save("law.evb")),
        Job("score cart CENTRING", lambda: evoboard.score("cart", CENTRING)),
        Job("evolve cart --seed SEED", lambda: evoboard.evolve("cart", seed=SEED, out="run")),
        *(
            Job(
                f"evolve {path.stem.upper()} --seed SEED --evaluations 1000",
                functools.partial(evoboard.evolve, path, seed=SEED, evaluations=1000, out="run"),
            )
            for path in (KILN, LIFT)
        ),
        Job("report RUN -o page.html", lambda: evoboard.report(inputs.run()).save("page.html")),
        Job(
            "report RUN -o page.html --figures figures",
            lambda: evoboard.report(inputs.run()).save_figures("figures"),
        ),
        Job("demo", lambda: list(evoboard.demo())),
        Job(
            "effort ant --runs 2 --baseline 20000 --seed SEED",
            lambda: evoboard.effort("ant", 2, baseline=20_000, seed=SEED),
        ),
        Job(
            "coevolve chase --generations 5 --seed SEED",
            lambda: evoboard.coevolve("chase", generations=5, seed=SEED, out="run"),
        ),
        Job(
            "fit TABLE --folds 2 --evaluations 3000 --seed SEED",
            lambda: evoboard.fit(problems(inputs)["table"](), folds=2, evaluations=3000, seed=SEED),
        ),
        Job("identify SLIDER LOG", lambda: evoboard.identify(SLIDER, inputs.log(), out="run")),
        Job(
            f"identify SLIDER {rig}",
            lambda: evoboard.identify(SLIDER, evoboard.record(SLIDER, **machine), out="run"),
        ),
        Job(
            f"evolve SLIDER {rig} --episodes 8 --start-from FOLLOWING --seed SEED",
            lambda: evoboard.evolve_on_machine(
                SLIDER, episodes=8, start_from=[FOLLOWING], seed=SEED, **machine
            ),
        ),
        Job("score cart CENTRING --port PORT", lambda: evoboard.score("cart", CENTRING, port=port)),
        Job(
            "flash RUN --port virtual",
            lambda: evoboard.flash(evoboard.load_controller(inputs.run()), "virtual"),
        ),
        Job("board list", ports.list_ports),
        Job("board info --port PORT", lambda: survey.board_info(port)),
        Job("board selftest --port PORT", lambda: selftest.self_test(port)),
        Job(f"board check {rig} --seconds 0", on_rig(lambda session, _: commissioning.read_inputs(session))),
        Job(f"board time FOLLOWING --problem SLIDER {rig}", on_rig(lambda session, law: session.time(law))),
        Job(
            f"board run FOLLOWING --problem SLIDER {rig}", on_rig(lambda session, law: session.run(law, 150))
        ),
        Job("board stop --port PORT", lambda: commissioning.stop_board(port)),
        Job("board rollback --port PORT", lambda: rollback(port), inputs.flash_twice),
        Job("board uninstall --port PORT", lambda: uninstall(port), inputs.flash_twice),
    ]


def scalable(inputs: Inputs) -> dict[str, Callable[[int], object]]:
    """Each takes the factor by which to multiply the amount in its name."""

    def evolve(name: str | Path, **settings: Any) -> evoboard.Result:
        # Endless polishing keeps a run going once it has solved its problem.
        usual = {"generations": 4, "test_cases": 0, "validation_cases": 0, "polish": 10**9}
        return evoboard.evolve(name, seed=SEED, **usual | settings)

    def table(rows: int) -> Any:
        return evoboard.load_problem("table", file=inputs.table(rows))

    def coevolve(**settings: Any) -> object:
        return evoboard.coevolve("chase", seed=SEED, generations=2, test_cases=100, **settings)

    def law(k: int) -> evoboard.Controller:
        return evoboard.compile("cart", program_of(250 * k))

    history = {k: evolve("cart", generations=20 * k, cases=16) for k in FACTORS}
    for k in FACTORS:  # Made now, so that no measurement includes them.
        inputs.table(5000 * k), inputs.table(200 * k), inputs.log(200 * k), slider_log(1000 * k + 1)
    return {
        **{
            f"evolve {Path(name).stem}, population {size:,}": lambda k, name=name, size=size: evolve(
                name, population=size * k
            )
            for name, size in (
                ("cart", 1000),
                ("ant", 1000),
                ("wall", 1000),
                ("mux", 1000),
                (KILN, 120),
                (LIFT, 120),
            )
        },
        "evolve cart, Koza, population 500": lambda k: evolve("cart", preset="koza", population=500 * k),
        "evolve cart, 64 cases": lambda k: evolve("cart", population=500, cases=64 * k),
        "evolve kiln, 16 cases": lambda k: evolve(KILN, cases=16 * k),
        "evolve lift, 8 cases": lambda k: evolve(LIFT, cases=8 * k),
        "evolve cart, from 100 nodes": lambda k: evolve(
            "cart", preset="koza", population=50, cases=8, seeds=[program_of(25 * k)] * 50
        ),
        "score cart, 3,000 cases": lambda k: evoboard.score("cart", CENTRING, cases=3000 * k),
        "score slider, 300 cases": lambda k: evoboard.score(SLIDER, FOLLOWING, cases=300 * k),
        "score cart, 1,000 nodes": lambda k: evoboard.score("cart", program_of(250 * k), cases=200),
        "score cart on a board, 20 cases": lambda k: evoboard.score(
            "cart", CENTRING, cases=20 * k, port=inputs.port
        ),
        "compile and simplify, 1,000 nodes": lambda k: evoboard.compile(
            "cart", program_of(250 * k), simplify=True
        ),
        "show, 1,000 nodes": lambda k: show(law(k)),
        "export, 1,000 nodes": lambda k: evoboard.export_controller(law(k), Path("law.h")),
        "flash, 1,000 nodes": lambda k: evoboard.flash(law(k), "virtual"),
        "effort mux, 4 runs": lambda k: evoboard.effort(
            evoboard.load_problem("mux", inputs=6), 4 * k, seed=SEED, baseline=0
        ),
        "report, 20 generations": lambda k: evoboard.report(history[k]).html,
        "coevolve, population 200": lambda k: coevolve(population=200 * k),
        "coevolve, 32 cases": lambda k: coevolve(cases=32 * k),
        "read a table, 5,000 rows": lambda k: table(5000 * k),
        "fit, 200 rows": lambda k: evoboard.fit(table(200 * k), seed=SEED, folds=2, evaluations=1000),
        "identify, 200 rows": lambda k: evoboard.identify(SLIDER, inputs.log(200 * k), fit=["mass"]),
        "score a log, 1,000 rows": lambda k: score_log(
            evoboard.load_problem("cart", steps=1000 * k, radius=0), slider_log(1000 * k + 1)
        ),
    }
