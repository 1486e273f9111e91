"""What a board must know when it starts again after a reset or a power cut that found the rig armed."""

import sys

from evoboard_vm import store
from evoboard_vm.rig import load

FOLDER = "evoboard_store"
RUNNING = FOLDER + "/running"
SWITCH_OFF = FOLDER + "/switch_off.py"
HOOK = b'exec(open("evoboard_store/switch_off.py").read(), {})  # Evoboard removes this line as it runs.'
# It leaves no module behind, since main.py may start a controller that has another runtime.
SCRIPT = """\
import sys
sys.path.insert(0, %r)
try:
    from evoboard_vm import restart
    restart.switch_off(%r)
except Exception as error:
    sys.print_exception(error)
finally:
    sys.path.pop(0)
    for name in list(sys.modules):
        if name.startswith("evoboard_vm"):
            del sys.modules[name]
"""


def switch_off_at_next_start(source: "str | bytes") -> None:
    """An ESP32 keeps its PWM and pins through a watchdog's reset, and a chip on a bus keeps its own.

    The line goes at the top of boot.py, which also runs when the host connects.
    """
    runtime = __file__[: __file__.rindex("evoboard_vm/")].rstrip("/")
    store.make_folders([FOLDER])
    with open(SWITCH_OFF, "w") as file:
        file.write(SCRIPT % (runtime, source))
    store.set_hook(FOLDER, HOOK, True, "boot")


def switch_off(source: "str | bytes") -> None:
    try:
        rig = load(source)
        rig.switch_off()
        for output in rig.outputs:
            if callable(output.drive):
                output.make_safe()
    except Exception as error:
        sys.print_exception(error)
    store.set_hook(FOLDER, HOOK, False, "boot")
    store.remove(SWITCH_OFF)


def note_running() -> None:
    """No chip tells a brown-out from a power-up, so a file does."""
    store.make_folders([FOLDER])
    open(RUNNING, "w").close()


def note_stopped() -> None:
    store.remove(RUNNING)


def was_running() -> bool:
    return store.exists(RUNNING)
