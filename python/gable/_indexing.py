"""Selection by masks and by arrays of integers, as in NumPy.

An index that is out of range raises IndexError; on a GPU, at the next wait. A mask waits, to learn its count.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core
from ._array import as_indices, asarray, empty, zeros
from ._core import Array
from ._creation import arange
from ._elementwise import where
from ._manipulation import broadcast_to, moveaxis
from ._types import ArrayLike


def nonzero(x: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, row by row. It waits."""
    a = _core.array("nonzero", x)
    if a.ndim == 0:
        raise ValueError("nonzero: the array has no dimensions")
    rest, indices = _core.nonzero(a), list[Array]()
    for extent in a.shape[:0:-1]:
        indices.insert(0, rest % max(extent, 1))
        rest = rest // max(extent, 1)
    return rest, *indices


def _index_array(given: Any, device: str) -> Array:
    """Lists and NumPy's arrays go to the device."""
    if isinstance(given, (np.ndarray, np.generic)) and given.dtype.kind in "iu" and given.dtype != np.int32:
        given = (
            given.clip(max=2**63 - 1).astype(np.int64)
            if given.dtype == np.uint64
            else given.astype(np.int64, copy=False)
        )
    indices = as_indices(given, device).to(device)
    if indices.dtype.kind not in "bi":
        raise TypeError(f"an index is an integer, a slice, None, ..., a mask or integers, not {indices.dtype}")
    return indices


def _integers(given: Any, device: str) -> Array:
    indices = _index_array(given, device)
    if indices.dtype.kind == "b":
        raise TypeError("the indices are a mask, and not integers")
    return indices


def _positions(lists: list[Array], extents: tuple[int, ...]) -> Array:
    """The places, counted row by row, that the lists name together. One that is out of range stays so."""
    if 0 in extents and math.prod(np.broadcast_shapes(*(each.shape for each in lists))) != 0:
        raise IndexError(f"any index is out of range for the extents {extents}")
    if len(lists) == 1:
        indices = lists[0].astype("int64")
        return where((indices < 0) & (indices >= -extents[0]), indices + extents[0], indices)
    try:
        np.broadcast_shapes(*(each.shape for each in lists))
    except ValueError:
        raise IndexError(f"indices of the shapes {[each.shape for each in lists]} do not broadcast") from None
    places: Any = 0
    valid: Any = True
    for indices, extent in zip(lists, extents, strict=True):
        valid = (indices >= -extent) & (indices < extent) & valid
        places = indices.astype("int64") % max(extent, 1) + places * extent
    return where(valid, places, math.prod(extents))


def _gathered(a: Array, first: int, count: int, places: Array) -> Array:
    """With `count` axes from `first` on taken as one, and picked from."""
    before, after = a.shape[:first], a.shape[first + count :]
    outer, length, inner = math.prod(before), math.prod(a.shape[first : first + count]), math.prod(after)
    flat = places.reshape(places.size)
    if inner == 1:
        picked = _core.gather(a.reshape(length) if outer == 1 else a.reshape(outer, length), flat, False)
    else:
        rows = a.reshape(outer, length, inner)._permuted([1, 0, 2]).reshape(length, outer * inner)
        picked = _core.gather(rows, flat, True).reshape(flat.size, outer, inner)._permuted([1, 0, 2])
    return picked.reshape((*before, *places.shape, *after))


def take(x: ArrayLike, indices: ArrayLike, axis: int | None = None) -> Array:
    """The parts at these indices along an axis, or with none, the elements counted row by row."""
    a = _core.array("take", x)
    a = a.reshape(a.size) if axis is None else a
    axis = normalize_axis_index(axis or 0, a.ndim)
    return _gathered(a, axis, 1, _positions([_integers(indices, a.device)], (a.shape[axis],)))


def take_along_axis(x: ArrayLike, indices: ArrayLike, axis: int = -1) -> Array:
    """From each line along the axis, the elements that the same line of `indices` names, such as `argsort` gives."""
    a = _core.array("take_along_axis", x)
    axis, own = normalize_axis_index(axis, a.ndim), _integers(indices, a.device)
    if own.ndim != a.ndim:
        raise ValueError(f"take_along_axis: the shapes {a.shape} and {own.shape} need as many dimensions")
    lines = [arange(n, device=a.device).reshape(n, *[1] * (a.ndim - k - 1)) for k, n in enumerate(a.shape)]
    return a[(*lines[:axis], own, *lines[axis + 1 :])]


