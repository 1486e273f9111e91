"""Reaching a board: finding its port, the serial line, and the REPL."""
