"""Products, factorizations and direct solves."""

from typing import Any, Literal, TypeAlias, TypeVar, overload

from . import _core
from ._core import Array
from ._operators import SparseFactors
from ._packed import Packed, TriangularPacked
from ._sparse import CsrMatrix, wrapped_product
from ._types import ArrayLike, MatrixLike, SupportsDLPack, SupportsToCsr

Triangle: TypeAlias = Literal["lower", "upper"] | None
SparseLike: TypeAlias = CsrMatrix | SupportsToCsr
Output = TypeVar("Output", bound=SupportsDLPack)


@overload
def matmul(a: SparseLike, b: SparseLike, *, out: CsrMatrix | None = None) -> CsrMatrix: ...  # type: ignore[overload-overlap]
@overload
def matmul(a: MatrixLike, b: MatrixLike, *, alpha: complex = 1) -> Array: ...
@overload
def matmul(a: MatrixLike, b: MatrixLike, *, out: Output, alpha: complex = 1, beta: complex = 0) -> Output: ...
def matmul(a: MatrixLike, b: MatrixLike, *, out: Any = None, alpha: complex = 1, beta: complex = 0) -> Any:
    """`alpha * a @ b + beta * out`, written to `out` if there is one, and else to a new array.

    Vectors, matrices and batches pair up as in NumPy, in any layout, and `matmul(a.T, a)` is seen to be symmetric. One
    operand may be sparse or packed; two sparse ones give a `CsrMatrix`. `out` may overlap the operands, and is not read
    if `beta` is 0. Types promote as in NumPy. `out` has the product's, or float32 for float16 and bfloat16.

    For two sparse operands, `out` is a `CsrMatrix` whose pattern holds the product's, such as an earlier product.
    """
    if isinstance(out, CsrMatrix):
        _core.matmul(a, b, out._native, alpha, beta)
        return out
    return wrapped_product(_core.matmul(a, b, out, alpha, beta))


def _dense(operation: str, a: ArrayLike | Packed) -> Array:
    return a.to_dense() if isinstance(a, Packed) else _core.array(operation, a)


def _dense_or_sparse(operation: str, a: MatrixLike, check: bool) -> Array | _core.Sparse:
    matrix = a.to_dense() if isinstance(a, Packed) else _core.matrix(operation, a)
    if not check and isinstance(matrix, _core.Sparse):
        raise TypeError(f"{operation}: check=False is for dense matrices, since a sparse one always waits")
    assert not isinstance(matrix, _core.Packed)
    return matrix


class Factorization:
    __slots__ = ("_factors",)
    _factors: _core.Factors

    def __init__(self) -> None:
        raise TypeError(f"make one with gable.{type(self).__name__.lower()}")

    @property
    def status(self) -> Array:
        """For the matrix or each item, 0 or one more than the index of its first bad pivot."""
        return self._factors.status()

    def solve(self, b: ArrayLike) -> Array:
        """X with A X = B. As in NumPy, only a `b` of one dimension is a vector, and a batch's items may share `b`."""
        return self._factors.solve(_core.array("solve", b))

    def inv(self) -> Array:
        """The inverse of A."""
        return self._factors.inverse()

    def rcond(self) -> Array:
        """The reciprocal of A's condition number in the 1-norm. For a large matrix it is an estimate."""
        return self._factors.rcond()

    def log_determinant(self) -> Array:
        """log |det A|."""
        return self._factors.log_determinant()

    def __reduce__(self) -> tuple[Any, ...]:
        factors = self._factors
        permutation = factors.permutation() if isinstance(self, Lu) else None
        return _unpickled, (type(self), factors.matrix(), factors.by_columns(), permutation, factors.status())

    def __repr__(self) -> str:
        a = self._factors.matrix()
        return f"{type(self).__name__}(shape={a.shape}, dtype={a.dtype}, device='{a.device}')"


class Cholesky(Factorization):
    """A = L Lᴴ, as `cholesky` gives it."""

    __slots__ = ()

    @property
    def l(self) -> Array:
        """L, with zeros above the diagonal. Read-only."""
        return self._factors.matrix()


