"""Iterative solvers of A x = b."""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict, Unpack

import numpy as np

from . import _core
from ._core import Array
from ._types import ArrayLike, MatrixLike

LinearMap: TypeAlias = Callable[[Array], ArrayLike]
StopReason: TypeAlias = Literal["converged", "max_iterations", "stagnated", "breakdown", "not_finite", "cancelled"]


class SolveOptions(TypedDict, total=False):
    tolerance: float | None
    max_iterations: int | None
    preconditioner: Literal["auto", "none", "jacobi", "multigrid", "ilu", "ic"] | LinearMap
    block_size: int
    callback: Callable[[int, float], bool | None] | None


@dataclass(frozen=True, slots=True)
class SolveReport:
    """How a solve ended. `residual` is the true ‖b - Ax‖ / ‖b‖. As a bool, it is `converged`."""

    converged: bool
    reason: StopReason
    iterations: int
    residual: float

    def __bool__(self) -> bool:
        return self.converged


def cg(
    a: MatrixLike | LinearMap, b: ArrayLike, x0: ArrayLike | None = None, **options: Unpack[SolveOptions]
) -> tuple[Array, SolveReport]:
    """`x, report` by conjugate gradients, for a symmetric or Hermitian definite A. Not converging raises nothing.

    `a` is a sparse, dense or packed matrix, or a function that gives A x for a vector x. `b` is a vector, or has a
    right-hand side in each column. `x0` is the first guess, by default zeros. Ctrl-C stops the solve. The options are:

    tolerance
        The ‖b - Ax‖ / ‖b‖ to reach: by default 1e-8, or 1e-5 in single precision.
    max_iterations
        By default, 10 for each unknown.
    preconditioner
        An object such as `multigrid` gives, or any linear function that gives about A⁻¹ r. "none", "jacobi",
        "multigrid", "ilu" and "ic" are set up for this call alone. "auto" is Jacobi for a matrix, and else none.
    block_size
        The unknowns of a node, up to 32, for "jacobi" and "multigrid".
    callback
        Gets `(iterations, residual)` each time that the host looks at the residual. It may return False to stop.
    """
    return _iterate("cg", a, b, x0, 1, options)


def minres(
    a: MatrixLike | LinearMap, b: ArrayLike, x0: ArrayLike | None = None, **options: Unpack[SolveOptions]
) -> tuple[Array, SolveReport]:
    """As `cg`, by the minimum residual method, for an A that need not be definite. The preconditioner must be."""
    return _iterate("minres", a, b, x0, 1, options)


def bicgstab(
    a: MatrixLike | LinearMap, b: ArrayLike, x0: ArrayLike | None = None, **options: Unpack[SolveOptions]
) -> tuple[Array, SolveReport]:
    """As `cg`, by stabilised biconjugate gradients, for an A that need not be symmetric."""
    return _iterate("bicgstab", a, b, x0, 1, options)


def gmres(
    a: MatrixLike | LinearMap,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    restart: int = 30,
    **options: Unpack[SolveOptions],
) -> tuple[Array, SolveReport]:
    """As `cg`, by GMRES, for any A. It starts again after `restart` iterations, and keeps a vector for each."""
    return _iterate("gmres", a, b, x0, restart, options)


def _on_numpy_if_scipys(function: object) -> object:
    """SciPy's operators refuse the arrays of another namespace than their own."""
    linalg = sys.modules.get("scipy.sparse.linalg")
    if linalg is None or not isinstance(function, linalg.LinearOperator):
        return function
    return lambda x: function.matvec(np.asarray(x))


def _iterate(
    method: str, a: object, b: ArrayLike, x0: ArrayLike | None, restart: int, options: SolveOptions
) -> tuple[Array, SolveReport]:
    if unknown := options.keys() - SolveOptions.__annotations__.keys():
        raise TypeError(
            f"{method}: there is no option {min(unknown)!r}, only {', '.join(SolveOptions.__annotations__)}"
        )
    preconditioner, block_size = options.get("preconditioner", "auto"), options.get("block_size", 1)
    if block_size != 1 and preconditioner != "multigrid":
        if preconditioner not in ("auto", "jacobi"):
            raise ValueError(f"{method}: block_size is only for the preconditioners 'jacobi' and 'multigrid'")
        preconditioner = "jacobi"
    rhs, guess = _core.array(method, b), None if x0 is None else _core.array(method, x0)
    tolerance, most = options.get("tolerance"), options.get("max_iterations")
    limits = None if tolerance is None else float(tolerance), None if most is None else operator.index(most)
    callback = options.get("callback")
    matrix, inverse = _on_numpy_if_scipys(a), _on_numpy_if_scipys(preconditioner)
    result = _core.iterate(method, matrix, rhs, guess, *limits, inverse, block_size, restart, callback)
    return result[0], SolveReport(*result[1:])
