"""Preconditioners: set up once, applied often."""

import operator
from typing import Any, Self

import numpy as np

from . import _core
from ._core import Array
from ._elementwise import imag, real
from ._sparse import CsrMatrix
from ._types import ArrayLike, MatrixLike, dtype_named


class LinearOperator:
    """A linear function of vectors that is ready to apply. `m(x)` and `m @ x` are `m.apply(x)`."""

    __slots__ = ("_operator",)
    __array_ufunc__ = None
    _operator: _core.Operator

    def __init__(self) -> None:
        raise TypeError("an operator comes from a function such as gable.multigrid; any callable may stand for one")

    @classmethod
    def _of(cls, native: _core.Operator) -> Self:
        made = cls.__new__(cls)
        made._operator = native
        return made

    @property
    def shape(self) -> tuple[int, int]:
        """That of its matrix."""
        return self._operator.shape()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type that it computes in."""
        return dtype_named(self._operator.type())

    @property
    def device(self) -> str:
        """Where it is, such as "cuda:0"."""
        return self._operator.device()

    def apply(self, x: ArrayLike) -> Array:
        """The function of a vector, or of each column of a matrix."""
        vectors = _core.array("apply", x)
        if vectors.dtype.kind == "c" and self.dtype.kind != "c":
            return self.apply(real(vectors)) + 1j * self.apply(imag(vectors))
        return self._operator.apply(vectors)

    __call__ = __matmul__ = matvec = apply  # SciPy's solvers ask for the last

    def __repr__(self) -> str:
        return self._operator.text()


class Preconditioner(LinearOperator):
    __slots__ = ()

    def update(self, a: MatrixLike) -> None:
        """Takes new values in the same pattern, or raises ValueError."""
        self._operator.update(_core.Sparse.of(a))


class Multigrid(Preconditioner):
    """One V-cycle of smoothed aggregation, as `multigrid` gives it."""

    __slots__ = ()

    @property
    def levels(self) -> list[tuple[int, int]]:
        """The rows and the entries of each level, from the finest."""
        return self._operator.levels()

    @property
    def nbytes(self) -> int:
        """The memory of all its matrices and vectors."""
        return self._operator.bytes()


class IncompleteFactors(Preconditioner):
    """(L U)⁻¹, where L U equals the matrix at its entries, and L and U have no others."""

    __slots__ = ()

    @property
    def factors(self) -> CsrMatrix:
        """A copy of U, with L below it. The diagonal of L is ones."""
        return CsrMatrix._of(self._operator.factors())

    @property
    def shift(self) -> float:
        """The share of each row's magnitudes that had to be added to its diagonal for sound pivots; usually 0."""
        return self._operator.shift()


class SparseFactors(LinearOperator):
    """The factors of a sparse matrix, as `cholesky` and `lu` give them. As an operator, they apply its inverse."""

    __slots__ = ()

    def solve(self, b: ArrayLike) -> Array:
        """X with A X = B, for a vector or a matrix B, in the type of the factors."""
        return self.apply(b)

    def refactor(self, a: MatrixLike) -> None:
        """Factors new values in the same pattern, or raises ValueError. If it raises, the old factors stay."""
        self._operator.update(_core.Sparse.of(a))

    def log_determinant(self) -> Array:
        """log |det A|."""
        return self._operator.determinant(False)

    def determinant_sign(self) -> Array:
        """det A / |det A|."""
        return self._operator.determinant(True)

    @property
    def nnz(self) -> int:
        """The entries that they store."""
        return self._operator.entries()


def multigrid(a: MatrixLike, *, block_size: int = 1, near_null_space: ArrayLike | None = None) -> Multigrid:
    """Algebraic multigrid for a square sparse matrix, set up on its device.

    `block_size` is the number of unknowns of each node, which follow each other. `near_null_space` has up to 32 columns
    that the matrix would annihilate with no boundary conditions, such as the rigid-body modes of elasticity.
    """
    vectors = None if near_null_space is None else _core.array("multigrid", near_null_space)
    return Multigrid._of(_core.Operator.multigrid(_core.Sparse.of(a), operator.index(block_size), vectors))


def incomplete_lu(a: MatrixLike) -> IncompleteFactors:
    """ILU(0) of any square sparse matrix."""
    return IncompleteFactors._of(_core.Operator.incomplete(_core.Sparse.of(a), False))


def incomplete_cholesky(a: MatrixLike) -> IncompleteFactors:
    """IC(0) of a symmetric or Hermitian sparse matrix."""
    return IncompleteFactors._of(_core.Operator.incomplete(_core.Sparse.of(a), True))
