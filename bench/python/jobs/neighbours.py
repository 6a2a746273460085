"""The 10 nearest of 2²⁰ points of 64 coordinates, for 4096 queries."""

from typing import Any

import gable
import torch

TOLERANCE = 1e-5


def inputs() -> tuple[Any, ...]:
    return torch.randn(4096, 64, device="cuda"), torch.randn(2**20, 64, device="cuda")


def with_gable(queries: Any, points: Any) -> Any:
    return gable.nearest(queries, points, 10).indices


def with_torch(queries: Any, points: Any) -> Any:
    halves = 0.5 * points.square().sum(1)
    parts = [
        torch.addmm(halves, part, points.T, alpha=-1).topk(10, largest=False).indices for part in queries.split(1024)
    ]
    return torch.cat(parts)


PEERS = [with_torch]


def error(indices: Any, queries: Any, points: Any) -> Any:
    some, wide = queries[::8].double(), points.double()
    found, exact = ((some[:, None] - wide[rows]).norm(dim=2) for rows in (indices[::8], with_torch(some, wide)))
    return (found / exact - 1).abs().max()
