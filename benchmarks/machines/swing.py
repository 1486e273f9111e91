"""The demo's cart and pole."""

from evoboard.runs import swing


class Swing(swing.Swing):
    pass
