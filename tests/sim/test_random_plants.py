"""Random plant code means what it means in CPython. `benchmarks/random_plants.py` runs and shrinks more."""

import pytest

from grammar import compiled
from grammar.judge import Outcome, judge
from grammar.program import Program
from grammar.rulebook import TOPICS
from grammar.writer import SUMMARIES, Writer

CHUNKS, PROGRAMS_PER_CHUNK = 4, 60
MOST_REFUSED = 0.1
NUMPY_TOPICS = ("arrays", "algebra")
NUMPY_RULES = [
    rule
    for topic in NUMPY_TOPICS
    for rule in TOPICS[topic]
    if rule.kind.removeprefix("new_") in SUMMARIES and rule.tags <= {"leaf"}
    if any(mark in rule.text for mark in ("np.", " @ ", ".item(")) and "$" not in rule.text
]
RULES_PER_PROGRAM = 16


@pytest.mark.parametrize("chunk", range(CHUNKS))
def test_random_programs_run_as_in_cpython(chunk):
    programs = [Program(chunk * PROGRAMS_PER_CHUNK + at) for at in range(PROGRAMS_PER_CHUNK)]
    verdicts = {program: judge(program) for program in programs}
    faults = [verdict.report(program) for program, verdict in verdicts.items() if verdict.is_fault]
    assert not faults, "\n".join(faults)
    refusals = [each.report(program) for program, each in verdicts.items() if each.outcome is Outcome.REFUSED]
    assert len(refusals) <= MOST_REFUSED * len(programs), "\n".join(refusals)
    assert sum(verdict.outcome is Outcome.AGREED for verdict in verdicts.values()) > len(programs) / 2


@pytest.mark.parametrize("first", range(0, len(NUMPY_RULES), RULES_PER_PROGRAM))
def test_each_numpy_function_is_tried_however_rarely_it_is_drawn(first):
    code = Writer(first, (*NUMPY_TOPICS, "lists")).program_of(NUMPY_RULES[first : first + RULES_PER_PROGRAM])
    verdict = judge(program := Program(first, code))
    assert verdict.outcome is Outcome.AGREED, verdict.report(program)


@pytest.mark.parametrize(
    ("plain", "translated", "outcome"),
    [
        ("s.x += 1", "s.x += 1", Outcome.AGREED),
        ("s.x += 1", "s.x += 1.000001", Outcome.DIFFERENT),
        ("s.u[s.n] = 1.0", "s.u[s.n] = 1.0", Outcome.RAISED_ALIKE),
        ("s.u[s.n] = 1.0", "s.u[s.n % 3] = 1.0", Outcome.DIFFERENT),
        ("s.u[s.n % 3] = 1.0", "s.u[s.n] = 1.0", Outcome.DIFFERENT),
        ("s.x = math.nan", "s.x = 0.0", Outcome.DIFFERENT),
        ("s.x = 0.0", "s.x = math.nan", Outcome.DIFFERENT),
        ("s.x = 0.0", "s.x = float(input())", Outcome.REFUSED),
    ],
)
def test_the_judge_notices_a_wrong_translation(plain, translated, outcome, monkeypatch):
    def mistranslate(problem, module, *arguments):
        set_up(problem, module, *arguments)
        problem.function = module.translated

    set_up = compiled.RandomPlant.__init__
    monkeypatch.setattr(compiled.RandomPlant, "__init__", mistranslate)
    function = "def {}(s):\n    {}\n    return 0.0, 0.0, 0.0, 0.0\n"
    code = function.format("step", plain) + function.format("translated", translated)
    assert judge(Program(0, code)).outcome is outcome


def test_a_program_that_hangs_on_a_last_digit_is_not_judged():
    code = "def step(s):\n    return math.sin(s.x) ** 2 + math.cos(s.x) ** 2 >= 1, 0, 0, 0\n"
    assert judge(Program(0, code)).outcome is Outcome.UNJUDGED


@pytest.mark.parametrize("use", ["1 << s.i", "7 // (s.i + 1)", "1 / (s.i + 1) > 0"])
def test_a_field_that_turns_into_numpys_number_does_not_raise_as_pythons_would(use):
    """NumPy goes on where Python raises, so the second step of each case is sound."""
    code = f"def step(s):\n    found = {use}\n    s.i = np.int64(-1)\n    return found, 0, 0, 0\n"
    verdict = judge(Program(0, code))
    assert not verdict.is_fault
    assert verdict.outcome is not Outcome.UNJUDGED
