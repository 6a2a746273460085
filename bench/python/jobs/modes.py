"""The 10 lowest eigenpairs of the 7-point Laplacian of 64³ points, three of which occur three times."""

from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import gable

SIDE = 64
TOLERANCE = 1e-6


def inputs() -> tuple[Any, ...]:
    sparse = cupyx.scipy.sparse
    line = sparse.diags([-cupy.ones(SIDE - 1), cupy.full(SIDE, 2.0), -cupy.ones(SIDE - 1)], [-1, 0, 1])
    return (sparse.kronsum(sparse.kronsum(line, line), line).tocsr(),)


def with_gable(a: Any) -> Any:
    return gable.eigsh(a, 10, which="smallest")


def with_cupy_lanczos(a: Any) -> Any:
    """CuPy's lobpcg, which has no preconditioner to use, takes several times as long."""
    return cupyx.scipy.sparse.linalg.eigsh(a, 10, which="SA", ncv=80, tol=1e-8)


PEERS = [with_cupy_lanczos]


def error(values: Any, vectors: Any, a: Any) -> Any:
    values, vectors = cupy.from_dlpack(values), cupy.from_dlpack(vectors)
    line = 2 - 2 * cupy.cos(cupy.arange(1, 5) * cupy.pi / (SIDE + 1))
    exact = cupy.sort((line[:, None, None] + line[:, None] + line).ravel())[:10]
    return max(abs(cupy.sort(values) / exact - 1).max(), cupy.linalg.norm(a @ vectors - vectors * values, axis=0).max())
