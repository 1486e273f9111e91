"""Numbers as findings give them."""

from evoboard_sim.interface import Signal


def rounded(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}') + 0.0:,.10g}"


def amount(value: float, signal: Signal) -> str:
    return f"{rounded(value)} {signal.unit}".strip()


def duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{rounded(seconds / 3600, 2)} h"
    if seconds >= 600:
        return f"{seconds / 60:.0f} min"
    return f"{rounded(seconds * 1000)} ms" if 0 < seconds < 0.1 else f"{rounded(seconds)} s"
