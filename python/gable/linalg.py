"""The array API standard's linear algebra. It refuses only what NumPy refuses.

So a matrix that is nearly singular is solved, and one that holds a NaN gives NaNs, where `gable.solve` and the like raise.
"""

import contextlib
import math
import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from numpy.linalg import LinAlgError

from . import _core, _decompositions, _linalg
from ._arithmetic import isfinite
from ._array import asarray
from ._contractions import tensordot, vecdot
from ._core import Array
from ._creation import eye
from ._decompositions import det, svdvals
from ._dtypes import finfo
from ._elementwise import where
from ._linalg import matmul
from ._manipulation import broadcast_to, matrix_transpose, moveaxis, stack
from ._reductions import norm
from ._types import ArrayLike, Axes, DTypeLike

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eigh", "eigvalsh", "inv", "matmul", "matrix_norm",
    "matrix_power", "matrix_rank", "matrix_transpose", "outer", "pinv", "qr", "slogdet", "solve", "svd", "svdvals",
    "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _adjoint(a: Array) -> Array:
    return a.mT.conj() if a.dtype.kind == "c" else a.mT


def _any_failed(status: Array) -> bool:
    """It waits, so a graph that is being captured goes unchecked."""
    return not _core.is_capturing(status.device) and bool(status.any() if status.ndim else status)


def _unrefused(decompose: Callable[..., Any], a: Array, *options: object) -> Any:
    """With no error for a NaN. One large matrix is fastest by a method that waits, whose last argument is `check`."""
    if a.ndim == 2 and max(a.shape) > 512 and not _core.is_capturing(a.device):
        with contextlib.suppress(LinAlgError):
            return decompose(a, *options, True)
    return decompose(a, *options, False)


def _refuse_if_finite(operation: str, a: Array, status: Array, fault: str) -> None:
    failed = _core.nonzero((status != 0) & isfinite(a).all((-2, -1)))
    if failed.size:
        raise LinAlgError(f"{operation}: {f'item {int(failed[0])}' if status.ndim else 'the matrix'} is {fault}")


def _lower_factor(a: Array) -> Array:
    """Read-only."""
    factors = _linalg.cholesky(a, check=False)
    if not _any_failed(factors.status):
        return factors.l
    _refuse_if_finite("cholesky", a, factors.status, "not positive definite")
    return where(factors.status[..., None, None], math.nan, factors.l)


def cholesky(x: ArrayLike, *, upper: bool = False) -> Array:
    """L with A = L Lᴴ, from the lower triangle; or with `upper`, Lᴴ from the upper one."""
    a = _core.array("cholesky", x)
    return (_adjoint(_lower_factor(_adjoint(a))) if upper else _lower_factor(a)).copy()


def _pivoted(operation: str, a: Array) -> _linalg.Lu:
    factors = _linalg.lu(a, check=False)
    _refuse_if_finite(operation, a, factors.status, "singular")
    return factors


def solve(x1: ArrayLike, x2: ArrayLike) -> Array:
    """X with A X = B. It raises LinAlgError only for a pivot that is exactly 0."""
    a = _core.array("solve", x1)
    x, status = _linalg.solve(a, x2, check=False)
    if not _any_failed(status):
        return x
    is_vector = _core.array("solve", x2).ndim == 1
    return _pivoted(
        "solve", broadcast_to(a, x.shape[: -1 if is_vector else -2] + a.shape[-2:]) if a.ndim > 2 else a
    ).solve(x2)


def inv(x: ArrayLike) -> Array:
    """The inverse. It raises LinAlgError only for a pivot that is exactly 0."""
    a = _core.array("inv", x)
    inverse, status = _linalg.inv(a, check=False)
    return _pivoted("inv", a).inv() if _any_failed(status) else inverse


def slogdet(x: ArrayLike) -> SlogdetResult:
    """`sign, logabsdet`, which for a singular matrix are 0 and -inf."""
    factors = _linalg.lu(x, check=False)
    return SlogdetResult(factors.determinant_sign(), factors.log_determinant())


def eigh(x: ArrayLike) -> EighResult:
    """`eigenvalues, eigenvectors`, from the lower triangle. The values ascend."""
    return EighResult(*_unrefused(_core.eigh, _core.array("eigh", x), None, True)[:2])


def eigvalsh(x: ArrayLike) -> Array:
    """The values of `eigh`."""
    values: Array = _unrefused(_core.eigh, _core.array("eigvalsh", x), None, False)[0]
    return values


