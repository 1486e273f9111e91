"""Makes a program smaller without changing one bit of what it does.

Sums saturate and products truncate, so most of algebra is off limits: (a + b) - b is not a.
"""

from evoboard.trees.compiler import compile_programs
from evoboard.trees.language import Language, language_for
from evoboard.trees.notation import number_text, parse, to_forms
from evoboard.trees.primitives import ARITHMETIC, BITS, LOGIC, MAX_PARAMETERS
from evoboard.trees.programs import Programs
from evoboard.trees.syntax import DECIMAL, Form, read_forms
from evoboard_sim.evaluator import Words
from evoboard_sim.interface import Actuator, Interface
from evoboard_vm import fixed, interpreter
from evoboard_vm import opcodes as op

# Lower case stands for any subtree. A rule applies only if all that it drops or merges has no effect.
RULES = """
    (+ a 0) a    (+ 0 a) a    (- a 0) a    (- a a) 0    (* a 1) a    (* 1 a) a    (* a 0) 0    (* 0 a) 0
    (% a 1) a    (% a 0) 1    (% a a) 1    (GT a a) -1    (MIN a a) a    (MAX a a) a
    (* -1 (* -1 a)) a    (- 0 (- 0 a)) a    (NEG (NEG a)) a    (- a (* -1 b)) (+ a b)
    (+ a (* -1 b)) (- a b)
    (ABS (ABS a)) (ABS a)    (ABS (NEG a)) (ABS a)    (ABS (* -1 a)) (ABS a)    (ABS (* a -1)) (ABS a)
    (ABS (SQ a)) (SQ a)    (ABS (* a a)) (* a a)    (SRT (ABS a)) (SRT a)    (SQ (ABS a)) (SQ a)
    (ABS (GT a b)) 1    (SIG (SIG a)) (SIG a)    (SIG (GT a b)) (GT a b)
    (IFLTE a a b c) b    (IFLTE a b c c) c    (IFLTZ a b b) b    (IF a b b) b    (IF (NOT a) b c) (IF a c b)
    (IFLTE a b (IFLTE a b c d) e) (IFLTE a b c e)    (IFLTE a b c (IFLTE a b d e)) (IFLTE a b c e)
    (IFLTZ a (IFLTZ a b c) d) (IFLTZ a b d)    (IFLTZ a b (IFLTZ a c d)) (IFLTZ a b d)
    (AND a a) a    (OR a a) a    (CAPSULE a) a
"""
BITWISE_RULES = """
    (AND a a) a    (OR a a) a    (NOT (NOT a)) a    (IF a b b) b    (IF (NOT a) b c) (IF a c b)
    (CAPSULE a) a    (IF a (IF a b c) d) (IF a b d)    (IF a b (IF a c d)) (IF a b d)
    (AND (NOT a) (NOT b)) (NOT (OR a b))    (OR (NOT a) (NOT b)) (NOT (AND a b))
"""
FLAG_RULES = "(IF-X a a) a    (IF-X (IF-X a b) c) (IF-X a c)    (IF-X a (IF-X b c)) (IF-X a c)"
FOLDABLE = {each.name for each in (*ARITHMETIC, *LOGIC)}
# How many arguments of a conditional are its test. The others are branches, of which one runs.
TEST_ARGUMENTS = {"IF": 1, "IFLTZ": 1, "IFLTE": 2}


