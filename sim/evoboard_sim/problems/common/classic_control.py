"""What the compiled twins of Gymnasium's classic control tasks share."""

from typing import Protocol, TypeVar

from evoboard_sim.problem import Problem

FUNCTIONS = "+ - * % MIN MAX ABS IFLTZ"
RANDOM_CONSTANTS = (-2.0, 2.0)


class Rewarded(Protocol):
    reward: float


State = TypeVar("State", bound=Rewarded)


class Twin(Problem[State]):
    """The raw score is Gymnasium's return. All twins offer the same primitives."""

    best_return = 0.0
    """No episode earns more, so cost is never negative."""
    cases = 100
    score_unit = "reward"
    higher_is_better = True
    functions = FUNCTIONS
    random_constants = RANDOM_CONSTANTS

    def cost(self, state: State) -> float:
        return self.best_return - state.reward

    def raw(self, state: State) -> float:
        return state.reward


def clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
