"""Runs what is not compiled, a problem's own Python or an outside simulator, in worker processes."""
