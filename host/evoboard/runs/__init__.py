"""Whole runs: budgets, checkpoints, results, effort and clusters."""
