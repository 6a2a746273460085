"""Order, selection and neighbours. Sorts are stable, both zeros tie, and a NaN counts as the largest value."""

import math
import operator
from typing import Any, Literal, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from . import _core
from ._array import asarray, full, zeros
from ._core import Array
from ._creation import arange
from ._elementwise import isnan, minimum, where
from ._indexing import take
from ._manipulation import broadcast_to, concat, expand_dims
from ._reductions import cumsum
from ._types import ArrayLike


def _ordered(name: str, x: ArrayLike, axis: int, descending: bool, keep: int | None, *wanted: bool) -> Any:
    """The values and the indices, each if it is wanted."""
    a = _core.array(name, x)
    axis = normalize_axis_index(axis, a.ndim, name)
    before, length, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    outer, inner = math.prod(before), math.prod(after)
    lines = a.reshape((outer, length) if inner == 1 else (outer, length, inner))
    found = _core.ordered(name, lines, inner == 1, bool(descending), keep, *wanted)
    shape = (*before, length if keep is None else keep, *after)
    return tuple(part.reshape(shape) for part in found if part is not None)


def sort(a: ArrayLike, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """Each line along the axis in order, as a new array. It is stable whatever `stable` says."""
    values: Array = _ordered("sort", a, axis, descending, None, True, False)[0]
    return values


def argsort(a: ArrayLike, axis: int = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """Where in its line each element of `sort` was."""
    indices: Array = _ordered("argsort", a, axis, descending, None, False, True)[0]
    return indices


class Selected(NamedTuple):
    values: Array
    indices: Array


def top_k(a: ArrayLike, k: int, axis: int = -1) -> Selected:
    """`values, indices` of the `k` largest in each line, the largest first. Ties go to the lower index."""
    return Selected(*_ordered("top_k", a, axis, True, operator.index(k), True, True))


def bottom_k(a: ArrayLike, k: int, axis: int = -1) -> Selected:
    """`values, indices` of the `k` smallest in each line, the smallest first."""
    return Selected(*_ordered("bottom_k", a, axis, False, operator.index(k), True, True))


class Neighbours(NamedTuple):
    distances: Array
    indices: Array


def nearest(queries: ArrayLike, points: ArrayLike, k: int = 1) -> Neighbours:
    """`distances, indices` of the `k` rows of `points` that are nearest to each row of `queries`, the nearest first.

    The order is that of exact Euclidean distances, and `k` is at most 1024. It needs no room for all distances, and
    waits.
    """
    return Neighbours(
        *_core.nearest(_core.array("nearest", queries), _core.array("nearest", points), operator.index(k))
    )


def searchsorted(
    x1: ArrayLike, x2: ArrayLike, side: Literal["left", "right"] = "left", sorter: ArrayLike | None = None
) -> Array:
    """Where each of `x2` would go into the sorted vector `x1`, or into `x1[sorter]`: before its equals, or after."""
    line = _core.array("searchsorted", x1) if sorter is None else take(x1, sorter)
    if line.ndim != 1 or side not in ("left", "right"):
        raise ValueError(f"searchsorted: needs a vector and 'left' or 'right', not {line.shape} and {side!r}")
    keys = asarray(x2, device=line.device)
    passed = zeros(keys.shape, "int64", device=line.device)
    for bit in reversed(range(line.size.bit_length())):
        further = minimum(passed + (1 << bit), line.size)
        met = take(line, further - 1)
        goes_on = (met < keys) | (isnan(keys) & ~isnan(met)) if side == "left" else (met <= keys) | isnan(keys)
        passed = asarray(where(goes_on, further, passed))
    return passed


def repeat(x: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each part along the axis, or each element, so many times in a row. An array of counts makes it wait."""
    a = _core.array("repeat", x)
    a = a.reshape(a.size) if axis is None else a
    axis = normalize_axis_index(axis or 0, a.ndim)
    before, length, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    if isinstance(repeats, int):
        spread = broadcast_to(expand_dims(a, axis + 1), (*before, length, repeats, *after))
        return spread.copy().reshape((*before, length * repeats, *after))
    counts = broadcast_to(asarray(repeats, device=a.device), length)
    if counts.dtype.kind not in "bi" or (counts < 0).any():
        raise ValueError("repeat: the counts must be integers, and not negative")
    total = int(counts.sum())
    return take(a, searchsorted(cumsum(counts), arange(total, device=a.device), "right"), axis)


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def _runs(ordered: Array) -> tuple[Array, Array, Array]:
    """Whether each element starts a run of equal ones, where those start, and how long they are."""
    is_first = full(ordered.size, True, device=ordered.device)
    is_first[1:] = ordered[1:] != ordered[:-1]
    starts = _core.nonzero(is_first)
    return is_first, starts, concat([starts, full(1, ordered.size, device=ordered.device)])[1:] - starts


def unique_all(x: ArrayLike) -> UniqueAll:
    """The different values in order, where each first occurs, which of them each element is, and their counts.

    Each NaN is one of its own. It waits, as the other forms do.
    """
    a = _core.array("unique_all", x)
    flat = a.reshape(a.size)
    order = argsort(flat.imag) if a.dtype.kind == "c" else None
    order = argsort(flat) if order is None else take(order, argsort(take(flat.real, order)))
    ordered = take(flat, order)
    is_first, starts, counts = _runs(ordered)
    inverse = zeros(a.size, "int64", device=a.device)
    _core.scatter_add_rows(cumsum(is_first) - 1, order, inverse)
    return UniqueAll(take(ordered, starts), take(order, starts), inverse.reshape(a.shape), counts)


def unique_counts(x: ArrayLike) -> UniqueCounts:
    """`values, counts` of `unique_all`."""
    a = _core.array("unique_counts", x)
    if a.dtype.kind == "c":
        return UniqueCounts(*unique_all(a)[::3])
    ordered = sort(a.reshape(a.size))
    _, starts, counts = _runs(ordered)
    return UniqueCounts(take(ordered, starts), counts)


def unique_inverse(x: ArrayLike) -> UniqueInverse:
    """`values, inverse_indices` of `unique_all`."""
    return UniqueInverse(*unique_all(x)[::2])


def unique_values(x: ArrayLike) -> Array:
    """The `values` of `unique_all`."""
    return unique_counts(x).values
