"""Eight numbers as one value in compiled code, which LLVM fits to the processor's registers.

The compiler's own vector code begins each loop with checks that cost as much as a short row.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from mdcore._util.checks import Array

WIDTH = 8
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _Vector("mdcore.vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def aligned(*shape: int) -> Array:
    """Zeros that begin where a cache line does."""
    spare = np.zeros(math.prod(shape) + WIDTH)
    return spare[-spare.ctypes.data // 8 % WIDTH :][: math.prod(shape)].reshape(shape)


def _place(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _DOUBLES.as_pointer())


def _call(builder: Any, name: str, result: Any, values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), values, **options
    )


def _load(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_place(context, builder, *call), align=8)

    return _VECTOR(array, types.int64), emit


def _store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _place(context, builder, signature, values), align=8)

    return types.void(array, types.int64, _VECTOR), emit


def _repeated(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_DOUBLES(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _VECTOR(types.float64), emit


def _multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{WIDTH}f64", _DOUBLES, values)

    return _VECTOR(a, b, c), emit


def _summed(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{WIDTH}f64", ir.DoubleType()(-0.0)
        return _call(builder, name, zero.type, [zero, *values], fastmath=("reassoc",))

    return types.float64(vector), emit


# load(array, at) and store(array, at, vector) count entries in row order, and check no bounds.
load, store = intrinsic(_load), intrinsic(_store)
repeated, multiply_add, summed = intrinsic(_repeated), intrinsic(_multiply_add), intrinsic(_summed)
