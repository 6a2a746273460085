"""A least-squares fit of 2²² points by 40 columns, whose singular values run from 1 to 1e-5."""

from typing import Any

import gable
import torch

TOLERANCE = 1e-2  # the condition number times the precision


def inputs() -> tuple[Any, ...]:
    mixing = torch.linalg.qr(torch.randn(40, 40))[0] * torch.logspace(0, -5, 40)[:, None]
    a = torch.randn(2**22, 40, device="cuda") @ mixing.cuda() / 2**11
    return a, a @ torch.randn(40, device="cuda") + 1e-9 * torch.randn(2**22, device="cuda")


def with_gable(a: Any, b: Any) -> Any:
    return gable.least_squares(a, b)


def with_torch_lstsq(a: Any, b: Any) -> Any:
    return torch.linalg.lstsq(a, b).solution


def with_normal_equations_in_double(a: Any, b: Any) -> Any:
    wide = a.double()
    lower = torch.linalg.cholesky(wide.T @ wide)
    return torch.cholesky_solve((b.double() @ wide)[:, None], lower)[:, 0].float()


PEERS = [with_torch_lstsq, with_normal_equations_in_double]


def error(x: Any, a: Any, b: Any) -> Any:
    exact = torch.linalg.lstsq(a.double(), b.double()).solution
    return (x - exact).norm() / exact.norm()
