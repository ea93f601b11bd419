"""SIMD vectors: eight numbers that are computed on together. This file holds all of seqbp's intrinsics.

Numba keeps a vectorised loop's accumulators in memory and does not vectorise `max` or `exp`. A `Lanes` value is a
vector that stays in registers, and LLVM maps it onto whatever the processor has. Each of its numbers is a lane. It has
the usual operators, and a scalar operand stands for eight copies of itself.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_INT, _LONG = ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Lanes) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


class _Call(NamedTuple):
    """The place in a kernel where an intrinsic is called: what writes LLVM code there, and the call's Numba types."""

    context: Any
    builder: Any
    signature: Any

    def splat(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
        first = self.builder.insert_element(empty, value, _INT(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(_INT, LANES)([0] * LANES))

    def operands(self, *values: Any) -> list[Any]:
        """The call's last two arguments in one type: that of the first vector among them, or else float64."""
        kinds = self.signature.args[-2:]
        target = _common(*kinds)
        if not isinstance(target, Lanes):
            return [self.context.cast(self.builder, value, kind, target) for kind, value in zip(kinds, values)]
        return [
            value if kind == target else self.splat(self.context.cast(self.builder, value, kind, target.dtype))
            for kind, value in zip(kinds, values)
        ]

    def llvm(self, name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}"), args)

    def array(self, value: Any, position: int = 0) -> Any:
        """The fields of the array that is the argument at this position."""
        return self.context.make_array(self.signature.args[position])(self.context, self.builder, value)

    def vector_at(self, row: Any, index: Any) -> tuple[Any, Any]:
        """A pointer to the vector at row[index], and its type."""
        kind = self.context.get_value_type(Lanes(self.signature.args[0].dtype))
        return self.builder.bitcast(self.builder.gep(self.array(row).data, [index]), kind.as_pointer()), kind

    def inside(self, row: Any, index: Any) -> Any:
        """Which lanes of the vector at row[index] are within the row."""
        left = self.splat(self.builder.sub(self.array(row).nitems, index))
        return self.builder.icmp_signed("<", left.type(list(range(LANES))), left)

    def pointers(self, row: Any, indices: Any, at: Any) -> list[Any]:
        """To row[index], for each of indices[at : at + LANES]."""
        data, first = self.array(row).data, self.builder.gep(self.array(indices, 1).data, [at])
        places = (self.builder.gep(first, [_LONG(lane)]) for lane in range(LANES))
        return [self.builder.gep(data, [self.builder.load(place)]) for place in places]


def _intrinsic(signature_of: Callable[..., Any]) -> Callable[..., Any]:
    """Make an intrinsic of a function that writes its code. `signature_of` takes the arguments' types."""

    def define(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(_Call(context, builder, signature), *args)

        return intrinsic(functools.wraps(emit)(lambda _, *kinds, **named: (signature_of(*kinds, **named), lower)))

    return define


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), types.float64)


def _suffix(vector: Any) -> str:
    return f"v{LANES}{vector.element.intrinsic_name}"


def _define_operator(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    def result(a: Any, b: Any) -> Any:
        if not isinstance(_common(a, b), Lanes):
            return None
        return Lanes(types.boolean) if gives_mask else _common(a, b)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *_Call(context, builder, signature).operands(*args))

    type_callable(function)(lambda _: result)
    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *kinds)(lower)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_operator(operator.and_, ir.IRBuilder.and_)
_define_operator(operator.or_, ir.IRBuilder.or_)
_define_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), gives_mask=True)
_define_operator(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), gives_mask=True)
_define_operator(operator.eq, lambda builder, a, b: builder.fcmp_ordered("==", a, b), gives_mask=True)


@_intrinsic(lambda value: Lanes(value)(value))
def splat(call: _Call, value: Any) -> Any:
    """Eight copies of a number."""
    return call.splat(value)


@_intrinsic(lambda mask, yes, no: _common(yes, no)(mask, yes, no))
def where(call: _Call, mask: Any, yes: Any, no: Any) -> Any:
    """`yes if mask else no`, for vectors or for scalars, without a branch."""
    return call.builder.select(mask, *call.operands(yes, no))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_intrinsic(lambda a, b: _common(a, b)(a, b))
def maximum(call: _Call, a: Any, b: Any) -> Any:
    """The larger of two, for vectors or for scalars."""
    return _larger(call.builder, *call.operands(a, b))


@_intrinsic(lambda a, b: a(a, b))
def maximum_of_negatives(call: _Call, a: Any, b: Any) -> Any:
    """`maximum` of float64 vectors that are at most zero, whose bits are in the opposite order as unsigned integers.

    AVX-512 compares those on other circuits than it adds on, which makes a max-sum step half as fast again.
    """
    if "+avx512f" not in str(getattr(call.context.codegen(), "magic_tuple", tuple)()):  # not a public method
        return _larger(call.builder, a, b)
    bits = [call.builder.bitcast(each, ir.VectorType(_LONG, LANES)) for each in (a, b)]
    return call.builder.bitcast(call.builder.select(call.builder.icmp_unsigned("<", *bits), *bits), a.type)


def _reduce(call: _Call, vector: Any, combine: Callable[..., Any]) -> Any:
    """Fold a vector in half three times."""
    for half in 4, 2, 1:
        partners = ir.VectorType(_INT, LANES)([lane ^ half for lane in range(LANES)])
        vector = combine(call.builder, vector, call.builder.shuffle_vector(vector, vector, partners))
    return call.builder.extract_element(vector, _INT(0))


