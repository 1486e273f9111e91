"""Where the files of firmware/ are: inside the package in a wheel, at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
FIRMWARE = _PACKAGE / "firmware" if (_PACKAGE / "firmware").is_dir() else _PACKAGE.parents[1] / "firmware"
BENCH = FIRMWARE / "bench"
SHIPPED = FIRMWARE / "rigs"


def shipped_rigs() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.py"))
