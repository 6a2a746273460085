"""Products and differences along axes, and running totals under the array API standard's names."""

import math
import operator

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _core
from ._array import asarray, full
from ._core import Array
from ._manipulation import along, broadcast_to, concat, moveaxis
from ._reductions import cumsum
from ._types import ArrayLike, Axes, DTypeLike


def _accumulated(operation: str, x: ArrayLike, dtype: DTypeLike) -> Array:
    """A copy, in the type that `sum` gives."""
    a = _core.array(operation, x)
    own = "int64" if a.dtype.kind in "bi" else a.dtype if a.itemsize >= 4 else "float32"
    return asarray(a.astype(own if dtype is None else dtype))


def prod(x: ArrayLike, axis: Axes = None, *, dtype: DTypeLike = None, keepdims: bool = False) -> Array:
    """The product, taken in pairs, in the type that `sum` gives."""
    a = _accumulated("prod", x, dtype)
    axes = tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)
    shape = [1 if k in axes else extent for k, extent in enumerate(a.shape) if keepdims or k not in axes]
    length = math.prod(a.shape[k] for k in axes)
    if length == 0:
        return full(shape, 1, a.dtype, device=a.device)
    rows = moveaxis(a, axes, tuple(range(len(axes)))).reshape(length, math.prod(shape))
    while len(rows) > 1:
        # Neighbours pair up, so that a partial product is one of a stretch.
        pairs = rows[:-1:2] * rows[1::2]
        if len(rows) % 2 == 1:
            pairs[-1] *= rows[-1]
        rows = pairs
    return rows.reshape(shape)


def _running_axis(operation: str, a: Array, axis: int | None) -> int:
    if axis is None and a.ndim != 1:
        raise ValueError(f"{operation}: an array of the shape {a.shape} needs an axis")
    return normalize_axis_index(axis or 0, a.ndim)


def _with_edge(a: Array, axis: int, before: ArrayLike | None, after: ArrayLike | None = None) -> Array:
    def line(given: ArrayLike) -> Array:
        part = asarray(given, device=a.device)
        return part if part.ndim else broadcast_to(part, (*a.shape[:axis], 1, *a.shape[axis + 1 :]))

    parts = [line(part) for part in (before, a, after) if part is not None]
    return concat(parts, axis) if len(parts) > 1 else a


def cumulative_sum(
    x: ArrayLike, axis: int | None = None, *, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """`cumsum`, with 0 in front if `include_initial` is set."""
    a = _core.array("cumulative_sum", x)
    axis = _running_axis("cumulative_sum", a, axis)
    sums = cumsum(x, axis) if dtype is None else cumsum(a.astype(dtype), axis).astype(dtype)
    return _with_edge(sums, axis, False if include_initial else None)


def cumulative_prod(
    x: ArrayLike, axis: int | None = None, *, dtype: DTypeLike = None, include_initial: bool = False
) -> Array:
    """Running products, with 1 in front if `include_initial` is set. A line of n takes log n passes."""
    a = _accumulated("cumulative_prod", x, dtype)
    axis = _running_axis("cumulative_prod", a, axis)
    for bit in range(max(a.shape[axis] - 1, 0).bit_length()):
        later = along(a, axis, slice(1 << bit, None))
        later *= along(a, axis, slice(-(1 << bit)))
    return _with_edge(a, axis, True if include_initial else None)


def diff(
    x: ArrayLike, n: int = 1, axis: int = -1, *, prepend: ArrayLike | None = None, append: ArrayLike | None = None
) -> Array:
    """The differences of neighbours along the axis, taken `n` times. For a mask, whether they differ."""
    a = _core.array("diff", x)
    axis = normalize_axis_index(axis, a.ndim)
    if operator.index(n) < 0:
        raise ValueError(f"diff: n is {n}")
    a = _with_edge(a, axis, prepend, append)
    for _ in range(min(n, a.shape[axis])):
        later, earlier = along(a, axis, slice(1, None)), along(a, axis, slice(-1))
        a = later != earlier if a.dtype.kind == "b" else later - earlier
    return a if isinstance(x, Array) and a is not x else a.copy()
