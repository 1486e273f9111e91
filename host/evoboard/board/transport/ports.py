"""Finds boards from USB descriptors alone. It opens no port, since one may lead to a 3D printer."""

import os
from dataclasses import dataclass
from typing import Literal

from serial.tools import list_ports as system_ports

from evoboard_sim.errors import EvoboardError

MICROPYTHON_VENDOR = 0xF055
MICROPYTHON_PICO = (0x2E8A, 0x0005)
# Chips that sit on ESP32 boards, and on printers, Arduinos and GPS receivers too.
BRIDGE_VENDORS = {0x0403: "FTDI", 0x10C4: "CP210x", 0x1A86: "CH340", 0x303A: "Espressif", 0x2E8A: "Pico"}

Verdict = Literal["yes", "maybe", "unknown"]


@dataclass(frozen=True)
class UsbPort:
    """A USB serial port, and whether its descriptors suggest a MicroPython board."""

    device: str
    micropython: Verdict
    description: str
    usb_id: str
    serial_number: str | None


def list_ports() -> list[UsbPort]:
    found = []
    for port in sorted(system_ports.comports(), key=lambda port: port.device):
        if port.vid is None or port.pid is None:
            continue
        # On Windows the manufacturer is that of the driver.
        names = [] if os.name == "nt" else [port.manufacturer, port.product]
        words = " ".join(filter(None, names)) or port.description
        has_known_id = port.vid == MICROPYTHON_VENDOR or (port.vid, port.pid) == MICROPYTHON_PICO
        is_certain = has_known_id or "micropython" in words.lower()
        verdict: Verdict = "yes" if is_certain else "maybe" if port.vid in BRIDGE_VENDORS else "unknown"
        usb_id = f"{port.vid:04x}:{port.pid:04x}"
        found.append(UsbPort(port.device, verdict, words, usb_id, port.serial_number))
    return found


def choose_port() -> str:
    """The one port that says it is MicroPython. In any doubt, refuse."""
    ports = list_ports()
    certain = [port for port in ports if port.micropython == "yes"]
    if len(certain) == 1:
        return certain[0].device
    names = ", ".join(f"{port.device} ({port.description})" for port in certain or ports)
    if certain:
        raise EvoboardError(f"several boards are plugged in: {names}; name one with --port")
    if ports:
        raise EvoboardError(f"no port says that it is MicroPython; if one of {names} is, name it with --port")
    raise EvoboardError("no board found; plug one in with a data cable, or use --port virtual")


def usb_identity(device: str) -> UsbPort | None:
    return next((port for port in list_ports() if port.device == device), None)


def find_again(known: UsbPort) -> str | None:
    """Where a board is now. After a replug it may have a new name, and another device its old one."""
    identity = known.usb_id, known.serial_number
    same = [port.device for port in list_ports() if (port.usb_id, port.serial_number) == identity]
    if known.device in same:
        return known.device
    # Bridge chips often have no serial number, or all the same one.
    return same[0] if len(same) == 1 and known.serial_number and known.micropython == "yes" else None
