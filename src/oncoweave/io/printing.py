"""Printing the numbers of a large table as `%.10g` does, in a tenth of Python's time."""

import numpy as np
from numpy.typing import NDArray

from oncoweave.stats.arrays import Floats
from oncoweave.stats.jit import inner_kernel, leaf_kernel

Text = NDArray[np.uint8]

_DIGITS = 10
_LONGEST = len("-1.234567891e-300,")
_SMALLEST_EXPONENT = -324
# Each power of ten is in two factors, since the smallest numbers need more than a float can hold.
_FACTORS = np.array(
    [(float(f"1e{min(power, 300)}"), float(f"1e{max(power - 300, 0)}")) for power in range(333, -301, -1)]
)
_ZERO, _POINT, _MINUS, _PLUS, _E, _N, _A, _I, _SMALL_N, _F, _NEW_LINE = b"0.-+eNAinf\n"


def printed_rows(values: Floats, separator: str) -> list[str]:
    """Return each row as its numbers between separators. A gap is NA."""
    values = np.ascontiguousarray(values, dtype=np.float64)
    sizes = np.abs(values)
    exponents = np.floor(np.log10(sizes, out=np.zeros(sizes.shape), where=(sizes > 0) & (sizes < np.inf)))
    text = np.empty(values.size * _LONGEST, dtype=np.uint8)
    length = _print(values, exponents.astype(np.int64), ord(separator), _FACTORS, text)
    return str(text[:length].data, "ascii").splitlines()


@leaf_kernel
def _print(values: Floats, exponents: NDArray[np.int64], separator: int, factors: Floats, text: Text) -> int:
    at = 0
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value, exponent = values[row, column], exponents[row, column]
            if value != value:
                text[at], text[at + 1] = _N, _A
                at += 2
            else:
                text[at] = _MINUS
                at += np.signbit(value)
                if abs(value) == np.inf:
                    text[at], text[at + 1], text[at + 2] = _I, _SMALL_N, _F
                    at += 3
                else:
                    place = exponent - _SMALLEST_EXPONENT
                    at = _print_number(abs(value) * factors[place, 0] * factors[place, 1], exponent, text, at)
            text[at] = separator
            at += 1
        text[at - 1] = _NEW_LINE
    return at


@inner_kernel
def _print_number(scaled: float, exponent: int, text: Text, at: int) -> int:
    """Print from `at` the number whose digits are the whole part of `scaled`, and return where it ends."""
    digits, count = int(np.rint(scaled)), _DIGITS
    if digits == 10**_DIGITS:
        digits, exponent = digits // 10, exponent + 1
    is_plain = -4 <= exponent < _DIGITS
    before_point = exponent + 1 if is_plain else 1
    while count > before_point and digits % 10 == 0:
        digits, count = digits // 10, count - 1
    if before_point < 1:
        count, before_point = count + 1 - before_point, 1
    end = at + count + (count > before_point)
    for place in range(end - 1, at - 1, -1):
        if place == at + before_point:
            text[place] = _POINT
        else:
            text[place] = _ZERO + digits % 10
            digits //= 10
    if is_plain:
        return end
    text[end], text[end + 1] = _E, _MINUS if exponent < 0 else _PLUS
    text[end + 2] = _ZERO + abs(exponent) // 100
    end += 3 if abs(exponent) >= 100 else 2
    text[end], text[end + 1] = _ZERO + abs(exponent) // 10 % 10, _ZERO + abs(exponent) % 10
    return end + 2
