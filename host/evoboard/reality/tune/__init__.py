"""Improving a controller on the real machine, within a budget of episodes."""