class Simplifier:
    def __init__(self, language: Language) -> None:
        self.language = language
        flags = [f"IF-{each.name}" for each in language.interface.sensors if each.type == "flag"]
        self.tests = TEST_ARGUMENTS | dict.fromkeys(flags, 0)
        text = BITWISE_RULES if language.value_type == BITS else RULES
        text += " ".join(FLAG_RULES.replace("IF-X", flag) for flag in flags)
        forms = read_forms(text.translate({ord(letter): f"?{letter}" for letter in "abcde"}))
        self.rules: dict[str, list[tuple[Form, Form]]] = {}
        for pattern, result in zip(forms[::2], forms[1::2], strict=True):
            self.rules.setdefault(pattern.name, []).append((pattern, result))
        self.pure = {
            name for name, number in language.numbers.items() if not language.primitives[number].has_effect
        }
        self.pure |= {f"ARG{number}" for number in range(MAX_PARAMETERS)}
        self.calculator = language_for(Interface((), (Actuator("VALUE"),)))

    def __call__(self, program: Words) -> Words:
        return parse(self.language, self.text(to_forms(self.language, program)))

    def text(self, program: list[Form]) -> str:
        forms = [form.fold(self._simplest) for form in program]
        kept = forms[-1:]
        for definition in reversed(forms[:-1]):
            if any(each.name == definition.arguments[0].name for form in kept for each in form.walk()):
                kept.insert(0, definition)
        return " ".join(map(str, kept))

    def _is_pure(self, form: Form) -> bool:
        return all(each.name in self.pure or DECIMAL.fullmatch(each.name) for each in form.walk())

    def _simplest(self, form: Form, arguments: list[Form]) -> Form:
        form = Form(form.name, arguments, bracketed=form.bracketed)
        while (simpler := self._step(form)) is not None:
            form = simpler
        return form

    def _step(self, form: Form) -> Form | None:
        name, arguments = form.name, form.arguments
        if name.startswith("PROGN") and name in self.pure:
            kept = [*(each for each in arguments[:-1] if not self._is_pure(each)), arguments[-1]]
            return (
                None if kept == arguments else kept[0] if len(kept) == 1 else Form(f"PROGN{len(kept)}", kept)
            )
        decisive = arguments[: self.tests.get(name)]
        foldable = name in FOLDABLE and self.language.numbers.get(name, 0) < self.language.first_own
        if foldable and decisive and all(map(_is_machine_number, decisive)):
            if name in self.tests:
                return arguments[int(self._value(Form(name, [*decisive, Form("-2"), Form("-1")])))]
            if not (self.language.typed and name in ("LT", "EQ")):
                return Form(self._value(form))
        for pattern, result in self.rules.get(name, ()):
            bound: dict[str, Form] = {}
            if _matches(pattern, form, bound) and self._keeps_effects(pattern, result, bound):
                return result.fold(lambda part, parts: bound.get(part.name) or Form(part.name, parts))  # noqa: B023
        return None

    def _keeps_effects(self, pattern: Form, result: Form, bound: dict[str, Form]) -> bool:
        """Branches may be dropped or merged freely, but everything that always runs must still run once."""
        if pattern.name in self.tests:
            watched = {
                each.name for test in pattern.arguments[: self.tests[pattern.name]] for each in test.walk()
            }
        else:
            watched = set(bound)
        before, after = ([each.name for each in form.walk()] for form in (pattern, result))
        return all(
            before.count(name) == after.count(name) or self._is_pure(bound[name])
            for name in watched & set(bound)
        )

    def _value(self, form: Form) -> str:
        program = Programs.of([parse(self.calculator, str(form))])
        image = compile_programs(self.calculator.unwrapped_tables, program).image(0)
        memory = interpreter.new_memory(image)
        interpreter.tick(image, memory)
        return number_text(memory[op.FIRST_SENSOR])


def _is_machine_number(form: Form) -> bool:
    return form.number is not None and abs(form.number) * fixed.ONE <= fixed.LIMIT + 1


def _matches(pattern: Form, form: Form, bound: dict[str, Form]) -> bool:
    if pattern.name[0] == "?":
        earlier = bound.setdefault(pattern.name, form)
        return earlier is form or all(
            a.name == b.name for a, b in zip(earlier.walk(), form.walk(), strict=False)
        )
    if (pattern.name, len(pattern.arguments)) != (form.name, len(form.arguments)):
        return False
    return all(
        _matches(part, each, bound) for part, each in zip(pattern.arguments, form.arguments, strict=True)
    )
