"""Between formulas, which are in the signals' own units, and programs in the machine's Q14.15 numbers.

`lower` finds each term's range (`ranges.py`) and what the outputs ask of it (`demands.py`), and then writes
the formula as it is (`verbatim.py`) or in other units (`rescaling.py`). `lift` goes the other way.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evoboard.trees.scaling.demands import analysed
from evoboard.trees.scaling.hazards import Hazard, find_hazards
from evoboard.trees.scaling.lifting import lift
from evoboard.trees.scaling.rescaling import rescaled
from evoboard.trees.scaling.terms import Tree
from evoboard.trees.scaling.verbatim import verbatim
from evoboard.trees.syntax import Outline
from evoboard_sim.interface import Interface, Sensor

__all__ = ["Hazard", "Lowered", "lift", "lower"]


class Lowered(NamedTuple):
    program: str
    """In the machine's units."""
    hazards: list[Hazard]


def lower(
    formula: str, interface: Interface, constants: Mapping[str, float], parameters: Sequence[Sensor] = ()
) -> Lowered:
    """`formula` is an S-expression that is known to parse, and `constants` are the named ones.

    `parameters` are numbers that will be filled in later. They are scaled like readings.
    """
    if any(each.wrapper == "bits" for each in interface.actuators):
        return Lowered(formula, [])
    tree = analysed(Tree(Outline.read(formula, len(interface.actuators)), interface, constants, parameters))
    program, record = verbatim(tree) or rescaled(tree)
    return Lowered(program, find_hazards(tree, record))
