"""Reads the grammar from `rules/`, a file for each topic.

A line `kind:` starts the rules for that kind. A rule is `weight tags | text`, and goes on in lines that
start with `|`. In the text:

    <kind>    a rule of that kind, or a variable of it
    <=kind>   a variable of that kind that may be assigned
    <block>   a few statements
    <result>  what the enclosing function returns
    $a        a new name, the same throughout the rule
    $a:kind   also declares a variable, from the next line to the end of its block; alone, it only declares

The tags:

    leaf      may end an expression, as may any rule without holes
    loop      only inside a loop
    risky     may raise or leave NaN, so only a minority of programs use it
    exotic    a translator may fairly refuse it, so few programs use it
"""

import re
from dataclasses import dataclass
from pathlib import Path

HOLE = re.compile(r"<(=?\w+)>")


@dataclass(frozen=True)
class Rule:
    kind: str
    weight: float
    tags: frozenset[str]
    text: str
    holes: frozenset[str]

    @property
    def is_leaf(self):
        return "leaf" in self.tags or not self.holes


def read_rules(path):
    text = re.sub(r"(?m)^#.*\n", "", path.read_text(encoding="utf-8"))
    for kind, section in re.findall(r"(?m)^(\w+):\n((?: .*\n)+)", text):
        for weight, tags, lines in re.findall(r"(?m)^ +([\d.]+)([a-z ]*)\| (.*\n(?: +\| .*\n)*)", section):
            body = re.sub(r"\n +\| ", "\n", lines).rstrip()
            yield Rule(kind, float(weight), frozenset(tags.split()), body, frozenset(HOLE.findall(body)))


TOPICS = {path.stem: list(read_rules(path)) for path in sorted(Path(__file__).parent.glob("rules/*.txt"))}
