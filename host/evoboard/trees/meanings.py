"""What each primitive means to a reader: how it is written, in words, in floats and in SymPy."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evoboard.trees.primitives import LOOP_TURNS, MAX_ARITY, SIGMA_TERMS, VARIABLES
from evoboard_sim.interface import Interface

Values = NDArray[np.float64]
PLACEHOLDERS = "abcdefgh"


@dataclass(frozen=True)
class Meaning:
    written: str
    """Infix, with a, b, c and so on for the arguments."""
    words: str
    floats: Callable[..., Any] | None = None
    """Takes the arguments' values. `floats.py` runs those without: they have memory, or order effects."""
    symbolic: Callable[..., Any] | None = None
    """Takes the `sympy` module, then the arguments. A filter without one is an undefined function."""
    update: Callable[..., Any] | None = None
    """A filter's value, from its `Past`, the period and the arguments' values."""
    tested: int | None = None
    """A conditional's test takes so many arguments. `floats` and `symbolic` are then that test."""

    @property
    def arity(self) -> int:
        return len({*re.findall(r"\b[a-h]\b", self.written)})


@dataclass(frozen=True)
class Past:
    """A filter's last tick. Before the first, its value and argument were 0."""

    value: Values
    argument: Values
    exists: bool


def _piecewise(sp: Any, test: Any, yes: Any = 1, no: Any = 0) -> Any:
    return sp.Piecewise((yes, test), (no, True))


def _clip(value: Values, low: Values, high: Values) -> Values:
    return np.minimum(np.maximum(value, low), high)


def _sequence(count: int) -> Meaning:
    return Meaning(
        "; ".join(PLACEHOLDERS[:count]),
        "Each in turn; the value of the last",
        lambda *steps: steps[-1],
        lambda sp, *steps: steps[-1],
    )


