"""Breeds control laws: sums of weighted products, whose constants are tuned before each law competes."""
