"""A springy leg hops to a commanded height. Its thrust does something only while the foot is down."""

from dataclasses import dataclass

from evoboard import Actuator, Drive, Machine, Reading, Sensor, Setpoint, Vary


@dataclass
class State:
    height: float  # 0 is where the foot touches
    climb: float = 0.0
    target: float = 0.2


@dataclass
class Hopper(Machine[State]):
    mass: float = 1.0
    spring: float = 600.0
    damping: float = 3.0
    delay: float = 0.005
    steps: int = 800

    period = 0.005
    method = "rk4"
    sensors = (Sensor("HEIGHT", "m", -0.3, 1), Sensor("CLIMB", "m/s", -5, 5), Sensor("TARGET", "m", 0, 1))
    actuators = (Actuator("THRUST", "N", 0, 25),)
    setpoints = (Setpoint("TARGET", 0.1, 0.35, hold=2),)
    robustness = (
        Vary("mass", 0.1),
        Vary("spring", 0.15),
        Vary("damping", 0.3),
        Reading("HEIGHT", noise=0.001),
        Reading("CLIMB", noise=0.02),
        Drive("THRUST", chatter=0.05),
    )

    def initial(self, rng):
        return State(rng.uniform(0.02, 0.1))

    def derivatives(self, s, thrust):
        ground = max(thrust - self.spring * s.height - self.damping * s.climb, 0.0) if s.height < 0 else 0.0
        return s.climb, ground / self.mass - 9.81

    def penalty(self, s, thrust):
        stored = 0.5 * self.spring * min(s.height, 0.0) ** 2 / self.mass
        apex = s.height + (0.5 * s.climb**2 + stored) / 9.81
        return 5 * abs(apex - s.target)

    def failed(self, s):
        return not -0.25 < s.height < 0.9
