"""A hand-made policy for winch.py, to distil."""

import math


def teacher(readings):
    height, _, drum, target = readings
    return 12 * (2 * math.tanh(2 * (target - height)) - drum)
