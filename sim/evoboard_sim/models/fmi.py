"""Reads and runs a co-simulation FMU, of FMI 2 or 3, through FMPy."""

import contextlib
import hashlib
import io
import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from evoboard_sim.errors import EvoboardError
from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import read_bytes

try:
    import fmpy
    import fmpy.simulation
except ImportError as error:
    raise EvoboardError("an FMU needs FMPy; install it with: pip install 'evoboard[fmu]'") from error

MAX_BYTES = 1_000_000_000
REALS = ("Real", "Float64", "Float32")


class Fmu:
    """It holds the whole file, so that it can travel to a cluster."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._data = read_bytes(path, MAX_BYTES)
        self._digest = hashlib.sha256(self._data).hexdigest()[:40]
        try:
            self.description = fmpy.read_model_description(io.BytesIO(self._data), validate=False)
            platforms = fmpy.supported_platforms(str(path))
        except Exception as error:
            raise EvoboardError(f"{path} is not an FMU ({error}); export it again") from error
        if not self.description.coSimulation or self.description.fmiVersion.startswith("1"):
            raise EvoboardError(f"{path} is not for co-simulation under FMI 2 or 3; export it as that")
        if not {fmpy.platform, fmpy.platform_tuple} & set(platforms):
            remedy = f"run `fmpy compile {path}`" if "c-code" in platforms else "export it on this system"
            raise EvoboardError(f"{path} has no binary for {fmpy.platform}; {remedy}")

    def reals(self, causality: str) -> list[Any]:
        return [
            each
            for each in self.description.modelVariables
            if each.causality == causality and each.type in REALS and not each.dimensions
        ]

    def folder(self) -> Path:
        """Where it is unpacked. Workers may all do that at once."""
        folder = cache_folder("fmus") / self._digest
        if not folder.exists():
            scratch = Path(tempfile.mkdtemp(dir=folder.parent))
            with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
                archive.extractall(scratch)
            with contextlib.suppress(OSError):
                scratch.rename(folder)
            shutil.rmtree(scratch, ignore_errors=True)
        return folder


class Instance:
    """A process has one at a time, as some FMUs demand. Each is new, since many cannot be reset."""

    _latest: ClassVar[Any] = None

    def __init__(self, fmu: Fmu, start_values: Mapping[str, Any]) -> None:
        if earlier := Instance._latest:
            Instance._latest = None
            earlier.freeInstance()
        description = fmu.description
        self._slave = slave = fmpy.instantiate_fmu(str(fmu.folder()), description, "CoSimulation")
        Instance._latest = slave
        self._is_version_2 = description.fmiVersion.startswith("2")
        if self._is_version_2:
            slave.setupExperiment(startTime=0.0)
        fmpy.simulation.apply_start_values(slave, description, dict(start_values))
        slave.enterInitializationMode()
        slave.exitInitializationMode()
        self._setters = [self._accessor("set", each) for each in fmu.reals("input")]
        self._getters = [self._accessor("get", each) for each in fmu.reals("output")]
        self._steps = 0

    def _accessor(self, verb: str, variable: Any) -> tuple[Any, list[int]]:
        return getattr(self._slave, verb + variable.type), [variable.valueReference]

    def outputs(self) -> list[float]:
        return [get(reference)[0] for get, reference in self._getters]

    def step(self, inputs: Sequence[float], period: float) -> None:
        for (put, reference), value in zip(self._setters, inputs, strict=True):
            put(reference, [value])
        news = self._slave.doStep(self._steps * period, period)
        if not self._is_version_2 and news[1]:
            raise RuntimeError("the FMU ended the simulation")
        self._steps += 1
