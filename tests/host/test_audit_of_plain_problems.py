"""A plain problem declares no target, and its cost may have any shape. Neither may fail a sound law."""

import math
from dataclasses import dataclass

import pytest

import evoboard
from evoboard import Actuator, Problem, Sensor
from evoboard.audits.auditor import Auditor
from evoboard.reports.comparison import Comparison
from evoboard_sim.engine.phases import Phase
from evoboard_sim.simulation import simulation_of


@dataclass
class Glide:
    x: float
    v: float
    squares: float = 0.0
    reward: float = 0.0


@dataclass
class Puck(Problem[Glide]):
    shape: str = "final"
    steps: int = 25
    goal: float = 0.0
    drag: float = 0.0
    wall: float = math.inf
    period, cases = 0.05, 8
    sensors = (Sensor("X", "m", -10, 10), Sensor("V", "m/s", -5, 5))
    actuators = (Actuator("FORCE", "N", -1, 1),)

    def start(self, rng, case):
        return Glide(*rng.uniform(-1, 1, 2) * [2, 0.5])

    def sense(self, state):
        return state.x, state.v

    def step(self, state, force):
        state.v += self.period * (force - self.drag * state.v)
        state.x += self.period * state.v
        state.squares += state.x**2
        state.reward += 1 / (1 + state.x**2)

    def done(self, state):
        return math.hypot(state.x, state.v) < self.goal or abs(state.x) > self.wall

    def cost(self, state):
        if self.shape == "final":
            return 2 * abs(state.x) + 1 + 100 * (abs(state.x) > self.wall)
        return state.squares if self.shape == "sum" else -state.reward


def audited(problem, law):
    auditor = Auditor(simulation_of(problem, 1), evoboard.compile(problem, "-3 * X - 3 * V"))
    return auditor.audit(evoboard.compile(problem, law), beside_baseline=False)


def doubts(audit):
    trials = ("usual cases", "doing the task", "other starts", "long run")
    return [each for each in audit.findings if each.trial in trials and each.outcome in ("warning", "failed")]


UNDERDAMPED = "-2 * X - 0.7 * V"


@pytest.mark.parametrize("shape", ["final", "sum", "reward"])
def test_a_case_too_short_to_reach_the_target_does_not_show_where_it_is(shape):
    assert not doubts(audited(Puck(shape), "-X - 1.5 * V"))
    assert "runaway" in audited(Puck(shape), "-abs(X) - V").faults


def test_a_goal_that_lies_beyond_a_usual_case_is_no_failure():
    audit = audited(Puck(steps=40, goal=0.1), UNDERDAMPED)
    assert not audit.exemption
    assert not doubts(audit)


def test_a_wall_that_lies_beyond_a_usual_case_is_a_failure():
    assert not audited(Puck(wall=9.0, drag=1.0), "0.5").passed
    assert not doubts(audited(Puck(wall=9.0, drag=1.0), "-X - V"))


def test_a_loop_that_its_limit_holds_back_is_slow_but_no_runaway():
    audit = audited(Puck(steps=200), UNDERDAMPED)
    assert audit.passed
    assert "It does come back" in doubts(audit)[0].text
    assert "runaway" in audited(Puck(steps=200), "-2 * X").faults


def test_a_steady_output_that_is_lucky_in_a_few_cases_proves_nothing():
    assert audited(Puck("sum", steps=60, drag=1.0), "-0.2 * X - 0.8 * V").passed


def test_a_swing_up_law_passes():
    law = "if X > 0.85 then -10 * Y - 2 * SPIN else SPIN * (15 * (1 - X) - SPIN * SPIN / 2)"
    pendulum = evoboard.load_problem("pendulum")
    assert not Auditor(simulation_of(pendulum, 1)).first_failure(evoboard.compile(pendulum, law))


def test_trials_that_begin_alike_do_not_disturb_each_other():
    image = evoboard.compile(Puck(), "-X - V - bounded_integral(X, -1, 1)").image
    shared, alone = (simulation_of(Puck(), 1) for _ in range(2))
    case = shared.cases(0, 1)[0]
    shared.run_trial(case, [Phase(20, image), Phase(30, stuck={"X": 5})])
    ours, theirs = (each.run_trial(case, [Phase(20, image), Phase(30)])[1] for each in (shared, alone))
    assert (ours.readings == theirs.readings).all()
    assert (ours.cells == theirs.cells).all()


def test_a_report_without_a_baseline_finds_what_the_audit_finds():
    problem = Puck("sum", steps=200)
    simulation, ringing = simulation_of(problem, 1), evoboard.compile(problem, "-2 * X")
    reported = Comparison.run(simulation, simulation.cases(0, 4), "unseen", ringing).audit()
    assert "runaway" in reported.faults
    assert reported.findings == evoboard.audit(problem, ringing, workers=1).findings
    assert reported.findings != Auditor(simulation).audit(ringing).findings