NUMERIC = {
    "+": Meaning("a + b", "The sum", np.add, lambda sp, a, b: a + b),
    "-": Meaning("a - b", "The difference", np.subtract, lambda sp, a, b: a - b),
    "*": Meaning("a * b", "The product", np.multiply, lambda sp, a, b: a * b),
    "%": Meaning(
        "a / b",
        "The quotient, and 1 where b is 0",
        lambda a, b: np.where(b == 0, 1, a / b),
        lambda sp, a, b: _piecewise(sp, sp.Ne(b, 0), a / b, 1),
    ),
    "AQ": Meaning(
        "aq(a, b)",
        "a / sqrt(1 + b^2): a quotient that stays smooth near 0",
        lambda a, b: a / np.hypot(1, b),
        lambda sp, a, b: a / sp.sqrt(1 + b**2),
    ),
    "GT": Meaning(
        "sign(a - b)",
        "1 if a is above b, else -1",
        lambda a, b: np.where(a > b, 1, -1),
        lambda sp, a, b: _piecewise(sp, a > b, 1, -1),
    ),
    "MIN": Meaning("min(a, b)", "The smaller", np.minimum, lambda sp, a, b: sp.Min(a, b)),
    "MAX": Meaning("max(a, b)", "The larger", np.maximum, lambda sp, a, b: sp.Max(a, b)),
    "CLIP": Meaning(
        "clip(a, b, c)", "a, kept between b and c", _clip, lambda sp, a, b, c: sp.Min(sp.Max(a, b), c)
    ),
    "WRAP": Meaning(
        "wrap(a)",
        "The angle a, brought between -pi and pi by whole turns",
        lambda a: (a + np.pi) % (2 * np.pi) - np.pi,
        lambda sp, a: a - 2 * sp.pi * sp.floor((a + sp.pi) / (2 * sp.pi)),
    ),
    "NEG": Meaning("-a", "The negative", np.negative, lambda sp, a: -a),
    "ABS": Meaning("abs(a)", "The magnitude", np.abs, lambda sp, a: sp.Abs(a)),
    "SIG": Meaning(
        "sign(a)",
        "1 if a is above 0, else -1",
        lambda a: np.where(a > 0, 1, -1),
        lambda sp, a: _piecewise(sp, a > 0, 1, -1),
    ),
    "FLOOR": Meaning("floor(a)", "a rounded down", np.floor, lambda sp, a: sp.floor(a)),
    "SQ": Meaning("a^2", "The square", np.square, lambda sp, a: a**2),
    "CUB": Meaning("a^3", "The cube", lambda a: a**3, lambda sp, a: a**3),
    "SRT": Meaning(
        "sqrt(abs(a))",
        "The square root of the magnitude",
        lambda a: np.sqrt(np.abs(a)),
        lambda sp, a: sp.sqrt(sp.Abs(a)),
    ),
    "SIN": Meaning("sin(a)", "The sine of a radians", np.sin, lambda sp, a: sp.sin(a)),
    "COS": Meaning("cos(a)", "The cosine of a radians", np.cos, lambda sp, a: sp.cos(a)),
    "TANH": Meaning("tanh(a)", "a near 0, levelling off at -1 and 1", np.tanh, lambda sp, a: sp.tanh(a)),
    "EXP": Meaning("exp(a)", "e to the power a", np.exp, lambda sp, a: sp.exp(a)),
    "RLOG": Meaning(
        "log(abs(a))",
        "The natural logarithm of the magnitude, and 0 where a is 0",
        lambda a: np.where(a == 0, 0, np.log(np.abs(a))),
        lambda sp, a: _piecewise(sp, sp.Ne(a, 0), sp.log(sp.Abs(a)), 0),
    ),
    "ATG": Meaning(
        "atan2(a, b)",
        "The angle of the point x = b, y = a, in radians",
        # Adding 0 turns -0 into 0, which fixed point cannot tell apart.
        lambda a, b: np.arctan2(a + 0.0, b + 0.0),
        lambda sp, a, b: _piecewise(sp, sp.Ne(sp.Abs(a) + sp.Abs(b), 0), sp.atan2(a, b), 0),
    ),
    "ACOS": Meaning(
        "acos(a)",
        "The angle whose cosine is a, with a kept between -1 and 1",
        lambda a: np.arccos(np.clip(a, -1, 1)),
        lambda sp, a: sp.acos(sp.Min(sp.Max(a, -1), 1)),
    ),
    "SREXPT": Meaning(
        "pow(abs(a), b)",
        "The magnitude of a to the power b; where a is 0, it is 0 unless b is 0 too",
        lambda a, b: np.where(a == 0, b == 0, np.abs(a) ** b),
        lambda sp, a, b: _piecewise(sp, sp.Ne(a, 0), sp.Abs(a) ** b, _piecewise(sp, sp.Eq(b, 0))),
    ),
    "AND": Meaning("min(a, b)", "Above 0 if both are", np.minimum, lambda sp, a, b: sp.Min(a, b)),
    "OR": Meaning("max(a, b)", "Above 0 if either is", np.maximum, lambda sp, a, b: sp.Max(a, b)),
    "NOT": Meaning(
        "not a > 0", "0 if a is above 0, else 1", lambda a: a <= 0, lambda sp, a: _piecewise(sp, a <= 0)
    ),
    "LT": Meaning("a < b", "1 if a is below b, else 0", np.less, lambda sp, a, b: _piecewise(sp, a < b)),
    "EQ": Meaning(
        "a == b", "1 if a equals b, else 0", np.equal, lambda sp, a, b: _piecewise(sp, sp.Eq(a, b))
    ),
    "IF": Meaning(
        "if a > 0 then b else c", "b if a is above 0, else c", lambda a: a > 0, lambda sp, a: a > 0, tested=1
    ),
    "IFLTZ": Meaning(
        "if a < 0 then b else c", "b if a is below 0, else c", lambda a: a < 0, lambda sp, a: a < 0, tested=1
    ),
    "IFLTE": Meaning(
        "if a <= b then c else d",
        "c if a is at most b, else d",
        np.less_equal,
        lambda sp, a, b: a <= b,
        tested=2,
    ),
    **{f"PROGN{count}": _sequence(count) for count in range(2, MAX_ARITY + 1)},
    "DU": Meaning(
        "du(a, b > 0)", f"Repeats a until the test holds; 1, or 0 if cut off after {LOOP_TURNS} turns"
    ),
    "SIGMA": Meaning("sigma(a)", f"The sum of a for INDEX from 0 to {SIGMA_TERMS - 1}"),
    "INDEX": Meaning("INDEX", "The number of the term in a sigma"),
    **{f"M{n}": Meaning(f"M{n}", "A variable, which starts at 0") for n in range(VARIABLES)},
    **{f"SET-M{n}": Meaning(f"set_m{n}(a)", f"Stores a in M{n}, and is a") for n in range(VARIABLES)},
    "DELAY": Meaning("delay(a)", "a one tick ago; 0 at first", update=lambda past, period, a: past.argument),
    "INTEGRAL": Meaning(
        "integral(a)",
        "The running sum of a times the period",
        update=lambda past, period, a: past.value + a * period,
    ),
    "BOUNDED-INTEGRAL": Meaning(
        "bounded_integral(a, b, c)",
        "The integral of a, which stops at b and at c, so that it cannot wind up",
        update=lambda past, period, a, b, c: _clip(past.value + a * period, b, c),
    ),
    "DERIVATIVE": Meaning(
        "derivative(a)",
        "The change of a per second since the last tick; 0 at first",
        update=lambda past, period, a: (a - past.argument) / period if past.exists else 0,
    ),
    "LOWPASS": Meaning(
        "lowpass(a, b)",
        "a smoothed with a time constant of b seconds, starting from 0",
        update=lambda past, period, a, b: past.value + (a - past.value) * period / (np.abs(b) + period),
    ),
    "CAPSULE": Meaning("a", "a, which the search moves whole or not at all", lambda a: a, lambda sp, a: a),
}

