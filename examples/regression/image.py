"""Compress a picture into a formula that is positive where there is ink."""

import numpy as np

from evoboard import Actuator, Curve

PICTURE = """
    #.......#
    ##.....##
    ###...###
    ####.####
    #########
    ####.####
    ###...###
    ##.....##
    #.......#
"""


class Image(Curve):
    functions = "+ - * %"
    tolerance = 0.0

    def __init__(self) -> None:
        ink = np.array([[pixel == "#" for pixel in row] for row in PICTURE.split()])
        y, x = np.mgrid[1:-1:9j, -1:1:9j]
        self.use_samples({"X": x.ravel(), "Y": y.ravel(), "INK": ink.ravel()})
        self.actuators = (Actuator("INK", "", 0, 1, wrapper="bang-bang"),)
