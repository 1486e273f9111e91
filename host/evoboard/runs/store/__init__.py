"""Run folders of every kind: their plans, checkpoints, results and locks."""
