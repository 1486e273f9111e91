"""The plants, programs, tables and logs that the sweep's commands work on. Each is made once for a size."""

import functools
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np

import evoboard

HERE = Path(__file__).resolve().parent
KILN, LIFT, WINCH, DRYER = (HERE / f"plants/{name}.py" for name in ("kiln", "lift", "winch", "dryer"))
TEACHER = HERE / "plants/winch_teacher.py"
SLIDER, RIG = HERE / "slider/model.py", HERE / "slider/rig.py"
TRUTH = {"mass": 1.2, "friction": 1.5, "delay": 0.02, "lag": 0.06}
FOLLOWING, LIFTING = "(- (* 60 (- TARGET X)) (* 12 V))", "(- (* 40 (- TARGET HEIGHT)) (* 10 DRUM))"
SEED = 10_000


class Inputs:
    def __init__(self, folder: Path, board: evoboard.VirtualBoard) -> None:
        self.folder, self.port = folder, board.port
        (board.root / "truth.json").write_text(json.dumps(TRUTH))
        self._makers = {
            each.__name__.upper(): functools.cache(each)
            for each in (self.law, self.image, self.run, self.table, self.wide, self.log, self.step)
        }
        self._makers["steps=N"] = functools.cache(self.steps)

    def words(self, line: str, size: int) -> list[str]:
        """In a command, N stands for the size, and the other words in capitals for inputs of that size."""
        fixed = {"KILN": KILN, "LIFT": LIFT, "WINCH": WINCH, "DRYER": DRYER, "TEACHER": TEACHER}
        fixed |= {"SLIDER": SLIDER, "RIG": RIG, "PORT": self.port, "SEED": SEED}
        fixed |= {"FOLLOWING": FOLLOWING, "LIFTING": LIFTING, "N": size}
        return [
            str(self._makers[word](size) if word in self._makers else fixed.get(word, word))
            for word in line.split()
        ]

    def __call__(self, word: str, size: int) -> Path:
        return self._makers[word](size)

    def steps(self, steps: int) -> str:
        """A winch with another length of case has another baseline, which is designed and audited now."""
        evoboard.audit(evoboard.load_problem(WINCH, steps=steps), LIFTING)
        return f"steps={steps}"

    def law(self, nodes: int) -> Path:
        """For the winch: LIFTING, and a balanced sum of small terms that all differ, of six nodes each."""
        pairs = itertools.cycle(itertools.product(("HEIGHT", "SPEED", "DRUM"), ("MIN", "MAX")))
        count = nodes // 6
        terms = [
            f"(* {0.5 / count:.3g} ({function} {sensor} {at / count - 0.5:.4f}))"
            for at, (sensor, function) in zip(range(count), pairs, strict=False)
        ]
        while len(terms) > 1:
            terms = [
                f"(+ {' '.join(terms[at : at + 2])})" if terms[at + 1 :] else terms[at]
                for at in range(0, len(terms), 2)
            ]
        path = self.folder / f"law-{nodes}.lisp"
        path.write_text(f"(+ {LIFTING} {terms[0]})")
        return path

    def image(self, nodes: int) -> Path:
        path = self.folder / f"law-{nodes}.evb"
        evoboard.compile(WINCH, self.law(nodes)).save(path)
        return path

    def run(self, generations: int) -> Path:
        path = self.folder / f"run-{generations}"
        evoboard.evolve(LIFT, seed=SEED, population=50, generations=generations, out=path)
        return path

    def table(self, rows: int, columns: int = 2) -> Path:
        x, y, *others, noise = np.random.default_rng(SEED).uniform(0.5, 2, (columns + 1, rows))
        header = ",".join([*(f"x{at}" for at in range(columns)), "z"])
        return self._saved(f"table-{rows}-{columns}", header, x, y, *others, x * x / y + 0.05 * noise)

    def wide(self, columns: int) -> Path:
        return self.table(300, columns)

    def log(self, rows: int) -> Path:
        """The slider's model with other parameters, shaken about the middle of its rail."""
        slider: Any = evoboard.load_problem(SLIDER, mass=1.2, friction=1.5, delay=0.02)
        ticks = np.arange(rows)
        forces = np.sign(np.cos(ticks * np.pi / 25 + 0.01)) + 0.5 * (-1) ** (ticks // 7)
        readings = slider.replay(forces[:, None], [0, 0, 0])
        readings += np.random.default_rng(SEED).normal(0, [0.001, 0.01, 0], readings.shape)
        columns = dict(zip(("X", "V", "TARGET"), readings.T.tolist(), strict=True))
        path = self.folder / f"log-{rows}.csv"
        evoboard.Log(slider.period, range(rows), columns, {"FORCE": forces.tolist()}).save_csv(path)
        return path

    def step(self, rows: int) -> Path:
        """A heater's answer to one step, with dead time, logged so many times in ten minutes."""
        seconds = np.arange(rows) * 600 / rows
        rise = 30 * (1 - np.exp(-np.maximum(seconds - 42, 0) / 110))
        noise = np.random.default_rng(SEED).normal(0, 0.1, rows)
        return self._saved(
            f"step-{rows}", "time,heater,temperature", seconds, 50.0 * (seconds >= 30), 21 + rise + noise
        )

    def _saved(self, name: str, header: str, *columns: np.ndarray) -> Path:
        path = self.folder / f"{name}.csv"
        np.savetxt(path, np.column_stack(columns), "%.5f", ",", header=header, comments="")
        return path

    def flash_twice(self) -> None:
        for program in ("DRUM", LIFTING):
            evoboard.flash(evoboard.compile(WINCH, program), self.port)
