"""The array API standard's other ways to make an array."""

import math
import operator
from typing import Literal

from . import _core
from ._array import asarray, empty, full, zeros
from ._core import Array
from ._elementwise import where
from ._types import ArrayLike, DeviceLike, DTypeLike, Shape, device_name, type_name


def ones(shape: Shape, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """A new row-major array of ones, by default of float64."""
    return full(shape, 1.0, dtype, device=device)


def empty_like(x: ArrayLike, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """`empty`, with the shape of `x`, and by default its type and device."""
    a = _core.array("empty_like", x)
    return empty(a.shape, a.dtype if dtype is None else dtype, device=a.device if device is None else device)


def full_like(x: ArrayLike, fill_value: complex, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """`full`, with the shape of `x`, and by default its type and device."""
    a = empty_like(x, dtype, device=device)
    a[...] = fill_value
    return a


def zeros_like(x: ArrayLike, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """`full_like` with 0."""
    return full_like(x, 0, dtype, device=device)


def ones_like(x: ArrayLike, dtype: DTypeLike = None, *, device: DeviceLike = None) -> Array:
    """`full_like` with 1."""
    return full_like(x, 1, dtype, device=device)


def from_dlpack(x: ArrayLike, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """`asarray` for another library's array."""
    if not hasattr(x, "__dlpack__"):
        raise TypeError(f"from_dlpack: {type(x).__name__} does not speak DLPack")
    return asarray(x, device=device, copy=copy)


def arange(
    start: float, stop: float | None = None, step: float = 1, dtype: DTypeLike = None, *, device: DeviceLike = None
) -> Array:
    """From `start`, or from 0 if there is one number, up to `stop`, which is left out. It is pending."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    first, end, stride = (each.item() if hasattr(each, "item") else each for each in bounds)
    if stride == 0:
        raise ValueError("arange: the step is 0")
    are_whole = all(isinstance(each, int) for each in (first, end, stride))
    count = -int((first - end) // stride) if are_whole else math.ceil((end - first) / stride)
    values = _core.positions(max(count, 0), device_name(device))
    if (first, stride) != (0, 1) or not are_whole:
        values = values * (stride if are_whole else float(stride)) + first
    return values if dtype is None else values.astype(dtype)


def linspace(
    start: complex,
    stop: complex,
    num: int = 50,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Array:
    """`num` numbers that are evenly spaced."""
    positions = _core.positions(operator.index(num), device_name(device))
    steps = max(num - 1 if endpoint else num, 1)
    values = where(positions == steps, stop, positions * ((stop - start) / steps) + start)
    if dtype is not None and type_name(dtype).startswith("int"):
        values = _core.function("floor", values)
    return values if dtype is None else values.astype(dtype)


def eye(
    n_rows: int, n_cols: int | None = None, k: int = 0, dtype: DTypeLike = None, *, device: DeviceLike = None
) -> Array:
    """Zeros, with ones on the diagonal that lies `k` above the main one."""
    a = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype, device=device)
    a.diagonal(k)[...] = 1
    return a


def _above_diagonal(operation: str, x: ArrayLike, k: int) -> Array:
    a = _core.array(operation, x)
    if a.ndim < 2:
        raise ValueError(f"{operation}: the array needs 2 or more dimensions, but its shape is {a.shape}")
    rows, cols = (arange(extent, device=a.device) for extent in a.shape[-2:])
    return cols - rows[:, None] > operator.index(k)


def tril(x: ArrayLike, k: int = 0) -> Array:
    """Each matrix with zeros above its diagonal `k`."""
    return where(_above_diagonal("tril", x, k), False, x)


def triu(x: ArrayLike, k: int = 0) -> Array:
    """Each matrix with zeros below its diagonal `k`."""
    return where(_above_diagonal("triu", x, k - 1), x, False)


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> list[Array]:
    """For each vector, its coordinate at every point of their grid. "xy" swaps the first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is {indexing!r}, and not one of 'xy' 'ij'")
    lines = [_core.array("meshgrid", each).reshape(-1) for each in arrays]
    axes = list(range(len(lines)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = [lines[axis].size for axis in axes]
    return [
        line.reshape([line.size if axis == own else 1 for axis in range(len(lines))])._broadcast(shape).copy()
        for line, own in zip(lines, axes, strict=True)
    ]
