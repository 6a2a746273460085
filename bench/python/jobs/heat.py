"""Steady heat in a square of 2²² jittered nodes: assemble linear triangles, hold the rim, and solve to 1e-8."""

from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import gable

SIDE = 2048
TOLERANCE = 1e-4


def inputs() -> tuple[Any, ...]:
    """The nodes' coordinates, each triangle's nodes, those on the rim, and their temperatures."""
    node = cupy.arange(SIDE**2, dtype="int32")
    grid = cupy.stack([node % SIDE, node // SIDE], 1)
    on_rim = (grid % (SIDE - 1) == 0).any(1)
    points = (grid + cupy.random.default_rng(0).uniform(-0.2, 0.2, grid.shape) * ~on_rim[:, None]) / (SIDE - 1)
    corners = cupy.array([0, 1, SIDE, SIDE + 1, SIDE, 1], "int32")
    triangles = (node[(grid < SIDE - 1).all(1)][:, None] + corners).reshape(-1, 3)
    return points, triangles, node[on_rim], harmonic(points[on_rim])


def harmonic(points: Any) -> Any:
    return cupy.exp(points[:, 0]) * cupy.cos(points[:, 1])


@gable.fuse
def element_matrices(points: Any, triangles: Any) -> Any:
    edges = points[triangles[:, [1, 2, 0]]] - points[triangles[:, [2, 0, 1]]]
    x, y = edges[..., :1], edges[..., 1:]
    return (x * x.mT + y * y.mT) / (2 * abs(x[:, :1] * y[:, 1:2] - y[:, :1] * x[:, 1:2]))


def with_gable(points: Any, triangles: Any, rim: Any, temperatures: Any) -> Any:
    rows = gable.broadcast_to(triangles[..., None], (len(triangles), 3, 3))
    k = gable.Assembly((len(points), len(points)), rows, rows.mT).assemble(element_matrices(points, triangles))
    b = gable.zeros(len(points))
    gable.constrain(k, rim, temperatures, b)
    return gable.cg(k, b, preconditioner="multigrid")[0]


def with_cupy(points: Any, triangles: Any, rim: Any, temperatures: Any) -> Any:
    """CuPy has no multigrid. Scaling the matrix gives Jacobi's preconditioner at no cost for each iteration."""
    edges = points[triangles[:, [1, 2, 0]]] - points[triangles[:, [2, 0, 1]]]
    x, y = edges[..., :1], edges[..., 1:]
    elements = (x * x.swapaxes(1, 2) + y * y.swapaxes(1, 2)) / (2 * abs(x[:, :1] * y[:, 1:2] - y[:, :1] * x[:, 1:2]))
    rows, cols = cupy.repeat(triangles.ravel(), 3), cupy.tile(triangles, 3).ravel()
    k = cupyx.scipy.sparse.csr_matrix((elements.ravel(), (rows, cols)), (len(points), len(points)))
    held, scale = cupy.zeros(len(points)), k.diagonal() ** -0.5
    held[rim], scale[rim] = temperatures, 0
    b = -scale * (k @ held)
    k.data *= scale[k.tocoo().row] * scale[k.indices]
    return held + scale * cupyx.scipy.sparse.linalg.cg(k, b, rtol=1e-8)[0]


PEERS = [with_cupy]


def error(u: Any, points: Any, *_: Any) -> Any:
    return abs(cupy.from_dlpack(u) - harmonic(points)).max()
