"""Python's operators under the array API standard's names, and the functions that are a few of them."""

from typing import Protocol

from . import _core
from ._core import Array
from ._elementwise import ceil, floor, isinf, isnan, maximum, minimum, where
from ._fuse import one_pass
from ._types import ArrayLike


class OfTwo(Protocol):
    def __call__(self, x1: ArrayLike, x2: ArrayLike) -> Array: ...


def _operator(name: str, method: str, symbol: str) -> OfTwo:
    def function(x1: ArrayLike, x2: ArrayLike) -> Array:
        return _core.binary(method, x1, x2)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`x1 {symbol} x2`."
    return function


add = _operator("add", "add", "+")
subtract = _operator("subtract", "sub", "-")
multiply = _operator("multiply", "mul", "*")
divide = _operator("divide", "truediv", "/")
floor_divide = _operator("floor_divide", "floordiv", "//")
remainder = _operator("remainder", "mod", "%")
pow = _operator("pow", "pow", "**")
less = _operator("less", "lt", "<")
less_equal = _operator("less_equal", "le", "<=")
greater = _operator("greater", "gt", ">")
greater_equal = _operator("greater_equal", "ge", ">=")
equal = _operator("equal", "eq", "==")
not_equal = _operator("not_equal", "ne", "!=")
bitwise_and = _operator("bitwise_and", "and", "&")
bitwise_or = _operator("bitwise_or", "or", "|")
bitwise_xor = _operator("bitwise_xor", "xor", "^")
bitwise_left_shift = _operator("bitwise_left_shift", "lshift", "<<")
bitwise_right_shift = _operator("bitwise_right_shift", "rshift", ">>")


def abs(x: ArrayLike) -> Array:
    """The magnitude."""
    return _core.function("abs", x)


def negative(x: ArrayLike) -> Array:
    """`-x`."""
    return _core.function("negative", x)


def positive(x: ArrayLike) -> Array:
    """`+x`."""
    return where(True, x, x)


def bitwise_invert(x: ArrayLike) -> Array:
    """`~x`."""
    return _core.function("invert", x)


def square(x: ArrayLike) -> Array:
    """`x * x`."""
    return pow(x, 2)


def reciprocal(x: ArrayLike) -> Array:
    """`1 / x`."""
    return divide(1, x)


def logical_not(x: ArrayLike) -> Array:
    """Whether each element is zero."""
    return equal(x, 0)


def _truth(x: ArrayLike) -> Array | bool:
    return bool(x) if isinstance(x, (int, float, complex)) else not_equal(x, 0)


def logical_and(x1: ArrayLike, x2: ArrayLike) -> Array:
    """Whether both are other than zero."""
    return bitwise_and(_truth(x1), _truth(x2))


def logical_or(x1: ArrayLike, x2: ArrayLike) -> Array:
    """Whether either is other than zero."""
    return bitwise_or(_truth(x1), _truth(x2))


def logical_xor(x1: ArrayLike, x2: ArrayLike) -> Array:
    """Whether just one is other than zero."""
    return bitwise_xor(_truth(x1), _truth(x2))


def isfinite(x: ArrayLike) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return ~(isnan(x) | isinf(x))


@one_pass
def trunc(x: ArrayLike) -> Array:
    """The nearest whole number on the way to 0."""
    return where(less(x, 0), ceil(x), floor(x))


def clip(x: ArrayLike, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """Each element, or the bound that it is past. A NaN stays."""
    raised = positive(x) if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)
