"""Eight numbers that are computed on together. This file holds all of seqbp's intrinsics.

Numba keeps a vectorised loop's accumulators in memory and does not vectorise `max` or `exp`. A
`Lanes` value stays in registers, and LLVM maps it onto whatever vectors the processor has. It has
the usual operators, and a scalar operand stands for eight copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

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
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, LANES)([0] * LANES))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The values in one type: that of the first lanes among them, or else float64."""
    target = _common(*kinds)
    if not isinstance(target, Lanes):
        return [context.cast(builder, value, kind, target) for kind, value in zip(kinds, values)]
    return [
        value if kind == target else _spread(builder, context.cast(builder, value, kind, target.dtype))
        for kind, value in zip(kinds, values)
    ]


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), types.float64)


def _call(builder: Any, name: str, result: Any, args: list[Any]) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _suffix(vector: Any) -> str:
    return f"v{LANES}{vector.element.intrinsic_name}"


def _define_operator(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    @type_callable(function)
    def infer(_: Any) -> Any:
        def result(a: Any, b: Any) -> Any:
            if not isinstance(_common(a, b), Lanes):
                return None
            return Lanes(types.boolean) if gives_mask else _common(a, b)

        return result

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature.args, args))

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


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Eight copies of a number."""
    return Lanes(value)(value), lambda context, builder, signature, args: _spread(builder, args[0])


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes if mask else no`, for lanes or for scalars, without a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], *_operands(context, builder, (yes, no), args[1:]))

    return _common(yes, no)(mask, yes, no), emit


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger of two, for lanes or for scalars."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _larger(builder, *_operands(context, builder, (a, b), args))

    return _common(a, b)(a, b), emit


@intrinsic
def maximum_of_negatives(_: Any, a: Any, b: Any) -> Any:
    """`maximum` of float64 lanes that are at most zero, whose bits are in the opposite order as unsigned integers.

    AVX-512 compares those on other circuits than it adds on, which makes a max-sum step half as fast again.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+avx512f" not in str(getattr(context.codegen(), "magic_tuple", tuple)()):  # not a public method
            return _larger(builder, *args)
        bits = [builder.bitcast(each, ir.VectorType(_LONG, LANES)) for each in args]
        return builder.bitcast(builder.select(builder.icmp_unsigned("<", *bits), *bits), args[0].type)

    return a(a, b), emit


def _reduction(combine: Callable[..., Any]) -> Any:
    """Fold the lanes in half three times."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        for half in 4, 2, 1:
            partners = ir.VectorType(_INT, LANES)([lane ^ half for lane in range(LANES)])
            value = combine(builder, value, builder.shuffle_vector(value, value, partners))
        return builder.extract_element(value, _INT(0))

    return intrinsic(lambda _, lanes: (lanes.dtype(lanes), emit))


lane_sum = _reduction(ir.IRBuilder.fadd)
lane_max = _reduction(_larger)


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """The index of the first true lane, or LANES if there is none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), _LONG)

    return types.int64(mask), emit


@intrinsic
def lane_count(_: Any, mask: Any) -> Any:
    """The number of true lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.ctpop(builder.bitcast(args[0], ir.IntType(LANES))), _LONG)

    return types.int64(mask), emit


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.sqrt.{_suffix(args[0].type)}", args[0].type, list(args))

    return lanes(lanes), emit


@intrinsic
def low_bits_as_exponent(_: Any, lanes: Any) -> Any:
    """2 ** (n - 1023), where n is the integer in the lowest bits of each float64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shift = _spread(builder, _LONG(52)) if isinstance(lanes, Lanes) else _LONG(52)
        return builder.bitcast(builder.shl(builder.bitcast(args[0], shift.type), shift), args[0].type)

    return lanes(lanes), emit


def _address(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any, Any]:
    """For (row, index, ...): a pointer to the lanes there, their type, and the mask of those in the row."""
    row = context.make_array(signature.args[0])(context, builder, args[0])
    vector = context.get_value_type(Lanes(signature.args[0].dtype))
    pointer = builder.bitcast(builder.gep(row.data, [args[1]]), vector.as_pointer())
    left = _spread(builder, builder.sub(row.nitems, args[1]))
    return pointer, vector, builder.icmp_signed("<", ir.VectorType(_LONG, LANES)(list(range(LANES))), left)


