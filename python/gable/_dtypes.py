"""Element types, and what the array API standard asks about them."""

import builtins
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._core import Array
from ._devices import default_device, devices
from ._types import ArrayLike, DeviceLike, DTypeLike, dtype_named, type_name

bool, int32, int64 = np.dtype("bool"), np.dtype("int32"), np.dtype("int64")
float16, float32, float64 = np.dtype("float16"), np.dtype("float32"), np.dtype("float64")
complex64, complex128 = np.dtype("complex64"), np.dtype("complex128")


def _dtype_of(given: Any) -> np.dtype[Any]:
    is_array = not isinstance(given, type) and hasattr(given, "dtype")
    return dtype_named(type_name(given.dtype if is_array else given))


def astype(x: ArrayLike, dtype: DTypeLike, *, copy: builtins.bool = True, device: DeviceLike = None) -> Array:
    """The elements converted. With `copy=False`, an array that has the type is given as it is."""
    a = _core.array("astype", x)
    converted = a if not copy and a.dtype == _dtype_of(dtype) else a.astype(dtype)
    return converted if device is None else converted.to(device)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The type that they promote to, by NumPy's rules."""
    numbers = (builtins.bool, int, float, complex)
    types = [each if type(each) in numbers else _dtype_of(each) for each in arrays_and_dtypes]
    return np.result_type(*types)


def can_cast(from_: Any, to: DTypeLike) -> builtins.bool:
    """Whether `to` holds every value of an array or a type, by NumPy's rules."""
    return np.can_cast(_dtype_of(from_), _dtype_of(to))


def isdtype(dtype: DTypeLike, kind: Any) -> builtins.bool:
    """Whether it is of a kind such as "integral" or "real floating", or is that type, or one of a tuple of those."""
    own = _dtype_of(dtype)
    if own.name != "bfloat16":
        return np.isdtype(own, kind)
    kinds = kind if isinstance(kind, tuple) else (kind,)
    return any(np.isdtype(float16, each) if isinstance(each, str) else own == each for each in kinds)


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: np.dtype[Any]


def finfo(type: Any) -> FloatInfo:
    """The limits of a floating-point type, or of an array's, as Python's numbers."""
    import ml_dtypes

    limits_of: Any = ml_dtypes.finfo
    info = limits_of(_dtype_of(type))
    return FloatInfo(info.bits, *map(float, (info.eps, info.max, info.min, info.smallest_normal)), info.dtype)  # type: ignore[call-arg, arg-type]


def iinfo(type: Any) -> "np.iinfo[Any]":
    """The limits of an integer type, or of an array's."""
    return np.iinfo(_dtype_of(type))


class __array_namespace_info__:
    """What the array API standard lets a program ask of a library."""

    default_device = staticmethod(default_device)
    devices = staticmethod(devices)

    def capabilities(self) -> dict[str, Any]:
        """It has all that is optional, and no limit on dimensions."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": None}

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, np.dtype[Any]]:
        """The same on every device."""
        return {"real floating": float64, "complex floating": complex128, "integral": int64, "indexing": int64}

    def dtypes(self, *, device: DeviceLike = None, kind: Any = None) -> dict[str, np.dtype[Any]]:
        """The standard's types that Gable has, on every device."""
        types = (bool, int32, int64, float32, float64, complex64, complex128)
        return {each.name: each for each in types if kind is None or isdtype(each, kind)}
