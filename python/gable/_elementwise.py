"""Element-wise functions. They give a pending array, unless another library could write an operand first."""

from . import _core
from ._core import Array
from ._types import ArrayLike


def where(condition: ArrayLike, a: ArrayLike, b: ArrayLike) -> Array:
    """`a` where `condition` is other than zero, and `b` elsewhere."""
    return _core.where(condition, a, b)


def minimum(a: ArrayLike, b: ArrayLike) -> Array:
    """The smaller of each pair, or NaN if either is."""
    return _core.binary("minimum", a, b)


def maximum(a: ArrayLike, b: ArrayLike) -> Array:
    """The larger of each pair, or NaN if either is."""
    return _core.binary("maximum", a, b)


def sign(a: ArrayLike) -> Array:
    """-1, 0 or 1; NaN for NaN."""
    return _core.function("sign", a)


def relu(a: ArrayLike) -> Array:
    """`maximum(a, 0)`."""
    return _core.function("relu", a)


def floor(a: ArrayLike) -> Array:
    """The largest whole number that is not above each element."""
    return _core.function("floor", a)


def ceil(a: ArrayLike) -> Array:
    """The smallest whole number that is not below each element."""
    return _core.function("ceil", a)


def round(a: ArrayLike) -> Array:
    """The nearest whole number; halves go to the even one."""
    return _core.function("round", a)


def sqrt(a: ArrayLike) -> Array:
    """The square root."""
    return _core.function("sqrt", a)


def rsqrt(a: ArrayLike) -> Array:
    """`1 / sqrt(a)`."""
    return _core.function("rsqrt", a)


def exp(a: ArrayLike) -> Array:
    """e to the power of each element."""
    return _core.function("exp", a)


def expm1(a: ArrayLike) -> Array:
    """`exp(a) - 1`, accurate near 0."""
    return _core.function("expm1", a)


def log(a: ArrayLike) -> Array:
    """The natural logarithm."""
    return _core.function("log", a)


def log1p(a: ArrayLike) -> Array:
    """`log(1 + a)`, accurate near 0."""
    return _core.function("log1p", a)


def sin(a: ArrayLike) -> Array:
    """The sine, of radians."""
    return _core.function("sin", a)


def cos(a: ArrayLike) -> Array:
    """The cosine, of radians."""
    return _core.function("cos", a)


def tanh(a: ArrayLike) -> Array:
    """The hyperbolic tangent."""
    return _core.function("tanh", a)


def erf(a: ArrayLike) -> Array:
    """The error function."""
    return _core.function("erf", a)


def sigmoid(a: ArrayLike) -> Array:
    """`1 / (1 + exp(-a))`."""
    return _core.function("sigmoid", a)


def softplus(a: ArrayLike) -> Array:
    """`log(1 + exp(a))`, with no overflow."""
    return _core.function("softplus", a)


def isnan(a: ArrayLike) -> Array:
    """Whether each element is NaN."""
    return _core.function("isnan", a)


def isinf(a: ArrayLike) -> Array:
    """Whether each element is infinite."""
    return _core.function("isinf", a)


def conj(a: ArrayLike) -> Array:
    """The complex conjugate."""
    return _core.function("conj", a)


def real(a: ArrayLike) -> Array:
    """The real parts, as a new array."""
    return _core.function("real", a)


def imag(a: ArrayLike) -> Array:
    """The imaginary parts, as a new array."""
    return _core.function("imag", a)


def angle(a: ArrayLike) -> Array:
    """The angle of each complex number, from -π to π."""
    return _core.function("angle", a)
