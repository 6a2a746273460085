"""Prints a Markdown table of multigrid's iterations and times, beside those of PyAMG's smoothed aggregation.

Each solve goes to 1e-8 from a random right-hand side, and its time includes set-up. Both smooth with Chebyshev's
polynomial of degree 2. Gable's time is its best of three, on the default device.
"""

import argparse
import time
import warnings
from functools import partial
from multiprocessing import Pool
from typing import Any

import gable
import numpy as np
import pyamg
from sparse_problems import PROBLEMS, Problem

MOST_ITERATIONS = 500


def by_gable(problem: Problem, device: str) -> tuple[str, float]:
    a, b = gable.CsrMatrix(problem.matrix).to(device), gable.asarray(problem.right_side(), device=device)
    options: Any = {key: x if np.isscalar(x) else gable.asarray(x, device=device) for key, x in problem.options.items()}
    times = []
    for _ in range(3):
        start = time.perf_counter()
        m = gable.multigrid(a, **options)
        _, report = getattr(gable, problem.solver)(a, b, preconditioner=m, max_iterations=MOST_ITERATIONS)
        times.append(time.perf_counter() - start)
    return str(report.iterations) if report else "fails", min(times)


def by_pyamg(problem: Problem, smoother: Any = ("chebyshev", {"degree": 2})) -> tuple[str, float]:
    size, b = problem.options.get("block_size", 1), problem.right_side()
    a = problem.matrix if size == 1 else problem.matrix.tobsr((size, size))
    a.indptr, a.indices = a.indptr.astype(np.int32), a.indices.astype(np.int32)
    residuals: list[float] = []
    start = time.perf_counter()
    with warnings.catch_warnings(record=True):
        levels = pyamg.smoothed_aggregation_solver(
            a,
            problem.options.get("near_null_space"),
            symmetry="hermitian" if problem.solver == "cg" else "nonsymmetric",
            presmoother=smoother,
            postsmoother=smoother,
        )
        _, failed = levels.solve(
            b, tol=1e-8, maxiter=MOST_ITERATIONS, accel=problem.solver, residuals=residuals, return_info=True
        )
    return "fails" if failed else str(len(residuals) - 1), time.perf_counter() - start


def prepared(rows: int, name: str) -> tuple[Problem, Problem, tuple[str, float]]:
    large = PROBLEMS[name](rows)
    return PROBLEMS[name](rows // 64), large, by_pyamg(large)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2**18, help="about the size of each problem")
    parser.add_argument("--processes", type=int, default=1, help="for making the problems, and for PyAMG")
    arguments = parser.parse_args()
    with Pool(arguments.processes) as pool:
        cases = pool.map(partial(prepared, arguments.rows), PROBLEMS)
    device = gable.default_device()
    print(f"| Problem | Rows | Iterations | At 1/64 the size | PyAMG's | ms on {device} | ms on the CPU | PyAMG's ms |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, (small, large, (theirs, their_time)) in zip(PROBLEMS, cases, strict=True):
        ours, our_time = by_gable(large, device)
        times = " | ".join(f"{1e3 * seconds:.0f}" for seconds in (our_time, by_gable(large, "cpu")[1], their_time))
        print(f"| {name} | {large.matrix.shape[0]:,} | {ours} | {by_gable(small, device)[0]} | {theirs} | {times} |")


if __name__ == "__main__":
    main()
