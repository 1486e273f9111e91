"""Trials of a controller outside its training cases."""
