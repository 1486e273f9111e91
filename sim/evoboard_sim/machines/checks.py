"""Finds mistakes in a machine's methods, which would otherwise be blamed on the code that calls them."""

import contextlib
import inspect
from typing import Any

from evoboard_sim.errors import EvoboardError
from evoboard_sim.machines.wiring import field_of

SUPPLIED = {"start": "initial", "step": "advance", "sense": "measure", "done": "failed", "cost": "penalty"}


def check_methods(machine: Any, base: type, state: object) -> None:
    name = type(machine).__name__

    def is_own(method: str) -> bool:
        return getattr(type(machine), method, None) is not getattr(base, method, None)

    if inspect.get_annotations(type(machine)) and "__dataclass_fields__" not in vars(type(machine)):
        raise EvoboardError(f"{name} has parameters, so write @dataclass on the line above the class")
    for method, own_name in SUPPLIED.items():
        if is_own(method):
            raise EvoboardError(f"a Machine supplies {method}() itself; rename {name}'s to {own_name}()")
    if not is_own("penalty"):
        raise EvoboardError(f"{name} needs a method penalty(self, state, *commands)")
    if not is_own("derivatives") and not is_own("advance"):
        raise EvoboardError(f"{name} needs a method derivatives or advance, of (self, state, *inputs)")
    arguments = ["state", *(field_of(each.name) for each in machine.actuators)]
    for method in filter(is_own, ("penalty", "derivatives", "advance")):
        try:
            inspect.signature(getattr(machine, method)).bind(*arguments)
        except TypeError as error:
            raise EvoboardError(f"{name}.{method}() must take (self, {', '.join(arguments)})") from error
    if is_own("derivatives") and not is_own("advance"):
        rates = None
        # A model may be undefined at rest, and the compiler reports other mistakes better.
        with contextlib.suppress(Exception):
            rates = machine.derivatives(state, *(each.safe for each in machine.actuators))
        if isinstance(rates, float | int):
            raise EvoboardError(f"{name}.derivatives() must return a tuple; for one rate, end with a comma")
    for sensor in machine.sensors:
        if not is_own("measure") and not hasattr(state, field_of(sensor.name)):
            raise EvoboardError(
                f"the sensor {sensor.name} has nothing to read; give the state a field "
                f"{field_of(sensor.name)}, or {name} a method measure(self, state)"
            )
    if machine.method not in ("rk4", "euler") or machine.substeps < 1:
        raise EvoboardError(f'{name}: the method is "rk4" or "euler", and substeps is 1 or more')
