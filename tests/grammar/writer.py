"""Expands the grammar into the code of one program: some helpers, then `step(s)`."""

import itertools
import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from grammar.rulebook import HOLE, TOPICS

RESULTS = 4
"""How many numbers `step` returns."""
BASIC_TOPICS = ("numbers", "flow")
NEEDS = {"algebra": "arrays"}
TAG_SHARES = {"risky": 0.25, "exotic": 0.06}
FEWEST_LINES, MOST_LINES = 4, 9
MAX_NESTING = 2
LEAF_CHANCES = (0.2, 0.7, 0.95, 1.0)
"""By depth within an expression."""
VARIABLE_CHANCE = 0.55
# Variables of these kinds end up in what `step` returns. Unequal weights tell a container's items apart.
SUMMARIES = {
    "float": "{0}",
    "int": "{0}",
    "bool": "(1 if {0} else 0)",
    "list": "{0}[0] + 2 * {0}[1] - 4 * {0}[2]",
    "pair": "{0}[0] - 2 * {0}[1]",
    "dict": "{0}['a'] - 2 * {0}['b']",
    "vec": "{0}[0] + 2 * {0}[1] - 4 * {0}[2]",
    "vec2": "{0}[0] - 2 * {0}[1]",
    "mat": "{0}[0, 1] + 2 * {0}[1, 0] - 4 * {0}[2, 2]",
    "wide": "{0}[0, 1] + 2 * {0}[1, 0] - 4 * {0}[1, 2]",
    "body": "{0}.m - 2 * {0}.v",
    "function": "{0}(s.y)",
}
DECLARATION = re.compile(r"\$(\w):(\w+)")


@dataclass(frozen=True)
class Scope:
    variables: tuple[tuple[str, str], ...] = ()
    """Kinds and names. A variable of the innermost function is also listed under `=kind`."""
    result: str = "float"
    in_loop: bool = False
    nesting: int = 0

    def names(self, kind):
        return [name for its_kind, name in self.variables if its_kind == kind]

    def declare(self, variables):
        assignable = [(f"={kind}", name) for kind, name in variables]
        return replace(self, variables=(*self.variables, *variables, *assignable))

    def inside(self, header):
        if header.startswith("def "):
            readable = tuple(each for each in self.variables if not each[0].startswith("="))
            return Scope(readable, nesting=self.nesting + 1)
        in_loop = self.in_loop or header.startswith(("for ", "while "))
        return replace(self, in_loop=in_loop, nesting=self.nesting + 1)


class Writer:
    def __init__(self, seed, topics=None):
        self.random = random.Random(seed)
        self.numbers = itertools.count(1)
        # With few topics to a program, their rules meet each other often.
        others = [topic for topic in TOPICS if topic not in BASIC_TOPICS]
        is_safe = topics is not None
        topics = [
            *BASIC_TOPICS,
            *(topics or self.random.sample(others, self.random.choice((0, 1, 1, 1, 2, 2, 3)))),
        ]
        topics += [needed for topic, needed in NEEDS.items() if topic in topics and needed not in topics]
        barred = {tag for tag, share in TAG_SHARES.items() if self.random.random() > share or is_safe}
        self.rules = defaultdict(list)
        for rule in itertools.chain.from_iterable(TOPICS[topic] for topic in topics):
            if not rule.tags & barred:
                self.rules[rule.kind].append(rule)
        self.kinds = {*self.rules, "block", "result"}

    def program(self):
        scope, helpers = Scope(), []
        for _ in range(self.random.randint(0, 2)):
            lines, scope = self.statement("helper", scope)
            helpers.append("\n".join(lines))
        scope = replace(scope, result="results")
        body, length = [], self.random.randint(FEWEST_LINES, MOST_LINES)
        while len(body) < length:
            lines, scope = self.statement("statement", scope)
            body += lines
        code = "\n    ".join(["def step(s):", *body, f"return {self.results(scope)}"])
        for helper in reversed(helpers):
            if any(re.search(rf"\b{name}\b", code) for name in re.findall(r"(?m)^(?:def )?(\w+)", helper)):
                code = f"{helper}\n\n\n{code}"
        return code + "\n"

    def program_of(self, rules):
        """It uses each of these rules, on the smallest expressions."""
        scope, body = Scope(), []
        for number, rule in enumerate(rules):
            body.append(f"a{number} = {self.fill(rule.text, '', scope, len(LEAF_CHANCES))}")
        kinds = [(rule.kind.removeprefix("new_"), f"a{number}") for number, rule in enumerate(rules)]
        return "\n    ".join(["def step(s):", *body, f"return {self.results(scope.declare(kinds))}"]) + "\n"

    def results(self, scope):
        terms = [SUMMARIES[kind].format(name) for kind, name in scope.variables if kind in SUMMARIES]
        sums = [" + ".join(terms[first::RESULTS]) for first in range(RESULTS)]
        return ", ".join(each or self.expression("number", scope, 1) for each in sums)

    def usable(self, kind, scope):
        known = self.kinds.union(kind for kind, _ in scope.variables)
        if scope.nesting >= MAX_NESTING:
            known.remove("block")
        rules = [rule for rule in self.rules[kind] if rule.holes <= known]
        return [rule for rule in rules if scope.in_loop or "loop" not in rule.tags]

    def choose(self, rules):
        """The text of one of the rules, and a suffix that makes its names new."""
        (rule,) = self.random.choices(rules, [rule.weight for rule in rules])
        return rule.text, str(next(self.numbers)) if "$" in rule.text else ""

    def expression(self, kind, scope, depth):
        kind = scope.result if kind == "result" else kind
        names, rules = scope.names(kind), self.usable(kind, scope)
        leaves = [rule for rule in rules if rule.is_leaf]
        ends = self.random.random() < LEAF_CHANCES[min(depth, len(LEAF_CHANCES) - 1)]
        if names and (not rules or (ends and self.random.random() < VARIABLE_CHANCE)):
            return self.random.choice(names)
        branches = [rule for rule in rules if not rule.is_leaf]
        text, suffix = self.choose((leaves if ends else branches) or rules)
        return self.fill(text, suffix, scope, depth if HOLE.fullmatch(text) else depth + 1)

    def fill(self, text, suffix, scope, depth):
        named = re.sub(r"\$(\w)(:\w+)?", rf"\g<1>{suffix}", text)
        return HOLE.sub(lambda hole: self.expression(hole[1], scope, depth), named)

    def statement(self, kind, scope):
        """The lines of one rule, and the scope after them."""
        text, suffix = self.choose(self.usable(kind, scope))
        if text == "<effect>":
            return self.statement("effect", scope)
        lines, scopes = [], [scope]
        for line in text.splitlines():
            code = line.lstrip()
            indent = line.removesuffix(code)
            del scopes[len(indent) // 4 + 1 :]
            if code == "<block>":
                lines += [indent + each for each in self.block(scopes[-1])]
            elif not DECLARATION.fullmatch(code):
                # A line with many holes gets small expressions.
                depth = int(len(HOLE.findall(code)) > 2)
                lines.append(indent + self.fill(code, suffix, scopes[-1], depth))
            if code.endswith(":"):
                scopes.append(scopes[-1].inside(code))
            scopes[-1] = scopes[-1].declare(
                [(kind, name + suffix) for name, kind in DECLARATION.findall(code)]
            )
        return lines, scopes[0]

    def block(self, scope):
        lines = []
        if self.random.random() < 0.4:
            lines, scope = self.statement("statement", scope)
        return lines + self.statement("effect", scope)[0]


def write_code(seed):
    return Writer(seed).program()
