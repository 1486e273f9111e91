"""What cannot be compiled, or would raise in Python, is reported with file, line and remedy."""

import inspect
import math
import random
from dataclasses import dataclass, field

import numpy as np
import pytest

from evoboard_sim import EvoboardError
from snippets import run_compiled

TABLE = [1, 2, 3]


@dataclass
class State:
    x: float
    i: int
    values: list[float]
    spare: list[float] = field(default_factory=lambda: [0.0] * 3)


STATES = [State(0.5 * i, i, [1.0, 2.0, 3.0]) for i in range(5)]


def countdown(i):
    return countdown(i - 1) if i else 0  # write a loop


def tries(s):
    try:  # use assignment, if, for, while and return
        return s.x
    finally:
        pass


def changes_a_table(s):
    TABLE[0] = s.i  # make this a field of the state


def reshapes(s):
    s.spare = [1.0, 2.0]  # assign one like the first


def endless(s):
    while s.x > 1:  # the loop did not end
        s.i += 1


def asserts(s):
    assert s.i < 4, "too far"  # too far


def raises(s):
    if s.i == 4:
        raise ValueError("too far")  # raised ValueError('too far')


def past_the_end(s):
    return s.values[s.i]  # index out of range for 3 items


def before_a_table(s):
    return TABLE[-s.i]  # index out of range for 3 items


def float_index(s):
    return s.values[s.x]  # convert it with int()


def divides_by_zero(s):
    return 1 // s.i  # integer division by zero


def draws(s):
    return random.random()  # from a Noise in the state


def draws_in_python(s):
    return random.uniform(0, 1)  # from a Noise in the state


def draws_with_numpy(s):
    return np.random.normal()  # from a Noise in the state


def rare_function(s):
    return math.erf(s.x)  # write it as a function of your own


def formats(s):
    return f"{s.x}"  # use numbers, lists, arrays and objects


def misspells(s):
    return s.z  # there is no field 'z'


def recurses(s):
    return countdown(s.i)


def forgetful(i):
    if i:
        return 1.0


def adds_to_none(s):
    return forgetful(s.i) + 1  # NoneType


def stores_none(s):
    s.x = forgetful(s.i)  # return on every path


def unbound(s):
    if s.i:
        force = 7.0
    return force  # 'force' has not been given a value


def changes_what_is_shared(s):
    s.values = TABLE
    s.values[0] = s.x  # give each its own


def changes_what_was_shared(s):
    first = s.values
    s.spare = s.values
    s.values = [0.0] * 3
    second = s.spare
    s.spare = [0.0] * 3
    second[0] = s.x  # give each its own
    return first[0]


def cuts_off_a_fraction(s):
    np.array([0, 0])[0] = s.x  # make it of floats


def uses_up_a_generator(s):
    doubles = (2 * v for v in s.values)
    return sum(doubles) + sum(doubles)  # make it a list


def prints(s):
    print(s.x)  # print() is not compiled


MISTAKES = [
    tries, changes_a_table, reshapes, endless, asserts, raises, past_the_end, before_a_table, float_index,
    divides_by_zero, draws, draws_in_python, draws_with_numpy, rare_function, formats, misspells, recurses,
    adds_to_none, stores_none, unbound, changes_what_is_shared, cuts_off_a_fraction, uses_up_a_generator,
    prints, changes_what_was_shared,
]  # fmt: skip


@pytest.mark.parametrize("in_lanes", [True, False], ids=["lanes", "scalar"])
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_error_names_the_line_and_says_what_its_comment_says(mistake, in_lanes):
    def step(s):
        mistake(s)
        return (0,)

    lines, first = inspect.getsourcelines(countdown if mistake is recurses else mistake)
    number, line = next((number, line) for number, line in enumerate(lines, first) if "  # " in line)
    with pytest.raises(EvoboardError) as raised:
        run_compiled(step, STATES, 1, in_lanes)
    assert str(raised.value).startswith(f"{__file__}, line {number}: ")
    assert line.split("  # ")[1].strip() in str(raised.value)


@pytest.mark.parametrize(
    ("states", "remedy"),
    [
        ([State(0.0, 0, [1.0])] * 20 + [State(0.0, 0.5, [1.0])], "annotate it float"),
        ([State(0.0, 0, [1.0])] * 20 + [State("fast", 0, [1.0])], "x must be a number"),
        ([State(0.0, 0, [1.0])] * 20 + [State(0.0, 0, [1.0, 2.0])], "use one length"),
        ([State(0.0, 0, [1.0]), State(0.0, 0, [1.0, 2.0])], "use one length"),
        ([State(0.0, 0, {1.0}), State(0.0, 0, {2.0})], "values is a set"),
    ],
)
def test_a_start_that_cannot_be_laid_out_is_refused(states, remedy):
    def step(s):
        return (len(s.values),)

    with pytest.raises(EvoboardError, match=rf"\.py, line \d+: .*{remedy}"):
        run_compiled(step, states, 1, in_lanes=False)


@pytest.mark.parametrize("in_lanes", [True, False], ids=["lanes", "scalar"])
@pytest.mark.parametrize("least", [-1, 3])
def test_a_list_that_is_left_longer_is_refused(least, in_lanes):
    def step(s):
        if s.i > least:
            s.values.append(1.0)
        return (0,)

    with pytest.raises(EvoboardError, match=r"\.py, line \d+: .*first length again"):
        run_compiled(step, STATES, 1, in_lanes)
