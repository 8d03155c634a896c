"""How kernels are compiled, and an `exp` that the compiler can vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"contract"}}

EXP_LIMIT = 300.0
_LOG2_E = 1.4426950408889634
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
# Adding this rounds to a whole number and leaves it, with the exponent bias, in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023.0


def kernel(function: Function) -> Function:
    """Compile once, cache on disk, release the GIL. Sums keep their order and NaN keeps its meaning."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def leaf_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so can skip the atomic reference counts in its loops."""
    return cast(Function, numba.njit(**_OPTIONS, _nrt=False)(function))


def inlined(function: Function) -> Function:
    """A part of a kernel, compiled into it so that the kernel's loops still vectorise."""
    return cast(Function, numba.njit(inline="always", fastmath={"contract"})(function))


def _low_bits_as_exponent(_context: Any, _value: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], context.get_value_type(numba.int64))
        return builder.bitcast(builder.shl(bits, bits.type(52)), arguments[0].type)

    return numba.float64(numba.float64), build


_power_of_two: Callable[[float], float] = intrinsic(_low_bits_as_exponent)


@inlined
def vector_exp(x: float) -> float:
    """exp(x) to a relative 1e-12, with x clipped to +-EXP_LIMIT. The C library's is a scalar call."""
    x = x if x < EXP_LIMIT else EXP_LIMIT
    x = x if x > -EXP_LIMIT else -EXP_LIMIT
    rounded = x * _LOG2_E + _ROUNDER
    twos = rounded - _ROUNDER
    r = x - twos * _LN2_HIGH - twos * _LN2_LOW
    series = 1 / 40320 + r * (1 / 362880 + r * (1 / 3628800))
    series = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * series))
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * series))))
    return series * _power_of_two(rounded)
