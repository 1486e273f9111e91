"""A problem compiled to machine code, and the start states of its cases."""

import contextlib
import hashlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoboard_sim.engine import guard
from evoboard_sim.engine.translations import Translation, remembered
from evoboard_sim.errors import EvoboardError, EvoboardWarning, error_in_users_file
from evoboard_sim.evaluator import Integers
from evoboard_sim.interface import Interface
from evoboard_sim.io.cache import cache_folder
from evoboard_sim.io.files import write_atomically
from evoboard_sim.noise import global_generators_seeded
from evoboard_sim.problem import Problem, Sample
from evoboard_sim.translator.entries import PlantCode, translate
from evoboard_sim.translator.faults import NotCompiled, Unsupported
from evoboard_sim.translator.flow.things import Sharing
from evoboard_sim.translator.harness import World
from evoboard_sim.translator.llvm.codegen import MachineCode, vector_width
from evoboard_sim.translator.state.layout import dtype_of, scalars_in
from evoboard_sim.translator.state.packing import Packer
from evoboard_sim.translator.state.sampling import layout_of

MAX_STEPS = 10_000_000
MAX_CASES = 1_000_000
MAX_CASE_WORDS = 100_000_000
ENTRY_POINTS = ("observe", "advance", "finish", "follow")
CLOSELY_WATCHED_CASES = 16
"""After each of these, even the insides of constant lists and arrays are checked for changes."""


