"""Runs images against a problem: its compiled plant, and the loops that step it."""
