"""A Gaussian's log-likelihood, less its constant, and its gradient by the covariance, for 4096 of 64×64."""

from typing import Any

import gable
import torch

TOLERANCE = 1e-4


def inputs() -> tuple[Any, ...]:
    a = torch.randn(4096, 64, 128, device="cuda")
    return a @ a.mT / 128, torch.randn(4096, 64, 1, device="cuda")


@gable.fuse
def with_gable(covariance: Any, x: Any) -> Any:
    factors: Any = gable.cholesky(covariance, check=False)
    precision = factors.inv()
    weights = precision @ x
    return -0.5 * (factors.log_determinant() + (x * weights).sum((1, 2))), 0.5 * (weights * weights.mT - precision)


def from_precision(lower: Any, precision: Any, x: Any) -> Any:
    weights = (precision * x.mT).sum(2, keepdim=True)
    value = -lower.diagonal(0, 1, 2).log().sum(1) - 0.5 * (x * weights).sum((1, 2))
    return value, 0.5 * (weights * weights.mT - precision)


compiled = torch.compile(from_precision, dynamic=False)


def with_torch_triangular_solve(covariance: Any, x: Any) -> Any:
    lower = torch.linalg.cholesky_ex(covariance).L
    root = torch.linalg.solve_triangular(lower, torch.eye(64, device="cuda"), upper=False)
    return compiled(lower, root.mT @ root, x)


def with_torch_cholesky_inverse(covariance: Any, x: Any) -> Any:
    lower = torch.linalg.cholesky_ex(covariance).L
    return compiled(lower, torch.cholesky_inverse(lower).mT, x)


PEERS = [with_torch_triangular_solve, with_torch_cholesky_inverse]


def error(value: Any, gradient: Any, covariance: Any, x: Any) -> Any:
    some = covariance[::16].double().requires_grad_()
    exact = -0.5 * (some.logdet() + (x[::16] * torch.linalg.solve(some, x[::16].double())).sum((1, 2)))
    pairs = (value, exact.detach()), (gradient, torch.autograd.grad(exact.sum(), some)[0])
    return max((ours[::16] - theirs).norm() / theirs.norm() for ours, theirs in pairs)
