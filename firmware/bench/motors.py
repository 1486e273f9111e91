"""What the board's outputs drive, as the data sheets describe it. `drive()` is from -1 to 1."""

import bench

# Above this, a winding's current no longer dies away early in the pause between pulses.
CONTINUOUS_HZ = 2000


def duty(pin: int) -> float:
    return bench.duties.get(pin, 0) / 65535


class HBridgeMotor:
    """A DRV8833, DRV8871 or TB6612: one input high drives, both high brake, and both low coast.

    While it coasts, the current flows back against the supply. An L298N brakes then too: `coasts=False`.
    """

    def __init__(self, forward: int, backward: int, coasts: bool = True) -> None:
        self.pins = (forward, backward)
        self.coasts = coasts

    def drive(self) -> float:
        forward, backward = duty(self.pins[0]), duty(self.pins[1])
        driven = abs(forward - backward)
        if self.coasts and driven and bench.frequencies[self.pins[0]] > CONTINUOUS_HZ:
            driven = max(0.0, driven - (1 - max(forward, backward)))
        return driven if forward > backward else -driven


class DirectionMotor:
    """A TB6612's PWM, IN1 and IN2, where like inputs drive nothing; or a DRV8838's ENABLE and PHASE."""

    def __init__(self, pwm: int, forward: int, backward: "int | None" = None) -> None:
        self.pins = (pwm, forward, backward)

    def drive(self) -> float:
        pwm, forward, backward = self.pins
        first = bench.levels.get(forward, 0)
        second = 1 - first if backward is None else bench.levels.get(backward, 0)
        return duty(pwm) * (first - second)


class ServoMotor:
    """The middle pulse stands still, and so does no pulse."""

    def __init__(self, pin: int, mounting: int = 1, middle_us: float = 1500, span_us: float = 1000) -> None:
        self.pin = pin
        self.mounting = mounting
        self.middle_us = middle_us
        self.reach_us = span_us / 2

    def drive(self) -> float:
        if not duty(self.pin):
            return 0.0
        assert bench.frequencies[self.pin] == 50
        offset_us = duty(self.pin) * 20000 - self.middle_us
        assert abs(offset_us) < self.reach_us + 5
        return 0.0 if abs(offset_us) < 2 else self.mounting * offset_us / self.reach_us


class StepperMotor:
    """An A4988: a step for each pulse, while ENABLE is low."""

    def __init__(self, steps_per_second: int, step: int, direction: int, enable: "int | None" = None) -> None:
        self.steps_per_second = steps_per_second
        self.pins = (step, direction, enable)

    def drive(self) -> float:
        step, direction, enable = self.pins
        if not 0 < duty(step) < 1 or bench.levels.get(enable, 0):
            return 0.0
        return bench.frequencies[step] / self.steps_per_second * (1 if bench.levels[direction] else -1)


class Mosfet:
    def __init__(self, pin: int) -> None:
        self.pin = pin

    def drive(self) -> float:
        return duty(self.pin)


class RelayContact:
    def __init__(self, pin: int, closes_at: int = 1) -> None:
        self.pin = pin
        self.closes_at = closes_at

    def drive(self) -> float:
        return float(bench.levels.get(self.pin) == self.closes_at)
