"""The custom operators in `torch.ops.gable`: for each, what it computes and the shapes of its results.

Results are PyTorch's own contiguous tensors, which its allocator, `record_stream` and its graphs can track.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _core, _decompositions, _linalg, linalg
from .._core import Array
from .._fuse import fuse

LIBRARY = torch.library.Library("gable", "DEF")
_FIELDS = (torch.float32, torch.float64, torch.complex64, torch.complex128)


def array_of(tensor: Tensor) -> Array:
    return _core.array("gable.torch", tensor.detach() if tensor.requires_grad else tensor)


def define(schema: str, outputs: Callable[..., Any], compute: Callable[..., Any], writes: bool = False) -> None:
    """`outputs` allocates from the arguments. `compute` gives the values from Arrays, or `writes` its last argument."""
    name = schema.partition("(")[0]

    def checked_outputs(*arguments: Any) -> Any:
        first, *others = (each for each in arguments if isinstance(each, Tensor))
        if first.dtype not in _FIELDS or any(each.dtype != first.dtype for each in others):
            types = " and ".join(str(each.dtype) for each in (first, *others))
            raise RuntimeError(f"{name}: needs one of float32, float64 and the complex types, not {types}")
        return outputs(*arguments)

    def kernel(*arguments: Any) -> Any:
        results = checked_outputs(*arguments)
        arrays = [array_of(each) if isinstance(each, Tensor) else each for each in arguments]
        try:
            if writes:
                compute(*arrays, array_of(results))
            elif isinstance(results, Tensor):
                array_of(results)[...] = compute(*arrays)
            else:
                for result, value in zip(results, compute(*arrays), strict=False):
                    array_of(result)[...] = value
        except np.linalg.LinAlgError as error:
            raise torch.linalg.LinAlgError(str(error)) from None
        except ValueError as error:
            raise RuntimeError(str(error)) from None
        return results

    LIBRARY.define(schema, tags=torch.Tag.pt2_compliant_tag)
    LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(f"gable::{name}", checked_outputs, lib=LIBRARY)


def _sides(a: Tensor) -> tuple[Any, Any]:
    if a.ndim < 2:
        raise RuntimeError(f"a matrix needs 2 or more dimensions, but the shape is {tuple(a.shape)}")
    return a.shape[-2], a.shape[-1]


def _each(a: Tensor, *shape: Any, real: bool = False) -> Tensor:
    """One result of this shape for each matrix."""
    return torch.empty((*a.shape[:-2], *shape), dtype=a.dtype.to_real() if real else a.dtype, device=a.device)


def _order(a: Tensor) -> Any:
    rows, cols = _sides(a)
    if rows != cols:
        raise RuntimeError(f"the matrix must be square, but the shape is {tuple(a.shape)}")
    return rows


def _square(a: Tensor, *_: object) -> Tensor:
    return _each(a, _order(a), _order(a))


def _values(a: Tensor) -> Tensor:
    return _each(a, torch.sym_min(*_sides(a)), real=True)


def _svd_outputs(a: Tensor, full: bool) -> tuple[Tensor, Tensor, Tensor]:
    rows, cols = _sides(a)
    least = torch.sym_min(rows, cols)
    return _each(a, rows, rows if full else least), _values(a), _each(a, cols if full else least, cols)


def _qr_outputs(a: Tensor, complete: bool) -> tuple[Tensor, Tensor]:
    rows, cols = _sides(a)
    inner = rows if complete else torch.sym_min(rows, cols)
    return _each(a, rows, inner), _each(a, inner, cols)


def _for_pairs(a: Tensor, b: Tensor, *shape: Any) -> Tensor:
    stack = a.shape[:-2] if a.shape[:-2] == b.shape[:-2] else torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return a.new_empty((*stack, *shape))


def _solution(a: Tensor, b: Tensor, *_: object) -> Tensor:
    return _for_pairs(a, b, _sides(a)[1], _sides(b)[1])


def _lower_factor(a: Array) -> Array:
    factors = _linalg.cholesky(a, check=not _core.is_capturing(a.device))
    return factors.l


def _fitted(a: Array, b: Array, cutoff: float | None) -> Array:
    found = linalg._unrefused(_core.least_squares, a, b, cutoff)
    return found if isinstance(found, Array) else found[0]


def _cofactors(a: Array) -> Array:
    """The gradient of the determinant. Where a matrix has no inverse, it comes from the SVD."""
    factors = _linalg.lu(a, check=False)
    if _core.is_capturing(a.device) or not factors.status.any():
        return (_decompositions.det(a)[..., None, None] * factors.inv().mT).conj()
    u, s, vh = _decompositions.svd(a, check=False)[:3]
    others = s[..., None, :]._broadcast(list(a.shape)).copy()
    linalg.diagonal(others)[...] = 1
    phase = (_decompositions.det(u) * _decompositions.det(vh)).conj()
    return (u * others.prod(-1)[..., None, :]) @ vh * phase[..., None, None]


define("eigh(Tensor a) -> (Tensor, Tensor)", lambda a: (_values(a), _square(a)), linalg.eigh)
define("eigvalsh(Tensor a) -> Tensor", _values, linalg.eigvalsh)
define(
    "svd(Tensor a, bool full) -> (Tensor, Tensor, Tensor)",
    _svd_outputs,
    lambda a, full: linalg._unrefused(_core.svd, a, True, full),
)
define("svdvals(Tensor a) -> Tensor", _values, lambda a: linalg._unrefused(_core.svd, a, False, False)[1])
define(
    "qr(Tensor a, bool complete) -> (Tensor, Tensor)",
    _qr_outputs,
    lambda a, complete: linalg.qr(a, "complete" if complete else "reduced"),
)
define(
    "qr_r(Tensor a) -> Tensor",
    lambda a: _each(a, torch.sym_min(*_sides(a)), a.shape[-1]),
    lambda a: linalg._unrefused(_core.qr, a, "r")[1],
)
define("cholesky(Tensor a) -> Tensor", _square, _lower_factor)
define(
    "solve(Tensor a, Tensor b, bool check) -> Tensor",
    _solution,
    lambda a, b, check: linalg.solve(a, b) if check else _core.solve(a, b, None, False)[0],
)
define(
    "solve_triangular(Tensor a, Tensor b, bool upper) -> Tensor",
    _solution,
    lambda a, b, upper: _core.solve(a, b, "upper" if upper else "lower", False)[0],
)
define(
    "inv(Tensor a, bool check) -> Tensor", _square, lambda a, check: linalg.inv(a) if check else _core.inv(a, False)[0]
)
define("det(Tensor a) -> Tensor", lambda a: _each(a), _core.det)
define("cofactors(Tensor a) -> Tensor", _square, _cofactors)
define("slogdet(Tensor a) -> (Tensor, Tensor)", lambda a: (_each(a), _each(a, real=True)), linalg.slogdet)
define("lstsq(Tensor a, Tensor b, float? cutoff) -> Tensor", _solution, _fitted)
define(
    "residuals(Tensor a, Tensor b, Tensor x) -> Tensor",
    lambda a, b, x: _each(x, x.shape[-1], real=True),
    fuse(lambda a, b, x: (abs(a @ x - b) ** 2).sum(-2)),
)
define(
    "matmul(Tensor a, Tensor b) -> Tensor",
    lambda a, b: _for_pairs(a, b, a.shape[-2], b.shape[-1]),
    lambda a, b, out: _core.matmul(a, b, out, 1, 0),
    writes=True,
)
