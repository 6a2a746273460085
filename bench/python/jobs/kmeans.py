"""20 steps of k-means, for 2²⁰ points of 64 coordinates and 1024 centres."""

from typing import Any

import gable
import torch

TOLERANCE = 1e-4  # of the squared distances' sum, since one tie sends the steps elsewhere


def inputs() -> tuple[Any, ...]:
    points = torch.randn(2048, 64, device="cuda")[torch.randint(2048, (2**20,), device="cuda")]
    points += 0.5 * torch.randn_like(points)
    return points, points[:1024].clone()


def with_gable(points: Any, centres: Any) -> Any:
    ones = gable.ones(len(points), "float32")
    for _ in range(20):
        clusters = gable.nearest(points, centres).indices[:, 0]
        sums, sizes = gable.zeros_like(centres), gable.zeros(len(centres), "float32")
        gable.scatter_add_rows(points, clusters, sums)
        gable.scatter_add_rows(ones, clusters, sizes)
        centres = gable.where(sizes[:, None] > 0, sums / sizes[:, None], centres)
    return centres


def closest(points: Any, centres: Any) -> Any:
    return (0.5 * centres.square().sum(1) - points @ centres.T).argmin(1)


def lloyd(points: Any, centres: Any, find: Any) -> Any:
    ones = points.new_ones(len(points))
    for _ in range(20):
        clusters = find(points, centres)
        sums = torch.zeros_like(centres).index_add_(0, clusters, points)
        sizes = points.new_zeros(len(centres)).index_add_(0, clusters, ones)[:, None]
        centres = torch.where(sizes > 0, sums / sizes, centres)
    return centres


compiled = torch.compile(closest, dynamic=False)


def with_torch_compile(points: Any, centres: Any) -> Any:
    return lloyd(points, centres, compiled)


PEERS = [with_torch_compile]


def error(result: Any, points: Any, centres: Any) -> Any:
    wide = points.double()
    ours, exact = (
        (wide - c[closest(wide, c)]).square().sum() for c in (result.double(), lloyd(wide, centres.double(), closest))
    )
    return (ours / exact - 1).abs()
