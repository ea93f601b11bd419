"""Checking a kernel's arguments as they are unboxed, for a few machine instructions each.

Numba's dispatcher would add a third to the time to tag a sentence. It also knows a NamedTuple only by its name
and fields, and so would confuse ours with another library's.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, lower_cast, models, register_model, unbox

# Where NumPy 2's binary interface keeps the fields of an array and of a dtype, in bytes after the object's header.
_NDIM, _DTYPE, _FLAGS = map(struct.calcsize, ("P", "PiPPP", "PiPPPP"))
_KIND, _ORDER, _ITEMSIZE = map(struct.calcsize, ("P", "Pcc", "PcccciQ"))
_C_CONTIGUOUS, _SWAPPED = 1, ord(np.dtype(int).newbyteorder().byteorder)
_BYTE, _INT = ir.IntType(8), ir.IntType(32)
binding.add_symbol("seqbp_ndarray", id(np.ndarray))  # cached code cannot hold an address


class WithMethods(types.NamedTuple):
    """The type of a NamedTuple whose methods kernels call. Other libraries' tuples must not get those methods."""


class Checked(types.Type):
    """An argument of the type `kind`. A value of any other type raises BufferError before the kernel starts."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__(f"Checked({kind})")

    @property
    def key(self) -> Any:
        return self.kind

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return context.can_convert(self.kind, other)


register_model(WithMethods)(models.TupleModel)
register_model(Checked)(lambda manager, checked: manager.lookup(checked.kind))
lower_cast(Checked, types.Any)(
    lambda context, builder, checked, to, value: context.cast(builder, value, checked.kind, to)
)


def type_of(value: Any) -> Any:
    """As `numba.typeof`, but every array is in C order, and a read-only one needs no code of its own."""
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative):
            raise TypeError("a kernel's arrays must be in C order and in the machine's byte order")
        return numba.typeof(value).copy(readonly=False)
    if not isinstance(value, tuple):
        return numba.typeof(value)
    kinds = tuple(map(type_of, value))
    if isinstance(numba.typeof(value), WithMethods):
        return WithMethods(kinds, type(value))
    return types.BaseTuple.from_types(kinds, type(value))


@unbox(Checked)
def _unbox(checked: Checked, value: Any, c: Any) -> Any:
    result = cgutils.alloca_once(c.builder, c.context.get_value_type(checked), zfill=True)
    failed = c.builder.not_(c.builder.call(_unboxer(checked.kind, c), [value, result]))
    with c.builder.if_then(failed, likely=False):
        if c.context.enable_nrt:  # release a tuple's earlier items
            c.context.nrt.decref(c.builder, checked.kind, c.builder.load(result))
        c.pyapi.err_set_string("PyExc_BufferError", "a kernel cannot take this argument")
    return NativeValue(c.builder.load(result), is_error=failed)


def _unboxer(kind: Any, caller: Any) -> Any:
    """The function that stores an object's value if it has this type. Inline code would take longer to compile."""
    signature = ir.FunctionType(ir.IntType(1), [caller.pyapi.pyobj, caller.context.get_value_type(kind).as_pointer()])
    function = cgutils.get_or_insert_function(caller.builder.module, signature, f"unbox {kind}")
    if not function.blocks:
        function.linkage = "internal"
        function.attributes.add("noinline")
        builder = ir.IRBuilder(function.append_basic_block())
        c = caller._replace(builder=builder, pyapi=caller.context.get_python_api(builder))
        value, result = function.args
        for condition in _steps(kind, value, result, c):
            with builder.if_then(builder.not_(condition), likely=False):
                builder.ret(cgutils.false_bit)
        builder.ret(cgutils.true_bit)
    return function


def _steps(kind: Any, value: Any, result: Any, c: Any) -> Iterator[Any]:
    """Whether each step of unboxing succeeds. A step is safe only if those before it have."""
    builder = c.builder

    def holds(name: str, *objects: Any) -> Any:
        signature = ir.FunctionType(_INT, [each.type for each in objects])
        result = builder.call(cgutils.get_or_insert_function(builder.module, signature, name), objects)
        return cgutils.is_not_null(builder, result)

    def field(owner: Any, offset: int, field_type: Any) -> Any:
        return builder.load(cgutils.pointer_add(builder, owner, object.__basicsize__ + offset, field_type.as_pointer()))

    def equals(found: Any, wanted: int) -> Any:
        return builder.icmp_signed("==", found, found.type(wanted))

    def is_instance(name: str) -> Any:
        return holds("PyType_IsSubtype", field(value, -struct.calcsize("P"), value.type), c.pyapi.get_c_object(name))

    if isinstance(kind, types.Integer):
        yield holds("PyIndex_Check", value)
    elif isinstance(kind, types.BaseTuple):
        yield is_instance("PyTuple_Type")
        yield equals(c.pyapi.tuple_size(value), len(kind))
        for index, item in enumerate(kind):
            place = cgutils.gep_inbounds(builder, result, 0, index)
            yield builder.call(_unboxer(item, c), [c.pyapi.tuple_getitem(value, index), place])
        return
    elif isinstance(kind, types.Array):
        yield is_instance("seqbp_ndarray")
        dtype, wanted = field(value, _DTYPE, value.type), np.dtype(kind.dtype.name)
        fits = equals(field(value, _NDIM, _INT), kind.ndim)
        for condition in (
            equals(builder.and_(field(value, _FLAGS, _INT), _INT(_C_CONTIGUOUS)), _C_CONTIGUOUS),
            equals(field(dtype, _KIND, _BYTE), ord(wanted.kind)),
            equals(field(dtype, _ITEMSIZE, cgutils.intp_t), wanted.itemsize),
            builder.not_(equals(field(dtype, _ORDER, _BYTE), _SWAPPED)),
        ):
            fits = builder.and_(fits, condition)
        yield fits
    native = c.unbox(kind, value)
    yield builder.not_(native.is_error)
    builder.store(native.value, result)
