"""A matrix library for GPUs and CPUs, on the arrays of NumPy, SciPy, PyTorch and CuPy.

Functions take any array that speaks DLPack, with no copy, and run on the device that it is on. They give a
`gable.Array`, which `numpy.asarray`, `torch.from_dlpack` and `cupy.from_dlpack` take in turn. The module is also a
namespace of the array API standard.
"""

from math import e, inf, nan, pi

# isort: off
# A NumPy that shares the name of a library with a source build, as that of conda does, must load its own first.
import numpy as _numpy  # noqa: F401
from . import _core, _methods, linalg  # noqa: F401
from ._arithmetic import (
    abs, add, bitwise_and, bitwise_invert, bitwise_left_shift, bitwise_or, bitwise_right_shift, bitwise_xor, clip,
    divide, equal, floor_divide, greater, greater_equal, isfinite, less, less_equal, logical_and, logical_not,
    logical_or, logical_xor, multiply, negative, not_equal, positive, pow, reciprocal, remainder, square, subtract,
    trunc,
)  # fmt: skip
from ._array import asarray, empty, full, zeros
from ._contractions import tensordot, vecdot
from ._core import Array
from ._creation import (
    arange, empty_like, eye, from_dlpack, full_like, linspace, meshgrid, ones, ones_like, tril, triu, zeros_like,
)  # fmt: skip
from ._decompositions import det, eigh, eigvalsh, least_squares, qr, svd, svdvals
from ._devices import default_device, devices, precision, set_default_device, synchronize, trim_memory
from ._dtypes import (
    __array_namespace_info__, astype, bool, can_cast, complex64, complex128, finfo, float16, float32, float64, iinfo,
    int32, int64, isdtype, result_type,
)  # fmt: skip
from ._eigensolvers import eigsh, svds
from ._elementary import (
    acos, acosh, asin, asinh, atan, atan2, atanh, copysign, cosh, hypot, log2, log10, logaddexp, nextafter, signbit,
    sinh, tan,
)  # fmt: skip
from ._elementwise import (
    angle, ceil, conj, cos, erf, exp, expm1, floor, imag, isinf, isnan, log, log1p, maximum, minimum, real, relu, round,
    rsqrt, sigmoid, sign, sin, softplus, sqrt, tanh, where,
)  # fmt: skip
from ._files import load, load_archive, save
from ._fuse import fuse
from ._indexing import gather_add_rows, nonzero, scatter_add_rows, take, take_along_axis
from ._linalg import Cholesky, Lu, cholesky, inv, lu, matmul, solve
from ._manipulation import (
    broadcast_arrays, broadcast_to, concat, expand_dims, flip, hstack, matrix_transpose, moveaxis, permute_dims,
    reshape, roll, squeeze, stack, sum_blocks, tile, unstack, vstack,
)  # fmt: skip
from ._operators import (
    IncompleteFactors, LinearOperator, Multigrid, SparseFactors, incomplete_cholesky, incomplete_lu, multigrid,
)  # fmt: skip
from ._ordering import (
    argsort, bottom_k, nearest, repeat, searchsorted, sort, top_k, unique_all, unique_counts, unique_inverse,
    unique_values,
)  # fmt: skip
from ._packed import SymmetricPacked, TriangularPacked
from ._random import Generator
from ._reductions import (
    all, any, argmax, argmin, count_nonzero, cumsum, log_softmax, logsumexp, max, mean, mean_and_variance, min, norm,
    softmax, std, sum, sum_ranges, var,
)  # fmt: skip
from ._solvers import SolveReport, bicgstab, cg, gmres, minres
from ._sparse import CsrMatrix
from ._sparse_editing import Assembly, constrain, kron, pruned, sampled_matmul, submatrix
from ._statistics import cumulative_prod, cumulative_sum, diff, prod

__version__ = _core.version
__array_api_version__ = "2024.12"
newaxis = None
__all__ = [
    "Array", "Assembly", "Cholesky", "CsrMatrix", "Generator", "IncompleteFactors", "LinearOperator", "Lu", "Multigrid",
    "SolveReport", "SparseFactors", "SymmetricPacked", "TriangularPacked", "__array_namespace_info__", "abs", "acos",
    "acosh", "add", "all", "angle", "any", "arange", "argmax", "argmin", "argsort", "asarray", "asin", "asinh",
    "astype", "atan", "atan2", "atanh", "bicgstab", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_or",
    "bitwise_right_shift", "bitwise_xor", "bool", "bottom_k", "broadcast_arrays", "broadcast_to", "can_cast", "ceil",
    "cg", "cholesky", "clip", "complex64", "complex128", "concat", "conj", "constrain", "copysign", "cos", "cosh",
    "count_nonzero", "cumsum", "cumulative_prod", "cumulative_sum", "default_device", "det", "devices", "diff",
    "divide", "e", "eigh", "eigsh", "eigvalsh", "empty", "empty_like", "equal", "erf", "exp", "expand_dims", "expm1",
    "eye", "finfo", "flip", "float16", "float32", "float64", "floor", "floor_divide", "from_dlpack", "full",
    "full_like", "fuse", "gather_add_rows", "gmres", "greater", "greater_equal", "hstack", "hypot", "iinfo", "imag",
    "incomplete_cholesky", "incomplete_lu", "inf", "int32", "int64", "inv", "isdtype", "isfinite", "isinf", "isnan",
    "kron", "least_squares", "less", "less_equal", "linalg", "linspace", "load", "load_archive", "log", "log1p", "log2",
    "log10", "log_softmax", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor", "logsumexp", "lu",
    "matmul", "matrix_transpose", "max", "maximum", "mean", "mean_and_variance", "meshgrid", "min", "minimum", "minres",
    "moveaxis", "multigrid", "multiply", "nan", "nearest", "negative", "newaxis", "nextafter", "nonzero", "norm",
    "not_equal", "ones", "ones_like", "permute_dims", "pi", "positive", "pow", "precision", "prod", "pruned", "qr",
    "real", "reciprocal", "relu", "remainder", "repeat", "reshape", "result_type", "roll", "round", "rsqrt",
    "sampled_matmul", "save", "scatter_add_rows", "searchsorted", "set_default_device", "sigmoid", "sign", "signbit",
    "sin", "sinh", "softmax", "softplus", "solve", "sort", "sqrt", "square", "squeeze", "stack", "std", "submatrix",
    "subtract", "sum", "sum_blocks", "sum_ranges", "svd", "svds", "svdvals", "synchronize", "take", "take_along_axis",
    "tan", "tanh", "tensordot", "tile", "top_k", "tril", "trim_memory", "triu", "trunc", "unique_all", "unique_counts",
    "unique_inverse", "unique_values", "unstack", "var", "vecdot", "vstack", "where", "zeros", "zeros_like",
]  # fmt: skip

# Help and pickles name the public module, so the private ones are free to change.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
