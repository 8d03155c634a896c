"""How kernels are compiled, and an `exp` that the compiler can vectorise."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from oncoweave.stats.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}

EXP_LIMIT = 300.0
_LOG2_E = 1.4426950408889634
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
# Adding this rounds to a whole number and leaves it, with the exponent bias, in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1023.0


def _compiled(function: Function, **options: Any) -> Any:
    compiled = numba.njit(**_OPTIONS | options)(function)
    # numba would compile a kernel anew for each constant that another kernel passes to it.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda types, named: resolve(tuple(map(numba.types.unliteral, types)), named)
    return compiled


def _cached(function: Function, **options: Any) -> Function:
    compiled = _compiled(function, **options)
    # Where neither the install nor the user's home can be written, each run compiles afresh.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile once, cache on disk, release the GIL. Sums keep their order and NaN keeps its meaning."""
    return _cached(function)


def leaf_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so can skip the atomic reference counts in its loops."""
    return _cached(function, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """A leaf whose sums may be reordered, and so vectorised. That would undo the rounding in `vector_exp`."""
    return _cached(function, _nrt=False, fastmath={"contract", "reassoc"})


def inner_kernel(function: Function, **options: Any) -> Function:
    """A leaf that only kernels call. It is cached as a part of them, and needs no entry for Python to be compiled."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True, _nrt=False, **options))


def part_of_a_loop(function: Function) -> Function:
    """An inner kernel that is merged into its callers, so that their loops still vectorise."""
    return inner_kernel(function, forceinline=True)


def _low_bits_as_exponent(_context: Any, _value: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], context.get_value_type(numba.int64))
        return builder.bitcast(builder.shl(bits, bits.type(52)), arguments[0].type)

    return numba.float64(numba.float64), build


def _ask_for_line(_context: Any, address: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())
        # To be read, kept in the second cache, and data rather than code.
        hints = [ir.IntType(32)(hint) for hint in (0, 2, 1)]
        form = ir.FunctionType(ir.VoidType(), [pointer.type, *(hint.type for hint in hints)])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], form), [pointer, *hints])

    return numba.void(address), build


prefetch: Callable[[Any], None] = intrinsic(_ask_for_line)
"""Have the memory at an address fetched while the kernel works on. Any address is safe."""
_power_of_two: Callable[[float], float] = intrinsic(_low_bits_as_exponent)


@part_of_a_loop
def vector_exp(x: float) -> float:
    """exp(x) to a relative 1e-12, with x clipped to +-EXP_LIMIT. The C library's is a scalar call."""
    x = x if x < EXP_LIMIT else EXP_LIMIT
    x = x if x > -EXP_LIMIT else -EXP_LIMIT
    rounded = x * _LOG2_E + _ROUNDER
    twos = rounded - _ROUNDER
    r = x - twos * _LN2_HIGH - twos * _LN2_LOW
    # Estrin's scheme: short chains that the processor works on side by side.
    square = r * r
    low = 1.0 + r + square * (1 / 2 + r * (1 / 6))
    middle = 1 / 24 + r * (1 / 120) + square * (1 / 720 + r * (1 / 5040))
    high = 1 / 40320 + r * (1 / 362880) + square * (1 / 3628800)
    fourth = square * square
    series = low + fourth * (middle + fourth * high)
    return series * _power_of_two(rounded)
