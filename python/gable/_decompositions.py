"""Decompositions of a matrix, or of each matrix of a stack with any number of leading dimensions.

Those with `check` wait, to raise LinAlgError for the first item that holds a NaN or an infinity. With `check=False` they
do neither, and their last result is a status for each item, which is 0 unless it failed.
"""

import operator
from typing import Any, Literal, TypeAlias, overload

from . import _core
from ._core import Array
from ._linalg import SparseLike, _dense, _dense_or_sparse
from ._packed import Packed
from ._types import ArrayLike

Matrices: TypeAlias = ArrayLike | Packed
Two: TypeAlias = tuple[Array, Array]
Three: TypeAlias = tuple[Array, Array, Array]


@overload
def least_squares(
    a: SparseLike, b: ArrayLike, *, tolerance: float | None = None, max_iterations: int | None = None
) -> Array: ...
@overload
def least_squares(a: Matrices, b: ArrayLike, *, cutoff: float | None = None, check: Literal[True] = True) -> Array: ...
@overload
def least_squares(a: Matrices, b: ArrayLike, *, cutoff: float | None = None, check: Literal[False]) -> Two: ...
def least_squares(
    a: Matrices | SparseLike,
    b: ArrayLike,
    *,
    cutoff: float | None = None,
    check: bool = True,
    tolerance: float | None = None,
    max_iterations: int | None = None,
) -> Any:
    """The X of least norm among those that minimise ‖A X - B‖, for A of any shape and rank. B is as for `solve`.

    The rank is judged with the columns scaled to one length, so the fit does not depend on their units. With a
    `cutoff`, the singular values of A itself up to that share of the largest count as 0. A sparse A takes LSMR, with
    a `tolerance` and `max_iterations`, and raises LinAlgError if that does not converge.
    """
    matrix, sides = _dense_or_sparse("least_squares", a, check), _core.array("least_squares", b)
    if not isinstance(matrix, _core.Sparse):
        if tolerance is not None or max_iterations is not None:
            raise TypeError("least_squares: tolerance and max_iterations are for a sparse matrix")
        return _core.least_squares(matrix, sides, None if cutoff is None else float(cutoff), bool(check))
    if cutoff is not None:
        raise TypeError("least_squares: a cutoff is for a dense matrix")
    most = None if max_iterations is None else operator.index(max_iterations)
    return matrix.least_squares(sides, None if tolerance is None else float(tolerance), most)


@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = "reduced", *, check: Literal[True] = True) -> Two: ...
@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = "reduced", *, check: Literal[False]) -> Three: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"], *, check: Literal[True] = True) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"], *, check: Literal[False]) -> Two: ...
def qr(a: ArrayLike, mode: str = "reduced", *, check: bool = True) -> Any:
    """`q, r`, or for the mode "r" only `r`, as `numpy.linalg.qr` gives them, but for the signs of R's rows."""
    found = _core.qr(_core.array("qr", a), mode, bool(check))
    return found if mode != "r" else found[1] if check else found[1:]


@overload
def eigh(a: Matrices, b: Matrices | None = None, *, check: Literal[True] = True) -> Two: ...
@overload
def eigh(a: Matrices, b: Matrices | None = None, *, check: Literal[False]) -> Three: ...
def eigh(a: Matrices, b: Matrices | None = None, *, check: bool = True) -> Any:
    """`values, vectors` with A V = V diag(values), or A V = B V diag(values) for a positive definite B.

    It reads the lower triangles. The values ascend, and the vectors are columns.
    """
    return _core.eigh(_dense("eigh", a), None if b is None else _dense("eigh", b), True, bool(check))


@overload
def eigvalsh(a: Matrices, b: Matrices | None = None, *, check: Literal[True] = True) -> Array: ...
@overload
def eigvalsh(a: Matrices, b: Matrices | None = None, *, check: Literal[False]) -> Two: ...
def eigvalsh(a: Matrices, b: Matrices | None = None, *, check: bool = True) -> Any:
    """The values of `eigh`, for which no vectors are formed."""
    found = _core.eigh(_dense("eigvalsh", a), None if b is None else _dense("eigvalsh", b), False, bool(check))
    return found[0] if check else (found[0], found[-1])


@overload
def svd(a: ArrayLike, *, full_matrices: bool = False, check: Literal[True] = True) -> Three: ...
@overload
def svd(a: ArrayLike, *, full_matrices: bool = False, check: Literal[False]) -> tuple[Array, Array, Array, Array]: ...
def svd(a: ArrayLike, *, full_matrices: bool = False, check: bool = True) -> Any:
    """`u, s, vh`, as `numpy.linalg.svd` gives them, but thin unless `full_matrices` is set."""
    return _core.svd(_core.array("svd", a), True, bool(full_matrices), bool(check))


@overload
def svdvals(a: ArrayLike, *, check: Literal[True] = True) -> Array: ...
@overload
def svdvals(a: ArrayLike, *, check: Literal[False]) -> Two: ...
def svdvals(a: ArrayLike, *, check: bool = True) -> Any:
    """The values of `svd`, for which no vectors are formed."""
    found = _core.svd(_core.array("svdvals", a), False, False, bool(check))
    return found[1] if check else (found[1], found[-1])


def det(a: Matrices) -> Array:
    """The determinant, by LU. It never waits."""
    return _core.det(_dense("det", a))
