"""A pole hinged on a cart, without friction."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class PoleOnCart:
    """The masses and sizes that give the equations of motion."""

    cart_mass: float
    pole_mass: float
    half_length: float
    gravity: float

    def accelerations(self, force: float, angle: float, spin: float) -> tuple[float, float]:
        """Of the cart and of the angle, which is 0 when the pole is upright."""
        sine, cosine = math.sin(angle), math.cos(angle)
        total_mass = self.cart_mass + self.pole_mass
        share = self.pole_mass / total_mass
        push = force * (1 / total_mass) + share * self.half_length * spin**2 * sine
        angular = (self.gravity * sine - cosine * push) / (self.half_length * (4 / 3 - share * cosine**2))
        return push - share * self.half_length * angular * cosine, angular
