"""The pieces that a loop is made of: a loss, a model, a move, a mirror map.

A compiled loop calls each piece by its address, so one loop is compiled once and serves them all.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, is_jitted, overload

from mdcore._util.checks import Array
from mdcore._util.compiling import F, compiled

NUMBER, COUNT, NOTHING = types.float64, types.int64, types.void
VECTOR, MATRIX, INDICES = NUMBER[::1], NUMBER[:, ::1], COUNT[::1]
DATA = types.Array(NUMBER, 2, "C", readonly=True)


def piece(function: F) -> F:
    """Compile a piece that allocates nothing. One that does takes `compiled`."""
    return compiled(function, _nrt=False)


class Code(NamedTuple):
    """A piece, compiled or in plain Python, and the numbers that it takes first."""

    function: Any
    numbers: Array

    @classmethod
    def of(cls, function: Callable[..., Any] | None, *numbers: Any) -> "Code":
        return cls(function, np.array(numbers, dtype=np.float64).ravel())

    @property
    def is_compiled(self) -> bool:
        return self.function is None or is_jitted(self.function)


class Slot:
    """One kind of piece, by its types.

    `call(piece, arguments)` takes the piece's address in compiled code, and else the function.
    """

    def __init__(self, result: Any, *arguments: Any) -> None:
        self._signature = result(*arguments)

        def call(function: Any, given: tuple[Any, ...]) -> Any:
            return function(*given)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            returned, *taken = map(context.get_value_type, (result, *arguments))
            kind = ir.FunctionType(returned, taken)
            given = [
                context.cast(builder, builder.extract_value(values[1], k), found, wanted)
                for k, (found, wanted) in enumerate(zip(signature.args[1], arguments, strict=True))
            ]
            return builder.call(builder.inttoptr(values[0], kind.as_pointer()), given)

        @intrinsic  # type: ignore[untyped-decorator]
        def jump(context: Any, address: Any, given: Any) -> Any:
            return result(COUNT, given), emit

        options = {"forceinline": True, "_nrt": False}
        overload(call, jit_options=options, strict=False)(
            lambda *_: lambda f, given: jump(f, given)
        )
        self.call = call

    def address(self, function: Any) -> int:
        """It holds in this process only. None has the address 0."""
        return 0 if function is None else _address(function, self._signature)

    def addressed(self, code: Code) -> Code:
        """The piece as a compiled loop takes it."""
        return Code(self.address(code.function), code.numbers)


@cache
def _address(function: Any, signature: Any) -> int:
    function.compile(signature)
    return int(types.CompileResultWAP(function.overloads[signature.args]).address)
