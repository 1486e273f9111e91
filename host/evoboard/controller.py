"""A compiled controller and its file, the .evb: the image, then a checked trailer for the host."""

import functools
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evoboard.overwriting import require_replaceable
from evoboard.run_files import is_result_of_a_run
from evoboard_sim.errors import EvoboardError
from evoboard_sim.interface import Interface
from evoboard_sim.io.files import read_bytes, write_atomically
from evoboard_vm import loader
from evoboard_vm import opcodes as op

if TYPE_CHECKING:
    from evoboard.calling import Caller

DIGEST_BYTES = 8
MAX_FILE_BYTES = 2_000_000


@dataclass(frozen=True)
class Controller:
    """A compiled program with the sensors and outputs that it expects: what an .evb file holds."""

    image: bytes
    """What goes to the board. Sizes in bytes always mean its length."""
    interface: Interface
    problem: str
    program: str
    """The S-expression that the image computes, in the signals' own units."""
    verdict: str | None = field(default=None, compare=False, kw_only=True)
    """Of the audit that it had when it was made, such as "passed"; None if it had none."""
    primitives: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    """The problem's own. The program has them written out, and its formula names them again."""

    def __post_init__(self) -> None:
        try:
            loader.verify(self.image)
        except loader.ImageError as error:
            raise EvoboardError(f"the image is damaged ({error})") from error
        fingerprint = int.from_bytes(self.image[op.AT_FINGERPRINT : op.AT_SENSORS], "little")
        claimed = (fingerprint, self.image[op.AT_SENSORS], self.image[op.AT_OUTPUTS])
        if claimed != (self.interface.fingerprint, len(self.interface.sensors), self.interface.outputs):
            raise EvoboardError("the image was compiled for another interface")

    def summary(self) -> dict[str, Any]:
        """The keys under which results and `--json` describe a controller."""
        return {"problem": self.problem, "program": self.program, "bytes": len(self.image)}

    def __call__(self, /, *readings: Any, **named: float) -> Any:
        """One tick of the bytecode, in the signals' units: a value, or a tuple for several outputs."""
        return self._caller(readings, named)

    def reset(self) -> None:
        """Forget what earlier calls left in filters and variables."""
        self._caller.reset()

    @functools.cached_property
    def _caller(self) -> "Caller":
        from evoboard.calling import Caller

        return Caller(self.image, self.interface)

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts afresh, with a memory of its own."""
        return {name: value for name, value in vars(self).items() if name != "_caller"}

    def to_sympy(self) -> dict[str, Any]:
        """An expression for each actuator, by name. It needs the extra [sympy]."""
        from evoboard.trees.symbolic import to_sympy

        return to_sympy(self.program, self.interface)

    def to_latex(self) -> str:
        """The formula, for maths mode. It needs the extra [sympy]."""
        from evoboard.trees.symbolic import to_latex

        return to_latex(self.program, self.interface)

    def was_recorded_as(self, program: str) -> bool:
        """Whether a run's records mean this controller by that text, if need be in the machine's units."""
        try:
            return self.program == program or self.program == upgraded(program, self.interface)
        except (EvoboardError, LookupError, TypeError, ValueError):
            return False

    def to_bytes(self) -> bytes:
        trailer: dict[str, Any] = {
            "problem": self.problem,
            "program": self.program,
            "interface": self.interface.to_dict(),
        }
        trailer |= {"units": "own"}
        trailer |= {"audit": self.verdict} if self.verdict else {}
        trailer |= {"primitives": self.primitives} if self.primitives else {}
        body = self.image + json.dumps(trailer, separators=(",", ":")).encode()
        return body + _digest(body)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if data[:1] != bytes([op.MAGIC]):
            raise EvoboardError("it is not an .evb file")
        if data[1:2] > bytes([op.FORMAT_VERSION]):
            raise EvoboardError(f"it has format version {data[1]}, which needs a newer Evoboard")
        body = data[:-DIGEST_BYTES]
        if len(body) < op.AT_CODE or data[-DIGEST_BYTES:] != _digest(body):
            raise EvoboardError("it is truncated or was altered (wrong checksum)")
        length = loader.word(body, op.AT_LENGTH)
        try:
            trailer = json.loads(body[length:])
            interface = Interface.from_dict(trailer["interface"])
            verdict = str(trailer["audit"]) if "audit" in trailer else None
            program = str(trailer["program"])
            program = program if "units" in trailer else upgraded(program, interface)
            primitives = tuple(map(str, trailer.get("primitives", ())))
            problem = str(trailer["problem"])
            return cls(body[:length], interface, problem, program, verdict=verdict, primitives=primitives)
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise EvoboardError("its trailer is damaged") from error

    def save(self, path: Path | str, *, overwrite: bool = False) -> None:
        """It replaces an earlier .evb, but a run's result or any other file only with `overwrite`."""
        require_savable(Path(path), overwrite)
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        data = read_bytes(Path(path), MAX_FILE_BYTES)
        try:
            return cls.from_bytes(data)
        except EvoboardError as error:
            raise EvoboardError(f"cannot use {path}: {error}; copy or compile it again") from error


def upgraded(program: str, interface: Interface) -> str:
    """Version 0.1.0 stored programs in the machine's units. This is the formula that one of them computes."""
    # Only old files need the compiler, which is slow to import.
    from evoboard.trees.scaling import lift

    return lift(program, interface, {})


def require_savable(path: Path, overwrite: bool) -> None:
    def objection(data: bytes) -> str | None:
        if is_result_of_a_run(path.resolve()):
            return "is the result of a run"
        return None if data[0] == op.MAGIC else "exists and is not an .evb"

    require_replaceable(path, objection, overwrite)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]