class Lu(Factorization):
    """`A[permutation] = L U`, as `lu` gives it."""

    __slots__ = ()

    @property
    def l(self) -> Array:
        """L, with ones on its diagonal, as a new array."""
        return self._factors.lu_part(True)

    @property
    def u(self) -> Array:
        """U, as a new array."""
        return self._factors.lu_part(False)

    @property
    def permutation(self) -> Array:
        """For each row of L U, the row of A that it is."""
        return self._factors.permutation()

    def determinant_sign(self) -> Array:
        """det A / |det A|, or 0."""
        return self._factors.determinant_sign()


Kind = TypeVar("Kind", bound=Factorization)


def _unpickled(kind: type[Kind], matrix: Array, by_columns: bool, permutation: Array | None, status: Array) -> Kind:
    result = kind.__new__(kind)
    result._factors = _core.Factors.unpickled(matrix, by_columns, permutation, status)
    return result


def _factored(kind: type[Kind], operation: str, a: MatrixLike, check: bool) -> Kind | SparseFactors:
    matrix = _dense_or_sparse(operation, a, check)
    if isinstance(matrix, _core.Sparse):
        return SparseFactors._of(_core.Operator.factor(matrix, kind is Cholesky))
    result = kind.__new__(kind)
    result._factors = _core.Factors.of(operation, kind is Cholesky, matrix)
    if check:
        result._factors.check()
    return result


@overload
def cholesky(a: SparseLike) -> SparseFactors: ...  # type: ignore[overload-overlap]
@overload
def cholesky(a: ArrayLike | Packed, *, check: bool = True) -> Cholesky: ...
def cholesky(a: MatrixLike, *, check: bool = True) -> Cholesky | SparseFactors:
    """Factors a positive definite matrix, or each item of a batch, of which it reads the lower triangle.

    It waits, to raise LinAlgError for a bad pivot. With `check=False` it does neither, and `status` tells. A sparse
    matrix must be symmetric or Hermitian, or be its lower triangle alone.
    """
    return _factored(Cholesky, "cholesky", a, check)


@overload
def lu(a: SparseLike) -> SparseFactors: ...  # type: ignore[overload-overlap]
@overload
def lu(a: ArrayLike | Packed, *, check: bool = True) -> Lu: ...
def lu(a: MatrixLike, *, check: bool = True) -> Lu | SparseFactors:
    """Factors a square matrix, or each item of a batch, with pivoting. `check` is as for `cholesky`.

    A sparse matrix is factored on the host, and raises LinAlgError if it is singular to working precision.
    """
    return _factored(Lu, "lu", a, check)


@overload
def solve(a: MatrixLike, b: ArrayLike, *, triangle: Triangle = None, check: Literal[True] = True) -> Array: ...
@overload
def solve(
    a: ArrayLike | Packed, b: ArrayLike, *, triangle: Triangle = None, check: Literal[False]
) -> tuple[Array, Array]: ...
def solve(a: MatrixLike, b: ArrayLike, *, triangle: Triangle = None, check: bool = True) -> Any:
    """X with A X = B, for a square matrix or a batch, or for its `triangle` alone.

    As in NumPy 2, only a `b` of one dimension is a vector, and a single A or B serves every item of the other. It
    waits, to raise LinAlgError for a matrix or an item that is singular to working precision. With `check=False` it
    does neither, and gives `x, status`: for each item, 0 if it is solved. A sparse A is factored or
    iterated on, whichever promises to cost less.
    """
    sides = _core.array("solve", b)
    if isinstance(a, TriangularPacked) and triangle is None:
        if check and sides.ndim < 3 and sides.dtype.kind != "c":
            return a._native.solve(sides)
        triangle = "upper" if a._native.transposed else "lower"
    matrix = _dense_or_sparse("solve", a, check)
    if not isinstance(matrix, _core.Sparse):
        return _core.solve(matrix, sides, triangle, bool(check))
    if triangle not in (None, "lower", "upper"):
        raise ValueError(f"triangle is {triangle!r}, and not one of 'lower' 'upper'")
    return matrix.solve(sides) if triangle is None else matrix.solve_triangle(sides, triangle == "lower")


@overload
def inv(a: ArrayLike | Packed, *, check: Literal[True] = True) -> Array: ...
@overload
def inv(a: ArrayLike | Packed, *, check: Literal[False]) -> tuple[Array, Array]: ...
def inv(a: ArrayLike | Packed, *, check: bool = True) -> Any:
    """The inverse of a square matrix, or of each item of a batch. `check` is as for `solve`."""
    return _core.inv(_dense("inv", a), bool(check))
