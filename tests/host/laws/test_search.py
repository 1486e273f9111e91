"""Whole searches for laws."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import evoboard
from evoboard import EvoboardError
from evoboard.compiling import hazards
from evoboard.laws import children
from evoboard.laws.expression import Expression, Sum
from evoboard.laws.jobs import Job
from evoboard.laws.preparing import breeds_laws, law_context
from evoboard.laws.review import Review
from evoboard.search.breeder import Breeder
from evoboard.search.loop import Search
from evoboard.search.settings import make_settings
from evoboard.trees.language import Language
from evoboard.tuning.trainer import Work
from evoboard_sim.simulation import simulation_of
from small_machines import Slider, WeakPendulum

QUICK = {"cases": 48, "validation_cases": 100, "test_cases": 100}


def context_for(problem, **changes):
    simulation = simulation_of(problem, 1)
    return law_context(simulation, Breeder(problem, make_settings(problem, **changes)), simulation, 0)


@pytest.mark.parametrize(
    ("problem", "changes", "expected"),
    [
        (Slider(), {}, True),
        (Slider(), {"population": 40, "islands": 2, "max_bytes": 60}, True),
        (Slider(), {"adfs": (2,)}, False),
        (Slider(), {"functions": "MIN MAX"}, False),
        (Slider(), {"form": "tree"}, False),
        ("pendulum", {}, True),
        ("ant", {}, False),
        ("lizard", {}, True),
        ("arm", {}, True),
        ("quartic", {}, False),
    ],
)
def test_which_problems_get_laws(problem, changes, expected):
    problem = evoboard.load_problem(problem) if isinstance(problem, str) else problem
    assert breeds_laws(problem, make_settings(problem, **changes)) == expected


def test_an_angle_a_goal_and_a_mirror_image_are_found_from_the_plant():
    stock = context_for(WeakPendulum(), cases=64).stock
    signals = [Expression([Sum.of(each)]).text() for each in stock.anatomy.signals]
    assert [each.split()[0] for each in signals] == ["(SIN", "(COS", "SPIN"]
    assert len(stock.anatomy.wrapped_angles) == 1
    assert abs(stock.anatomy.mirror["ANGLE"]) == pytest.approx(math.pi, abs=0.01)
    assert stock.catch.laws


def test_a_pendulum_is_swung_up_and_held_where_the_baseline_cannot():
    problem = WeakPendulum()
    result = evoboard.evolve(problem, seed=0, evaluations=25_000, workers=1, max_bytes=400, test_cases=100)
    simulation = simulation_of(problem, 1)
    ends = [
        simulation.record(result.controller.image, case, 200).states["angle"][-30:]
        for case in simulation.cases(5, 20)
    ]
    assert (np.cos(ends).max(axis=1) < -0.99).sum() >= 19
    assert result.test.cost < 0.8 * result.baseline_score.cost
    assert result.audit.passed
    assert not hazards(Language.of(problem), result.controller.program)


def test_the_first_generation_is_already_as_good_as_the_baseline():
    result = evoboard.evolve(Slider(), seed=0, generations=1, workers=1, **QUICK)
    assert result.test.cost <= result.baseline_score.cost


@dataclass
class SpeedLimited(Slider):
    """A linear law that is quick near the target is too fast far from it."""

    def penalty(self, state, force):
        return abs(state.x - state.target) + 10 * max(abs(state.v) - 0.8, 0)


def test_saturations_beat_the_baseline_in_the_first_generation_that_is_bred():
    result = evoboard.evolve(SpeedLimited(), seed=0, generations=2, max_bytes=400, workers=1, **QUICK)
    assert "TANH" in result.best.controller.program
    assert result.test.cost < 0.95 * result.baseline_score.cost


def test_workers_and_resuming_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(children, "EVALUATIONS_ALONE", 0)
    done_elsewhere = []
    elsewhere = children.Workers._elsewhere

    def once_started(workers, number, *job):
        workers._processes[number][1].result()
        done_elsewhere.append(elsewhere(workers, number, *job))
        return done_elsewhere[-1]

    monkeypatch.setattr(children.Workers, "_elsewhere", once_started)
    settings = {"seed": 3, "population": 32, **QUICK, "cases": 6}
    unbroken = evoboard.evolve(Slider(), generations=4, workers=2, **settings)
    evoboard.evolve(Slider(), generations=2, workers=1, out=tmp_path, **settings)
    resumed = evoboard.evolve(Slider(), generations=4, workers=1, out=tmp_path, resume=True)
    assert any(done_elsewhere)
    assert (resumed.evaluations, resumed.front) == (unbroken.evaluations, unbroken.front)


@pytest.mark.parametrize("evaluations", [1, 30, 1234])
def test_a_budget_of_evaluations_is_kept_exactly(evaluations):
    assert evoboard.evolve(Slider(), seed=0, evaluations=evaluations, **QUICK).evaluations == evaluations


def test_a_budget_of_steps_is_kept_within_one_generation_of_a_tuner():
    result = evoboard.evolve(Slider(), seed=0, env_steps=500_000, workers=1, **QUICK)
    assert result.stopped == "env_steps"
    assert 500_000 <= result.env_steps < 550_000


@pytest.mark.parametrize("form", ["law", "tree"])
def test_max_bytes_holds_for_the_whole_front(form):
    result = evoboard.evolve(Slider(), seed=0, evaluations=9000, max_bytes=40, form=form, workers=1, **QUICK)
    assert max(len(each.controller.image) for each in (*result.front, result.best)) <= 40
    assert result.test.cost < 0.6 * evoboard.score(Slider(), "0", cases=100).cost


def test_a_run_that_nothing_fitted_says_so_and_goes_on_with_a_higher_limit(tmp_path):
    options = {"seed": 0, "workers": 1, "out": tmp_path, **QUICK}
    with pytest.raises(evoboard.NothingPassed, match="more than 26 bytes"):
        evoboard.evolve(Slider(), max_bytes=26, generations=1, **options)
    for call in (evoboard.report, evoboard.load_controller):
        with pytest.raises(EvoboardError, match=r"rejected\.evb"):
            call(tmp_path)
    assert evoboard.evolve(Slider(), max_bytes=60, evaluations=1500, resume=True, **options).audit.passed


@dataclass
class Treacherous(Slider):
    """One start in two hundred is so fast that only a firm law stops it."""

    def initial(self, rng):
        state = super().initial(rng)
        state.v = 3.4 * (rng.random() < 0.005)
        return state


class Lenient:
    def exemption(self, controller):
        return "none is needed"


def test_rare_failures_join_the_training_cases():
    context = context_for(Treacherous())
    search = Search.begin(context, 0)
    [island] = search.islands
    island.population = island.front = context.scored(["(- (* 0.5 (- TARGET X)) (* 0.5 V))"])
    [hunted] = Review(context, Lenient()).finished(search).islands
    assert context.for_island(hunted).failures(hunted.front, 0)
    assert set(context.for_island(hunted).failures(hunted.front, 0)) >= set(hunted.hard[:4])
    assert not island.hard


def test_the_hunt_meets_the_ends_of_the_ranges_more_often_than_training_does():
    context = context_for(problem := Slider())
    name, (low, high) = list(problem.wiring.ranges.items())[-1]
    shares = (context.evaluator.plant.states(context.all_cases)["machine"][name] - low) / (high - low)
    is_near_an_end = np.abs(shares - 0.5) > 0.4
    assert np.abs(shares - 0.5).max() <= 0.5
    assert is_near_an_end[: context.ordinary_cases].mean() == pytest.approx(0.2, abs=0.03)
    assert is_near_an_end[context.ordinary_cases :].mean() > 0.5


@pytest.mark.parametrize(("rival", "growth"), [("(- SPIN2 (* 1.1 SPIN1))", 2), ("0", 1)])
def test_cases_double_only_if_luck_decides_between_the_leaders(rival, growth):
    context = context_for(evoboard.load_problem("acrobot"))
    search = Search.begin(context, 0)
    [island] = search.islands
    island.population = context.scored(["(- SPIN2 SPIN1)", rival])
    island.front, island.age, island.stalled, island.generations = island.population.front(), 12, 3, 12
    Review(context, Lenient()).after_generations(search, 1)
    assert context.for_island(search.islands[0]).usual_cases == growth * context.first_cases


def test_a_branch_that_is_never_taken_is_dropped():
    context = context_for(Slider(), cases=8)
    parent = "(IFLTE X 50 (- (* 4 (- TARGET X)) (* 2 V)) (* 3 V))"
    jobs = [Job("smaller child", seed, 4, parent, parent) for seed in range(6)]
    laws = [children.raise_child(context, job, Work(200, math.inf)).laws for job in jobs]
    assert any("IFLTE" not in each.formulas[-1] and "TARGET" in each.formulas[-1] for each in laws)


def test_a_law_of_which_only_the_sign_counts_has_a_term_without_a_gain():
    context = context_for(evoboard.load_problem("acrobot"), cases=8)
    [formula] = children.raise_child(context, Job("linear founder", 0, 4), Work(300, math.inf)).laws.formulas
    assert [term.is_tuned for term in Expression.read(formula, 1).outputs[0].terms].count(False) == 1


def test_laws_are_bred_on_a_board():
    settings = {"seed": 1, "evaluations": 40, "workers": 1, **QUICK, "cases": 2}
    result = evoboard.evolve(Slider(steps=40), port="virtual", **settings)
    assert result.evaluations == 40
    assert result.test.cost <= result.baseline_score.cost


@dataclass
class WithOwnPrimitives(Slider):
    functions = "+ - *"
    primitives = ("root(a) = sign(a) * sqrt(abs(a))", "reach = root(TARGET - X)")


def test_own_primitives_are_bred_with_and_can_be_written():
    problem = WithOwnPrimitives()
    written_out = evoboard.compile(
        Slider(), "3 * (sign(TARGET - X) * sqrt(abs(TARGET - X))) - sign(V) * sqrt(abs(V))"
    )
    controller = evoboard.compile(problem, "3 * reach - root(V)")
    assert controller(X=0.2, V=-0.5, TARGET=1) == pytest.approx(
        written_out(X=0.2, V=-0.5, TARGET=1), abs=1e-3
    )
    result = evoboard.evolve(problem, seed=0, evaluations=8000, workers=1, max_bytes=200, **QUICK)
    assert any("# root(a) =" in evoboard.formula(each.controller) for each in result.front)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("x / 2", "write it like"),
        ("abs(a) = a", "already a ABS"),
        ("half(a) = b / 2", "B is not known"),
        ("half(a, a) = a", "one name"),
        ("low(a) = clip(a, 1)", "takes 3 arguments"),
    ],
)
def test_a_wrong_primitive_is_named(definition, message):
    problem = Slider()
    problem.primitives = (definition,)
    with pytest.raises(EvoboardError, match=f"primitives, in .*{message}"):
        evoboard.compile(problem, "X")


def test_islands_keep_to_a_budget_that_is_less_than_a_generation():
    result = evoboard.evolve("pendulum", islands=2, evaluations=600, seed=1, workers=1)
    assert result.evaluations == 600
    assert not result.is_repeatable
