"""Building and changing sparse matrices on their device."""

import operator

from . import _core
from ._array import as_indices, asarray
from ._sparse import CsrMatrix, exactly
from ._types import ArrayLike, DeviceLike, MatrixLike, device_name


class Assembly:
    """Where each of a list of triplets goes in its matrix, for values that come again and again, as a mesh's do."""

    __slots__ = ("_plan",)

    def __init__(self, shape: tuple[int, int], rows: ArrayLike, cols: ArrayLike, *, device: DeviceLike = None) -> None:
        """The indices are arrays of one size, read row by row. They move to `device`, if there is one."""
        lists = [as_indices(each, _core.device_named(device_name(device))).reshape(-1) for each in (rows, cols)]
        first, second = (each if device is None else each.to(device) for each in lists)
        height, width = map(operator.index, shape)
        self._plan = _core.Assembly.of((height, width), first, second)

    def assemble(self, values: ArrayLike, out: CsrMatrix | None = None) -> CsrMatrix:
        """The matrix with a value for each triplet, summed where they meet; new, or into an `out` of that pattern."""
        if out is not None and not isinstance(out, CsrMatrix):
            raise TypeError(f"assemble: out is a CsrMatrix, not {type(out).__name__}")
        made = self._plan.assemble(asarray(values), None if out is None else out._native)
        return CsrMatrix._of(made) if out is None else out


def constrain(k: CsrMatrix, indices: ArrayLike, values: ArrayLike, b: ArrayLike) -> None:
    """Fixes the unknowns `indices` of K x = b at `values`, a list or one number, by changing `k` and `b`.

    Their rows and columns become those of the identity, with the entries kept as zeros, so K stays symmetric.
    """
    if not isinstance(k, CsrMatrix):
        raise TypeError(f"constrain: changes a CsrMatrix, and not {type(k).__name__}")
    sides = _core.output("constrain", b)
    fixed = as_indices(indices, k.device), asarray(values, device=k.device)
    changed, new_sides = k._native.constrained(*fixed, sides)
    sides[...] = new_sides
    try:
        if changed.entries() == k.nnz:
            k.data = changed.list(2)
            return
    except ValueError:  # its values are read-only
        pass
    k._native = changed


def submatrix(a: MatrixLike, rows: ArrayLike, cols: ArrayLike) -> CsrMatrix:
    """The elements of a sparse matrix at these rows and columns, in any order and as often as they are listed."""
    matrix = _core.Sparse.of(a)
    return CsrMatrix._of(matrix.part(as_indices(rows, matrix.device()), as_indices(cols, matrix.device())))


def sampled_matmul(s: MatrixLike, a: ArrayLike, b: ArrayLike) -> CsrMatrix:
    """`a @ b` at the entries of `s`, whose values are not read."""
    return CsrMatrix._of(_core.Sparse.of(s).sampled(_core.array("sampled_matmul", a), _core.array("sampled_matmul", b)))


def kron(a: MatrixLike, b: MatrixLike) -> CsrMatrix:
    """The Kronecker product, as a sparse matrix."""
    left, right = CsrMatrix(a), CsrMatrix(b)
    return exactly(left._native.kron(right._native), left, right)


def pruned(a: MatrixLike, threshold: float = 0) -> CsrMatrix:
    """A sparse matrix without its entries of a magnitude up to `threshold`."""
    return CsrMatrix._of(_core.Sparse.of(a).pruned(float(threshold)))
