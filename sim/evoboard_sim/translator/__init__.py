"""Turns a plant written in plain Python into machine code that steps one case, or several at once.

It computes what CPython computes, or refuses with file and line. docs/architecture.md shows its layers.
"""
