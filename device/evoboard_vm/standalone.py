"""Runs the flashed controller from power-up."""

import time

from evoboard_vm import engine
from evoboard_vm.loop import Loop, Readiness
from evoboard_vm.rig import Rig, load
from evoboard_vm.rig_requests import REPORT


def run(image: bytes, rig_source: str, autostart: bool) -> None:
    """Switch the outputs off. With `autostart`, after a power-up, wait until the rig is ready and run."""
    rig = load(rig_source)
    starts = autostart and (rig.plant or was_powered_up())
    rig.open(outputs_only=not starts)
    if not starts:
        if autostart:
            print(REPORT + "disarmed after a reset; switch the power off and on to start again")
        return
    loop = Loop(rig, engine.load(image))
    loop.require_in_time()
    wait_until_ready(rig)
    try:
        loop.run()
    finally:
        try:
            print(
                REPORT
                + "%s after %d ticks; worst tick %d us, jitter %d us, %d overruns"
                % (rig.fault, loop.ticks, loop.worst_tick_us, loop.jitter_us, loop.overruns)
            )
        finally:
            rig.leave()


def was_powered_up() -> bool:
    """`machine.reset()` counts as a watchdog reset on a Pico, and as a hard reset on an ESP32."""
    import machine

    return machine.reset_cause() == machine.PWRON_RESET


def wait_until_ready(rig: Rig) -> None:
    print(REPORT + "waiting until the rig is ready")
    readiness = Readiness(rig)
    while not readiness.watch():
        time.sleep_us(rig.beat_us)
