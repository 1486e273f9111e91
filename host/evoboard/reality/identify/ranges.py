"""A problem's parameters, and how well it says that it knows them."""

from typing import Any

from evoboard_sim.machines import Vary
from evoboard_sim.problem import Problem
from evoboard_sim.recipe import Recipe, parameter


def declared_ranges(problem: Problem[Any]) -> dict[str, Vary]:
    declared = problem.control_task.robustness
    return {each.name: each for each in declared if isinstance(each, Vary)}


def reach(problem: Problem[Any], name: str) -> float:
    """How far either way the problem says that this parameter may be off; 0 if it does not say."""
    vary = declared_ranges(problem).get(name, Vary(name))
    return float(vary.share * abs(parameter(problem, name)) + vary.by)


def with_values(problem: Problem[Any], values: dict[str, float]) -> Problem[Any]:
    return Recipe(problem).make(**values)
