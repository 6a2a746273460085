"""Products over chosen axes."""

import math
from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_tuple

from . import _core
from ._core import Array
from ._dtypes import result_type
from ._fuse import one_pass
from ._manipulation import moveaxis
from ._types import ArrayLike


@one_pass
def vecdot(x1: ArrayLike, x2: ArrayLike, axis: int = -1) -> Array:
    """`sum(conj(x1) * x2)` along the axis, in one pass."""
    a, b = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors have {a.shape[-1]} and {b.shape[-1]} elements")
    return ((a.conj() if a.dtype.kind == "c" else a) * b).sum(-1).astype(result_type(a, b))


def tensordot(x1: ArrayLike, x2: ArrayLike, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Array:
    """The sum of products over these axes of each, or over so many last axes of `x1` and first ones of `x2`."""
    a, b = _core.array("tensordot", x1), _core.array("tensordot", x2)
    if isinstance(axes, int) and not 0 <= axes <= min(a.ndim, b.ndim):
        raise ValueError(f"tensordot: the shapes {a.shape} and {b.shape} have no {axes} axes to share")
    left, right = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    left, right = normalize_axis_tuple(left, a.ndim), normalize_axis_tuple(right, b.ndim)
    summed = [a.shape[axis] for axis in left]
    if summed != [b.shape[axis] for axis in right]:
        raise ValueError(f"tensordot: the shapes {a.shape} and {b.shape} differ along {left} and {right}")
    a, b = moveaxis(a, left, tuple(range(-len(left), 0))), moveaxis(b, right, tuple(range(len(right))))
    rows, inner, cols = a.shape[: a.ndim - len(left)], math.prod(summed), b.shape[len(right) :]
    return (a.reshape(math.prod(rows), inner) @ b.reshape(inner, math.prod(cols))).reshape(rows + cols)
