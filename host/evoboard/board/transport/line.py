"""A serial line whose every wait is bounded and whose every fault is one clear error."""

import contextlib
import errno
import os
import time

import serial

from evoboard.board.transport import ports
from evoboard_sim.errors import EvoboardError

BAUD = 115_200
POLL_SECONDS = 0.02
WRITE_SECONDS = 5.0
SILICON_LABS = "10c4:"


class LinkLost(EvoboardError):
    """The board went silent, was reset or was unplugged. Connecting again may help."""


class SerialLine:
    """A serial device or pyserial URL, which can be opened again after a reset or a replug."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._usb = ports.usb_identity(device)
        self._serial: serial.Serial | None = None
        self._unread = b""

    @property
    def is_open(self) -> bool:
        return self._serial is not None

    def open(self) -> None:
        if self._usb:
            if not (device := ports.find_again(self._usb)):
                raise LinkLost(f"the board on {self.device} is gone; plug it in again")
            self.device = device
        try:
            port = serial.serial_for_url(
                self.device,
                BAUD,
                timeout=POLL_SECONDS,
                # pyserial's RFC 2217 client refuses a write time-out; its socket has one of its own.
                write_timeout=None if self.device.startswith("rfc2217:") else WRITE_SECONDS,
                exclusive=True,
                do_not_open=True,
            )
            # Windows' CP210x driver raises DTR and RTS at different times, which resets an ESP32.
            is_touchy = os.name == "nt" and self._usb and self._usb.usb_id.startswith(SILICON_LABS)
            if is_touchy:
                port.dtr = port.rts = False
            port.open()
            if is_touchy:
                port.dtr = port.rts = True
        except (OSError, ValueError) as error:
            raise LinkLost(_why_not_open(self.device, error)) from error
        self._serial, self._unread = port, b""

    def close(self) -> None:
        port, self._serial = self._serial, None
        if port:
            # RTS set with DTR clear resets an ESP32, so RTS goes first. Pseudo-terminals have neither.
            with contextlib.suppress(OSError):
                port.rts = False
                port.dtr = False
            with contextlib.suppress(OSError):
                port.close()

    def write(self, data: bytes) -> None:
        try:
            self._port().write(data)
        except OSError as error:
            raise self._broken() from error

    def read(self) -> bytes:
        """What has arrived, after waiting briefly if nothing has."""
        data, self._unread = self._unread, b""
        try:
            return data or self._port().read(self._port().in_waiting or 1)
        except OSError as error:
            raise self._broken() from error

    def read_until(self, ending: bytes, seconds: float) -> bytes:
        """What comes before `ending`, which is consumed too."""
        data = bytearray()
        deadline = time.monotonic() + seconds
        start = 0
        while (at := data.find(ending, start)) < 0:
            start = max(0, len(data) - len(ending))
            data += self._read_before(deadline)
        self._unread = bytes(data[at + len(ending) :])
        return bytes(data[:at])

    def read_exactly(self, count: int, seconds: float) -> bytes:
        data = b""
        deadline = time.monotonic() + seconds
        while len(data) < count:
            data += self._read_before(deadline)
        self._unread = data[count:]
        return data[:count]

    def _read_before(self, deadline: float) -> bytes:
        if time.monotonic() > deadline:
            raise LinkLost(f"the board on {self.device} stopped answering; reset it and try again")
        return self.read()

    def _port(self) -> serial.Serial:
        if self._serial is None:
            raise self._broken()
        return self._serial

    def _broken(self) -> LinkLost:
        self.close()
        return LinkLost(f"lost the connection to {self.device}; check the cable and try again")


def _why_not_open(device: str, error: Exception) -> str:
    number = getattr(error, "errno", None)
    # On Windows pyserial gives only text, and a port in use shows as a PermissionError.
    if number == errno.ENOENT or "FileNotFoundError" in str(error):
        return f"there is no port {device}; see `evoboard board list`, or use --port virtual"
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{device} is busy; close the program that has it open (Thonny, mpremote, a terminal)"
    if number == errno.EACCES:
        return f"no permission to open {device}; join its group (often dialout) and log in again"
    return f"cannot open {device} as a serial port ({error}); see `evoboard board list`"
