"""Finds the flashed controller. `evoboard flash` installs this file as evoboard_store/__init__.py.

In a main.py of your own, `evoboard_store.controller()` gives the controller as an `engine.Program`.
"""

import os
import sys

FOLDER = os.getcwd().rstrip("/") + "/evoboard_store/"


def read(path, mode):
    with open(FOLDER + path, mode) as file:
        return file.read()


def open_release():
    """Put the newest release's runtime on the path. Return the release's folder and how it starts."""
    numbers = [int(name) for name in os.listdir(FOLDER[:-1]) if name.isdigit()]
    if not numbers:
        return None, None
    release = str(max(numbers))
    runtime, mode = read(release + "/settings", "r").split("\n")[:2]
    if FOLDER + runtime not in sys.path:
        sys.path.insert(0, FOLDER + runtime)
    return release, mode


def controller():
    release, _ = open_release()
    if not release:
        raise OSError("no controller is flashed")
    from evoboard_vm import engine

    return engine.load(read(release + "/controller.evb", "rb"))


def start():
    """Switch the rig's outputs off and, if it was flashed with --autostart, run the controller."""
    release, mode = open_release()
    if mode not in ("rig", "autostart"):
        return
    from evoboard_vm import standalone

    image = read(release + "/controller.evb", "rb")
    standalone.run(image, read(release + "/rig.py", "r"), mode == "autostart")
    if mode == "autostart":
        # The rest of main.py must not take over the machine. SystemExit would reboot some boards.
        raise RuntimeError("the controller is disarmed")
