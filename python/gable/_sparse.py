"""Sparse matrices."""

from typing import Any, Self

import numpy as np

from . import _core
from ._array import as_indices, asarray
from ._core import Array
from ._types import ArrayLike, DeviceLike, DTypeLike, MatrixLike, Structured, dtype_named


def native_of(matrix: Any) -> _core.Sparse:
    """A sparse matrix of SciPy's, CuPy's or PyTorch's. One in CSC is the transpose of one in CSR."""
    if len(matrix.shape) != 2:
        raise ValueError(f"a sparse matrix needs 2 dimensions, but its shape is {tuple(matrix.shape)}")
    if hasattr(matrix, "tocsr"):
        by_columns = matrix.format == "csc"
        matrix = matrix if by_columns else matrix.tocsr()
        lists = matrix.indptr, matrix.indices[: matrix.nnz], matrix.data[: matrix.nnz]
    elif by_columns := str(matrix.layout) == "torch.sparse_csc":
        lists = matrix.ccol_indices(), matrix.row_indices(), matrix.values()
    else:
        matrix = matrix.to_sparse_csr()
        lists = matrix.crow_indices(), matrix.col_indices(), matrix.values()
    rows, cols = reversed(matrix.shape) if by_columns else matrix.shape
    native = _core.Sparse.from_lists(False, (rows, cols), *map(asarray, lists))
    return native.transposed() if by_columns else native


class CsrMatrix(Structured):
    """A matrix in compressed sparse rows, from a sparse one of SciPy, CuPy or PyTorch, or from a dense array.

    It shares the memory of a CSR or CSC matrix that is sorted and has no duplicates. Its values may then change, but
    its indices must not. It checks the pattern once and keeps what products learn of it, so make it outside a loop.
    """

    __slots__ = ()
    _native: _core.Sparse

    def __init__(self, matrix: MatrixLike) -> None:
        self._native = _core.Sparse.of(matrix)

    @classmethod
    def _of(cls, native: _core.Sparse) -> Self:
        matrix = cls.__new__(cls)
        matrix._native = native
        return matrix

    @classmethod
    def from_triplets(cls, shape: tuple[int, int], rows: ArrayLike, cols: ArrayLike, values: ArrayLike) -> Self:
        """The matrix with `values[k]` at `(rows[k], cols[k])`, in any order. Duplicates are summed."""
        return cls._of(_core.Sparse.from_lists(True, shape, *_lists(rows, cols, values)))

    @classmethod
    def from_csr(cls, shape: tuple[int, int], indptr: ArrayLike, indices: ArrayLike, data: ArrayLike) -> Self:
        """The matrix over SciPy's three lists, which it shares if each row's columns strictly ascend."""
        return cls._of(_core.Sparse.from_lists(False, shape, *_lists(indptr, indices, data)))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self._native.shape()

    @property
    def nnz(self) -> int:
        """The number of stored entries."""
        return self._native.entries()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return dtype_named(self._native.type())

    @property
    def device(self) -> str:
        """Where it is, such as "cuda:0"."""
        return self._native.device()

    @property
    def indptr(self) -> Array:
        """Where each row's entries start, and where the last ends. Read-only."""
        return self._native.list(0)

    @property
    def indices(self) -> Array:
        """The column of each entry. Read-only."""
        return self._native.list(1)

    @property
    def data(self) -> Array:
        """The value of each entry, as a writable view. For a transpose, or a shared CSC matrix, a read-only copy."""
        return self._native.list(2)

    @data.setter
    def data(self, values: ArrayLike) -> None:
        self.data[...] = values

    @property
    def T(self) -> Self:
        """The transpose, as a view."""
        return self._of(self._native.transposed())

    def astype(self, dtype: DTypeLike) -> Self:
        """The same pattern, with the values converted."""
        return self.from_csr(self.shape, self.indptr, self.indices, self.data.astype(dtype))

    def to(self, device: DeviceLike) -> Self:
        """The matrix itself if it is on `device`, and otherwise a copy there."""
        name = _core.device_named(str(device))
        return self if name == self.device else self._of(self._native.copy(name))

    def to_dense(self) -> Array:
        """All elements, on the same device."""
        return self._native.to_dense()

    def to_scipy(self) -> Any:
        """A copy as a `scipy.sparse.csr_array`."""
        import scipy.sparse

        return scipy.sparse.csr_array(self._on_host()[::-1], shape=self.shape)

    def _on_host(self) -> tuple[np.ndarray[Any, Any], ...]:
        host = self._of(self._native.copy("cpu"))
        return np.array(host.indptr), np.array(host.indices), np.asarray(host.data)

    def __matmul__(self, other: MatrixLike) -> Any:
        return wrapped_product(_core.matmul(self._native, other, None, 1, 0))

    def __rmatmul__(self, other: MatrixLike) -> Any:
        return wrapped_product(_core.matmul(other, self._native, None, 1, 0))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        raise TypeError("a CsrMatrix does not turn dense unasked; use to_dense() or to_scipy()")

    def __copy__(self) -> Self:
        return self._of(self._native.copy(self.device))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_csr, (self.shape, self.indptr, self.indices, self.data)

    def __repr__(self) -> str:
        return f"CsrMatrix(shape={self.shape}, nnz={self.nnz}, dtype={self.dtype}, device='{self.device}')"


def wrapped_product(result: Any) -> Any:
    return CsrMatrix._of(result) if type(result) is _core.Sparse else result


def _lists(outer: ArrayLike, inner: ArrayLike, values: ArrayLike) -> tuple[Array, Array, Array]:
    entries = asarray(values)
    return as_indices(outer, entries.device), as_indices(inner, entries.device), entries
