"""The operators of formulas, and written trees as text."""

from typing import NamedTuple

from evoboard.trees.syntax import Form

SEQUENCE, CHOICE, EITHER, BOTH, DENIAL, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
BINARY = {
    "or": EITHER,
    "and": BOTH,
    **dict.fromkeys(COMPARISONS, COMPARISON),
    "+": SUM,
    "-": SUM,
    "*": PRODUCT,
    "/": PRODUCT,
    "^": POWER,
}
KEYWORDS = ("if", "then", "else", "and", "or", "not")
MINUS = "minus"
"""The sign in -x."""
REPEAT = "repeat:"
"""Opens an acting program, which starts again whenever it ends."""


class _Text(NamedTuple):
    text: str
    strength: int
    operator: str = ""

    def at_least(self, strength: int) -> str:
        return self.text if self.strength >= strength else f"({self.text})"


def call(name: str, *arguments: Form) -> Form:
    return Form(name, list(arguments), bracketed=True)


def is_call(form: Form, name: str, arity: int) -> bool:
    return form.bracketed and form.name == name and len(form.arguments) == arity


def write(form: Form, strength: int = CHOICE) -> str:
    """Brackets keep the tree's order, and also stand wherever a reader might doubt it."""
    return form.fold(_text).at_least(strength)


def _text(form: Form, parts: list[_Text]) -> _Text:
    name = form.name
    if form.bracketed:
        return _Text(f"{name.lower()}({', '.join(each.at_least(CHOICE) for each in parts)})", ATOM)
    if not parts:
        text = name if form.number is None else name.lower().removeprefix("+")
        return _Text(text, SIGN if text[0] == "-" else ATOM)
    if name == ";":
        return _Text("; ".join(each.at_least(EITHER) for each in parts), SEQUENCE)
    if name == "if":
        test, yes, no = parts
        text = f"if {test.at_least(EITHER)} then {yes.at_least(EITHER)} else {no.at_least(CHOICE)}"
        return _Text(text, CHOICE)
    if name == "not":
        return _Text(f"not {parts[0].at_least(ATOM)}", DENIAL)
    if name == MINUS:
        return _Text(f"-{parts[0].at_least(ATOM)}", SIGN)
    return _Text(_binary(name, *parts), BINARY[name], name)


def _binary(symbol: str, left: _Text, right: _Text) -> str:
    strength = BINARY[symbol]
    if strength == POWER:
        return f"{left.at_least(ATOM)}^{right.at_least(ATOM)}"
    if strength == COMPARISON:
        return f"{left.at_least(SUM)} {symbol} {right.at_least(SUM)}"
    if strength < COMPARISON:
        first = left.text if left.operator == symbol else left.at_least(COMPARISON)
        return f"{first} {symbol} {right.at_least(COMPARISON)}"
    # On paper, a / b * c may be read as a / (b * c).
    first = left.at_least(ATOM if strength == PRODUCT and left.operator == "/" else strength)
    second = f"({right.text})" if right.text[0] == "-" else right.at_least(strength + 1)
    return f"{first} {symbol} {second}"