def scatter_add_rows(values: ArrayLike, indices: ArrayLike, a: ArrayLike) -> None:
    """Adds row k of `values`, or its element k, to row `indices[k]` of `a`, in a fixed order. -1 adds nothing."""
    target = _core.output("scatter_add_rows", a)
    _core.scatter_add_rows(_core.array("scatter_add_rows", values), _integers(indices, target.device), target)


def gather_add_rows(alpha: float, b: ArrayLike, indices: ArrayLike, a: ArrayLike) -> None:
    """Adds `alpha` times row `indices[k]` of `b` to row k of `a`, in one pass. -1 adds nothing."""
    target = _core.output("gather_add_rows", a)
    _core.gather_add_rows(float(alpha), _core.array("gather_add_rows", b), _integers(indices, target.device), target)


def _is_basic(key: object) -> bool:
    return key is None or key is Ellipsis or isinstance(key, slice)


def _selection(a: Array, keys: tuple[Any, ...]) -> tuple[Array, int, list[Array]]:
    """A view in which the axes that arrays index lie together, the first of those axes, and each one's array."""
    parts = [key if _is_basic(key) else _index_array(key, a.device) for key in keys]
    widths = [
        0 if p is None or p is Ellipsis else p.ndim if not _is_basic(p) and p.dtype.kind == "b" else 1 for p in parts
    ]
    if sum(widths) > a.ndim:
        raise IndexError(f"{sum(widths)} indices are too many for shape {a.shape}")
    basic: list[Any] = []
    indexed: list[tuple[int, Array]] = []  # the view's first axis for each array
    axis = 0
    for part, width in zip(parts, widths, strict=True):
        if not _is_basic(part):
            indexed.append((axis, part))
        basic += [part] if _is_basic(part) else [slice(None)] * width or [None]
        axis += a.ndim - sum(widths) if part is Ellipsis else max(width, 1)
    view = a[tuple(basic)]
    places = [place for place, part in enumerate(parts) if not _is_basic(part)]
    first = indexed[0][0] if places[-1] - places[0] == len(places) - 1 else 0
    axes: list[int] = []
    lists: list[Array] = []
    for axis, part in indexed:
        if part.dtype.kind == "b":
            mask = part.reshape(part.shape or (1,))
            if view.shape[axis : axis + mask.ndim] != mask.shape:
                raise IndexError(f"a mask of the shape {part.shape} does not fit {a.shape} there")
            axes += range(axis, axis + mask.ndim)
            lists += nonzero(mask)
        else:
            axes.append(axis)
            lists.append(part)
    return moveaxis(view, tuple(axes), tuple(range(first, first + len(axes)))), first, lists


def get_items(a: Array, keys: tuple[Any, ...]) -> Array:
    """`a[keys]`, as a new array."""
    view, first, lists = _selection(a, keys)
    return _gathered(view, first, len(lists), _positions(lists, view.shape[first : first + len(lists)]))


def set_items(a: Array, keys: tuple[Any, ...], value: ArrayLike) -> None:
    """`a[keys] = value`. Where an index repeats, its last value stays. It is a pass over all that the slices name."""
    shape = value.shape if isinstance(value, Array) else np.shape(value)  # type: ignore[arg-type]
    values = empty(shape, a.dtype, device=a.device)
    values[...] = value
    if len(keys) == 1 and values.ndim == 0:
        keys = (_index_array(keys[0], a.device),)
        if keys[0].dtype.kind == "b" and keys[0].shape == a.shape:
            a[...] = where(keys[0], values, a)
            return
    view, first, lists = _selection(a, keys)
    before, extents, after = (
        view.shape[:first],
        view.shape[first : first + len(lists)],
        view.shape[first + len(lists) :],
    )
    places = _positions(lists, extents)
    whole = (*before, *places.shape, *after)
    while values.ndim > len(whole) and values.shape[0] == 1:
        values = values.reshape(values.shape[1:])
    values = broadcast_to(values, whole)

    # For each place, the last of the values that go there, or -1.
    ordered, order = _core.ordered("sort", places.reshape(1, places.size), True, False, None, True, True)
    sources = zeros(math.prod(extents), "int64", device=a.device)
    order += 1
    order[0, :-1] *= ordered[0, :-1] != ordered[0, 1:]
    _core.scatter_add_rows(order[0], ordered[0], sources)
    sources = asarray(sources - 1).reshape(extents)
    picked = _gathered(values, first, places.ndim, sources)
    view[...] = where(sources.reshape(extents + (1,) * len(after)) >= 0, picked, view)
