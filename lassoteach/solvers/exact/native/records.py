"""Named numbers and arrays that Python and compiled code both see.

A class's annotations give its fields. Each number takes one 64-bit word, and each array three:
its address and its shape. Numba's own classes cannot be both cached and free of reference counts.
"""

from functools import cache
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.numpy_support import as_dtype
from numpy.typing import NDArray

from lassoteach.core.arrays import Floats, Indices, Mask, lined_up

Vector = Annotated[Floats, types.float64[::1]]
Table = Annotated[Floats, types.float64[:, ::1]]
Singles = Annotated[NDArray[np.float32], types.float32[::1]]
SingleTable = Annotated[NDArray[np.float32], types.float32[:, ::1]]
Places = Annotated[Indices, types.intp[::1]]
RowNumbers = Annotated[NDArray[np.uint32], types.uint32[::1]]
Flags = Annotated[Mask, types.boolean[::1]]
Words = NDArray[np.int64]  # a row for each record

NUMBERS = {float: types.float64, int: types.intp, bool: types.boolean}


class _Record(types.Type):
    """A pointer to a record's words."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        ends = [*accumulate(3 if isinstance(kind, types.Array) else 1 for kind in fields.values())]
        self.fields, self.size = fields, ends[-1]
        self.starts = dict(zip(fields, [0, *ends], strict=False))
        super().__init__(name)


@cache
def _type(annotation: Any) -> Any:
    if annotation in NUMBERS:
        return NUMBERS[annotation]
    if hasattr(annotation, "__metadata__"):
        return annotation.__metadata__[0]
    fields = {name: _type(kind) for name, kind in annotation.__annotations__.items()}
    return _Record(annotation.__name__, fields)


class Records:
    """Some records of one class. Numbers start at 0, and arrays empty."""

    def __init__(self, kind: type, count: int, **values: Any) -> None:
        self.kind, self.held = _type(kind), dict[str, Any]()
        self.words: Words = np.zeros((count, self.kind.size), np.int64)
        self.update(**values)

    def __getitem__(self, name: str) -> Any:
        """A field of every record. Compiled code's changes show in it."""
        if name in self.held:
            return self.held[name]
        column = self.words[:, self.kind.starts[name]]
        return column.view(float) if self.kind.fields[name] == types.float64 else column

    def __setitem__(self, name: str, value: Any) -> None:
        """Give every record this value or, if it has an axis more, its own part of it."""
        kind, start = self.kind.fields[name], self.kind.starts[name]
        if isinstance(kind, _Record):
            self.held[name], self.words[:, start] = value, value.words.ctypes.data
        elif isinstance(kind, types.Array):
            # Copied only if it is of another type, out of order, or read-only.
            self.held[name] = array = np.require(value, as_dtype(kind.dtype), ["C", "W"])
            gap = array.nbytes // len(self.words) if array.ndim > kind.ndim else 0
            self.words[:, start] = array.ctypes.data + gap * np.arange(len(self.words))
            self.words[:, start + 1 : start + 1 + kind.ndim] = array.shape[-kind.ndim :]
        else:
            self[name][:] = value

    def update(self, **values: Any) -> None:
        for name, value in values.items():
            self[name] = value

    def blank(self, names: str, *shape: int) -> None:
        """Give each record an array of zeros, under each of these names."""
        for name in names.split():
            dtype = as_dtype(self.kind.fields[name].dtype)
            self[name] = lined_up(len(self.words), *shape, dtype=dtype)


def finder(kind: type) -> Any:
    """A compiled function of `Records.words` and a number, which gives that record."""

    def find(_: Any, words: Any, number: Any) -> Any:
        def lower(context: Any, build: Any, signature: Any, values: Any) -> Any:
            first = context.make_array(words)(context, build, values[0]).data
            return build.gep(first, [build.mul(values[1], values[1].type(_type(kind).size))])

        return _type(kind)(words, types.intp), lower

    return intrinsic(find)


@register_model(_Record)
def _model(manager: Any, record: _Record) -> Any:
    return models.PrimitiveModel(
        manager, record, manager[types.int64].get_value_type().as_pointer()
    )


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Record

    def generic_resolve(self, record: _Record, name: str) -> Any:
        return record.fields.get(name)


def _field(context: Any, build: Any, words: Any, place: int, kind: Any) -> Any:
    """A pointer to one word, as a `kind`. A bool is read and written as a whole word."""
    word = build.gep(words, [context.get_constant(types.intp, place)])
    return build.bitcast(word, context.get_value_type(kind).as_pointer())


@lower_getattr_generic(_Record)
def _get(context: Any, build: Any, record: _Record, words: Any, name: str) -> Any:
    kind, start = record.fields[name], record.starts[name]

    def word(place: int, kind: Any) -> Any:
        return build.load(_field(context, build, words, start + place, kind))

    if kind == types.boolean:
        return context.cast(build, word(0, types.int64), types.int64, kind)
    if not isinstance(kind, types.Array):
        return word(0, kind)
    array, size = context.make_array(kind)(context, build), as_dtype(kind.dtype).itemsize
    shape = [word(1 + axis, types.intp) for axis in range(kind.ndim)]
    strides = [build.mul(shape[-1], shape[-1].type(size)), shape[-1].type(size)][-kind.ndim :]
    data = word(0, types.CPointer(kind.dtype))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return array._getvalue()


@lower_setattr_generic(_Record)
def _set(context: Any, build: Any, signature: Any, values: Any, name: str) -> None:
    (record, given), (words, value) = signature.args, values
    kind = types.int64 if record.fields[name] == types.boolean else record.fields[name]
    value = context.cast(build, value, given, kind)
    build.store(value, _field(context, build, words, record.starts[name], kind))
