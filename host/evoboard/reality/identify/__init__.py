"""Fitting the parameters of a model to logs of the real machine."""
