"""Times Gable beside PyTorch and CuPy on one GPU, and prints a Markdown table.

Every library gets the same arrays, allocates its result, and is first checked against float64. Where it has several
ordinary ways to do a job, each is timed and the fastest counts. A time is the median of batches of calls, each batch
by the host's clock from one wait for the device to the next, so it includes Python's overhead.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import gable
import torch

Ways = dict[str, Callable[[], Any]]


@dataclass
class Job:
    name: str
    error: Callable[[Any], float]
    """Of a result, as a PyTorch tensor."""
    tolerance: float
    ways: dict[str, Ways]


def error_against(exact: Any) -> Callable[[Any], float]:
    return lambda result: float((result - exact).abs().max() / exact.abs().max())


def eager_and_compiled(name: str, function: Callable[..., Any], *tensors: Any) -> Ways:
    compiled = torch.compile(function, dynamic=False)
    return {name: lambda: function(*tensors), f"{name}, compiled": lambda: compiled(*tensors)}


def summed_products(a: Any, b: Any) -> Any:
    return (a[..., None] * b[:, None]).sum(2)


def batched_products(count: int) -> Job:
    a, b = torch.randn(2, count, 4, 4, device="cuda")
    x, y = cupy.from_dlpack(a), cupy.from_dlpack(b)
    return Job(
        f"{count:,} products of 4×4",
        error_against(a.double() @ b.double()),
        1e-6,
        {
            "Gable": {"matmul": lambda: gable.matmul(a, b)},
            "PyTorch": {"bmm": lambda: torch.bmm(a, b), **eager_and_compiled("sum", summed_products, a, b)},
            "CuPy": {"matmul": lambda: x @ y, "sum": lambda: summed_products(x, y)},
        },
    )


def gram_matrix(columns: int) -> Job:
    a = torch.randn(2**22, columns, device="cuda")
    x = cupy.from_dlpack(a)
    return Job(
        f"AᵀA of 2²²×{columns}",
        error_against(a.double().T @ a.double()),
        1e-4,
        {
            "Gable": {"matmul": lambda: gable.matmul(a.T, a)},
            "PyTorch": {"matmul": lambda: a.T @ a},
            "CuPy": {"matmul": lambda: x.T @ x},
        },
    )


def decomposition(name: str, order: int, count: int, values: Callable[[Any, Any], Any]) -> Job:
    """`values(linalg, a)` also finds the vectors, which gable-bench checks."""
    halves = torch.randn(count, order, order, device="cuda")
    a = halves + halves.mT if name == "eigh" else halves
    x = cupy.from_dlpack(a)
    exact = error_against(values(torch.linalg, a[:256].double().cpu()).cuda())
    return Job(
        f"`{name}` of {count:,} of {order}×{order}",
        lambda result: exact(result[:256]),
        1e-4,
        {
            "Gable": {name: lambda: values(gable, a)},
            "PyTorch": {name: lambda: values(torch.linalg, a)},
            "CuPy": {name: lambda: values(cupy.linalg, x)},
        },
    )


def batched_svd(order: int) -> Job:
    return decomposition("svd", order, min(2**23 // order**2, 2**18), lambda linalg, a: linalg.svd(a)[1])


def batched_eigh(order: int) -> Job:
    return decomposition("eigh", order, 2**23 // order**2, lambda linalg, a: linalg.eigh(a)[0])


def stencil(side: int, dtype: str) -> tuple[Any, Any]:
    """The 7-point Laplacian of a cube, for CuPy and for PyTorch, over the same memory and with 32-bit indices."""
    points = cupy.arange(side**3, dtype="int32")[:, None]
    steps = cupy.array([-(side**2), -side, -1, 0, 1, side, side**2], "int32")
    moved = points // cupy.maximum(abs(steps), 1) % side + cupy.sign(steps)
    inside = (moved >= 0) & (moved < side)
    values = cupy.broadcast_to(cupy.where(steps == 0, 6, -1).astype(dtype), inside.shape)[inside]
    offsets = cupy.pad(inside.sum(1).cumsum(), (1, 0)).astype("int32")
    lists, shape = (offsets, (points + steps)[inside], values), (side**3, side**3)
    return cupyx.scipy.sparse.csr_matrix(lists[::-1], shape), torch.sparse_csr_tensor(
        *map(torch.from_dlpack, lists), shape
    )


def sparse_product(columns: int) -> Job:
    for_cupy, for_torch = stencil(160, "float32")
    ours = gable.CsrMatrix(for_cupy)
    b = torch.randn(160**3, columns, device="cuda").squeeze(1)
    x = cupy.from_dlpack(b)
    by_columns = cupy.asfortranarray(x)
    column_major = torch.from_dlpack(by_columns)
    torch_ways: Ways = {"by rows": lambda: for_torch @ b}
    cupy_ways: Ways = {"by rows": lambda: for_cupy @ x}
    if columns > 1:
        torch_ways["by columns"] = lambda: for_torch @ column_major
        cupy_ways["by columns"] = lambda: for_cupy @ by_columns
    return Job(
        f"7-point stencil of 160³ times {'a vector' if columns == 1 else f'{columns} columns'}",
        error_against(for_torch.double() @ b.double()),
        1e-6,
        {"Gable": {"by rows": lambda: ours @ b}, "PyTorch": torch_ways, "CuPy": cupy_ways},
    )


def chain(library: Any, a: Any, b: Any, bias: Any) -> Any:
    return library.tanh(a * b + bias) * a - 0.5 * b


def fused_chain(side: int) -> Job:
    tensors = [torch.randn(shape, device="cuda") for shape in ((side, side), (side, side), (side,))]
    ours, arrays = [gable.asarray(t) for t in tensors], [cupy.from_dlpack(t) for t in tensors]
    one_pass = gable.fuse(lambda a, b, bias: chain(gable, a, b, bias))
    fused = cupy.fuse(kernel_name="fused")(lambda a, b, bias: chain(cupy, a, b, bias))
    kernel = cupy.ElementwiseKernel("T a, T b, T bias", "T c", "c = tanh(a * b + bias) * a - T(0.5) * b", "chain")
    return Job(
        f"`tanh(a * b + bias) * a - 0.5 * b`, {side}²",
        error_against(chain(torch, *(t.double() for t in tensors))),
        1e-6,
        {
            "Gable": {"fuse, wrapped once": lambda: one_pass(*ours), "fuse": lambda: one_pass(*tensors)},
            "PyTorch": eager_and_compiled("operators", lambda a, b, bias: chain(torch, a, b, bias), *tensors),
            "CuPy": {
                "operators": lambda: chain(cupy, *arrays),
                "fuse": lambda: fused(*arrays),
                "ElementwiseKernel": lambda: kernel(*arrays),
            },
        },
    )


def torch_cg(a: Any, b: Any, tolerance: float) -> Any:
    """PyTorch has no iterative solver. This one works in place, and waits for the device once in ten iterations."""
    x, r, p = torch.zeros_like(b), b.clone(), b.clone()
    square = r @ r
    goal = tolerance**2 * float(square)
    while float(square) > goal:
        for _ in range(10):
            q = a @ p
            step = square / (p @ q)
            x.addcmul_(step, p)
            r.addcmul_(step, q, value=-1)
            before, square = square, r @ r
            torch.addcmul(r, square / before, p, out=p)
    return x


def conjugate_gradients(side: int) -> Job:
    for_cupy, for_torch = stencil(side, "float64")
    ours = gable.CsrMatrix(for_cupy)
    b = torch.randn(side**3, dtype=torch.float64, device="cuda")
    x = cupy.from_dlpack(b)
    return Job(
        f"Conjugate gradients to 1e-8, 7-point stencil of {side}³, float64",
        lambda result: float((b - for_torch @ result).norm() / b.norm()),
        1.01e-8,
        {
            "Gable": {"cg": lambda: gable.cg(ours, b, tolerance=1e-8, preconditioner="none")[0]},
            "PyTorch": {"a loop": lambda: torch_cg(for_torch, b, 1e-8)},
            "CuPy": {"cg": lambda: cupyx.scipy.sparse.linalg.cg(for_cupy, x, rtol=1e-8)[0]},
        },
    )


JOBS: dict[str, tuple[Callable[[int], Job], list[int]]] = {
    "batched": (batched_products, [2**22, 16]),
    "svd": (batched_svd, [3, 32]),
    "eigh": (batched_eigh, [32]),
    "gram": (gram_matrix, [40]),
    "sparse": (sparse_product, [1, 8]),
    "chain": (fused_chain, [8192, 64]),
    "cg": (conjugate_gradients, [128, 32]),
}


def seconds_for(call: Callable[[], Any], repeats: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def median_time(call: Callable[[], Any], budget: float) -> float:
    batches = 5
    repeats = max(1, round(budget / batches / seconds_for(call, 1)))
    return statistics.median(seconds_for(call, repeats) for _ in range(batches))


def time_text(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 9.995e-4 else f"{seconds * 1e3:.3g} ms"


def row_for(job: Job, budget: float) -> str:
    cells, best = [job.name], {}
    for library, ways in job.ways.items():
        for way, call in ways.items():
            if not (error := job.error(torch.from_dlpack(call()))) <= job.tolerance:
                raise SystemExit(f"{job.name}: {library} ({way}) is off by {error:.2g}")
        times = {way: median_time(call, budget) for way, call in ways.items()}
        best[library] = min(times.values())
        listed = [f"{time_text(seconds)} ({way})" for way, seconds in sorted(times.items(), key=lambda item: item[1])]
        cells.append("; ".join(listed) if len(ways) > 1 else time_text(best[library]))
    cells.append(f"{min(best['PyTorch'], best['CuPy']) / best['Gable']:.2f}×")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.3, help="to spend on timing each way")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")
    torch.manual_seed(0)

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}\n")
    print("| Job | Gable | PyTorch | CuPy | Speedup over the best |\n|---|--:|--:|--:|--:|")
    for make, sizes in (JOBS[name] for name in options.jobs):
        for size in sizes:
            print(row_for(make(size), options.seconds), flush=True)


if __name__ == "__main__":
    main()
