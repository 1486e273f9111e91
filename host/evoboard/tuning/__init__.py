"""Tunes the constants of a formula together, whatever scores them."""
