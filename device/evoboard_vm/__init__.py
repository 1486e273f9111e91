"""The part of Evoboard that runs on the board. It also runs on CPython, where it is the reference."""
