"""Other shapes and orders of the same elements. What NumPy gives as a view is a view here."""

import math
import operator
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _core
from ._array import empty, extents_of
from ._core import Array
from ._dtypes import result_type
from ._types import ArrayLike, Axes, Shape


def along(a: Array, axis: int, key: slice) -> Array:
    """`a[:, ..., :, key]`, with the key at an axis that is counted from the first."""
    return a[(*[slice(None)] * axis, key)]


def reshape(x: ArrayLike, shape: Shape, *, copy: bool | None = None) -> Array:
    """The elements, row by row, under another shape. With `copy=False`, the need for a copy raises ValueError."""
    a = _core.array("reshape", x)
    result = (a.copy() if copy else a).reshape(shape)
    if copy is False and not result._shares_memory(a):
        raise ValueError(f"reshape: no view of the array has the shape {result.shape}, but copy is False")
    return result


def permute_dims(x: ArrayLike, axes: Sequence[int]) -> Array:
    """A view whose axis k is the array's `axes[k]`."""
    a = _core.array("permute_dims", x)
    return a._permuted(list(normalize_axis_tuple(tuple(axes), a.ndim)))


def matrix_transpose(x: ArrayLike) -> Array:
    """`x.mT`."""
    return _core.array("matrix_transpose", x).mT


def moveaxis(x: ArrayLike, source: int | tuple[int, ...], destination: int | tuple[int, ...]) -> Array:
    """A view with some axes moved, and the others in their order."""
    a = _core.array("moveaxis", x)
    sources, places = normalize_axis_tuple(source, a.ndim), normalize_axis_tuple(destination, a.ndim)
    order = [axis for axis in range(a.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return a._permuted(order)


def expand_dims(x: ArrayLike, axis: int = 0) -> Array:
    """A view with a new axis of one element."""
    a = _core.array("expand_dims", x)
    return a[(*[slice(None)] * normalize_axis_index(axis, a.ndim + 1), None)]


def squeeze(x: ArrayLike, axis: Axes = None) -> Array:
    """A view without these axes of one element, or without all such."""
    a = _core.array("squeeze", x)
    axes = [k for k in range(a.ndim) if a.shape[k] == 1] if axis is None else normalize_axis_tuple(axis, a.ndim)
    if any(a.shape[k] != 1 for k in axes):
        raise ValueError(f"squeeze: the shape {a.shape} has more than one element along {axis}")
    return a.reshape([extent for k, extent in enumerate(a.shape) if k not in axes])


def flip(x: ArrayLike, axis: Axes = None) -> Array:
    """A view that is reversed along these axes, or along all."""
    a = _core.array("flip", x)
    axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim)
    return a[(*(slice(None, None, -1 if k in axes else 1) for k in range(a.ndim)), ...)]


def broadcast_to(x: ArrayLike, shape: Shape) -> Array:
    """A read-only view that repeats the array to fill the shape."""
    return _core.array("broadcast_to", x)._broadcast(extents_of(shape))


def broadcast_arrays(*arrays: ArrayLike) -> list[Array]:
    """Read-only views of them all in one shape."""
    parts = [_core.array("broadcast_arrays", each) for each in arrays]
    shape = np.broadcast_shapes(*(part.shape for part in parts))
    return [broadcast_to(part, shape) for part in parts]


def _parts(operation: str, arrays: Sequence[ArrayLike]) -> list[Array]:
    parts = [_core.array(operation, each) for each in arrays]
    if not parts:
        raise ValueError(f"{operation}: needs at least one array")
    return parts


def concat(arrays: Sequence[ArrayLike], axis: int | None = 0) -> Array:
    """The arrays end to end along an axis. With None, all their elements as one vector."""
    parts = [part.reshape(-1) if axis is None else part for part in _parts("concat", arrays)]
    first = parts[0]
    axis = normalize_axis_index(axis or 0, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for part in parts:
        if part.ndim != first.ndim or (part.shape[:axis], part.shape[axis + 1 :]) != (before, after):
            raise ValueError(f"concat: the shapes {first.shape} and {part.shape} do not fit along the axis {axis}")
        if part.device != first.device:
            raise RuntimeError(f"concat: the operands are on {first.device} and {part.device}; move one with to()")
    length = sum(part.shape[axis] for part in parts)
    whole, end = empty((*before, length, *after), result_type(*parts), device=first.device), 0
    for part in parts:
        along(whole, axis, slice(end, end := end + part.shape[axis]))[...] = part
    return whole


def stack(arrays: Sequence[ArrayLike], axis: int = 0) -> Array:
    """Arrays of one shape, along a new axis."""
    return concat([expand_dims(part, axis) for part in _parts("stack", arrays)], axis)


def vstack(arrays: Sequence[ArrayLike]) -> Array:
    """Matrices, and vectors as rows, one below the other."""
    return concat([part.reshape(1, part.size) if part.ndim < 2 else part for part in _parts("vstack", arrays)])


def hstack(arrays: Sequence[ArrayLike]) -> Array:
    """Matrices side by side, or vectors end to end."""
    parts = [part.reshape(1) if part.ndim == 0 else part for part in _parts("hstack", arrays)]
    return concat(parts, 0 if parts[0].ndim == 1 else 1)


def unstack(x: ArrayLike, axis: int = 0) -> tuple[Array, ...]:
    """The parts that `stack` would join."""
    return tuple(moveaxis(x, axis, 0))


def tile(x: ArrayLike, repetitions: Shape) -> Array:
    """The whole array, repeated along each axis."""
    a, counts = _core.array("tile", x), extents_of(repetitions)
    shape = [1] * (len(counts) - a.ndim) + list(a.shape)
    pairs = list(zip([1] * (a.ndim - len(counts)) + counts, shape, strict=True))
    spread = a.reshape([n for _, extent in pairs for n in (1, extent)])._broadcast([n for pair in pairs for n in pair])
    return spread.copy().reshape([math.prod(pair) for pair in pairs])


def roll(x: ArrayLike, shift: int | tuple[int, ...], axis: Axes = None) -> Array:
    """The elements moved along axes, or row by row, with those that fall off coming back at the start."""
    a = _core.array("roll", x)
    if axis is None:
        return roll(a.reshape(-1), shift, 0).reshape(a.shape)
    shifts, axes = np.broadcast_arrays(extents_of(shift), normalize_axis_tuple(axis, a.ndim, allow_duplicate=True))
    for by, each in zip(shifts.tolist(), axes.tolist(), strict=True):
        cut = -by % max(a.shape[each], 1)
        a = concat([along(a, each, slice(cut, None)), along(a, each, slice(cut))], each)
    return a if axes.size else a.copy()


def sum_blocks(x: ArrayLike, rows: int, cols: int) -> Array:
    """The sum of the blocks of `rows` by `cols` that tile a matrix."""
    a = _core.array("sum_blocks", x)
    if a.ndim != 2 or min(operator.index(rows), operator.index(cols)) < 1 or a.shape[0] % rows or a.shape[1] % cols:
        raise ValueError(f"sum_blocks: blocks of {(rows, cols)} do not tile the shape {a.shape}")
    bands = _core.reduce("sum", a.reshape(a.shape[0] // rows, rows, a.shape[1]), 0, False)
    return _core.reduce("sum", bands.reshape(rows, a.shape[1] // cols, cols), 1, False)
