"""Runs the flashed controller from power-up."""

import time

from evoboard_vm import engine, restart
from evoboard_vm.drivers import Source
from evoboard_vm.loop import Loop
from evoboard_vm.readiness import Readiness
from evoboard_vm.rig import Input, Rig, load
from evoboard_vm.rig_requests import REPORT

# A supply that fails twice in quick succession is not somebody switching it off and on.
STEADY_POWER_MS = 2000
START_AGAIN = "switch the power off and on to start again"


def run(image: bytes, rig_source: str, autostart: bool) -> None:
    """Switch the outputs off. With `autostart`, after a power-up, wait until the rig is ready and run."""
    rig = load(rig_source)
    refusal = why_not_start(rig) if autostart else ""
    if refusal or not autostart:
        rig.switch_off()
        if refusal:
            print(REPORT + "disarmed after %s; %s" % (refusal, START_AGAIN))
        if restart.was_running():
            time.sleep_ms(STEADY_POWER_MS)
            restart.note_stopped()
        return
    rig.open()
    loop = Loop(rig, engine.load(image))
    loop.require_in_time()
    needs_a_press = restart.was_running() and not rig.resumes
    if rig.outlives_reset():
        restart.switch_off_at_next_start(rig_source)
    wait_until_ready(rig, needs_a_press)
    try:
        if not rig.plant:
            restart.note_running()
        loop.run()
    finally:
        try:
            print(
                REPORT
                + "%s after %d ticks; worst tick %d us, jitter %d us, %d overruns"
                % (rig.fault, loop.ticks, loop.worst_tick_us, loop.jitter_us, loop.overruns)
            )
        finally:
            rig.leave(restart.note_stopped)


def why_not_start(rig: Rig) -> str:
    """`machine.reset()` counts as a watchdog reset on a Pico, and as a hard reset on an ESP32."""
    if rig.plant:
        return ""
    import machine

    if machine.reset_cause() != machine.PWRON_RESET:
        restart.note_stopped()
        return "a reset"
    if restart.was_running() and not rig.resumes and not start_buttons(rig):
        return "the power failed while it ran"
    return ""


def start_buttons(rig: Rig) -> "list[Input]":
    gates = [each for each in rig.inputs if each.ready[0] is not None or each.ready[1] is not None]
    return [each for each in gates if isinstance(each.source, Source) and each.source.needs_a_person]


def wait_until_ready(rig: Rig, needs_a_press: bool = False) -> None:
    """With `needs_a_press`, a button that is held, or has stuck, must first be let go."""
    print(REPORT + "waiting until the rig is ready")
    readiness = Readiness(rig)
    held = start_buttons(rig) if needs_a_press else []
    while not readiness.watch() or held:
        held = [each for each in held if each.is_ready()]
        time.sleep_us(rig.beat_us)
