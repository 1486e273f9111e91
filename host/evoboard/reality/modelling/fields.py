"""What goes into the templates of a problem file and a rig that are made from a log."""

import json
import keyword
import math
from collections.abc import Mapping
from string import Template

import numpy as np

from evoboard.reality.identify.identification import Identification
from evoboard.reality.modelling.forms import MEANINGS, Form
from evoboard.reality.modelling.signals import Signals, two_digits
from evoboard.templates.boards import board_names
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Actuator
from evoboard_sim.machines.wiring import MAX_DELAY_STEPS

SOURCE = "logged"
LEAST_DOUBT, MOST_DOUBT = 0.15, 0.6
"""The share by which a parameter is varied: one log shows one day, and one operating point."""
LOAD_SHARE = 0.05
WARMING_SHARE = 0.03
"""Of what full power reaches in the end: a rise that it must soon give, or the probe has fallen out."""
MOST_STEPS = 3000
FULL_SCALES = (1, 100, 255, 1023, 4095, 65535)
DS18B20_RANGE = (-55, 125)


def trial_fields(
    form: Form, signals: Signals, period: float, values: Mapping[str, float], board: str
) -> dict[str, str]:
    """For a model with nothing declared uncertain."""
    sensor, actuator = signals.sensor, signals.actuator
    field = sensor.name.lower()
    if keyword.iskeyword(field):
        raise EvoboardError(f"{field} is a word of Python's; give that column another heading")
    meanings = {
        name: text.format(sensor=sensor.name, output=actuator.name) for name, text in MEANINGS.items()
    }
    lines = [
        f"{name}: float = {float(f'{values[name]:.5g}')}  # {meanings[name]}"
        for name in (*form.parameters, "delay")
    ]
    span = float(np.ptp(signals.readings))
    low, high = float(signals.readings.min()), float(signals.readings.max())
    targets = _targets(form, signals, values)
    steps = _steps(form, signals, period, values)
    trip = (two_digits(low - span / 2, span), two_digits(high + span / 4, span))
    return {
        "form": form.name,
        "y": field,
        "sensor": sensor.name,
        "unit": json.dumps(sensor.unit),
        "sensor_range": f"{sensor.low:g}, {sensor.high:g}",
        "output": actuator.name,
        "output_unit": json.dumps(actuator.unit),
        "output_range": f"{actuator.low:g}, {actuator.high:g}",
        "parameters": "\n    ".join(lines),
        "body": form.body.replace("$y", field),
        "period": repr(period),
        "steps": str(steps),
        "hold": f"{2 * steps * period:g}",
        "targets": "{:g}, {:g}".format(*targets),
        "starts": "{:g}, {:g}".format(
            *sorted((two_digits(signals.readings[0], span), two_digits(sum(targets) / 2, span)))
        ),
        "span": f"{span / 10:.2g}",
        "robustness": 'Disturbance("load", 0),',
        "trip": "{:g}, {:g}".format(*trip),
        "knob": f"gain={targets[1] - targets[0]:g}, offset={targets[0]:g}",
        "full": f"{_full_scale(actuator):g}",
        **_parts(form, signals, period, values, board),
    }


def final_fields(
    form: Form, signals: Signals, period: float, found: Identification, board: str
) -> tuple[dict[str, str], list[str]]:
    """And notes on what the rig had to guess."""
    sensor, actuator = signals.sensor, signals.actuator
    values = {each.name: each.value for each in found.estimates}
    fields = trial_fields(form, signals, period, values, board)
    lines = []
    for each in found.estimates:
        if each.name == "delay":
            by = min(
                max(LEAST_DOUBT * each.value, 3 * each.error, period / 2),
                MAX_DELAY_STEPS * period - each.value,
            )
            lines.append(f'Vary("delay", by={math.floor(10 * by / period) * period / 10:.3g})')
        elif each.name not in ("rest", "drift"):
            share = min(max(LEAST_DOUBT, 3 * each.error / abs(each.value)), MOST_DOUBT)
            lines.append(f'Vary("{each.name}", {share:.2f})')
    load = LOAD_SHARE * (actuator.high - actuator.low)
    lines += [
        f'Reading("{sensor.name}", {_reading_errors(signals)})',
        f'Drive("{actuator.name}", chatter=0.5)',
        f'Disturbance("load", {load:.2g}, hold={int(fields["steps"]) * period / 2:g})',
    ]
    note = (
        f"{actuator.name} is the output, kept within the log's {actuator.low:g} to {actuator.high:g}, "
        f"and {sensor.name} is the sensor. Before you flash, check what the rig guesses: the parts, "
        f"their pins and calibration, and that full drive is {actuator.name} = {fields['full']}."
    )
    return fields | {"robustness": "".join(f"\n        {line}," for line in lines) + "\n    "}, [note]


