"""The .evb files of a run. One that the user has put in the place of the run's own is never lost."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from evoboard.controller import Controller
from evoboard_sim.errors import EvoboardError


class ControllerFiles:
    """Saves a run's controllers, and knows which programs the run itself left in each file."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._own_programs: defaultdict[Path, set[str | None]] = defaultdict(set)

    def expect(self, path: Path, programs: Iterable[str]) -> None:
        """An earlier sitting of this run may have left one of these programs there."""
        self._own_programs[path].update(programs)

    def expected(self) -> set[str]:
        return {each for programs in self._own_programs.values() for each in programs if each}

    def require_own(self, path: Path, overwrite: bool) -> None:
        program = _program_in(path)
        if overwrite:
            self._own_programs[path].add(program)
        elif program and not self._is_own(path):
            raise EvoboardError(
                f"{path} is not the controller that this run saved; "
                "move it elsewhere, or replace it with --force (overwrite=True)"
            )

    def save(self, path: Path, controller: Controller) -> None:
        if path.exists() and not self._is_own(path) and _program_in(path) != controller.program:
            self._set_aside(path)
        controller.save(path, overwrite=True)
        self._own_programs[path] = {controller.program}

    def remove(self, path: Path) -> None:
        if self._is_own(path):
            path.unlink(missing_ok=True)

    def _is_own(self, path: Path) -> bool:
        own = self._own_programs[path]
        if (found := _program_in(path)) in own or found is None:
            return found in own
        return any(map(Controller.load(path).was_recorded_as, filter(None, own)))

    def _set_aside(self, path: Path) -> None:
        """By now it is too late to refuse, since that would lose the run's result."""
        names = (path.with_stem(f"{path.stem}-kept-{number}") for number in itertools.count(1))
        kept = path.rename(next(each for each in names if not each.exists()))
        self._notify(f"{path} was not as this run left it, so it is kept as {kept.name}.")


def _program_in(path: Path) -> str | None:
    try:
        return Controller.load(path).program
    except EvoboardError:
        return None