# In floats a value is one Boolean case, 0 or 1.
BOOLEAN = {
    "AND": Meaning("a and b", "Both", np.logical_and, lambda sp, a, b: sp.And(a, b)),
    "OR": Meaning("a or b", "Either, or both", np.logical_or, lambda sp, a, b: sp.Or(a, b)),
    "XOR": Meaning("xor(a, b)", "Either, but not both", np.logical_xor, lambda sp, a, b: sp.Xor(a, b)),
    "NOT": Meaning("not a", "The opposite", np.logical_not, lambda sp, a: sp.Not(a)),
    "NAND": Meaning("nand(a, b)", "Not both", lambda a, b: a * b == 0, lambda sp, a, b: sp.Nand(a, b)),
    "NOR": Meaning("nor(a, b)", "Neither", lambda a, b: a + b == 0, lambda sp, a, b: sp.Nor(a, b)),
    "IF": Meaning("if a then b else c", "b if a holds, else c", np.where, lambda sp, *abc: sp.ITE(*abc)),
    "CAPSULE": NUMERIC["CAPSULE"],
}
_WITHOUT_ARGUMENTS = {name for name, meaning in NUMERIC.items() if meaning.written == name}


def is_boolean(interface: Interface) -> bool:
    return any(each.wrapper == "bits" for each in interface.actuators)


def meanings_for(interface: Interface) -> dict[str, Meaning]:
    """The primitives of this interface's programs, without those that its own names hide."""
    own = {action.name for action in interface.actions}
    # A sensor takes no arguments, so it hides only a primitive that takes none.
    own |= {each.name for each in interface.sensors if each.name in _WITHOUT_ARGUMENTS and not each.hidden}
    table = BOOLEAN if is_boolean(interface) else NUMERIC
    return {name: meaning for name, meaning in table.items() if name not in own}