@intrinsic
def load(_: Any, row: Any, index: Any) -> Any:
    """row[index : index + LANES], from a row that is padded to whole lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, vector, _ = _address(context, builder, signature, args)
        return builder.load(pointer, align=1, typ=vector)

    return Lanes(row.dtype)(row, types.int64), emit


@intrinsic
def store(_: Any, row: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args)[0], align=1)

    return types.void(row, types.int64, Lanes(row.dtype)), emit


@intrinsic
def load_part(_: Any, row: Any, index: Any, padding: Any) -> Any:
    """As `load`, from a row of any length: lanes past its end hold `padding`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, vector, inside = _address(context, builder, signature, args)
        operands = [pointer, _INT(1), inside, _spread(builder, args[2])]
        return _call(builder, f"llvm.masked.load.{_suffix(vector)}.p0", vector, operands)

    return Lanes(row.dtype)(row, types.int64, row.dtype), emit


@intrinsic
def store_part(_: Any, row: Any, index: Any, lanes: Any) -> Any:
    """As `store`, into a row of any length: lanes past its end are dropped."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, vector, inside = _address(context, builder, signature, args)
        operands = [args[2], pointer, _INT(1), inside]
        _call(builder, f"llvm.masked.store.{_suffix(vector)}.p0", ir.VoidType(), operands)

    return types.void(row, types.int64, Lanes(row.dtype)), emit


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """For (row, indices, at, ...): a pointer to row[index] for each of indices[at : at + LANES]."""
    row, indices = (context.make_array(signature.args[n])(context, builder, args[n]).data for n in (0, 1))
    places = (builder.gep(indices, [builder.add(args[2], _LONG(lane))]) for lane in range(LANES))
    return [builder.gep(row, [builder.load(place)]) for place in places]


@intrinsic
def gather(_: Any, row: Any, indices: Any, at: Any) -> Any:
    """row[indices[at : at + LANES]]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane, address in enumerate(_addresses(context, builder, signature, args)):
            lanes = builder.insert_element(lanes, builder.load(address), _INT(lane))
        return lanes

    return Lanes(row.dtype)(row, indices, types.int64), emit


@intrinsic
def scatter(_: Any, row: Any, indices: Any, at: Any, lanes: Any) -> Any:
    """row[indices[at : at + LANES]] = lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for lane, address in enumerate(_addresses(context, builder, signature, args)):
            builder.store(builder.extract_element(args[3], _INT(lane)), address)

    return types.void(row, indices, types.int64, Lanes(row.dtype)), emit


@intrinsic
def convert(_: Any, lanes: Any, like: Any) -> Any:
    """The lanes as floats of the precision of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if lanes.dtype == like.dtype:
            return args[0]
        if isinstance(lanes.dtype, types.Integer):
            resize = builder.sitofp
        else:
            resize = builder.fpext if lanes.dtype < like.dtype else builder.fptrunc
        return resize(args[0], context.get_value_type(signature.return_type))

    return Lanes(like.dtype)(lanes, like), emit


@intrinsic
def prefetch(_: Any, row: Any, index: Any) -> Any:
    """Ask for row[index] to be brought into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(row)(context, builder, args[0]).data
        pointer = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, _INT(0), _INT(3), _INT(1)])

    return types.void(row, types.int64), emit


@intrinsic
def view(_: Any, array: Any, start: Any, length: Any) -> Any:
    """array.ravel()[start : start + length], unchecked. It does not keep `array` alive."""
    result = types.Array(array.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        size = _LONG(context.get_abi_sizeof(context.get_data_type(array.dtype)))
        row = context.make_array(result)(context, builder)
        context.populate_array(row, data=data, shape=[args[2]], strides=[size], itemsize=size, meminfo=None)
        return row._getvalue()

    return result(array, types.int64, types.int64), emit
