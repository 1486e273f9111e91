"""Writes random plant code from the rules in `rules/`, and holds its compiled form to CPython."""
