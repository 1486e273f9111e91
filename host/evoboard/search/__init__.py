"""Genetic programming: settings, selection, variation and the run loop."""
