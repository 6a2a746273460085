"""Standardize 2²² points of 40 coordinates, and project them on 10 principal components."""

from typing import Any

import gable
import torch

TOLERANCE = 1e-3


def inputs() -> tuple[Any, ...]:
    mixing = torch.linalg.qr(torch.randn(40, 40))[0] * 0.85 ** torch.arange(40.0)[:, None]
    return (torch.randn(2**22, 40, device="cuda") @ mixing.cuda() + 5,)


@gable.fuse
def with_gable(x: Any) -> Any:
    mean, variance = gable.mean_and_variance(x, 0)
    z = (x - mean) * gable.rsqrt(variance)
    return z @ gable.eigh(z.T @ z, check=False)[1][:, -10:]


def standardized(x: Any) -> Any:
    variance, mean = torch.var_mean(x, 0, correction=0)
    return (x - mean) * variance.rsqrt()


compiled = torch.compile(standardized, dynamic=False)


def with_torch_compile(x: Any) -> Any:
    z = compiled(x)
    return z @ torch.linalg.eigh(z.T @ z)[1][:, -10:]


PEERS = [with_torch_compile]


def error(result: Any, x: Any) -> Any:
    z = standardized(x.double())
    exact = z @ torch.linalg.eigh(z.T @ z)[1][:, -10:]
    return (result * (result * exact).sum(0).sign() - exact).norm() / exact.norm()
