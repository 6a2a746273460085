"""The array API standard's other element-wise functions, as formulas over Gable's own that neither cancel nor overflow.

The complex inverse functions follow Kahan, "Branch cuts for complex elementary functions" (1987).
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from . import _core
from ._array import asarray
from ._core import Array
from ._dtypes import finfo, result_type
from ._elementwise import angle, conj, cos, exp, expm1, isinf, isnan, log, log1p, maximum, sin, sqrt, tanh, where
from ._fuse import fuse

Formula = TypeVar("Formula", bound=Callable[..., Array])
LARGE = 2.0**28  # past which 1 is lost beside a square


def _formula(function: Formula) -> Formula:
    """Gives the function arrays of one floating-point type of 32 bits or more, and makes it one pass."""

    def on_arrays(*given: Any) -> Array:
        is_number = [type(x) in (bool, int, float, complex) for x in given]
        arrays = [_core.array(function.__name__, x) for x, number in zip(given, is_number, strict=True) if not number]
        own = result_type(*arrays, *(x for x, number in zip(given, is_number, strict=True) if number))
        own = result_type("float64") if own.kind in "bi" else own
        wide = own if own.itemsize >= 4 else result_type("float32")
        device = arrays[0].device if arrays else None
        result = function(*(x.astype(wide) if isinstance(x, Array) else asarray(x, wide, device=device) for x in given))
        return result.astype(own) if own != wide and result.dtype == wide else result

    fused = fuse(on_arrays)

    @wraps(function)
    def public(*given: Any) -> Array:
        return fused(*given)

    return cast(Formula, public)


def _is_complex(x: Array) -> bool:
    return x.dtype.kind == "c"


def _complex(real: Any, imag: Any) -> Array:
    return _core.binary("complex", real, imag)


def _times_i(z: Array) -> Array:
    return _complex(-z.imag, z.real)


def _over_i(z: Array) -> Array:
    return _complex(z.imag, -z.real)


def _roots(z: Array) -> tuple[Array, Array]:
    """Of 1 - z and 1 + z, on the side of the cut that the sign of a zero names."""
    return sqrt(_complex(1 - z.real, -z.imag)), sqrt(_complex(1 + z.real, z.imag))


def _odd(x: Array, of_magnitude: Array) -> Array:
    return where(x == 0, x, where(x < 0, -of_magnitude, of_magnitude))


def _bits(x: Array) -> Array:
    if _is_complex(x):
        raise TypeError("complex numbers have no sign or order")
    return x._relabelled(f"int{8 * x.itemsize}")


@_formula
def signbit(x: Any, /) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return _bits(x) < 0


@_formula
def copysign(x1: Any, x2: Any, /) -> Array:
    """The magnitude of `x1` with the sign of `x2`."""
    return where(_bits(x2) < 0, -abs(x1), abs(x1))


@_formula
def nextafter(x1: Any, x2: Any, /) -> Array:
    """The number next to `x1` on the way to `x2`, in float32 or float64."""
    stepped = (_bits(x1) + where((x2 > x1) == (x1 > 0), 1, -1).astype(_bits(x1).dtype))._relabelled(x1.dtype.name)
    least = asarray(finfo(x1).smallest_normal * finfo(x1).eps, x1.dtype, device=x1.device)
    return where(isnan(x1) | isnan(x2), math.nan, where(x1 == x2, x2, where(x1 == 0, _odd(x2, least), stepped)))


@_formula
def hypot(x1: Any, x2: Any, /) -> Array:
    """`sqrt(x1**2 + x2**2)`."""
    return abs(_complex(x1, x2))


@_formula
def atan2(x1: Any, x2: Any, /) -> Array:
    """The angle of the point (`x2`, `x1`), from -π to π."""
    return angle(_complex(x2, x1))


@_formula
def logaddexp(x1: Any, x2: Any, /) -> Array:
    """`log(exp(x1) + exp(x2))`."""
    return maximum(x1, x2) + log1p(exp(-where(x1 == x2, 0, abs(x1 - x2))))


def _logarithm(x: Array, base: int) -> Array:
    natural = log(x.astype(result_type(x, "float64")))
    if _is_complex(x):
        return _complex(natural.real / math.log(base), natural.imag / math.log(base)).astype(x.dtype)
    # Powers of the base give whole numbers, on which a floor may depend.
    value = natural / math.log(base)
    whole = value.round()
    is_near = abs(value - whole) <= 4e-16 * abs(whole)
    return where(is_near & (abs(float(base) ** whole - x) <= 2.3e-16 * x), whole, value).astype(x.dtype)


@_formula
def log2(x: Any, /) -> Array:
    """The logarithm to the base 2."""
    return _logarithm(x, 2)


@_formula
def log10(x: Any, /) -> Array:
    """The logarithm to the base 10."""
    return _logarithm(x, 10)


@_formula
def tan(x: Any, /) -> Array:
    """The tangent, of radians."""
    return _over_i(tanh(_times_i(x))) if _is_complex(x) else sin(x) / cos(x)


@_formula
def sinh(x: Any, /) -> Array:
    """The hyperbolic sine."""
    if _is_complex(x):
        return _over_i(sin(_times_i(x)))
    less_one, root = expm1(abs(x)), exp(0.5 * abs(x))
    return _odd(x, where(abs(x) > 40, 0.5 * root * root, 0.5 * (less_one + less_one / (less_one + 1))))


@_formula
def cosh(x: Any, /) -> Array:
    """The hyperbolic cosine."""
    if _is_complex(x):
        return cos(_times_i(x))
    whole, root = exp(abs(x)), exp(0.5 * abs(x))
    return where(abs(x) > 40, 0.5 * root * root, 0.5 * (whole + 1 / whole))


@_formula
def asin(x: Any, /) -> Array:
    """The inverse of `sin`."""
    if not _is_complex(x):
        return atan2(x, sqrt((1 - x) * (1 + x)))
    below, above = _roots(x)
    return _complex(atan2(x.real, (below * above).real), asinh((conj(below) * above).imag))


@_formula
def acos(x: Any, /) -> Array:
    """The inverse of `cos`."""
    if not _is_complex(x):
        return atan2(sqrt((1 - x) * (1 + x)), x)
    below, above = _roots(x)
    return _complex(2 * atan2(below.real, above.real), asinh((conj(above) * below).imag))


@_formula
def atan(x: Any, /) -> Array:
    """The inverse of `tan`."""
    return _over_i(atanh(_times_i(x))) if _is_complex(x) else angle(_complex(1, x))


@_formula
def asinh(x: Any, /) -> Array:
    """The inverse of `sinh`."""
    if _is_complex(x):
        return _over_i(asin(_times_i(x)))
    size = abs(x)
    return _odd(x, where(size > LARGE, log(size) + math.log(2), log1p(size + x * x / (1 + sqrt(1 + x * x)))))


@_formula
def acosh(x: Any, /) -> Array:
    """The inverse of `cosh`."""
    if _is_complex(x):
        below, above = sqrt(_complex(x.real - 1, x.imag)), _roots(x)[1]
        return _complex(asinh((conj(below) * above).real), 2 * atan2(below.imag, above.real))
    return where(x > LARGE, log(x) + math.log(2), log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)))


@_formula
def atanh(x: Any, /) -> Array:
    """The inverse of `tanh`."""
    if not _is_complex(x):
        return _odd(x, 0.5 * log1p(2 * abs(x) / (1 - abs(x))))
    size, height = abs(x.real), x.imag
    gap = hypot(1 - size, height)
    ratio = 4 * (size / gap) / gap
    real = where(isinf(ratio), 0.5 * (math.log(2) - log(gap)), 0.25 * log1p(ratio))
    scale = maximum(gap, 1)
    imag = atan2(2 * (height / scale), (1 - size) / scale * (1 + size) - height / scale * height)
    return _complex(_odd(x.real, real), 0.5 * imag)
