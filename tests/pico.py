"""The emulated Raspberry Pi Pico of firmware/pico, which runs MicroPython's own firmware."""

import contextlib
import json
import subprocess
from types import SimpleNamespace
from unittest import mock

from emulators import FIRMWARE, built
from evoboard.board import episodes
from evoboard.board.runtime import install, link
from evoboard.board.transport import connection

# The host's time-outs are in real time, and on a busy PC the chip runs at a fraction of its speed.
SLOWDOWN = 20
TIME_OUTS = {
    connection: ("ANSWER_SECONDS", "CONNECT_SECONDS", "RECONNECT_SECONDS"),
    install: ("SECONDS_PER_BYTE",),
    link: ("SILENCE_SECONDS", "SHORTEST_WAIT", "LONGEST_WAIT"),
    episodes: ("GRACE_SECONDS",),
}


class Pico:
    """A context manager with a serial `port`. `flash` is an image that `save` wrote."""

    def __init__(self, flash=None):
        self.command = ["node", FIRMWARE / "pico" / "pico.mjs", built("pico"), *filter(None, [flash])]

    def __enter__(self):
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.port = f"socket://127.0.0.1:{int(self.process.stdout.readline())}"
        self.patches = contextlib.ExitStack()
        for module, names in TIME_OUTS.items():
            for name in names:
                self.patches.enter_context(mock.patch.object(module, name, SLOWDOWN * getattr(module, name)))
        return self

    def __exit__(self, *exception):
        self.patches.close()
        self.process.kill()
        self.process.communicate()

    def ask(self, command, argument=None):
        print(json.dumps([command, argument]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def set(self, **state):
        self.ask("set", state)

    def power_up(self, plant=None, **state):
        """Cut the power and restore it, with a fresh plant if one is named."""
        self.ask("power", {**state, "plant": plant})

    def run(self, seconds, until=""):
        """Run at full speed for `seconds` or until the console shows `until`. Returns the world."""
        return SimpleNamespace(**self.ask("run", {"seconds": seconds, "until": until}))
