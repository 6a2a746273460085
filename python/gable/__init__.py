"""A matrix library for GPUs and CPUs, on the arrays of NumPy, SciPy, PyTorch and CuPy.

Functions take any array that speaks DLPack, with no copy, and run on the device that it is on. They give a
`gable.Array`, which `numpy.asarray`, `torch.from_dlpack` and `cupy.from_dlpack` take in turn.
"""

from . import _core
from ._array import asarray, empty, full, zeros
from ._core import Array
from ._decompositions import det, eigh, eigvalsh, least_squares, qr, svd, svdvals
from ._devices import default_device, devices, precision, set_default_device, synchronize, trim_memory
from ._eigensolvers import eigsh, svds
from ._elementwise import (
    angle,
    ceil,
    conj,
    cos,
    erf,
    exp,
    expm1,
    floor,
    imag,
    isinf,
    isnan,
    log,
    log1p,
    maximum,
    minimum,
    real,
    relu,
    round,
    rsqrt,
    sigmoid,
    sign,
    sin,
    softplus,
    sqrt,
    tanh,
    where,
)  # fmt: skip
from ._files import load, load_archive, save
from ._fuse import fuse
from ._linalg import Cholesky, Lu, cholesky, inv, lu, matmul, solve
from ._operators import IncompleteFactors, LinearOperator, Multigrid, SparseFactors, incomplete_cholesky, incomplete_lu, multigrid
from ._packed import SymmetricPacked, TriangularPacked
from ._reductions import (
    all,
    any,
    argmax,
    argmin,
    cumsum,
    log_softmax,
    logsumexp,
    max,
    mean,
    mean_and_variance,
    min,
    norm,
    softmax,
    sum,
    sum_ranges,
    var,
)  # fmt: skip
from ._solvers import SolveReport, bicgstab, cg, gmres, minres
from ._sparse import CsrMatrix
from ._sparse_editing import Assembly, constrain, kron, pruned, sampled_matmul, submatrix

__version__ = _core.version
__all__ = [
    "Array", "Assembly", "Cholesky", "CsrMatrix", "IncompleteFactors", "LinearOperator", "Lu", "Multigrid",
    "SolveReport", "SparseFactors", "SymmetricPacked", "TriangularPacked", "all", "angle", "any", "argmax", "argmin",
    "asarray", "bicgstab", "ceil", "cg", "cholesky", "conj", "constrain", "cos", "cumsum", "default_device", "det",
    "devices", "eigh", "eigsh", "eigvalsh", "empty", "erf", "exp", "expm1", "floor", "full", "fuse", "gmres", "imag",
    "incomplete_cholesky", "incomplete_lu", "inv", "isinf", "isnan", "kron", "least_squares", "load", "load_archive",
    "log", "log1p", "log_softmax", "logsumexp", "lu", "matmul", "max", "maximum", "mean", "mean_and_variance", "min",
    "minimum", "minres", "multigrid", "norm", "precision", "pruned", "qr", "real", "relu", "round", "rsqrt",
    "sampled_matmul", "save", "set_default_device", "sigmoid", "sign", "sin", "softmax", "softplus", "solve", "sqrt",
    "submatrix", "sum", "sum_ranges", "svd", "svds", "svdvals", "synchronize", "tanh", "trim_memory", "var", "where",
    "zeros",
]  # fmt: skip

# Help and pickles name the public module, so the private ones are free to change.
for _name in __all__:
    globals()[_name].__module__ = __name__
