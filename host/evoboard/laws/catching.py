"""For a plant that starts beyond the reach of linear feedback: a law that holds it, and when to use that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoboard.baseline.law import Law, smoothing_name
from evoboard.baseline.linearisation import LinearModel
from evoboard.baseline.lqr import lqr_laws
from evoboard.baseline.survey import Survey
from evoboard.laws.anatomy import Anatomy
from evoboard.laws.expression import Factor
from evoboard.laws.samples import Samples
from evoboard_sim.dynamics import Dynamics
from evoboard_sim.evaluator import Images, Integers
from evoboard_sim.simulation import Simulation

CASES = 64
NEAREST, FARTHEST = 0.1, 3.0
"""How far from the goal the trial cases start, as shares of each state's size in step tests."""
HELD = 0.5
"""A case is held if it costs less than this share of what usual cases cost under the baseline."""
GAIN_CHARGE = 0.02
RIVALS = 4


@dataclass(frozen=True)
class Catch:
    laws: Sequence[str]
    """LQR designs, the one that holds from furthest away first."""
    signal: Factor
    """The one that best tells the goal from the starts."""
    at_goal: float
    at_starts: float
    """Its value at the goal, and its mean at the starts; of its magnitude, if it is 0 at the goal."""


def find_catch(
    simulation: Simulation,
    survey: Survey,
    model: LinearModel,
    anatomy: Anatomy,
    cases: Integers,
    usual_cost: float,
    rng: np.random.Generator,
) -> Catch | None:
    """None if no design holds the goal, or if one gets there by itself."""
    problem = simulation.problem
    filters = [smoothing_name(at) for at in range(len(problem.actuators))]
    designs = [each.without(*filters) for each in lqr_laws(problem, survey, model, rng)]
    if not designs or not anatomy.signals or not 0 < usual_cost < np.inf:
        return None
    images = Law.rough_images(designs)
    costs = simulation.evaluate(images, _near_the_goal(simulation, model, cases[:CASES], rng)).case_costs
    charges = 1 + GAIN_CHARGE * np.log1p([each.loop_gain(each.gains) for each in designs])
    order = np.argsort(np.minimum(costs, HELD * usual_cost).mean(axis=1) * charges, kind="stable")
    from_starts = simulation.evaluate(Images.of([images.image(order[0])]), cases[:CASES]).case_costs
    if (costs[order[0]] < HELD * usual_cost).mean() < 0.25 or from_starts.mean() < 1.2 * usual_cost:
        return None
    return Catch(
        [designs[at].program() for at in order[:RIVALS]], *_telling_signal(simulation, model, anatomy)
    )


def _near_the_goal(
    simulation: Simulation, model: LinearModel, cases: Integers, rng: np.random.Generator
) -> Integers:
    assert simulation.plant
    cases = cases.copy()
    distances = np.geomspace(NEAREST, FARTHEST, len(cases))[:, None]
    vectors = model.state + distances * model.sizes * rng.uniform(-1, 1, (len(cases), len(model.state)))
    states = simulation.plant.users_states(cases)
    names = np.array(Dynamics(simulation.problem).names)
    for name in dict.fromkeys(names[model.sizes > 0].tolist()):
        states[name] = vectors[:, names == name].reshape(states[name].shape)
    return cases


def _telling_signal(
    simulation: Simulation, model: LinearModel, anatomy: Anatomy
) -> tuple[Factor, float, float]:
    samples = anatomy.samples
    readings = {each.name: model.readings[at : at + 1] for at, each in enumerate(simulation.problem.sensors)}
    goal = Samples(readings, np.zeros(1), np.ones(1))

    def distance(signal: Factor) -> float:
        """By how many times its own spread the starts are off."""
        values = samples.value(signal)
        return float(
            np.abs(values[samples.seconds == 0] - goal.value(signal)).mean() / (values.std() or np.inf)
        )

    signal = max(anatomy.signals, key=distance)
    starts, at_goal = samples.value(signal)[samples.seconds == 0], float(goal.value(signal)[0])
    if abs(at_goal) < 0.01 * np.abs(starts).mean():
        return signal, 0.0, float(np.abs(starts).mean())
    return signal, at_goal, float(starts.mean())
