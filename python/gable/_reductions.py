"""Operations along axes. A reduction fuses with a pending operand, and its result stays on the device."""

import math

from numpy.lib.array_utils import normalize_axis_index

from . import _core
from ._array import as_indices
from ._core import Array
from ._types import ArrayLike, Axes, DTypeLike


def sum(a: ArrayLike, axis: Axes = None, *, dtype: DTypeLike = None, keepdims: bool = False) -> Array:
    """The sum, of the elements converted to `dtype` if there is one. Otherwise masks and integers sum as int64."""
    if dtype is None:
        return _core.reduce("sum", a, axis, keepdims)
    return _core.reduce("sum", _core.array("sum", a).astype(dtype), axis, keepdims).astype(dtype)


def mean(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The mean, or NaN for no elements."""
    return _core.reduce("mean", a, axis, keepdims)


def min(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest, or NaN if there is one. Raises ValueError for no elements."""
    return _core.reduce("min", a, axis, keepdims)


def max(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest, or NaN if there is one. Raises ValueError for no elements."""
    return _core.reduce("max", a, axis, keepdims)


def norm(a: ArrayLike, *, axis: Axes = None, p: float = 2, keepdims: bool = False) -> Array:
    """`sum(abs(a) ** p) ** (1 / p)` for a `p` above 0, in one pass, with no overflow or underflow on the way.

    `axis` is a keyword, since NumPy's second argument is the order of the norm.
    """
    return _core.p_norm(a, axis, keepdims, float(p))


def logsumexp(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """`log(sum(exp(a)))`, with no overflow."""
    return _core.reduce("logsumexp", a, axis, keepdims)


def any(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether any element is other than zero."""
    return _core.reduce("any", a, axis, keepdims)


def all(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether every element is other than zero."""
    return _core.reduce("all", a, axis, keepdims)


def argmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Where the first smallest element is, or the first NaN. With no axis, counted row by row."""
    return _core.reduce("argmin", a, axis, keepdims)


def argmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Where the first largest element is, or the first NaN. With no axis, counted row by row."""
    return _core.reduce("argmax", a, axis, keepdims)


def var(
    a: ArrayLike, axis: Axes = None, *, ddof: float = 0, correction: float | None = None, keepdims: bool = False
) -> Array:
    """`sum(abs(a - mean(a)) ** 2) / (n - ddof)`, in one pass that a large mean does not spoil.

    `correction` is the array API standard's name for `ddof`.
    """
    if correction is not None and ddof != 0:
        raise ValueError("var: give ddof or correction, not both")
    return _core.reduce("var", a, axis, keepdims, ddof if correction is None else correction)


def std(
    a: ArrayLike, axis: Axes = None, *, ddof: float = 0, correction: float | None = None, keepdims: bool = False
) -> Array:
    """The square root of `var`."""
    return _core.function("sqrt", var(a, axis, ddof=ddof, correction=correction, keepdims=keepdims))


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are other than zero."""
    return sum(_core.binary("ne", a, 0), axis, keepdims=keepdims)


def mean_and_variance(
    a: ArrayLike, axis: Axes = None, *, ddof: float = 0, keepdims: bool = False
) -> tuple[Array, Array]:
    """`mean` and `var`, from one pass."""
    return _core.mean_and_variance(a, axis, keepdims, ddof)


def sum_ranges(a: ArrayLike, first: ArrayLike, end: ArrayLike, axis: int = -1) -> Array:
    """Along the axis, element k is the sum of `a[first[k]:end[k]]`, each by itself and in the type that `sum` gives.

    Ranges may be empty, and overlap. One that is not within `a` raises IndexError; on a GPU, at the next wait.
    """
    values = _core.array("sum_ranges", a)
    axis = normalize_axis_index(axis, values.ndim, "sum_ranges")
    ranges = as_indices(first, values.device), as_indices(end, values.device)
    before, length, after = values.shape[:axis], values.shape[axis], values.shape[axis + 1 :]
    if before and after:
        items = values.reshape(math.prod(before), length, math.prod(after))
        return sum_ranges(items.mT, *ranges).mT.reshape(*before, ranges[0].size, *after)
    matrix = values.reshape((length, math.prod(after)) if after else (math.prod(before), length))
    return _core.sum_ranges(matrix, *ranges, not after).reshape(*before, ranges[0].size, *after)


def softmax(a: ArrayLike, axis: int = -1) -> Array:
    """`exp(a) / sum(exp(a))` along the axis, with no overflow. -inf masks an element."""
    return _core.along("softmax", a, axis)


def log_softmax(a: ArrayLike, axis: int = -1) -> Array:
    """`a - logsumexp(a)` along the axis."""
    return _core.along("log_softmax", a, axis)


def cumsum(a: ArrayLike, axis: int | None = None) -> Array:
    """Running sums along the axis. With none, a vector that runs through all elements, row by row."""
    sums = _core.along("cumsum", a, axis)
    return sums.reshape(-1) if axis is None and sums.ndim != 1 else sums
