"""`torch.linalg`'s names and results, computed by Gable: tensors in and out, with gradients.

Each call is a custom operator on PyTorch's current stream, so it takes part in `torch.compile` and in CUDA graphs.
`cholesky`, `solve` and `inv` wait to raise `torch.linalg.LinAlgError`, and one large matrix waits to choose its method,
unless a graph is being captured. The other decompositions give NaNs for a matrix that is not finite.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from . import _gradients  # noqa: F401
from ._sparse import CsrMatrix, sparse_mm

__all__ = [
    "CsrMatrix", "cholesky", "det", "eigh", "eigvalsh", "inv", "lstsq", "qr", "slogdet", "solve", "sparse_mm", "svd",
    "svdvals",
]  # fmt: skip

_ops = torch.ops.gable


class EighResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class SvdResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class QrResult(NamedTuple):
    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class LstsqResult(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def _needs_gradient(a: Tensor) -> bool:
    return bool(a.requires_grad and torch.is_grad_enabled())


def _with_lower_triangle(a: Tensor, side: str) -> Tensor:
    if side.upper() not in ("L", "U"):
        raise RuntimeError(f"UPLO is {side!r}, and not one of 'L' 'U'")
    return a if side.upper() == "L" else a.mH


def eigh(A: Tensor, UPLO: str = "L") -> EighResult:
    """`eigenvalues, eigenvectors` of Hermitian matrices, from one triangle. The values ascend."""
    return EighResult(*_ops.eigh.default(_with_lower_triangle(A, UPLO)))


def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    """The values of `eigh`."""
    return eigh(A, UPLO)[0] if _needs_gradient(A) else _ops.eigvalsh.default(_with_lower_triangle(A, UPLO))


def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> SvdResult:
    """`U, S, Vh`, to LAPACK's accuracy whatever the `driver`."""
    return SvdResult(*_ops.svd.default(A, full_matrices))


def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The values of `svd`."""
    return svd(A, False)[1] if _needs_gradient(A) else _ops.svdvals.default(A)


def qr(A: Tensor, mode: str = "reduced") -> QrResult:
    """`Q, R`, for the mode "reduced", "complete" or "r", whose Q is empty. The signs of R's rows may not be PyTorch's."""
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"qr: mode is {mode!r}, and not one of 'reduced' 'complete' 'r'")
    if mode != "r":
        return QrResult(*_ops.qr.default(A, mode == "complete"))
    return QrResult(A.new_empty(0), qr(A)[1] if _needs_gradient(A) else _ops.qr_r.default(A))


def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    """L with A = L Lᴴ, from the lower triangle; or with `upper`, Lᴴ from the upper one."""
    return _ops.cholesky.default(A.mH).mH.resolve_conj() if upper else _ops.cholesky.default(A)


def _are_vectors(a: Tensor, b: Tensor) -> bool:
    return bool(b.ndim == 1 or (b.ndim == a.ndim - 1 and b.shape == a.shape[:-1]))


def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """X with A X = B, or X A = B. A `B` with the shape of A's columns has a vector for each matrix."""
    if not _are_vectors(A, B):
        return _ops.solve.default(A, B, True) if left else _ops.solve.default(A.mT, B.mT, True).mT
    if not left:
        raise RuntimeError("solve: with left=False, B must be matrices")
    return _ops.solve.default(A, B.unsqueeze(-1), True).squeeze(-1)


def inv(A: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return _ops.inv.default(A, True)


def det(A: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return _ops.det.default(A)


def slogdet(A: Tensor) -> SlogdetResult:
    """`sign, logabsdet`."""
    return SlogdetResult(*_ops.slogdet.default(A))


def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> LstsqResult:
    """`solution, residuals, rank, singular_values`, of which `driver` says which are empty, as in PyTorch.

    With "gels", the default on a GPU, a matrix of deficient rank still gets the solution of least norm. With the others,
    singular values up to `rcond` times the largest count as 0, and `residuals` are given whatever the rank.
    """
    driver = driver or ("gelsy" if A.device.type == "cpu" else "gels")
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"lstsq: driver is {driver!r}, and not one of 'gels' 'gelsy' 'gelsd' 'gelss'")
    are_vectors = _are_vectors(A, B)
    sides, rows, cols = B.unsqueeze(-1) if are_vectors else B, A.shape[-2], A.shape[-1]
    nothing = A.real.new_empty(0)
    rank, values, cutoff = A.new_empty(0, dtype=torch.int64), nothing, None
    if driver != "gels":
        eps = torch.finfo(A.dtype).eps
        cutoff = eps * max(rows, cols) if rcond is None else eps if rcond < 0 else rcond
        values = _ops.svdvals.default(A.detach())
        rank = (values > cutoff * values[..., :1]).sum(-1)
    x = _ops.lstsq.default(A, sides, cutoff)
    residuals = _ops.residuals.default(A, sides, x) if rows > cols and driver != "gelsy" else nothing
    return LstsqResult(x.squeeze(-1) if are_vectors else x, residuals, rank, nothing if driver == "gelsy" else values)
