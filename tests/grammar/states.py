"""The fields that a random program's state may have, and their start values."""

import random
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from grammar.parts import Body, Heavy, Light


class Draw(random.Random):
    """Odd cases draw halves, so that ties and zeros occur."""

    def __init__(self, seed, case, field):
        super().__init__(f"{seed} {case} {field}")
        self.in_halves = case % 2

    def number(self):
        return self.randint(-4, 4) / 2 if self.in_halves else self.uniform(-3, 3)

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def bodies(self, *classes):
        return [cls(*self.numbers(2)) for cls in classes]


class Field(NamedTuple):
    annotation: str
    start: Callable[[Draw], object]
    parts: tuple[str, ...] = ("",)
    """What follows the field's name to reach each of its numbers."""


def array_field(*shape):
    parts = tuple(str(list(index)) for index in np.ndindex(shape))
    return Field("np.ndarray", lambda draw: np.array(draw.numbers(len(parts))).reshape(shape), parts)


ITEMS = ("[0]", "[1]", "[2]")
BODY_PARTS = tuple(item + name for item in ITEMS for name in (".m", ".v"))
MIXED = (Body, Heavy, Light)
FIELDS = {
    "x": Field("float", Draw.number),
    "y": Field("float", Draw.number),
    "z": Field("float", Draw.number),
    "i": Field("int", lambda draw: draw.randint(-5, 5)),
    "j": Field("int", lambda draw: draw.randint(-3, 3)),
    "n": Field("int", lambda draw: draw.randint(0, 3)),
    "flag": Field("bool", lambda draw: draw.random() < 0.5),
    "u": Field("list[float]", lambda draw: draw.numbers(3), ITEMS),
    "w": Field("list[float]", lambda draw: draw.numbers(3), ITEMS),
    "span": Field("tuple[float, float]", lambda draw: tuple(draw.numbers(2)), ITEMS[:2]),
    "rows": Field(
        "list[list[float]]",
        lambda draw: [draw.numbers(3), draw.numbers(3)],
        tuple(row + item for row in ITEMS[:2] for item in ITEMS),
    ),
    "line": Field("deque", lambda draw: deque(draw.numbers(3), maxlen=3), ITEMS),
    "queue": Field("deque", lambda draw: deque(draw.numbers(3)), ITEMS),
    "p": array_field(3),
    "q": array_field(3),
    "M": array_field(3, 3),
    "W": array_field(2, 3),
    "counts": Field("np.ndarray", lambda draw: np.array(draw.choices(range(-3, 4), k=3)), ITEMS),
    "lead": Field("Body", lambda draw: Body(*draw.numbers(2)), (".m", ".v")),
    "tail": Field("Body", lambda draw: Body(*draw.numbers(2)), (".m", ".v")),
    "train": Field("list[Body]", lambda draw: draw.bodies(Body, Body, Body), BODY_PARTS),
    "mixed": Field("list[Body]", lambda draw: draw.bodies(*MIXED), (*BODY_PARTS, "[1].load")),
    "crowd": Field("list[Body]", lambda draw: draw.bodies(*draw.choices(MIXED, k=3)), BODY_PARTS),
}