class Plant:
    """A problem's methods as machine code that has been held to their plain Python."""

    def __init__(
        self,
        problem: Problem[Any],
        interface: Interface | None = None,
        guarded: bool = True,
        uses_cache: bool = False,
    ) -> None:
        """Another `interface` may narrow the ranges outside which readings are counted.

        Only the translator's own tests have reason to go without the guard.
        """
        if not 1 <= problem.steps <= MAX_STEPS:
            raise EvoboardError(f"steps must be between 1 and {MAX_STEPS:,}, not {problem.steps}")
        self.problem = problem
        self.steps = problem.steps
        self.interface = interface or problem.interface
        self._width = vector_width() if problem.actuators else 1
        with self._blaming_start(), global_generators_seeded(0):
            samples = problem.sample_starts()
            worlds = [World(state=sample.state) for sample in samples]
            self.layout = layout_of(worlds, "the state")
            rows, shared = self._pack_samples(worlds)

        def translation() -> Translation:
            assembly, findings = translate(problem, self.interface, self.layout, shared, self._width)
            return Translation.of(assembly, self.layout, findings)

        inputs = (problem, self.interface, worlds, self._width)
        self._assembly, self.layout, self.findings, self._table_words, meaning = (
            remembered(inputs, translation) if uses_cache else translation()
        )
        self.faults = self.findings.faults
        self._words = self.layout.words
        floats = [word for word, scalar, _ in scalars_in(self.layout) if scalar.kind is float]
        self._float_words = np.array(floats, np.int64)
        self._link()
        if guarded:
            self._guard(meaning, rows)
        self._report_idle_variations(samples, rows)

    def _pack_samples(self, worlds: Sequence[World]) -> tuple[Integers, Sharing]:
        packer = Packer(self.layout, "the state")
        return packer.pack_all(worlds, len(worlds)), Sharing(packer.shared)

    def _link(self) -> None:
        self._machine_code = MachineCode(self._assembly)
        observe, advance, finish, follow = map(self._machine_code.address, ENTRY_POINTS)
        tables = self._table_words.ctypes.data
        sizes = (self._width, self.steps, self._words, len(self.interface.sensors), self.interface.outputs)
        failures = np.zeros(len(self.faults), np.int64)
        self.code = PlantCode(observe, advance, finish, follow, tables, *sizes, self._float_words, failures)

    def _guard(self, meaning: str, samples: Integers) -> None:
        """The verdict stands for as long as the source, the code and the data are the same."""
        facts = [self._machine_code.key, meaning, self.digest(samples)]
        verdict = cache_folder("native") / f"{hashlib.sha256(' '.join(facts).encode()).hexdigest()[:40]}.ok"
        if not verdict.exists():
            guard.check_plant(self)
            write_atomically(verdict, b"")

    def _report_idle_variations(self, samples: Sequence[Sample], rows: Integers) -> None:
        read = [word for word, scalar, _ in scalars_in(self.layout) if scalar.is_read]
        for sample, row in zip(samples, rows, strict=True):
            if sample.variation and np.array_equal(row[read], rows[0, read]):
                _warn(f"{sample.variation} changes nothing, so no figure here allows for it; {sample.remedy}")

    def with_no_failures(self) -> "Plant":
        """The same compiled code, for a user who should not be warned of another's failed cases."""
        other = object.__new__(Plant)
        vars(other).update(vars(self), code=self.code._replace(failures=np.zeros_like(self.code.failures)))
        return other

    def __getstate__(self) -> dict[str, Any]:
        """A plant travels to a cluster as compiled code, so the workers need none of the user's files."""
        stays_here = ("problem", "code", "layout", "findings", "_machine_code")
        return {name: value for name, value in vars(self).items() if name not in stays_here}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link()

    def cases(
        self, seed: int | np.random.SeedSequence, count: int | None = None, extreme: bool = False
    ) -> Integers:
        """Draw start states, one packed row each."""
        count = self.problem.cases if count is None else count
        most = min(MAX_CASES, MAX_CASE_WORDS // self.layout.words)
        if not 1 <= count <= most:
            raise EvoboardError(f"the number of cases must be between 1 and {most:,}, not {count}")
        try:
            return self._drawn(seed, count, extreme)
        except NotCompiled as error:
            raise EvoboardError(f"{error}; or give the class `plain_python = True`") from error

    def _drawn(self, seed: int | np.random.SeedSequence, count: int, extreme: bool) -> Integers:
        packer = Packer(self.layout, "the state")
        with self._blaming_start(), global_generators_seeded(seed):
            rows = packer.pack_all(self.starts(np.random.default_rng(seed), range(count), extreme), count)
            for side in {side for pair in packer.shared - self.findings.shared for side in pair}:
                if any(each.may_lie_in(side) for each in self.findings.changed_in_place):
                    raise Unsupported("in a few cases two fields are one list or object; give each its own")
        return rows

    def starts(
        self, rng: np.random.Generator, cases: Sequence[int], extreme: bool = False
    ) -> Iterator[World]:
        """The start states as Python objects."""
        start = self.problem.extreme_start if extreme else self.problem.start
        for drawn, case in enumerate(cases, 1):
            with self._blaming_start():
                world = World(state=start(rng, case))
            if use := self.findings.constants.changed(drawn <= CLOSELY_WATCHED_CASES or drawn == len(cases)):
                raise NotCompiled(
                    f"{use.position}: {use.name} is compiled as a constant, but drawing a case changes it; "
                    "make it a field of the state, or make it anew in __post_init__"
                )
            yield world

    def states(self, rows: Integers) -> Any:
        """Packed rows as an array of records: `plant.states(cases)["x"]` is every case's x."""
        return rows.view(dtype_of(self.layout))["state"][:, 0]

    def digest(self, cases: Integers) -> str:
        """Changes with the plant's code, its tables or these cases, but not with its comments."""
        return hashlib.sha256(
            self._assembly.encode() + self._table_words.tobytes() + cases.tobytes()
        ).hexdigest()

    @property
    def step_instructions(self) -> int:
        """Before they are optimised. It is a rough measure of a step's time."""
        return self._assembly.partition('@"advance"')[2].partition("\n}")[0].count("\n")

    def users_states(self, rows: Integers) -> Any:
        """None on a cluster's worker, which does not have the problem."""
        return self.problem.users_states(self.states(rows)) if "problem" in vars(self) else None

    def check(self, fault: int) -> None:
        """Raise what Python would have raised, had the plant not been compiled."""
        if fault:
            raise EvoboardError(self.faults[fault - 1].message)

    def report_failures(self) -> None:
        """Warn of each error that has failed cases since this was last called."""
        for fault, count in zip(self.faults, self.code.failures.tolist(), strict=True):
            if count:
                _warn(f"{fault.message}; this gave {count:,} case{'s' * (count > 1)} the worst cost")
        self.code.failures[:] = 0

    def check_controller(self, image: bytes) -> None:
        """Hold the plant to its plain Python where this controller takes it."""
        guard.check_controller(self, image)

    @contextlib.contextmanager
    def _blaming_start(self) -> Iterator[None]:
        code = self.problem.users_method("start").__code__
        try:
            yield
        except EvoboardError:
            raise
        except Unsupported as error:
            where = f"{code.co_filename}, line {code.co_firstlineno}"
            raise NotCompiled(f"{where}: in what {code.co_name}() gives, {error}") from error
        except Exception as error:
            raise error_in_users_file(error, code.co_filename) from error


def _warn(message: str) -> None:
    warnings.warn(EvoboardWarning(message), stacklevel=1)
