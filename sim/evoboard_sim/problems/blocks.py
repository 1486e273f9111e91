from dataclasses import dataclass

import numpy as np

from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Action, Sensor
from evoboard_sim.problem import Problem

MOVE_TO_STACK, MOVE_TO_TABLE = 1, 2
BLOCKS, CASES = 9, 166
# Programs use 0 for NIL and 1 for T, so the blocks are numbered from 2, in the goal's order from the bottom.
NIL, FIRST, LAST = 0, 2, BLOCKS + 1


@dataclass
class State:
    stack: int = 0
    """Four bits a block, the top one lowest."""
    stacked: int = 0
    """Bit b is set while block b is in the stack."""
    height: int = 0
    correct: int = 0
    moves: int = 0
    acted: bool = False
    finished: bool = False

    def push(self, block: int) -> None:
        self.correct += self.correct == self.height and block == FIRST + self.height
        self.stack = self.stack << 4 | block
        self.stacked |= 1 << block
        self.height += 1

    def pop(self) -> None:
        self.stacked ^= 1 << (self.stack & 15)
        self.stack >>= 4
        self.height -= 1
        self.correct = min(self.correct, self.height)


@dataclass
class Blocks(Problem[State]):
    """Stack nine lettered blocks to spell UNIVERSAL, from any start, in one pass of the program.

    Source: Koza 1992, section 18.1, reconstructed from M. Herrmann's lecture notes (Edinburgh, 2011).
    The make-up of the cases, the meaning of MT and the limits on DU are unconfirmed.
    Sensors: CS, the top of the stack; TB, the highest correct block; NN, the one needed on it. 0 is none.
    Actions: MS stacks its argument if that is on the table; MT unstacks the top block if its argument
    is anywhere in the stack. Each gives 1 if it moved a block, else 0.
    Score: cases that end at the goal. Each move adds `move_cost` to the cost; 0.01 rewards short plans.
    Start: 10 correct stacks, 8 with one wrong block on top, and 148 random ones with more on top.
    End: the program's end.
    """

    move_cost: float = 0.0
    steps: int = 1000
    cases: int = CASES

    sensors = (
        *(Sensor(name, "block", NIL, LAST) for name in ("CS", "TB", "NN")),
        Sensor("ACTED", type="flag", hidden=True),
    )
    actions = tuple(Action(name, takes_argument=True, result="ACTED") for name in ("MS", "MT"))
    marks_passes = True
    score_unit = "solved"
    higher_is_better = True
    functions = "DU NOT EQ"
    reference = "(EQ (DU (MT CS) (NOT CS)) (DU (MS NN) (NOT NN)))"

    def __post_init__(self) -> None:
        if not 0 <= self.move_cost < 1 / (2 * BLOCKS):
            raise EvoboardError("move_cost must be from 0 to 0.055, or failing is cheaper than restacking")
        # Where moves count, stacking every case is not yet the end of the search.
        self.perfect_hits = None if self.move_cost else 1

    def start(self, rng: np.random.Generator, case: int) -> State:
        case %= CASES
        if case <= BLOCKS:
            correct, above = case, 0
        elif case < 2 * BLOCKS:
            correct, above = case - BLOCKS - 1, 1
        else:
            correct = int(rng.integers(BLOCKS - 1))
            above = int(rng.integers(2, BLOCKS - correct + 1))
        rest = list(range(FIRST + correct, LAST + 1))
        while above and rest[0] == FIRST + correct:
            rng.shuffle(rest)
        state = State()
        for block in [*range(FIRST, FIRST + correct), *rest[:above]]:
            state.push(block)
        return state

    def sense(self, state: State) -> tuple[int, int, int, bool]:
        top_correct = FIRST + state.correct - 1 if state.correct else NIL
        needed = FIRST + state.correct if state.correct < BLOCKS else NIL
        return state.stack & 15, top_correct, needed, state.acted

    def step(self, state: State, action: int, argument: float) -> None:
        state.finished, state.acted = action == 0, False
        if action and FIRST <= argument <= LAST:
            block = int(argument)
            state.acted = bool(state.stacked >> block & 1) == (action == MOVE_TO_TABLE)
            state.moves += state.acted
            if state.acted and action == MOVE_TO_STACK:
                state.push(block)
            elif state.acted:
                state.pop()

    def done(self, state: State) -> bool:
        return state.finished

    def cost(self, state: State) -> float:
        return 1 - self.hits(state) + self.move_cost * state.moves

    def raw(self, state: State) -> float:
        return self.hits(state)

    def hits(self, state: State) -> int:
        return state.finished and state.correct == BLOCKS
