"""Prints how the time and the memory of each kind of job grow on a GPU when its size is multiplied by ten.

Memory is what the job has taken from the card, inputs included.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import gable

Job = Callable[[], Any]


def numbers(*shape: int) -> Any:
    return gable.Generator(1).normal(shape, dtype="float32")


def cube(rows: int) -> Any:
    n = round(rows ** (1 / 3))
    one, line = (
        gable.CsrMatrix(each) for each in (gable.eye(n), 2 * gable.eye(n) - gable.eye(n, k=1) - gable.eye(n, k=-1))
    )
    square = gable.kron(one, one)
    return gable.kron(line, square) + gable.kron(square, line) + gable.kron(one, gable.kron(line, one))


def solving(solver: Callable[..., Any], a: Any, **options: Any) -> Job:
    return partial(solver, a, gable.ones(a.shape[0]), **options)


def squaring(a: Any) -> Job:
    return lambda: a @ a


def assembling(n: int) -> Job:
    rows, cols = gable.arange(n) // 16, gable.arange(n) * 7 % 5 + gable.arange(n) // 16
    return lambda: gable.Assembly((n // 16 + 5, n // 16 + 5), rows, cols).assemble(gable.ones(n))


# Each job, from its usual size.
JOBS: dict[str, tuple[int, Callable[[int], Job]]] = {
    "`svd` of 8×8 items": (2**20, lambda n: partial(gable.svd, numbers(n, 8, 8))),
    "`inv` of 64×64 items": (2**14, lambda n: partial(gable.inv, numbers(n, 64, 64), check=False)),
    "`qr`, rows of 40": (2**22, lambda n: partial(gable.qr, numbers(n, 40))),
    "`least_squares`, rows of 40": (2**22, lambda n: partial(gable.least_squares, numbers(n, 40), numbers(n))),
    "SpGEMM, rows of a cube": (2**21, lambda n: squaring(cube(n))),
    "`cg` with multigrid, likewise": (2**21, lambda n: solving(gable.cg, cube(n), preconditioner="multigrid")),
    "Sparse `cholesky`, likewise": (2**16, lambda n: partial(gable.cholesky, cube(n))),
    "`eigsh`, likewise": (2**18, lambda n: partial(gable.eigsh, cube(n), 10, which="smallest")),
    "`Assembly`, triplets": (2**24, assembling),
    "`argsort`, keys": (2**26, lambda n: partial(gable.argsort, numbers(n))),
    "`top_k`, keys": (2**26, lambda n: partial(gable.top_k, numbers(n), 100)),
    "`nearest`, points of 64": (2**20, lambda n: partial(gable.nearest, numbers(4096, 64), numbers(n, 64), 10)),
}


def measure(make: Callable[[int], Job], size: int) -> tuple[float, float]:
    """The milliseconds of a second run, and the mebibytes."""
    gable.trim_memory()
    free = cupy.cuda.runtime.memGetInfo()[0]
    job = make(size)
    for _ in range(2):
        gable.synchronize()
        start = time.perf_counter()
        job()
        gable.synchronize()
    return 1e3 * (time.perf_counter() - start), (free - cupy.cuda.runtime.memGetInfo()[0]) / 2**20


def main() -> None:
    print("| Job | Size | ms | MiB | Time at ten times | Memory at ten times |\n|---|--:|--:|--:|--:|--:|")
    for name, (size, make) in JOBS.items():
        (ms, room), (more_ms, more_room) = measure(make, size), measure(make, 10 * size)
        print(
            f"| {name} | {size:,} | {ms:.1f} | {room:.0f} | {more_ms / ms:.1f}× | {more_room / room:.1f}× |", flush=True
        )


if __name__ == "__main__":
    main()
