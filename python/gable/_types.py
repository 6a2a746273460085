"""What the functions accept, and the names of element types and devices."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np


class SupportsDLPack(Protocol):
    def __dlpack__(self, /, *args: Any, **kwargs: Any) -> Any: ...


class SupportsArray(Protocol):
    def __array__(self) -> np.ndarray[Any, Any]: ...


class SupportsToCsr(Protocol):
    def tocsr(self) -> Any: ...


class Structured:
    """A sparse or packed matrix."""

    __slots__ = ("_native",)
    __array_ufunc__ = None  # so that NumPy leaves `array @ matrix` to the matrix
    _native: Any


ArrayLike: TypeAlias = SupportsDLPack | SupportsArray | Sequence[Any] | complex
MatrixLike: TypeAlias = ArrayLike | Structured | SupportsToCsr
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | tuple[int, ...] | None
DTypeLike: TypeAlias = object
"""A name such as "float32", or a type of NumPy's or PyTorch's."""
DeviceLike: TypeAlias = object
"""A name such as "cpu", "cuda" or "cuda:1", or a `torch.device`."""


@cache
def dtype_named(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


@cache
def type_name(dtype: Any) -> str:
    if dtype is None:
        raise TypeError("None is not an element type")
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return (dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype)).name


def device_name(device: DeviceLike) -> str | None:
    return None if device is None else str(device)