def _targets(form: Form, signals: Signals, values: Mapping[str, float]) -> tuple[float, float]:
    """Well within both what the log has seen and what the output can hold."""
    low, high = float(signals.readings.min()), float(signals.readings.max())
    span = high - low
    if form.settles:
        ends = sorted(
            values["rest"] + values["gain"] * each for each in (signals.actuator.low, signals.actuator.high)
        )
        if max(low, ends[0]) < min(high, ends[1]):
            low, high = max(low, ends[0]), min(high, ends[1])
    return two_digits(low + 0.3 * (high - low), span), two_digits(low + 0.65 * (high - low), span)


def _steps(form: Form, signals: Signals, period: float, values: Mapping[str, float]) -> int:
    lag = form.lags({name: abs(values[name]) for name in form.parameters})[1]
    reach = max(signals.actuator.high, -signals.actuator.low)
    travel = 0.0 if form.settles else float(np.ptp(signals.readings)) / abs(values["slope"] * reach)
    return int(np.clip(round((3 * (lag + travel) + 10 * values["delay"]) / period, -1), 100, MOST_STEPS))


def _reading_errors(signals: Signals) -> str:
    readings = signals.readings
    noise = 1.48 * float(np.median(np.abs(np.diff(readings, 2)))) / math.sqrt(6)
    quantum = float(np.diff(np.unique(readings)).min())
    return f"noise={noise:.2g}" + f", quantum={quantum:.3g}" * (quantum > noise / 3)


def _full_scale(actuator: Actuator) -> float:
    reach = max(actuator.high, -actuator.low)
    if actuator.unit not in ("", "%"):
        return reach
    return next((each for each in FULL_SCALES[actuator.unit == "%" :] if each >= reach), reach)


def _parts(
    form: Form, signals: Signals, period: float, values: Mapping[str, float], board: str
) -> dict[str, str]:
    """A slow temperature gets a probe and a relay; anything else an analogue input and PWM."""
    sensor, actuator = signals.sensor, signals.actuator
    is_warmth = sensor.unit == "C" or ("TEMP" in sensor.name and not sensor.unit)
    is_slow = is_warmth and period >= 1
    has_probe = (
        is_slow and DS18B20_RANGE[0] < signals.readings.min() and signals.readings.max() < DS18B20_RANGE[1]
    )
    source = (
        "DS18B20($pin2)"
        if has_probe
        else f"Analog($pin27), gain={sensor.high - sensor.low:g}, offset={sensor.low:g}"
    )
    drive = (
        "HBridge(forward=$pin14, backward=$pin15)"
        if actuator.low < 0
        else f"Relay($pin14, cycle={period})"
        if is_slow
        else "Pwm($pin14)"
    )
    watch = ""
    if is_warmth and form.settles and actuator.low == 0:
        within = math.ceil(2 * values["delay"] + form.lags(values)[1] / 2 + period)
        rise = WARMING_SHARE * values["gain"] * actuator.high
        watch = f', warming=Warming("{actuator.name}", by={rise:.2g}, within={within})'
    drivers = {"Analog", source.partition("(")[0], drive.partition("(")[0]}
    return {
        "imports": "\n".join(
            f"from evoboard_vm.drivers.{each.lower()} import {each}" for each in sorted(drivers)
        ),
        "warming": ", Warming" * bool(watch),
        "source": Template(source + watch).substitute(board_names(board)),
        "drive": Template(drive).substitute(board_names(board)),
    }
