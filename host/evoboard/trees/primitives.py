"""Every primitive that does not come from a problem's interface. To add one, add a row.

Code is bytecode in reverse Polish, as `assembler.py` describes. A value above zero counts as true.
"""

from dataclasses import dataclass

NUMBER, TRUTH, BITS = range(3)
TYPE_NAMES = ("a number", "a truth value", "packed bits")

MAX_ARITY = 8
MAX_FUNCTIONS = 4
MAX_PARAMETERS = 4
VARIABLES = 4
LOOP_TURNS = 25
REPEATS_PER_PASS = 100
"""Loop turns and recursive calls together."""
SIGMA_TERMS = 8
RECURSION_DEPTH = 8
ALL_BITS = "16383.99997"


@dataclass(frozen=True)
class Primitive:
    name: str
    arguments: tuple[int, ...]
    code: str
    result: int = NUMBER
    lazy_code: str | None = None
    """Replaces `code` in acting programs, and wherever an argument has an effect."""
    statement_code: str | None = None
    """Replaces `code` where the value is not used; by default the value is computed and dropped."""
    has_effect: bool = False
    needs: int = 0
    """Scope bits that must hold where it is used."""


def function(name: str, arity: int, code: str, kind: int = NUMBER) -> Primitive:
    operands = " ".join(f"${index}" for index in range(arity))
    return Primitive(name, (kind,) * arity, f"{operands} {code}", kind)


def conditional(name: str, arguments: tuple[int, ...], test: str, yes: str, no: str) -> Primitive:
    def jumps(yes: str, no: str) -> str:
        return f"{test} JUMP_UNLESS>no {yes} JUMP>end no: {no} end:"

    return Primitive(
        name,
        arguments,
        f"{test} {yes} {no} SELECT",
        lazy_code=jumps(yes, no),
        statement_code=jumps(yes.replace("$", "_"), no.replace("$", "_")),
    )


def sequence(count: int) -> Primitive:
    first = " ".join(f"_{index}" for index in range(count - 1))
    return Primitive(
        f"PROGN{count}", (NUMBER,) * count, f"{first} ${count - 1}", statement_code=f"{first} _{count - 1}"
    )


SPEND_A_REPEAT = "@repeats 1 SUB !repeats"
SINH = "PICK:0 PICK:0 MUL PICK:0 0.009853 MUL 0.164887 ADD MUL 1 ADD MUL"

ARITHMETIC = [
    function("+", 2, "ADD"),
    function("-", 2, "SUB"),
    function("*", 2, "MUL"),
    function("%", 2, "DIV"),
    function("AQ", 2, "PICK:0 MUL 1 ADD SQRT DIV"),
    function("GT", 2, "GT"),
    function("MIN", 2, "MIN"),
    function("MAX", 2, "MAX"),
    Primitive("CLIP", (NUMBER,) * 3, "$0 $1 MAX $2 MIN"),
    function("WRAP", 1, "PICK:0 3.141593 ADD 6.283185 DIV FLOOR 6.283185 MUL SUB"),
    function("NEG", 1, "NEG"),
    function("ABS", 1, "ABS"),
    function("SIG", 1, "0 GT"),
    function("FLOOR", 1, "FLOOR"),
    function("SQ", 1, "PICK:0 MUL"),
    function("CUB", 1, "PICK:0 PICK:0 MUL MUL"),
    function("SRT", 1, "SQRT"),
    function("SIN", 1, "CALL:SIN"),
    function("COS", 1, "1.570796 ADD CALL:SIN"),
    # sinh / sqrt(1 + sinh^2), with a polynomial for sinh.
    function("TANH", 1, f"-6 MAX 6 MIN {SINH} PICK:0 PICK:0 MUL 1 ADD SQRT DIV"),
    function("EXP", 1, "CALL:EXP"),
    function("RLOG", 1, "CALL:LOG"),
    function("ATG", 2, "CALL:ATAN2"),
    function("ACOS", 1, "-1 MAX 1 MIN CALL:ACOS"),
    function("SREXPT", 2, "CALL:POWER"),
]

LOGIC = [
    function("AND", 2, "MIN", TRUTH),
    function("OR", 2, "MAX", TRUTH),
    function("NOT", 1, "0 1 SELECT", TRUTH),
    Primitive("LT", (NUMBER, NUMBER), "$0 $1 SUB NEG 1 0 SELECT", TRUTH),
    Primitive("EQ", (NUMBER, NUMBER), "$0 $1 SUB ABS 0 1 SELECT", TRUTH),
    conditional("IF", (TRUTH, NUMBER, NUMBER), "$0", "$1", "$2"),
    conditional("IFLTZ", (NUMBER,) * 3, "$0 NEG", "$1", "$2"),
    conditional("IFLTE", (NUMBER,) * 4, "$0 $1 GT", "$3", "$2"),
]

