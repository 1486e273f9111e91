"""A controller as a Python function, run by the board's interpreter."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evoboard_sim.engine.episode import RunningImage
from evoboard_sim.errors import EvoboardError
from evoboard_vm import fixed


class Caller(RunningImage):
    def __call__(self, in_order: Sequence[Any], by_name: Mapping[str, float]) -> Any:
        readings = self._readings(in_order, by_name)
        # As on a rig and in the exports, a reading that is NaN leaves the outputs safe.
        is_sound = not any(map(math.isnan, readings))
        outputs = self.tick(readings) if is_sound else [0] * self.interface.outputs
        if self.interface.actions:
            action = self.interface.actions[outputs[0] - 1] if outputs[0] else None
            values: list[Any] = [action and action.name, *(each / fixed.ONE for each in outputs[1:])]
        else:
            values = [
                each.choice(each.decode(output)) if each.choices else each.decode(output)
                for each, output in zip(self.interface.actuators, outputs, strict=True)
            ]
        return values[0] if len(values) == 1 else tuple(values)

    def _readings(self, in_order: Sequence[Any], by_name: Mapping[str, float]) -> list[float]:
        names = [each.name for each in self.interface.sensors]
        mistake = EvoboardError(f"give one number for each of {', '.join(names)}, in that order or by name")
        if len(in_order) == 1 and isinstance(in_order[0], Mapping) and not by_name:
            return self._readings((), in_order[0])
        if len(in_order) == 1 and isinstance(in_order[0], list | tuple | np.ndarray):
            in_order = np.atleast_1d(np.array(in_order[0], object)).tolist()
        proper = {_as_keyword(name): name for name in names} | {name: name for name in names}
        named = {
            proper.get(key) or proper.get(_as_keyword(str(key))): value for key, value in by_name.items()
        }
        rest = names[len(in_order) :]
        if len(in_order) + len(by_name) != len(names) or named.keys() != set(rest):
            raise mistake
        try:
            return [float(each) for each in (*in_order, *(named[name] for name in rest))]
        except (TypeError, ValueError) as error:
            raise mistake from error


def _as_keyword(name: str) -> str:
    return name.lower().replace("-", "_")
