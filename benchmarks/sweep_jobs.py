"""What sweep.py times: every command beside its Python call."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import evoboard
from evoboard.baseline import choosing
from sweep_inputs import DRYER, FOLLOWING, KILN, LIFT, LIFTING, RIG, SEED, SLIDER, TEACHER, WINCH, Inputs


class Job(NamedTuple):
    line: str
    """The command, in the words of `Inputs.words`."""
    call: Callable[[int], object]
    """It takes the size."""
    size: int = 0
    """0 if the command has no work to multiply."""
    unit: str = ""
    before: Callable[[], object] = lambda: None


def winch(steps: int) -> evoboard.Problem:
    return evoboard.load_problem(WINCH, steps=steps)


def forget_baselines() -> None:
    choosing._CHOSEN.clear()


def search_jobs(inputs: Inputs) -> list[Job]:
    evolve, tune = (partial(each, seed=SEED, out="run") for each in (evoboard.evolve, evoboard.tune))
    distil = partial(evoboard.distil, teacher=TEACHER, seed=SEED, out="run")
    jobs = [
        Job("evolve WINCH --evaluations N", lambda n: evolve(WINCH, evaluations=n), 1000),
        Job("evolve KILN --evaluations N", lambda n: evolve(KILN, evaluations=n), 300),
        Job("evolve LIFT --evaluations N", lambda n: evolve(LIFT, evaluations=n), 500),
        Job(
            "evolve LIFT --generations 3 --population N",
            lambda n: evolve(LIFT, generations=3, population=n),
            200,
        ),
        Job("evolve DRYER --env-steps N", lambda n: evolve(DRYER, env_steps=n), 4000),
        Job("tune WINCH LIFTING --evaluations N", lambda n: tune(WINCH, LIFTING, evaluations=n), 1000),
        Job(
            "tune WINCH LAW --evaluations 300",
            lambda n: tune(WINCH, inputs("LAW", n), evaluations=300),
            30,
            "nodes",
        ),
        Job(
            "distil WINCH --teacher TEACHER --evaluations 200 --set steps=N",
            lambda n: distil(winch(n), evaluations=200),
            50,
        ),
        Job(
            "effort mux --baseline 0 --evaluations 2000 --runs N",
            lambda n: evoboard.effort("mux", n, seed=SEED, baseline=0, evaluations=2000),
            1,
        ),
        Job(
            "coevolve chase --generations 2 --population N",
            lambda n: evoboard.coevolve("chase", seed=SEED, generations=2, population=n, out="run"),
            100,
        ),
        Job("fit TABLE", lambda n: evoboard.fit(inputs("TABLE", n), seed=SEED), 500, "rows"),
        Job("fit WIDE", lambda n: evoboard.fit(inputs("WIDE", n), seed=SEED), 3, "columns"),
    ]
    return [each._replace(line=f"{each.line} --seed SEED") for each in jobs]


def program_jobs(inputs: Inputs) -> list[Job]:
    def show(nodes: int) -> object:
        return evoboard.formula(inputs("IMAGE", nodes)), evoboard.disassemble(inputs("IMAGE", nodes))

    return [
        Job("problems", lambda _: evoboard.problem_names()),
        Job("new arm", lambda _: evoboard.new("arm")),
        Job(
            "new heater --from STEP",
            lambda n: evoboard.new_from_log("heater", inputs("STEP", n)),
            600,
            "rows",
        ),
        Job(
            "identify SLIDER LOG",
            lambda n: evoboard.identify(SLIDER, inputs("LOG", n), out="run"),
            1000,
            "rows",
        ),
        Job(
            "baseline WINCH --set steps=N",
            lambda n: evoboard.review_baseline(winch(n)),
            50,
            before=forget_baselines,
        ),
        Job("audit WINCH LIFTING --set steps=N", lambda n: evoboard.audit(winch(n), LIFTING), 50),
        Job("audit WINCH LAW", lambda n: evoboard.audit(WINCH, inputs("LAW", n)), 100, "nodes"),
        Job("score WINCH LIFTING --cases N", lambda n: evoboard.score(WINCH, LIFTING, cases=n), 1000),
        Job("score DRYER AIR --cases N", lambda n: evoboard.score(DRYER, "AIR", cases=n), 30),
        Job(
            "compile WINCH LAW --simplify -o law.evb",
            lambda n: evoboard.compile(WINCH, inputs("LAW", n), simplify=True).save("law.evb"),
            100,
            "nodes",
        ),
        Job("show IMAGE", show, 500, "nodes"),
        Job(
            "export IMAGE -o law.h",
            lambda n: evoboard.export_controller(inputs("IMAGE", n), "law.h"),
            500,
            "nodes",
        ),
        Job(
            "report RUN -o page.html",
            lambda n: evoboard.report(inputs("RUN", n)).save("page.html"),
            10,
            "generations",
        ),
        Job(
            "report LIFTING --problem WINCH --set steps=N -o page.html",
            lambda n: evoboard.report(LIFTING, problem=winch(n)).save("page.html"),
            50,
        ),
        Job(
            "report LAW --problem WINCH -o page.html",
            lambda n: evoboard.report(inputs("LAW", n), problem=WINCH).save("page.html"),
            100,
            "nodes",
        ),
    ]


def board_jobs(inputs: Inputs) -> list[Job]:
    port, rig = inputs.port, "--port PORT --rig RIG"
    machine = {"port": port, "rig": RIG, "out": "run"}

    return [
        Job(
            "flash IMAGE --port virtual",
            lambda n: evoboard.flash(inputs("IMAGE", n), "virtual"),
            500,
            "nodes",
        ),
        Job(
            "score WINCH LIFTING --port PORT --cases N",
            lambda n: evoboard.score(WINCH, LIFTING, cases=n, port=port),
            20,
        ),
        Job(
            f"identify SLIDER {rig} --episodes N",
            lambda n: evoboard.identify(SLIDER, evoboard.record(SLIDER, episodes=n, **machine), out="run"),
            2,
        ),
        Job(
            f"evolve SLIDER {rig} --start-from FOLLOWING --seed SEED --episodes N",
            lambda n: evoboard.evolve_on_machine(
                SLIDER, episodes=n, start_from=[FOLLOWING], seed=SEED, **machine
            ),
            4,
        ),
        Job("board list", lambda _: evoboard.list_ports()),
        Job("board info --port PORT", lambda _: evoboard.board_info(port)),
        Job("board selftest --port PORT", lambda _: evoboard.self_test(port)),
        Job(f"board check {rig} --seconds 0", lambda _: evoboard.check_rig(port, RIG)),
        Job(
            f"board time FOLLOWING --problem SLIDER {rig}",
            lambda _: evoboard.time_controller(FOLLOWING, port, RIG, problem=SLIDER),
        ),
        Job(
            f"board run FOLLOWING --problem SLIDER {rig}",
            lambda _: evoboard.run_episode(FOLLOWING, port, RIG, problem=SLIDER),
        ),
        Job("board stop --port PORT", lambda _: evoboard.stop_board(port)),
        Job("board rollback --port PORT", lambda _: evoboard.rollback(port), before=inputs.flash_twice),
        Job("board uninstall --port PORT", lambda _: evoboard.uninstall(port), before=inputs.flash_twice),
        Job("demo", lambda _: (list(evoboard.demo()), evoboard.demo_swing_up())),
    ]


def jobs(inputs: Inputs) -> list[Job]:
    return [*program_jobs(inputs), *search_jobs(inputs), *board_jobs(inputs)]
