"""Prints Markdown tables of sparse solves and eigenpairs on the CPU, beside SciPy's `spsolve` and `eigsh`.

The arguments are Matrix Market files of square matrices, which join the systems that it makes. A time is the best of three, or of one if
that takes over a second.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gable
import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg


def line(n: int, below: float = -1, above: float = -1) -> Any:
    return sp.diags_array([below, 2.0, above], offsets=[-1, 0, 1], shape=(n, n))


def grid(*lines: Any) -> Any:
    return lines[0] if len(lines) == 1 else sp.kronsum(lines[0], grid(*lines[1:]))


def flowsheet(n: int) -> Any:
    """Like a chemical process's: a few entries in each row, no diagonal, and units that differ by 1e16."""
    random = np.random.default_rng(0)
    rows = np.arange(n).repeat(5)
    cols = (rows + np.tile([0, 1, 1, 1, 1], n) * random.integers(-30, 30, rows.size)) % n
    a = sp.csr_array((random.standard_normal(rows.size), (rows, cols)))[random.permutation(n)]
    return sp.diags_array(10 ** random.uniform(-8, 8, n)) @ a @ sp.diags_array(10 ** random.uniform(-8, 8, n))


def systems(paths: list[Path]) -> Iterator[tuple[str, Any]]:
    for path in paths:
        yield path.name.split(".")[0], scipy.io.mmread(path)
    yield "Convection and diffusion", grid(line(100, -3, 1), line(100, -1.5, -0.5))
    yield "Unsymmetric tridiagonal", line(20_000, -1.3, -0.7)
    yield "Badly scaled, with no diagonal", flowsheet(13_000)
    yield "5-point Poisson", grid(line(400), line(400))
    yield "7-point Poisson", grid(line(30), line(30), line(30))


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    """The result, or None for a singular matrix, and the milliseconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        try:
            result = job()
        except (np.linalg.LinAlgError, scipy.sparse.linalg.MatrixRankWarning, RuntimeError):
            result = None
        times.append(time.perf_counter() - start)
    return result, 1e3 * min(times)


def compare_solves(name: str, a: Any) -> str:
    b = a @ np.ones(a.shape[0])
    cells = []
    for solve in (gable.solve, scipy.sparse.linalg.spsolve):
        x, milliseconds = timed(partial(solve, a, b))
        residual = "singular" if x is None else f"{np.linalg.norm(b - a @ np.asarray(x)) / np.linalg.norm(b):.0e}"
        cells += [f"{milliseconds:.1f}", residual]
    return f"| {name} | {a.shape[0]:,} | {' | '.join(cells)} |"


def compare_eigenpairs(name: str, a: Any, which: str, k: int = 5) -> str:
    options = {"sigma": 0} if which == "smallest" else {"which": "LA"}
    ours, our_time = timed(lambda: gable.eigsh(a, k, which="smallest" if which == "smallest" else "largest"))
    theirs, their_time = timed(lambda: scipy.sparse.linalg.eigsh(a, k, **options))
    difference = abs(np.asarray(ours[0]) / np.sort(theirs[0]) - 1).max()
    return f"| {name} | {k} {which} | {our_time:.0f} | {their_time:.0f} | {difference:.0e} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    warnings.simplefilter("error", scipy.sparse.linalg.MatrixRankWarning)
    matrices = {name: sp.csr_array(a) * 1.0 for name, a in systems(parser.parse_args().files)}
    print("| System | Rows | `solve`, ms | Residual | `spsolve`, ms | Residual |\n|---|--:|--:|--:|--:|--:|")
    for name, a in matrices.items():
        print(compare_solves(name, a), flush=True)
    print("\n| Matrix | Pairs | `eigsh`, ms | SciPy's, ms | Largest difference |\n|---|---|--:|--:|--:|")
    for name, a in matrices.items():
        if a.dtype.kind == "f" and a.diagonal().min() > 0 and abs(a - a.T).max() == 0:
            for which in ("smallest", "largest") if a.shape[0] < 100_000 else ("smallest",):
                print(compare_eigenpairs(name, a, which), flush=True)


if __name__ == "__main__":
    main()
