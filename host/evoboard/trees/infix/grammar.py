"""From the text of a formula to written trees, a statement at a time."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evoboard.trees.infix import operators as ops
from evoboard.trees.syntax import MAX_NESTING, TOO_DEEP, Descent, Form, descend, error_at
from evoboard_sim.errors import EvoboardError

# Written out, one primitive may take a call, a bracket and an operator.
MAX_OPEN = 4 * MAX_NESTING
LONGEST_NAME = 60
NAME = rf"[A-Z_][A-Z0-9_-]{{0,{LONGEST_NAME}}}"
FLAGS = re.IGNORECASE | re.ASCII
GAP = re.compile(r"(?:\s|(?:#|^;)[^\r\n]*)*+", re.MULTILINE)
TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)|(?P<name>[A-Z_]\w*)|(?P<symbol>\*\*|[<>=!]=|\S)", FLAGS
)
HYPHENATED = re.compile(NAME, FLAGS)
HEAD = re.compile(rf"({NAME})[ \t]*(\([ \t]*(?:{NAME}[ \t]*(?:,[ \t]*{NAME}[ \t]*)*)?\))?[ \t]*=(?!=)", FLAGS)
LOOK_ALIKES = str.maketrans("\ufeff\u2212\u2013\u00d7\u00b7\u22c5", " --***")
SYNONYMS = {"**": "^", "\u2264": "<=", "\u2265": ">=", "\u2260": "!="}
REMEDIES = {
    "=": "compare with ==, and start a new line for a new name",
    "%": "divide with /",
    "&": "write and",
    "|": "write or, or abs(x)",
    "!": "write not",
    "?": "write: if test then a else b",
    ",": "write decimals with a point, and limits as clip(x, low, high)",
    "[": "use round brackets",
    "{": "use round brackets",
}


class Statement(NamedTuple):
    name: str
    """What it defines; empty for a bare expression."""
    parameters: list[str] | None
    body: Form
    offset: int


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    opens_line: bool


class Grammar:
    """`names` are the problem's own. With `hyphenated`, they tell a hyphen in a name from a minus."""

    def __init__(self, text: str, names: Iterable[str] = (), hyphenated: Iterable[str] = ()) -> None:
        self._text = text.translate(LOOK_ALIKES)
        self._own = set(names)
        self._known = {*self._own, *hyphenated}
        self._open = 0
        self._brackets = 0
        self._indent = 0
        self._move_to(0)

    def statements(self) -> Iterator[Statement]:
        while self._token.kind != "end":
            start = self._token.start
            if self._text[start : start + len(ops.REPEAT)].lower() == ops.REPEAT:
                self._move_to(start + len(ops.REPEAT))
            elif not self._take(";"):
                yield self._statement()

    def _statement(self) -> Statement:
        start = self._token.start
        if self._token.opens_line or not self._indent:
            self._indent = self._column()
        name, parameters = "", None
        if head := HEAD.match(self._text, start):
            name = head[1].upper()
            parameters = None if head[2] is None else HYPHENATED.findall(head[2].upper())
            self._known |= {name, *(parameters or ())}
            self._move_to(head.end())
        body = descend(self._expression(ops.CHOICE))
        if self._token.text == ")":
            raise error_at(self._text, self._token.start, "this ) closes nothing")
        if not (self._token.opens_line or self._token.kind == "end" or self._token.text == ";"):
            raise self._expected("an operator")
        return Statement(name, parameters, body, start)

    def _move_to(self, offset: int) -> None:
        gap = GAP.match(self._text, offset)
        assert gap is not None
        start = gap.end()
        opens_line = "\n" in gap[0] or "\r" in gap[0]
        found = TOKEN.match(self._text, start)
        if found is None:
            self._token = _Token("end", "", offset, offset, opens_line)
            return
        kind, text = str(found.lastgroup), found[0]
        if kind == "name":
            text = self._longest_name(start, text)
        end = start + len(text)
        if text.lower() in ops.KEYWORDS and text not in self._own:
            kind, text = "keyword", text.lower()
        else:
            text = SYNONYMS.get(text, text.upper())
        self._token = _Token(kind, text, start, end, opens_line)

    def _longest_name(self, start: int, first_word: str) -> str:
        """A-B is one name if there is such a name, and otherwise A minus B."""
        whole = HYPHENATED.match(self._text, start)
        name = whole[0] if whole else ""
        while len(name) > len(first_word):
            if name.upper() in self._known:
                return name
            name = name.rpartition("-")[0]
        return first_word

    def _column(self) -> int:
        start = self._token.start
        return start - self._text.rfind("\n", 0, start)

    def _take(self, text: str) -> bool:
        found = self._token.text == text
        if found:
            self._move_to(self._token.end)
        return found

    def _require(self, keyword: str) -> None:
        if not self._take(keyword):
            raise self._expected(keyword)

    def _expected(self, wanted: str) -> EvoboardError:
        token = self._token
        found = "the formula ends" if token.kind == "end" else f"found {token.text[:40]!r}"
        remedy = REMEDIES.get(token.text)
        if wanted in ("then", "else"):
            remedy = remedy or REMEDIES["?"]
        elif wanted.startswith("an operator") and (token.kind in ("name", "number") or token.text == "("):
            remedy = "write a product with *"
        cause = f"expected {wanted}, but {found}"
        return error_at(self._text, token.start, f"{cause}; {remedy}" if remedy else cause)

    def _goes_on(self) -> bool:
        """Outside brackets, only an indented line continues the one before."""
        return not self._token.opens_line or self._brackets > 0 or self._column() > self._indent

    def _expression(self, weakest: int) -> Descent[Form]:
        self._open += 1
        if self._open > MAX_OPEN:
            raise error_at(self._text, self._token.start, TOO_DEEP)
        left: Form = yield self._operand()
        compared = False
        while ops.BINARY.get(self._token.text, -1) >= weakest and self._goes_on():
            operator = self._token
            strength = ops.BINARY[operator.text]
            if compared and strength == ops.COMPARISON:
                raise error_at(self._text, operator.start, "comparisons do not chain; join two with and")
            compared = strength == ops.COMPARISON
            self._move_to(operator.end)
            right = yield self._expression(ops.SIGN if strength == ops.POWER else strength + 1)
            left = Form(operator.text, [left, right], operator.start)
        if weakest <= ops.CHOICE and not self._token.opens_line and self._take("if"):
            test = yield self._expression(ops.EITHER)
            self._require("else")
            left = Form("if", [test, left, (yield self._expression(ops.CHOICE))], left.offset)
        self._open -= 1
        return left

    def _operand(self) -> Descent[Form]:
        token = self._token
        form: Form
        if token.kind in ("number", "name"):
            self._move_to(token.end)
            form = Form(token.text, offset=token.start)
            if not math.isfinite(form.number or 0):
                raise error_at(self._text, token.start, f"{token.text[:40]} is outside the range of numbers")
            if token.kind == "name" and self._token.text == "(" and not self._token.opens_line:
                form = Form(token.text, (yield self._bracketed(",")), token.start, bracketed=True)
        elif token.text == "(":
            steps = yield self._bracketed(";")
            form = steps[0] if len(steps) == 1 else Form(";", steps, token.start)
        elif self._take("-"):
            form = yield self._expression(ops.SIGN)
            is_plain_number = form.name[0] in "0123456789."
            form = Form(f"-{form.name}") if is_plain_number else Form(ops.MINUS, [form])
            form.offset = token.start
        elif self._take("+"):
            form = yield self._expression(ops.SIGN)
        elif self._take("not"):
            form = Form("not", [(yield self._expression(ops.DENIAL))], token.start)
        elif self._take("if"):
            test = yield self._expression(ops.EITHER)
            self._require("then")
            yes = yield self._expression(ops.CHOICE)
            self._require("else")
            form = Form("if", [test, yes, (yield self._expression(ops.CHOICE))], token.start)
        else:
            raise self._expected("a number, a name or (")
        return form

    def _bracketed(self, separator: str) -> Descent[list[Form]]:
        opening = self._token
        self._move_to(opening.end)
        self._brackets += 1
        items = []
        if separator == ";" or self._token.text != ")":
            items.append((yield self._expression(ops.CHOICE)))
            while self._take(separator):
                items.append((yield self._expression(ops.CHOICE)))
        if self._token.kind == "end":
            raise error_at(self._text, opening.start, "this ( is never closed")
        self._brackets -= 1
        if not self._take(")"):
            raise self._expected("an operator or )")
        return items