CONTROL = [
    *(sequence(count) for count in range(2, MAX_ARITY + 1)),
    Primitive(
        "DU",
        (NUMBER, TRUTH),
        f"{LOOP_TURNS} test: $1 JUMP_UNLESS>turn POP 1 JUMP>end "
        f"turn: PICK:0 @repeats MIN JUMP_UNLESS>spent {SPEND_A_REPEAT} _0 1 SUB JUMP>test spent: POP 0 end:",
        has_effect=True,
    ),
    Primitive(
        "SIGMA",
        (NUMBER,),
        f"@index 0 0 !index test: {SIGMA_TERMS} @index SUB @repeats MIN JUMP_UNLESS>end {SPEND_A_REPEAT} "
        # The stack keeps the enclosing loop's index under the running sum.
        "$0 ADD @index 1 ADD !index JUMP>test end: PICK:1 !index !sum POP @sum",
        has_effect=True,
    ),
    Primitive("INDEX", (), "@index"),
    *(Primitive(f"M{n}", (), f"@m{n}") for n in range(VARIABLES)),
    *(
        Primitive(f"SET-M{n}", (NUMBER,), f"$0 !m{n} @m{n}", statement_code=f"$0 !m{n}", has_effect=True)
        for n in range(VARIABLES)
    ),
]

BITWISE = [
    function("AND", 2, "AND", BITS),
    function("OR", 2, "OR", BITS),
    function("XOR", 2, "XOR", BITS),
    function("NOT", 1, f"{ALL_BITS} XOR", BITS),
    function("NAND", 2, f"AND {ALL_BITS} XOR", BITS),
    function("NOR", 2, f"OR {ALL_BITS} XOR", BITS),
    function("IF", 3, "CALL:CHOOSE", BITS),
]


def filters(rate: float) -> list[Primitive]:
    """Primitives with memory, for reactive programs that tick `rate` times a second."""
    return [
        Primitive("DELAY", (NUMBER,), "@own $0 !own"),
        Primitive("INTEGRAL", (NUMBER,), f"$0 {rate} ACCUMULATE"),
        Primitive("BOUNDED-INTEGRAL", (NUMBER,) * 3, f"$0 {rate} ACCUMULATE $1 MAX $2 MIN !own @own"),
        # The spare cell is zero on the first tick, which has no earlier value to differ from.
        Primitive("DERIVATIVE", (NUMBER,), f"@own NEG $0 !own @own ADD @spare MUL {rate} !spare"),
        Primitive("LOWPASS", (NUMBER, NUMBER), f"$0 @own SUB $1 ABS {rate} MUL 1 ADD ACCUMULATE"),
    ]


# Formulas never hold these. The scaling pass puts them in where the plain forms are too narrow.
WIDE_ARITHMETIC = [function("WIDE-AQ", 3, "CALL:HYPOT DIV")]
WIDE_FILTERS = [
    # a / b, where what the quotient drops is added to the next tick's a.
    Primitive("SHARE", (NUMBER,) * 2, "0 !own $0 $1 ACCUMULATE"),
    # The sum over the ticks of a / b.
    function("TOTAL", 2, "ACCUMULATE"),
    Primitive("BOUNDED-TOTAL", (NUMBER,) * 4, "$0 $1 ACCUMULATE $2 MAX $3 MIN !own @own"),
    # The difference from the last tick.
    Primitive("CHANGE", (NUMBER,), "@own NEG $0 !own @own ADD @spare MUL 1 !spare"),
    # A time constant of b * c ticks, divided in two stages.
    Primitive(
        "LONG-LOWPASS",
        (NUMBER,) * 3,
        "$0 @own SUB 0 !share $2 ACCUMULATE:share $1 ABS 1 $2 DIV ADD ACCUMULATE",
    ),
]
MACHINE_ONLY = {each.name for each in (*WIDE_ARITHMETIC, *WIDE_FILTERS)}

# Linked into an image that calls them, so a board needs none of them and a stored image never changes.
# Each may call only those listed before it. The polynomials are minimax fits.
ROUTINES = {
    "SIN": (
        "x",
        "x x 0.159155 MUL 0.5 ADD FLOOR 6.283185 MUL SUB =angle angle 0.31831 MUL PICK:0 MUL =u "
        "u -0.020587 MUL 0.165187 ADD u MUL -0.644704 ADD u MUL 1 ADD 1 u SUB MUL angle MUL",
    ),
    "EXP": (
        "x",
        "x 1.442695 MUL =t t t FLOOR SUB =f "
        "f 0.013582 MUL 0.05195 ADD f MUL 0.241446 ADD f MUL 0.693018 ADD f MUL 1 ADD t POW2 MUL",
    ),
    "LOG": (
        "x",
        "x ABS x LOG2 POW2 DIV 1 SUB =f x ABS "
        "f -0.05875 MUL 0.225674 ADD f MUL -0.471295 ADD f MUL 0.997448 ADD f MUL "
        "x LOG2 0.693147 MUL ADD 0 SELECT",
    ),
    "ATAN2": (
        "y x",
        "x ABS y ABS SUB x ABS y ABS ADD DIV =q q q MUL =u 0.785398 "
        "u 0.020842 MUL -0.08515 ADD u MUL 0.180155 ADD u MUL -0.330304 ADD u MUL 0.999866 ADD "
        "q MUL SUB =acute x NEG 3.141593 acute SUB acute SELECT =angle y NEG angle NEG angle SELECT",
    ),
    "ACOS": ("x", "1 x SUB 1 x ADD MUL SQRT x CALL:ATAN2"),
    "POWER": ("x y", "x ABS x CALL:LOG y MUL CALL:EXP y ABS 0 1 SELECT SELECT"),
    "HYPOT": (
        "x y",
        "x ABS y ABS MAX =larger x ABS y ABS MIN larger DIV PICK:0 MUL 1 ADD SQRT larger MUL",
    ),
    "CHOOSE": ("test yes no", "yes no XOR test AND no XOR"),
}
