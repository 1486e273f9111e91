"""Saturating Q14.15 arithmetic.

No intermediate value leaves MicroPython's 31-bit small integers, so nothing here allocates.
"""

ONE = 32768
LIMIT = 536870911  # 2**29 - 1, about 16384.0


def saturate(value: int) -> int:
    if value > LIMIT:
        return LIMIT
    if value < -LIMIT:
        return -LIMIT
    return value


def multiply(a: int, b: int) -> int:
    """Product, truncated toward zero."""
    x = abs(a)
    y = abs(b)
    wholes = (x >> 15) * (y >> 15)
    product = LIMIT
    if wholes < 16384:
        product = (wholes << 15) + (x >> 15) * (y & 32767)
        if product < LIMIT:
            product += (x & 32767) * (y >> 15) + ((x & 32767) * (y & 32767) >> 15)
        if product > LIMIT:
            product = LIMIT
    return -product if (a < 0) != (b < 0) else product


def divide(a: int, b: int) -> int:
    """Quotient, truncated toward zero; 1.0 when the divisor is zero."""
    if b == 0:
        return ONE
    y = abs(b)
    quotient = abs(a) // y
    if quotient >= 16384:
        quotient = LIMIT
    else:
        remainder = abs(a) % y
        for _ in range(15):
            remainder <<= 1
            quotient <<= 1
            if remainder >= y:
                remainder -= y
                quotient += 1
    return -quotient if (a < 0) != (b < 0) else quotient


def square_root(a: int) -> int:
    """Root of the magnitude, rounded down."""
    x = abs(a) << 1
    root = 0
    remainder = 0
    for _ in range(22):
        remainder = remainder << 2 | x >> 28
        x = (x & 0xFFFFFFF) << 2
        root <<= 1
        if remainder > root << 1:
            remainder -= (root << 1) + 1
            root += 1
    return root


def power_of_two(a: int) -> int:
    """Two to the power floor(a)."""
    shift = (a >> 15) + 15
    if shift > 28:
        return LIMIT
    return 0 if shift < 0 else 1 << shift


def floor_log2(a: int) -> int:
    """floor(log2(abs(a))); zero counts as one least bit."""
    x = abs(a)
    exponent = -15 * ONE
    while x > 1:
        x >>= 1
        exponent += ONE
    return exponent


def from_float(value: float) -> int:
    """Nearest Q14.15 number, ties to even; NaN becomes 0."""
    if value != value:
        return 0
    return saturate(round(max(-16384.0, min(16384.0, value)) * ONE))
