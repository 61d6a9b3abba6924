"""A few numbers that the processor adds or multiplies in one instruction, as a type for Numba.

Numba finds such instructions by itself only in long loops. Lanes have the arithmetic of a NumPy
array, except that their comparisons (> and !=) give 1 or 0.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, overload, register_model

Lanes = Any  # in annotations, as only compiled code holds them

FOLDS = 8  # that sit side by side in a row of a table
# Neighbours to take from a vector at once. With too many, sums no longer fit in the registers.
STRIDE = 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 4
INT32 = cgutils.int32_t
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
LEAST_EXPONENT = -300.0  # exp stops falling here, well before the processor slows near 0


class Kind(types.Type):
    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"lanes({width} x {dtype})")

    @property
    def vector(self) -> ir.VectorType:
        number = ir.DoubleType() if self.dtype == types.float64 else ir.FloatType()
        return ir.VectorType(number, self.width)


register_model(Kind)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
SINGLE, DOUBLE = Kind(types.float32, FOLDS), Kind(types.float64, FOLDS)
RUN = Kind(types.float64, STRIDE)


def everywhere(build: Any, value: ir.Value, width: int) -> ir.Value:
    blank, firsts = (ir.VectorType(kind, width)(None) for kind in (value.type, INT32))
    return build.shuffle_vector(build.insert_element(blank, value, INT32(0)), blank, firsts)


def convert(context: Any, build: Any, kind: Kind, given: Any, value: ir.Value) -> ir.Value:
    """A number, or lanes of either precision, as lanes of this kind."""
    if not isinstance(given, Kind):
        return everywhere(build, context.cast(build, value, given, kind.dtype), kind.width)
    if given == kind:
        return value
    return (build.fpext if kind == DOUBLE else build.fptrunc)(value, kind.vector)


def call(build: Any, name: str, returns: ir.Type, *values: ir.Value) -> ir.Value:
    """Call one of LLVM's own functions."""
    signature = ir.FunctionType(returns, [value.type for value in values])
    return build.call(cgutils.get_or_insert_function(build.module, signature, name), values)


def _teach(function: Any, emit: Callable[..., ir.Value], arguments: int = 2) -> None:
    """Define a function of lanes, or of lanes and a number. Double lanes win over single ones."""

    def lower(context: Any, build: Any, signature: Any, values: Any) -> ir.Value:
        as_result = partial(convert, context, build, signature.return_type)
        return emit(build, *map(as_result, signature.args, values))

    numbers = types.float64, types.float32, types.intp
    cases = {
        kind(*given): None
        for kind, *narrower in [(SINGLE,), (DOUBLE, SINGLE), (RUN,)]
        for given in product([kind, *narrower, *numbers], repeat=arguments)
        if kind in given
    }
    template = type("Template", (ConcreteTemplate,), {"key": function, "cases": list(cases)})
    infer_global(function, types.Function(template))
    for case in cases:
        lower_builtin(function, *case.args)(lower)


def _builtin(name: str, build: Any, a: ir.Value, *others: ir.Value) -> ir.Value:
    version = f"v{a.type.count}{a.type.element.intrinsic_name}"
    return call(build, f"llvm.{name}.{version}", a.type, a, *others)


def _pick(comparison: str, build: Any, a: ir.Value, b: ir.Value) -> ir.Value:
    """The larger or the smaller in each lane. Where either is NaN, it is `a`."""
    return build.select(build.fcmp_ordered(comparison, b, a), b, a)


for _name, _code in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _teach(getattr(operator, _name), getattr(ir.IRBuilder, _code))
    _teach(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _code))
_teach(operator.gt, lambda build, a, b: build.uitofp(build.fcmp_ordered(">", a, b), a.type))
_teach(operator.ne, lambda build, a, b: build.uitofp(build.fcmp_unordered("!=", a, b), a.type))
_teach(np.maximum, partial(_pick, ">"))
_teach(np.minimum, partial(_pick, "<"))
_teach(np.copysign, partial(_builtin, "copysign"))
_teach(abs, partial(_builtin, "fabs"), arguments=1)
_teach(np.rint, partial(_builtin, "rint"), arguments=1)


@intrinsic
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded alike everywhere. Left to itself, the compiler fuses only some."""
    return a(a, b, c), lambda context, build, signature, values: _builtin("fmuladd", build, *values)


@intrinsic
def _power_of_two(_: Any, whole: Any) -> Any:
    def lower(context: Any, build: Any, signature: Any, values: Any) -> ir.Value:
        # Adding 2^52 puts a whole number in a double's last bits, from where it can be shifted.
        bits = ir.VectorType(ir.IntType(64), whole.width)
        biased = build.bitcast(build.fadd(values[0], whole.vector(2.0**52 + 1023)), bits)
        return build.bitcast(build.shl(biased, bits(52)), whole.vector)

    return whole(whole), lower


@overload(np.exp)
def _exp(x: Lanes) -> Any:
    def exp(x: Lanes) -> Lanes:
        # e^x = 2^k e^r, where |r| <= log(2) / 2, so that its series soon ends
        x = np.maximum(x, LEAST_EXPONENT)
        k = np.rint(x * (1 / math.log(2)))
        r, series = x - k * math.log(2), zeros_like(x)
        for term in EXP_SERIES:
            series = series * r + term
        return series * _power_of_two(k)

    return exp if isinstance(x, Kind) else None


@intrinsic
def zeros_like(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda *_: lanes.vector(None)


def _maker(kind: Kind) -> Any:
    def make(_: Any, given: Any) -> Any:
        def lower(context: Any, build: Any, signature: Any, values: Any) -> ir.Value:
            return convert(context, build, kind, given, values[0])

        return kind(given), lower

    return intrinsic(make)


def _reduction(combine: Callable[..., ir.Value]) -> Any:
    def reduce(_: Any, lanes: Any) -> Any:
        def lower(context: Any, build: Any, signature: Any, values: Any) -> ir.Value:
            (value,), gap = values, lanes.width
            while gap := gap // 2:
                partners = ir.VectorType(INT32, lanes.width)([i ^ gap for i in range(lanes.width)])
                value = combine(build, value, build.shuffle_vector(value, value, partners))
            first = build.extract_element(value, INT32(0))
            return context.cast(build, first, lanes.dtype, types.float64)

        return types.float64(lanes), lower

    return intrinsic(reduce)


single, double, run_of = map(_maker, (SINGLE, DOUBLE, RUN))  # each takes a number, or lanes
total, largest = _reduction(ir.IRBuilder.fadd), _reduction(partial(_pick, ">"))
