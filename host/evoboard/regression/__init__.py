"""Symbolic regression: a formula for a column of a table."""