@_intrinsic(lambda vector: vector.dtype(vector))
def lane_sum(call: _Call, vector: Any) -> Any:
    return _reduce(call, vector, ir.IRBuilder.fadd)


@_intrinsic(lambda vector: vector.dtype(vector))
def lane_max(call: _Call, vector: Any) -> Any:
    return _reduce(call, vector, _larger)


@_intrinsic(types.int64)
def first_lane(call: _Call, mask: Any) -> Any:
    """The index of the first true lane, or LANES if there is none."""
    return call.builder.zext(call.builder.cttz(call.builder.bitcast(mask, ir.IntType(LANES)), cgutils.false_bit), _LONG)


@_intrinsic(types.int64)
def lane_count(call: _Call, mask: Any) -> Any:
    """The number of true lanes."""
    return call.builder.zext(call.builder.ctpop(call.builder.bitcast(mask, ir.IntType(LANES))), _LONG)


@_intrinsic(lambda vector: vector(vector))
def square_root(call: _Call, vector: Any) -> Any:
    return call.llvm(f"sqrt.{_suffix(vector.type)}", vector.type, vector)


@_intrinsic(lambda value: value(value))
def low_bits_as_exponent(call: _Call, value: Any) -> Any:
    """2 ** (n - 1023), where n is the integer in the lowest bits of each float64."""
    shift = call.splat(_LONG(52)) if isinstance(value.type, ir.VectorType) else _LONG(52)
    return call.builder.bitcast(call.builder.shl(call.builder.bitcast(value, shift.type), shift), value.type)


@_intrinsic(lambda row, index: Lanes(row.dtype)(row, types.int64))
def load(call: _Call, row: Any, index: Any) -> Any:
    """row[index : index + LANES], from a row that is padded to whole vectors."""
    pointer, kind = call.vector_at(row, index)
    return call.builder.load(pointer, align=1, typ=kind)


@_intrinsic(lambda row, index, vector: types.void(row, types.int64, Lanes(row.dtype)))
def store(call: _Call, row: Any, index: Any, vector: Any) -> None:
    call.builder.store(vector, call.vector_at(row, index)[0], align=1)


@_intrinsic(lambda row, index, padding: Lanes(row.dtype)(row, types.int64, row.dtype))
def load_part(call: _Call, row: Any, index: Any, padding: Any) -> Any:
    """As `load`, from a row of any length: lanes past its end hold `padding`."""
    (pointer, kind), inside = call.vector_at(row, index), call.inside(row, index)
    return call.llvm(f"masked.load.{_suffix(kind)}.p0", kind, pointer, _INT(1), inside, call.splat(padding))


@_intrinsic(lambda row, index, vector: types.void(row, types.int64, Lanes(row.dtype)))
def store_part(call: _Call, row: Any, index: Any, vector: Any) -> None:
    """As `store`, into a row of any length: lanes past its end are dropped."""
    pointer, kind = call.vector_at(row, index)
    call.llvm(f"masked.store.{_suffix(kind)}.p0", ir.VoidType(), vector, pointer, _INT(1), call.inside(row, index))


@_intrinsic(lambda row, indices, at: Lanes(row.dtype)(row, indices, types.int64))
def gather(call: _Call, row: Any, indices: Any, at: Any) -> Any:
    """row[indices[at : at + LANES]]."""
    vector = ir.Constant(call.context.get_value_type(call.signature.return_type), ir.Undefined)
    for lane, pointer in enumerate(call.pointers(row, indices, at)):
        vector = call.builder.insert_element(vector, call.builder.load(pointer), _INT(lane))
    return vector


@_intrinsic(lambda row, indices, at, vector: types.void(row, indices, types.int64, Lanes(row.dtype)))
def scatter(call: _Call, row: Any, indices: Any, at: Any, vector: Any) -> None:
    """row[indices[at : at + LANES]] = vector."""
    for lane, pointer in enumerate(call.pointers(row, indices, at)):
        call.builder.store(call.builder.extract_element(vector, _INT(lane)), pointer)


@_intrinsic(lambda vector, like: Lanes(like.dtype)(vector, like))
def convert(call: _Call, vector: Any, like: Any) -> Any:
    """The vector as floats of the precision of the array `like`."""
    source, target = (kind.dtype for kind in call.signature.args)
    kind = call.context.get_value_type(call.signature.return_type)
    if isinstance(source, types.Integer):
        return call.builder.sitofp(vector, kind)
    return (call.builder.fpext if source < target else call.builder.fptrunc)(vector, kind)  # of one type, it is left


@_intrinsic(lambda row, index: types.void(row, types.int64))
def prefetch(call: _Call, row: Any, index: Any) -> None:
    """Ask for row[index] to be brought into the cache, without waiting for it."""
    pointer = call.builder.bitcast(call.builder.gep(call.array(row).data, [index]), cgutils.voidptr_t)
    call.llvm("prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(3), _INT(1))


@_intrinsic(lambda array, start, length: types.Array(array.dtype, 1, "C")(array, types.int64, types.int64))
def view(call: _Call, array: Any, start: Any, length: Any) -> Any:
    """array.ravel()[start : start + length], unchecked. It does not keep `array` alive."""
    context, builder, signature = call
    data = builder.gep(call.array(array).data, [start])
    row = context.make_array(signature.return_type)(context, builder)
    size = _LONG(context.get_abi_sizeof(context.get_data_type(signature.return_type.dtype)))
    context.populate_array(row, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return row._getvalue()
