"""Sparse times dense, with gradients for the dense matrix and for the sparse one's values."""

import itertools
import weakref
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._core import Array
from ._gradients import gradient_of, ops
from ._operators import array_of, define

_keys = itertools.count()
_matrices: "weakref.WeakValueDictionary[int, CsrMatrix]" = weakref.WeakValueDictionary()


class CsrMatrix:
    """A sparse tensor whose pattern is checked and analysed once, for any number of calls of `sparse_mm` or `@`.

    Its indices must not change. `values`, in the order of CSR, may change in place or be replaced, as by a parameter.
    """

    def __init__(self, matrix: Tensor) -> None:
        if matrix.layout is torch.strided or matrix.ndim != 2:
            raise RuntimeError(
                f"CsrMatrix: needs a sparse tensor of 2 dimensions, not {matrix.layout} of {matrix.ndim}"
            )
        # Only COO's values have a gradient in every version of PyTorch.
        source = matrix.to_sparse_coo().coalesce() if matrix.requires_grad else matrix.to_sparse_csr()
        rows = source.detach().to_sparse_csr()
        self.shape = rows.shape
        self.values: Tensor = source.values() if matrix.requires_grad else source.values().detach()
        lists = map(array_of, (rows.crow_indices(), rows.col_indices(), self.values))
        self._native = _core.Sparse.from_lists(False, tuple(self.shape), *lists)
        self._key = next(_keys)
        _matrices[self._key] = self

    def __matmul__(self, dense: Tensor) -> Tensor:
        return sparse_mm(self, dense)

    def _with(self, values: Array) -> _core.Sparse:
        return self._native if values._has_elements_of(self._native.list(2)) else self._native.with_values(values)


def sparse_mm(sparse: Tensor | CsrMatrix, dense: Tensor) -> Tensor:
    """`torch.sparse.mm`, for a dense matrix or vector. A sparse tensor's pattern is checked at each call, which waits."""
    matrix = sparse if isinstance(sparse, CsrMatrix) else CsrMatrix(sparse)
    if dense.ndim == 1:
        return sparse_mm(matrix, dense.unsqueeze(-1)).squeeze(-1)
    return ops.sparse_mm.default(matrix.values, dense, matrix._key, matrix.shape[0], False)


def _matrix(key: int, *_: object) -> CsrMatrix:
    if (matrix := _matrices.get(key)) is None:
        raise RuntimeError("sparse_mm: the CsrMatrix of this product no longer exists")
    return matrix


def _multiply(values: Array, dense: Array, key: int, rows: int, transposed: bool, out: Array) -> None:
    matrix = _matrix(key)._with(values)
    _core.matmul(matrix.transposed() if transposed else matrix, dense, out, 1, 0)


define(
    "sparse_mm(Tensor values, Tensor dense, int key, SymInt rows, bool transposed) -> Tensor",
    lambda values, dense, key, rows, transposed: dense.new_empty((rows, dense.shape[-1])),
    _multiply,
    writes=True,
)
define(
    "sampled_mm(Tensor a, Tensor b, int key, SymInt entries) -> Tensor",
    lambda a, b, key, entries: a.new_empty(entries),
    lambda a, b, key, entries: _matrix(key)._native.sampled(a, b).list(2),
)


@gradient_of("sparse_mm", _matrix)
def _(values: Tensor, dense: Tensor, key: int, rows: int, transposed: bool, c: Tensor, dc: Tensor) -> Any:
    left, right = (dense.conj(), dc.mT) if transposed else (dc, dense.mH)
    return (
        lambda: ops.sampled_mm.default(left, right, key, values.shape[0]),
        lambda: ops.sparse_mm.default(values.conj(), dc, key, dense.shape[0], not transposed),
    )


@gradient_of("sampled_mm", _matrix)
def _(a: Tensor, b: Tensor, key: int, entries: int, values: Tensor, dvalues: Tensor) -> Any:
    return (
        lambda: ops.sparse_mm.default(dvalues, b.mH, key, a.shape[0], False),
        lambda: ops.sparse_mm.default(dvalues, a.conj(), key, b.shape[1], True).mT,
    )