def qr(x: ArrayLike, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """`Q, R`."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode is {mode!r}, and not one of 'reduced' 'complete'")
    return QRResult(*_unrefused(_core.qr, _core.array("qr", x), mode)[:2])


def svd(x: ArrayLike, full_matrices: bool = True) -> SVDResult:
    """`U, S, Vh`. Unlike those of `gable.svd`, U and Vh are square by default."""
    return SVDResult(*_decompositions.svd(x, full_matrices=full_matrices))


def _are_significant(a: Array, values: Array, rtol: ArrayLike | None) -> Array:
    share = max(a.shape[-2:]) * finfo(values).eps if rtol is None else asarray(rtol, device=a.device)[..., None]
    return values > values[..., :1] * share


def matrix_rank(x: ArrayLike, *, rtol: ArrayLike | None = None) -> Array:
    """How many singular values pass `rtol` times the largest. By default that is the longer side times ε."""
    a = _core.array("matrix_rank", x)
    return _are_significant(a, svdvals(a), rtol).sum(-1)


def pinv(x: ArrayLike, *, rtol: ArrayLike | None = None) -> Array:
    """The pseudo-inverse, for the rank that `matrix_rank` gives."""
    a = _core.array("pinv", x)
    u, s, vh = _decompositions.svd(a)
    return (_adjoint(vh) * where(_are_significant(a, s, rtol), 1 / s, 0)[..., None, :]) @ _adjoint(u)


def matrix_power(x: ArrayLike, n: int) -> Array:
    """A square matrix to a whole power, by squaring."""
    a, left = _core.array("matrix_power", x), abs(operator.index(n))
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"matrix_power: the shape {a.shape} is not square")
    square, power = inv(a) if n < 0 else a, None
    while left:
        if left & 1:
            power = square.copy() if power is None else power @ square
        square = square @ square if (left := left >> 1) else square
    return broadcast_to(eye(a.shape[-1], dtype=a.dtype, device=a.device), a.shape).copy() if power is None else power


def diagonal(x: ArrayLike, *, offset: int = 0) -> Array:
    """Each matrix's diagonal, as a view."""
    return _core.array("diagonal", x).diagonal(offset, -2, -1)


def trace(x: ArrayLike, *, offset: int = 0, dtype: DTypeLike = None) -> Array:
    """The sum of each matrix's diagonal."""
    return diagonal(x, offset=offset).sum(-1, dtype=dtype)


def outer(x1: ArrayLike, x2: ArrayLike) -> Array:
    """The product of each element of one vector with each of another."""
    a, b = _core.array("outer", x1), _core.array("outer", x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: needs two vectors, not {a.shape} and {b.shape}")
    return asarray(a[:, None] * b)


def cross(x1: ArrayLike, x2: ArrayLike, *, axis: int = -1) -> Array:
    """The cross product of vectors of three elements along the axis."""
    a, b = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross: needs vectors of 3 elements, not {a.shape[-1]} and {b.shape[-1]}")
    return stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def _magnitudes(operation: str, x: ArrayLike) -> Array:
    a = _core.array(operation, x)
    return abs(a.astype("float64") if a.dtype.kind in "bi" else a)


def vector_norm(x: ArrayLike, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` or its limit. For 0, how many elements are other than zero."""
    if ord > 0:
        return norm(x, axis=axis, p=ord, keepdims=keepdims)
    sizes = _magnitudes("vector_norm", x)
    if ord == 0:
        return (sizes != 0).sum(axis, dtype=sizes.dtype, keepdims=keepdims)
    return (
        sizes.min(axis, keepdims=keepdims)
        if ord == -math.inf
        else 1 / norm(1 / sizes, axis=axis, p=-ord, keepdims=keepdims)
    )


def matrix_norm(x: ArrayLike, *, keepdims: bool = False, ord: Any = "fro") -> Array:
    """The norm "fro", "nuc", 1, 2 or inf. The negative of a number takes the smallest where it takes the largest."""
    if ord not in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise ValueError(f"matrix_norm: there is no norm {ord!r}")
    if ord == "fro":
        return norm(x, axis=(-2, -1), keepdims=keepdims)
    parts = svdvals(x) if ord in ("nuc", 2, -2) else _magnitudes("matrix_norm", x).sum(-2 if abs(ord) == 1 else -1)
    value = parts.sum(-1) if ord == "nuc" else norm(parts, axis=-1, p=math.inf) if ord > 0 else parts.min(-1)
    return value[..., None, None] if keepdims else value
