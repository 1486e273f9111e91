"""Runs S-expressions on the reference interpreter, with nothing clipped."""

import random
from dataclasses import dataclass

import numpy as np

from evoboard import Settings
from evoboard.search.breeder import Breeder
from evoboard.trees.compiler import compile_programs
from evoboard.trees.programs import Programs
from evoboard_sim import Actuator, Sensor
from evoboard_sim.problems.cart import Cart
from evoboard_vm import fixed, loader
from random_images import random_value, reference_outputs

EVERYTHING = "+ - * % GT MIN MAX NEG ABS SIG SQ SRT AND OR NOT LT EQ IF IFLTZ IFLTE PROGN2 PROGN3 SIN AQ"


@dataclass
class Calculator(Cart):
    typed: bool = False
    sensors = (Sensor("X"), Sensor("V"))
    actuators = (Actuator("OUT"),)
    constants = (-1, 0, 1)
    random_constants = (-2.0, 2.0)


@dataclass
class TwoOutputs(Calculator):
    sensors = (
        *(Sensor(name, "", -2, 2) for name in ("TARGET", "TILT", "RATE", "TILT-RATE", "TERM1")),
        Sensor("LID-OPEN", type="flag"),
    )
    actuators = (Actuator("HEAT", "%", 0, 100, safe=20), Actuator("TILT", "", 2, 5, 2, "bang-bang"))


def breeder_for(problem, **settings):
    return Breeder(problem, Settings(**settings))


def random_programs(breeder, count, seed=0):
    programs = breeder.initial_programs(count, np.random.default_rng(seed), False)
    return [programs.program(at) for at in range(count)]


def outputs(language, program, readings):
    """None if the program does not fit the machine."""
    image = compile_programs(language.unwrapped_tables, Programs.of([program])).image(0)
    if not image:
        return None
    loader.verify(image)
    return reference_outputs(image, readings)


def readings_for(language, ticks, seed=0):
    rng = random.Random(seed)
    draw = {
        "number": lambda: random_value(rng),
        "flag": lambda: rng.choice([0, fixed.ONE]),
        "bits": lambda: rng.getrandbits(29),
    }
    return [[draw[sensor.type]() for sensor in language.interface.sensors] for _ in range(ticks)]
