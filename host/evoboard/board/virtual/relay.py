"""Makes the unix port behave as a board: it outlives resets, and byte 0x03 interrupts it."""

import contextlib
import ctypes
import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
import tty
from collections.abc import Callable, Mapping
from pathlib import Path

RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n"
FRIENDLY_BANNER = b'\r\nType "help()"'
PROMPT = b">>> "
# Like USB, wait this long for a reader and then drop the output.
STALL_SECONDS = 0.5


class Relay:
    """Copies bytes between the pseudo-terminal `port` and a MicroPython process, which it restarts.

    `command(terminal, run_main)` gives the command line for each start. The process must write one byte
    when it is ready for input: a Ctrl-C before that would leave it half set up.
    """

    def __init__(self, command: Callable[[str, bool], list[str]], environment: Mapping[str, str]) -> None:
        self._command = command
        self._environment = environment
        # The far end stays open here, so that hosts can come and go.
        self._host, self._far_end = _open_terminal()
        self.port = os.ttyname(self._far_end)
        self._lock = threading.Lock()
        self._closing = self._stalled = False
        self.starts = 0
        self._start(raw=False)
        self._thread = threading.Thread(target=self._run, name="virtual board", daemon=True)
        self._thread.start()

    def reset(self) -> None:
        with self._lock:
            self._process.kill()

    def close(self) -> None:
        with self._lock:
            self._closing = True
            self._process.kill()
        self._thread.join()
        os.close(self._host)
        os.close(self._far_end)

    def _start(self, raw: bool) -> None:
        self._board, terminal = _open_terminal()
        self._process = subprocess.Popen(
            self._command(os.ttyname(terminal), not raw),
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            env=self._environment,
            start_new_session=True,
        )
        os.close(terminal)
        self._raw = self._owes_raw_repl = raw
        self._recent = b""
        self._was_interrupted = False
        self.starts += 1

    def _run(self) -> None:
        while True:
            self._copy_until_exit()
            is_soft = self._process.wait() == 0
            os.close(self._board)
            if is_soft:
                self._to_host(b"MPY: soft reboot\r\n")
            elif not self._closing:
                time.sleep(0.02)
            with self._lock:
                if self._closing:
                    return
                self._start(raw=is_soft and self._raw)

    def _copy_until_exit(self) -> None:
        select.select([self._board], [], [])
        with contextlib.suppress(OSError):
            os.read(self._board, 1)
        while True:
            ready = select.select([self._board, self._host], [], [])[0]
            if self._board in ready:
                try:
                    data = os.read(self._board, 4096)
                except OSError:
                    return
                if not data:
                    return
                self._follow_mode(data)
                self._to_host(data)
            if self._host in ready:
                with contextlib.suppress(BlockingIOError):
                    for piece in re.split(b"(\x03)", os.read(self._host, 4096)):
                        if piece != b"\x03" or not self._interrupt():
                            self._to_board(piece)

    def _follow_mode(self, data: bytes) -> None:
        seen = self._recent + data
        self._recent = seen[-len(RAW_BANNER) :]
        raw_at, friendly_at = seen.rfind(RAW_BANNER), seen.rfind(FRIENDLY_BANNER)
        if raw_at != friendly_at:
            self._raw = raw_at > friendly_at
        # The REPL throws away what was typed before its first prompt.
        if self._owes_raw_repl and seen.endswith(PROMPT):
            self._owes_raw_repl = False
            self._to_board(b"\x01")

    def _to_board(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(self._board, data)

    def _to_host(self, data: bytes) -> None:
        while data:
            self._stalled = not select.select([], [self._host], [], 0 if self._stalled else STALL_SECONDS)[1]
            if self._stalled:
                return
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self._host, data) :]

    def _interrupt(self) -> bool:
        """Send SIGINT if Python code is running. At the prompt that signal would kill the process."""
        pid = self._process.pid
        with self._lock:
            if self._process.poll() is not None:
                return True
            if self._was_interrupted and _waits_for_a_lock(pid):
                # The unix port raises straight from its signal handler, at times with a lock still held.
                self._process.kill()
                return True
            # Hold it still, so that it cannot reach the prompt between the look and the signal.
            os.kill(pid, signal.SIGSTOP)
            status = os.waitpid(pid, os.WUNTRACED)[1]
            if not os.WIFSTOPPED(status):
                self._process.returncode = os.waitstatus_to_exitcode(status)
                return True
            is_running = bool(_caught_signals(pid) >> signal.SIGINT - 1 & 1)
            if is_running:
                self._was_interrupted = True
                os.kill(pid, signal.SIGINT)
            os.kill(pid, signal.SIGCONT)
            return is_running


def _open_terminal() -> tuple[int, int]:
    near, far = os.openpty()
    tty.setraw(far)
    os.set_blocking(near, False)
    return near, far


def _waits_for_a_lock(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return "futex" in Path(f"/proc/{pid}/wchan").read_text()
    return False


def _caught_signals(pid: int) -> int:
    if sys.platform == "darwin":
        # sysctl(CTL_KERN, KERN_PROC, KERN_PROC_PID) fills a kinfo_proc, with p_sigcatch at byte 236.
        record = ctypes.create_string_buffer(648)
        size = ctypes.c_size_t(len(record))
        ctypes.CDLL(None).sysctl((ctypes.c_int * 4)(1, 14, 1, pid), 4, record, ctypes.byref(size), None, 0)
        return int.from_bytes(record.raw[236:240], sys.byteorder)
    return int(Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0], 16)
