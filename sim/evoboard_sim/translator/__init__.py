"""Turns a plant written in plain Python into machine code that steps one case, or eight at once."""
