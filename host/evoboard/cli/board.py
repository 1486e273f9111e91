"""`flash`, and the `board` commands that find, inspect and restore a board."""

import contextlib
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import evoboard
from evoboard.cli import common
from evoboard.cli.common import JsonOption, PortOption, SetOption, finish, say

board_app = typer.Typer(help="Find, inspect, test and restore boards.", no_args_is_help=True)

INTERPRETERS = {"viper": "the fast one, in machine code", "plain": "the slower one, in Python"}
MODES = {
    "controller": "It has no rig, so it drives nothing.",
    "rig": "Its rig stays disarmed at power-up.",
    "autostart": "It starts at the next power-up, once the rig is ready.",
}


def flash(
    program: common.ProgramArgument,
    port: PortOption,
    rig: common.OptionalRigOption = None,
    autostart: Annotated[bool, typer.Option("--autostart", help="Arm the rig at every power-up.")] = False,
    problem: common.ProblemOption = None,
    parameters: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Install the runtime and a controller with mpremote, and verify them."""
    model = common.optional_problem(problem, parameters)
    controller = evoboard.load_controller(program, model)
    if rig and controller.verdict:
        say(f"Audit {controller.verdict}.")
    say(f"Flashing {len(controller.image)} bytes to {port}")
    flashed = evoboard.flash(controller, port, rig=rig, autostart=autostart, problem=model)
    text = (
        f"Flashed a {flashed.bytes}-byte controller to {port}: {flashed.files_verified} files verified, "
        f"{flashed.files_written} written, {flashed.interpreter} interpreter "
        f"({INTERPRETERS[flashed.interpreter]}).\n{MODES[flashed.mode]}"
    )
    if port.lower() == "virtual":
        text += "\nThat board has now stopped; `evoboard board virtual` keeps one running."
    finish(as_json, {**asdict(flashed), "verified": True, "verdict": controller.verdict}, text)


@board_app.command("list")
def list_boards(as_json: JsonOption = False) -> None:
    """List USB serial ports, without opening any."""
    ports = evoboard.list_ports()
    lines = [f"{p.device}  {p.usb_id}  MicroPython: {p.micropython}  {p.description}" for p in ports]
    text = "\n".join(lines) or "No USB serial port found. Use a data cable, or try --port virtual."
    finish(as_json, {"ports": [asdict(port) for port in ports]}, text)


@board_app.command()
def info(port: PortOption = "auto", as_json: JsonOption = False) -> None:
    """Show a board's firmware, memory and controller. This stops whatever it is running."""
    found = evoboard.board_info(port)
    rows = {
        "port": found.port,
        "firmware": f"MicroPython {found.micropython} on {found.machine}",
        "machine code": found.architecture or "none",
        "free heap": f"{found.free_heap:,} bytes",
        "runtime": "up to date" if found.has_runtime else "not installed, or another version",
        "autostart": "yes" if found.starts_at_power_up else "no",
    }
    for name, each in [("controller", found.controller), ("previous", found.previous)]:
        rig = " and a rig" if each and each.mode != "controller" else ""
        rows[name] = f"{each.problem}, {each.bytes} bytes{rig}" if each else "none"
    finish(as_json, asdict(found), "\n".join(f"{name:<13}{value}" for name, value in rows.items()))


@board_app.command()
def selftest(port: PortOption = "auto", as_json: JsonOption = False) -> None:
    """Check that a board computes exactly what the simulator does. It drives no pins."""
    say(f"Testing the board at {port}; the first time may take a minute")
    result = evoboard.self_test(port)
    lines = [f"interpreter: {result.interpreter} ({INTERPRETERS[result.interpreter]})"] + [
        f"{each.problem}: {each.steps:,} steps, {'same as' if each.is_equal else 'NOT as'} in the simulator"
        for each in result.checks
    ]
    lines.append(f"link: {result.frames_resent} frames sent again")
    finish(as_json, {**asdict(result), "passed": result.passed}, "\n".join(lines))
    if not result.passed:
        raise typer.Exit(1)


@board_app.command()
def virtual(
    folder: Annotated[Path | None, typer.Option(help="Keep the board's files in this folder.")] = None,
    heap: Annotated[int, typer.Option(metavar="KB", help="The size of its heap.")] = 2048,
    as_json: JsonOption = False,
) -> None:
    """Keep a virtual board running, for other commands and mpremote, until Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt), evoboard.VirtualBoard(folder, heap=heap * 1024) as board:
        say(f"Its files are in {board.root}. Ctrl-C stops it. Its port:")
        finish(as_json, {"port": board.port, "folder": str(board.root)}, board.port)
        threading.Event().wait()


@board_app.command()
def rollback(port: PortOption = "auto", as_json: JsonOption = False) -> None:
    """Go back to the controller and rig that were flashed before."""
    release = evoboard.rollback(port)
    text = f"Went back to the previous {release.problem} controller. {MODES.get(release.mode, '')}"
    finish(as_json, {"problem": release.problem, "mode": release.mode}, text)


@board_app.command()
def uninstall(port: PortOption = "auto", as_json: JsonOption = False) -> None:
    """Remove Evoboard and its controllers from a board. Your own files stay."""
    removed = evoboard.uninstall(port)
    finish(as_json, {"removed": removed}, "Removed Evoboard." if removed else "Evoboard was not installed.")
