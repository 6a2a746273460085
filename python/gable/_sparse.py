"""Sparse matrices."""

import operator
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core
from ._array import as_indices, asarray, full
from ._core import Array
from ._elementwise import conj, where
from ._reductions import any as any_of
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
        return self._with(self.data.astype(dtype))

    def _with(self, values: Array) -> Self:
        return self.from_csr(self.shape, self.indptr, self.indices, values)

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

    def copy(self) -> Self:
        """A copy on the same device."""
        return self._of(self._native.copy(self.device))

    def conj(self) -> Self:
        """The complex conjugate."""
        return self._with(conj(self.data))

    def diagonal(self) -> Array:
        """A copy of the diagonal, with 0 where there is no entry."""
        return self._native.diagonal()

    def sum(self, axis: int | None = None) -> Array:
        """Of all entries, or along an axis. Masks and integers sum as int64."""
        if axis is None:
            return _core.reduce("sum", self.data, None, False)
        lines = self if normalize_axis_index(axis, 2) == 1 else self.T
        ones = full(lines.shape[1], 1, "int64" if self.dtype.kind in "bi" else self.dtype, device=self.device)
        sums: Array = lines @ ones
        return sums

    def mean(self, axis: int | None = None) -> Array:
        """Of all elements, or along an axis, with the zeros."""
        return self.sum(axis) / (self.shape[0] * self.shape[1] if axis is None else self.shape[axis])

    def _combined(self, sign: int, other: Any, other_sign: int) -> Any:
        if np.isscalar(other):
            if other != 0:
                raise TypeError("adding a number would fill a sparse matrix; use to_dense()")
            return self * sign
        matrix = _core.matrix("add", other)
        if not isinstance(matrix, _core.Sparse):
            return sign * self.to_dense() + other_sign * _core.array("add", other)
        return exactly(self._native.add(sign, matrix, other_sign), self, self._of(matrix))

    def __add__(self, other: MatrixLike) -> Any:
        return self._combined(1, other, 1)

    def __sub__(self, other: MatrixLike) -> Any:
        return self._combined(1, other, -1)

    def __rsub__(self, other: MatrixLike) -> Any:
        return self._combined(-1, other, 1)

    def __neg__(self) -> Self:
        return self._with(-self.data)

    def __abs__(self) -> Self:
        return self._with(abs(self.data))

    def _at_entries(self, other: Any) -> Any:
        """A number as it is, or the elements of a matrix or a line, broadcast, where this has its entries."""
        if np.isscalar(other):
            return other
        matrix = _core.matrix("multiply", other)
        if isinstance(matrix, _core.Sparse):
            raise TypeError("a sparse matrix is divided by a number or by a dense array")
        dense = _core.array("multiply", other)
        if dense.ndim > 2 or np.broadcast_shapes(dense.shape, self.shape) != self.shape:
            raise ValueError(f"the shape {dense.shape} does not broadcast to that of the sparse matrix, {self.shape}")
        return dense if dense.ndim == 0 else self._native.elements_of(dense)

    def multiply(self, other: MatrixLike) -> "CsrMatrix":
        """Element by element, as `*` is: with a number, a dense array that broadcasts, or another sparse matrix."""
        matrix = None if np.isscalar(other) else _core.matrix("multiply", other)
        if not isinstance(matrix, _core.Sparse):
            return self._with(self.data * self._at_entries(other))
        ours, theirs = (self._of(self._native.add(own, matrix, 1 - own)) for own in (1, 0))
        return exactly(ours._with(ours.data * theirs.data)._native.pruned(0), self, self._of(matrix))

    __radd__ = __add__
    __mul__ = __rmul__ = multiply

    def __truediv__(self, other: ArrayLike) -> Self:
        return self._with(self.data / self._at_entries(other))

    def __pow__(self, exponent: float) -> Self:
        if not exponent > 0:
            raise ValueError("a power that is not positive would fill a sparse matrix")
        return self._with(self.data**exponent)

    def __getitem__(self, key: Any) -> Any:
        """Rows, or rows and columns, each by a number, a slice, a list or a mask. Two numbers give the element."""
        rows, cols = key if isinstance(key, tuple) and len(key) == 2 else (key, slice(None))
        if _dimensions(rows) == _dimensions(cols) == 1:
            raise IndexError("two lists would pair up in SciPy; for their block, use numpy.ix_ or gable.submatrix")
        all_cols = isinstance(cols, slice) and cols == slice(None)
        lists = _positions(rows, 0, self), None if all_cols else _positions(cols, 1, self)
        part = self._of(self._native.part(*lists))
        return part.to_dense()[0, 0] if _dimensions(rows) == _dimensions(cols) == 0 else part

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(self.shape[0]))

    def __matmul__(self, other: MatrixLike) -> Any:
        return wrapped_product(_core.matmul(self._native, other, None, 1, 0))

    def __rmatmul__(self, other: MatrixLike) -> Any:
        return wrapped_product(_core.matmul(other, self._native, None, 1, 0))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        raise TypeError("a CsrMatrix does not turn dense unasked; use to_dense() or to_scipy()")

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_csr, (self.shape, self.indptr, self.indices, self.data)

    def __repr__(self) -> str:
        return f"CsrMatrix(shape={self.shape}, nnz={self.nnz}, dtype={self.dtype}, device='{self.device}')"


def wrapped_product(result: Any) -> Any:
    return CsrMatrix._of(result) if type(result) is _core.Sparse else result


def exactly(result: _core.Sparse, a: CsrMatrix, b: CsrMatrix) -> CsrMatrix:
    """The library computes on integers in float64. This gives the result NumPy's type, if no digit was lost."""
    matrix, kind = CsrMatrix._of(result), np.result_type(a.dtype, b.dtype)
    if kind.kind not in "bi":
        return matrix
    if any(any_of(abs(each.data.astype("float64")) >= 2.0**53) for each in (a, b, matrix)):
        raise OverflowError("sparse arithmetic on integers is exact only below 2^53")
    return matrix.astype(kind) if kind.kind == "b" else matrix._with(matrix.data.astype("int64").astype(kind))


def _dimensions(key: Any) -> int | None:
    return None if isinstance(key, slice) else getattr(key, "ndim", 1 if isinstance(key, (list, range)) else 0)


def _positions(key: Any, axis: int, a: CsrMatrix) -> Array:
    """The lines that a key names, counted from the first."""
    extent = a.shape[axis]
    if isinstance(key, slice):
        return asarray(np.arange(*key.indices(extent)), device=a.device)
    given = as_indices([operator.index(key)] if _dimensions(key) == 0 else key, a.device).to(a.device)
    if given.ndim > 2 or (given.ndim == 2 and given.shape[1 - axis] != 1):
        raise IndexError(f"an index of the shape {given.shape} names no list of lines")
    given = given.reshape(-1)
    if given.dtype.kind == "b":
        if given.size != extent:
            raise IndexError(f"a mask of {given.size} elements does not fit an axis of {extent}")
        return asarray(np.flatnonzero(np.asarray(given)), device=a.device)
    if given.dtype.kind != "i" or any_of((given < -extent) | (given >= extent)):
        raise IndexError(f"indices must be integers within an axis of {extent}")
    return asarray(where(given < 0, given + extent, given))


def _lists(outer: ArrayLike, inner: ArrayLike, values: ArrayLike) -> tuple[Array, Array, Array]:
    entries = asarray(values)
    return as_indices(outer, entries.device), as_indices(inner, entries.device), entries
