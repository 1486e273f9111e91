"""Runs rigs on real MicroPython against the bench, with the machines in tests/bench."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

from evoboard.board import firmware
from evoboard.board.rigs import load_rig
from evoboard.board.runtime.files import _compiled
from evoboard.board.virtual.unix_port import micropython_path
from evoboard.controller import Controller
from evoboard_sim.problems.ant import Ant
from evoboard_sim.problems.cart import Cart
from evoboard_vm import opcodes as op
from random_images import seal

BENCH = [firmware.BENCH, Path(__file__).with_name("bench")]
DEVICE = Path(__file__).parents[1] / "device"
REAL_RIGS = ["pico-cart", "esp32-cart", "pico-ant", "esp32-ant"]
FIRST, SECOND = op.LOAD + op.FIRST_SENSOR, op.LOAD + op.FIRST_SENSOR + 1
SET_FORCE = [op.STORE, op.FIRST_SENSOR + 2, op.END]


def controller_of(code, interface, fuel=0):
    counts = {"sensors": len(interface.sensors), "outputs": interface.outputs}
    return Controller(
        seal(code, **counts, cells=2, fuel=fuel, fingerprint=interface.fingerprint), interface, "", ""
    )


CENTRING = controller_of([FIRST, op.NEG, SECOND, SECOND, op.ABS, op.MUL, op.GT, *SET_FORCE], Cart().interface)
PUSHING = controller_of([op.PLUS_ONE, *SET_FORCE], Cart().interface)
# Move if there is food ahead, else turn right.
FORAGING = controller_of(
    [FIRST, op.JUMP_UNLESS, op.AT_CODE + 6, 0, op.ACT + 1, op.AGAIN, op.ACT + 3, op.AGAIN], Ant().interface
)


def usual_controller(rig_name):
    return CENTRING if rig_name.endswith("cart") else FORAGING


def wiring(rig_name, port=None):
    return f"import bench, plants\nplants.set_up({rig_name!r}, {port!r})\n"


def put_bench_on(board):
    """On an emulated board, where the module path must then have /bench."""
    for name in ("_onewire", "bench", "machine", "motors", "plants", "robots", "sensors"):
        path = next(path for folder in BENCH for path in folder.glob(f"{name}.py"))
        board.write_file(f"/bench/{name}.mpy", _compiled(path.read_text(), ["-O3"]))


def bench_script(rig_name, controller=None, rig=None, port=None):
    """Code that wires the bench and defines `image` and `source`."""
    controller = controller or usual_controller(rig_name)
    source = load_rig(rig or rig_name).bound_to(controller.interface).decode()
    return wiring(rig_name, port) + f"image = {controller.image!r}\nsource = {source!r}\n"


def run_micropython(folder, code):
    (folder / "script.py").write_text(code)
    environment = {**os.environ, "MICROPYPATH": ":".join(map(str, [*BENCH, DEVICE]))}
    command = [micropython_path(), "-X", "heapsize=16M", "script.py"]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode in (0, 3), result.stdout + result.stderr
    return result.stdout


def read_report(text):
    """Adds `duties` as they were at the end, and `changed`, when they last changed."""
    report = SimpleNamespace(**json.loads(text))
    report.changed, duties = report.journal[-1]
    report.duties = {int(pin): duty for pin, duty in duties.items()}
    return report


def power_up(
    folder, rig_name, script="", *, controller=None, rig=None, autostart=True, seconds=20, port=None
):
    """Boot into the standalone mode after `script`. The bench reports at a reset, a return or `seconds`."""
    code = bench_script(rig_name, controller, rig, port) + script
    code += f"""
import json
bench.at({seconds * 1_000_000}, lambda: bench.reset("time up"))
if "boot.py" in __import__("os").listdir():
    exec(open("boot.py").read())
from evoboard_vm import standalone
standalone.run(image, source, {autostart})
bench.reset("returned")
"""
    printed = run_micropython(folder, code)
    report = read_report((folder / "reset.json").read_text())
    report.printed = printed
    return report


def is_safe(rig_name, duties):
    """H-bridges are off; the servos of the Pico's rover get the 1.5 ms that stands still."""
    return all(abs(duty - 4915) <= 1 if rig_name == "pico-ant" else duty == 0 for duty in duties.values())


def has_moved(rig_name, report):
    return any(any(duties.values()) and not is_safe(rig_name, duties) for _, duties in report.journal)
