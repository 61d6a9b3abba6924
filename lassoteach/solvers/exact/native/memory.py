"""Move lanes out of arrays and into them.

Like Numba's own indexing, this checks bounds only if NUMBA_BOUNDSCHECK is set, as one test does.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lassoteach.solvers.exact.native.lanes import (
    FOLDS,
    INT32,
    RUN,
    STRIDE,
    Kind,
    call,
    convert,
    everywhere,
)


def _pointer(
    context: Any, build: Any, kind: Kind, array: Any, value: Any, at: Any, count: Any = None
) -> ir.Value:
    """Where lanes start in an array. With a `count`, no more than that many will be touched."""
    given, width = context.make_array(array)(context, build, value), at.type(kind.width)
    if context.enable_boundscheck:
        used = build.select(build.icmp_signed("<", count, width), count, width) if count else width
        for place in at, build.add(at, build.sub(used, at.type(1))):
            cgutils.do_boundscheck(context, build, place, given.nitems)
    return build.bitcast(build.gep(given.data, [at]), kind.vector.as_pointer())


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """A row of a table that has FOLDS columns."""
    kind = Kind(table.dtype, FOLDS)

    def lower(context: Any, build: Any, signature: Any, values: Any) -> ir.Value:
        at = build.mul(values[1], values[1].type(FOLDS))
        return build.load(_pointer(context, build, kind, table, values[0], at), align=1)

    return kind(table, types.intp), lower


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    """The reverse of `load`. It also takes a number, or lanes of the other precision."""
    kind = Kind(table.dtype, FOLDS)

    def lower(context: Any, build: Any, signature: Any, values: Any) -> None:
        at = build.mul(values[1], values[1].type(FOLDS))
        value = convert(context, build, kind, lanes, values[2])
        build.store(value, _pointer(context, build, kind, table, values[0], at), align=1)

    return types.none(table, types.intp, lanes), lower


def _whole_or_part(build: Any, count: ir.Value) -> tuple[Any, ir.Value]:
    """A branch on whether `count` numbers fill a run, and a mask for when they do not."""
    places = ir.VectorType(count.type, STRIDE)(list(range(STRIDE)))
    branch = build.if_else(build.icmp_signed(">=", count, count.type(STRIDE)), likely=True)
    return branch, build.icmp_signed("<", places, everywhere(build, count, STRIDE))


@intrinsic
def read(_: Any, array: Any, at: Any, count: Any) -> Any:
    """`array.flat[at : at + count]`, cut short or padded with zeros to make STRIDE numbers."""

    def lower(context: Any, build: Any, signature: Any, values: Any) -> ir.Value:
        pointer = _pointer(context, build, RUN, array, *values)
        lanes, (branch, mask) = (
            cgutils.alloca_once(build, RUN.vector),
            _whole_or_part(build, values[2]),
        )
        with branch as (whole, part):
            with whole:
                build.store(build.load(pointer, align=1), lanes)
            with part:
                name, given = f"llvm.masked.load.v{STRIDE}f64.p0", (pointer, INT32(1), mask)
                build.store(call(build, name, RUN.vector, *given, RUN.vector(None)), lanes)
        return build.load(lanes)

    return RUN(array, types.intp, types.intp), lower


@intrinsic
def write(_: Any, array: Any, at: Any, count: Any, lanes: Any) -> Any:
    """The reverse of `read`."""

    def lower(context: Any, build: Any, signature: Any, values: Any) -> None:
        pointer = _pointer(context, build, RUN, array, *values[:3])
        branch, mask = _whole_or_part(build, values[2])
        with branch as (whole, part):
            with whole:
                build.store(values[3], pointer, align=1)
            with part:
                name = f"llvm.masked.store.v{STRIDE}f64.p0"
                call(build, name, ir.VoidType(), values[3], pointer, INT32(1), mask)

    return types.none(array, types.intp, types.intp, RUN), lower


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring `array.flat[at]` into the cache."""

    def lower(context: Any, build: Any, signature: Any, values: Any) -> None:
        pointer = _pointer(context, build, RUN, array, values[0], values[1], values[1].type(1))
        place = build.bitcast(pointer, cgutils.voidptr_t)
        reading, keep, data = map(INT32, (0, 3, 1))
        call(build, "llvm.prefetch.p0", ir.VoidType(), place, reading, keep, data)

    return types.none(array, types.intp), lower
