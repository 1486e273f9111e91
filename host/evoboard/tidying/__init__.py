"""Rewrites a program for reading. Unlike the simplifier, it may change the last bits."""

from collections.abc import Iterator, Sequence

import numpy as np

from evoboard.compiling import compile_formula, shortened
from evoboard.controller import Controller
from evoboard.tidying.algebra import Algebra
from evoboard.tidying.probes import bytecode_outputs, probe_readings
from evoboard.tidying.rounding import rounded
from evoboard.trees.language import Language, language_for
from evoboard.trees.meanings import Values, is_boolean
from evoboard.trees.syntax import Outline
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface

TOLERANCE = 5e-4
"""Of an actuator's range."""
NOISE = 2e-3
"""Fixed point rounds at other places in the tidy program, which may move an output by this share too."""
GROWTH = 1.3
"""The most that an image may grow for a formula with fewer terms."""
FLIPPED = 0.005
"""At this share of the probes, the last bit may tip a comparison the other way."""


def tidy(
    text: str,
    interface: Interface,
    constants: Sequence[float | tuple[str, float]] = (),
    typed: bool = False,
    *,
    tolerance: float = TOLERANCE,
) -> str:
    """An S-expression that does the same, within `tolerance` of each actuator's range."""
    language = language_for(interface, constants, typed)
    plain = _simplified(text, language)
    if interface.actions or is_boolean(interface):
        return plain.program
    readings = probe_readings(interface)
    wanted = bytecode_outputs(plain, readings)
    spans = np.array([each.high - each.low for each in interface.actuators])
    for candidate in _candidates(plain.program, language, readings, tolerance):
        moved = np.abs(bytecode_outputs(candidate, readings) - wanted) > (tolerance + NOISE) * spans
        if _is_worth_its_bytes(candidate, plain) and moved.mean(axis=(0, 1)).max() <= FLIPPED:
            return candidate.program
    return plain.program


def _is_worth_its_bytes(candidate: Controller, plain: Controller) -> bool:
    """Scale factors that are merged into the gains read far better, but the compiler must part them again."""
    terms, terms_before = (len(each.program.split()) for each in (candidate, plain))
    return len(candidate.image) <= len(plain.image) * (GROWTH if terms < terms_before else 1)


def _simplified(text: str, language: Language) -> Controller:
    return compile_formula(language, shortened(language, text), "")


def _candidates(text: str, language: Language, readings: Values, tolerance: float) -> Iterator[Controller]:
    """The tidiest first. If algebra fails as a whole, it may still suit all outputs but one."""
    outline = Outline.read(text, len(language.interface.actuators))
    tidied = Algebra(language, outline).tidied()
    outlines = [tidied]
    if len(outline.bodies) > 1:
        for at, body in enumerate(outline.bodies):
            outlines.append(tidied._replace(bodies=[*tidied.bodies[:at], body, *tidied.bodies[at + 1 :]]))
    for each in (*outlines, outline):
        try:
            yield _simplified(rounded(str(each), language, readings, tolerance), language)
        except EvoboardError:
            # Merged constants or reordered terms went beyond a limit of the machine.
            continue
