"""Genetic programming: settings, selection, variation and generations."""
