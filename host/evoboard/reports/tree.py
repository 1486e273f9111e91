"""A program drawn as a tree, from the root down as far as there is room."""

from collections import deque

import numpy as np

from evoboard.reports.drawing import Axis, Chart, Colour, Mark, Text, apart
from evoboard.trees.syntax import Form, read_forms

MOST_NODES = 90
LETTER, GAP, LEVEL, THICKNESS = 7.0, 6.0, 44, 22.0
LEAST_WIDTH = 300


def _pruned(root: Form) -> Form:
    """Subtrees beyond the limit become leaves that say how many nodes they stand for."""
    waiting, shown = deque([root]), 1
    while waiting:
        form = waiting.popleft()
        if form.arguments and shown + len(form.arguments) > MOST_NODES:
            form.name, form.arguments = f"({sum(1 for _ in form.walk())})", []
        shown += len(form.arguments)
        waiting += form.arguments
    return root


def _reach(form: Form) -> float:
    """From a node's middle to the centre of its round end."""
    return max(LETTER * len(form.name) - THICKNESS / 2, 0.1) / 2


def _place(root: Form) -> dict[Form, tuple[float, float]]:
    """Push each subtree against its left neighbour, level by level, and centre the parent above."""
    shifts: dict[Form, float] = {root: 0.0}

    def outline(form: Form, below: list[list[tuple[float, float]]]) -> list[tuple[float, float]]:
        """The leftmost and rightmost pixel at each level, relative to the node."""
        levels: list[tuple[float, float]] = []
        for child, own in zip(form.arguments, below, strict=True):
            shift = max(
                (right + GAP - left for (_, right), (left, _) in zip(levels, own, strict=False)), default=0
            )
            shifts[child] = shift
            merged = [
                (levels[at][0] if at < len(levels) else left + shift, right + shift)
                for at, (left, right) in enumerate(own)
            ]
            levels = merged + levels[len(own) :]
        middle = shifts[form.arguments[-1]] / 2 if form.arguments else 0.0
        shifts.update({child: shifts[child] - middle for child in form.arguments})
        half = _reach(form) + THICKNESS / 2
        return [(-half, half), *((left - middle, right - middle) for left, right in levels)]

    root.fold(outline)
    places = {root: (0.0, 0.0)}
    for form in root.walk():
        x, y = places[form]
        places |= {child: (x + shifts[child], y - LEVEL) for child in form.arguments}
    return places


def tree_chart(program: str) -> Chart:
    forms = read_forms(program)
    root = forms[0] if len(forms) == 1 else Form("PROGRAM", forms)
    for form in root.walk():
        form.name = form.name or "()"
    nodes = sum(1 for _ in root.walk())
    places = _place(_pruned(root))
    edges = [(places[form], places[child]) for form in places for child in form.arguments]
    marks = [Mark(apart(np.reshape(edges, (-1, 2, 2))), "grey", width=1)]
    pills: dict[Colour, list[list[tuple[float, float]]]] = {}
    for form, (x, y) in places.items():
        colour: Colour = "sky" if form.arguments else "faint" if form.name[0] == "(" else "mint"
        pills.setdefault(colour, []).append([(x - _reach(form), y), (x + _reach(form), y)])
    marks += [Mark(apart(ends), colour, width=THICKNESS) for colour, ends in pills.items()]
    points = np.vstack([mark.points for mark in marks])
    low, high = np.nanmin(points, axis=0) - THICKNESS, np.nanmax(points, axis=0) + THICKNESS
    return Chart(
        "Tree" if len(places) == nodes else "The top of the tree; (n) stands for n more nodes",
        marks,
        Axis(ends=(low[0], high[0])),
        Axis(ends=(low[1], high[1])),
        to_scale=True,
        size=(max(round(high[0] - low[0]), LEAST_WIDTH), round(high[1] - low[1])),
        texts=[Text(x, y, form.name) for form, (x, y) in places.items()],
    )
