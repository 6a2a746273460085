"""Symmetric and triangular matrices that store one triangle."""

from typing import Any, ClassVar, Self

import numpy as np

from . import _core
from ._array import asarray
from ._core import Array
from ._types import ArrayLike, DeviceLike, Structured


class Packed(Structured):
    __slots__ = ()
    _native: _core.Packed
    _triangular: ClassVar[bool]

    def __init__(self, elements: ArrayLike) -> None:
        self._native = _core.Packed.over(asarray(elements), self._triangular, False)

    @classmethod
    def _over(cls, elements: Array, transposed: bool) -> Self:
        matrix = cls.__new__(cls)
        matrix._native = _core.Packed.over(elements, cls._triangular, transposed)
        return matrix

    @classmethod
    def from_dense(cls, a: ArrayLike) -> Self:
        """A copy of the lower triangle of a square matrix. The other is not read."""
        return cls(_core.Packed.pack(asarray(a)))

    @property
    def elements(self) -> Array:
        """The stored vector, in which element (i, j) of the lower triangle is at i (i + 1) / 2 + j."""
        return self._native.elements

    @elements.setter
    def elements(self, values: ArrayLike) -> None:
        self.elements[...] = values

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self._native.n, self._native.n

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32 or float64."""
        return self.elements.dtype

    @property
    def device(self) -> str:
        """Where it is, such as "cuda:0"."""
        return self.elements.device

    @property
    def T(self) -> Self:
        """The transpose, as a view."""
        return self._over(self.elements, self._triangular and not self._native.transposed)

    def to(self, device: DeviceLike) -> Self:
        """The matrix over its own elements if they are on `device`, and otherwise over a copy there."""
        return self._over(self.elements.to(device), self._native.transposed)

    def to_dense(self) -> Array:
        """All elements, on the same device."""
        return self._native.to_dense()

    def __matmul__(self, other: ArrayLike) -> Array:
        product: Array = _core.matmul(self._native, other, None, 1, 0)
        return product

    def __rmatmul__(self, other: ArrayLike) -> Array:
        product: Array = _core.matmul(other, self._native, None, 1, 0)
        return product

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        raise TypeError("a packed matrix does not turn dense unasked; use to_dense() or elements")

    def __copy__(self) -> Self:
        return self._over(self.elements.copy(), self._native.transposed)

    def __reduce__(self) -> tuple[Any, ...]:
        return (getattr, (self.T, "T")) if self._native.transposed else (type(self), (self.elements,))

    def __repr__(self) -> str:
        suffix = ".T" if self._native.transposed else ""
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype}, device='{self.device}'){suffix}"


class SymmetricPacked(Packed):
    """A symmetric matrix over a vector of n (n + 1) / 2 `elements`, which it shares: the lower triangle, row by row."""

    __slots__ = ()
    _triangular = False

    def rank_update(self, x: ArrayLike, y: ArrayLike | None = None, *, alpha: float = 1.0) -> None:
        """Adds `alpha x xᵀ` for a vector or a matrix `x`, or `alpha (x yᵀ + y xᵀ)` for two vectors.

        It is summed in the matrix's type.
        """
        self._native.update(alpha, asarray(x), None if y is None else asarray(y))


class TriangularPacked(Packed):
    """A lower triangular matrix over a vector of n (n + 1) / 2 `elements`, which it shares, row by row."""

    __slots__ = ()
    _triangular = True
