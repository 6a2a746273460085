"""A few eigenpairs or singular triplets of a large matrix or an operator."""

import operator
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from . import _core
from ._array import asarray
from ._core import Array
from ._types import dtype_named, type_name


def _prepared(operation: str, a: Any) -> tuple[Any, np.dtype[Any]]:
    """A matrix as it is; an operator as its shape, its device and its functions. Also the type of either."""
    if not hasattr(a, "matvec"):
        if callable(a):
            raise TypeError(f"{operation}: a function has no shape; wrap it in a LinearOperator of SciPy's or CuPy's")
        matrix = _core.matrix(operation, a)
        if isinstance(matrix, _core.Packed):
            return matrix, matrix.elements.dtype
        return matrix, matrix.dtype if isinstance(matrix, Array) else dtype_named(matrix.type())
    device = _core.device_named(str(getattr(a, "device", "cuda" if type(a).__module__.startswith("cupy") else "cpu")))

    def adapted(function: Callable[[Any], Any] | None) -> Callable[[Any], Any] | None:
        if function is None or hasattr(a, "device"):
            return function
        own: Any = np if device == "cpu" else __import__("cupy")
        return lambda x: asarray(function(own.from_dlpack(x)))

    functions = adapted(a.matvec), adapted(getattr(a, "rmatvec", None))
    return (*map(operator.index, a.shape), device, *functions), dtype_named(type_name(a.dtype))


def _working_type(*types: np.dtype[Any]) -> str:
    return np.result_type(np.float32, *(np.float64 if each.kind in "biu" else each for each in types)).name


def _real(number: float | None) -> float | None:
    return None if number is None else float(number)


def eigsh(
    a: Any,
    k: int,
    *,
    which: Literal["smallest", "largest", "nearest"] | None = None,
    shift: float | None = None,
    mass: Any = None,
    tolerance: float | None = None,
    max_iterations: int = 2000,
) -> tuple[Array, Array]:
    """`values, vectors`: `k` eigenpairs of A x = λ B x, ascending, each as often as it occurs.

    `a` is symmetric or Hermitian, and `mass`, the B, positive definite. Each is a sparse, dense or packed matrix, or has
    a `shape`, a `dtype` and a `matvec`, as SciPy's operators do. They are the largest by sign unless `which` says
    otherwise, or there is a `shift` to be nearest. It raises LinAlgError if they do not converge.
    """
    matrix, kind = _prepared("eigsh", a)
    masses, mass_kind = (None, kind) if mass is None else _prepared("eigsh", mass)
    limits = _real(tolerance), operator.index(max_iterations)
    return _core.eigsh(matrix, masses, _working_type(kind, mass_kind), operator.index(k), which, _real(shift), *limits)


def svds(a: Any, k: int, *, tolerance: float | None = None, max_iterations: int = 2000) -> tuple[Array, Array, Array]:
    """`u, s, vh`: the `k` largest singular triplets, descending. An operator needs an `rmatvec` too."""
    matrix, kind = _prepared("svds", a)
    return _core.svds(matrix, _working_type(kind), operator.index(k), _real(tolerance), operator.index(max_iterations))
