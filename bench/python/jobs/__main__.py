"""Times whole jobs on one GPU, in Gable and in PyTorch or CuPy: python -m jobs [NAME...], from bench/python.

Each job's module has `inputs()`, `with_gable`, a few `PEERS` that take the same inputs, and `error(result, *inputs)`
against an answer in float64. The fastest peer within the job's `TOLERANCE` is the baseline. A time is the median by the
host's clock, from one wait for the device to the next. Gable's first run includes compiling, if its cache is empty.
"""

import argparse
import importlib
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import gable
import torch

NAMES = ["pca", "regression", "align", "gaussian", "kmeans", "neighbours", "heat", "modes"]


def timed(program: Callable[..., Any], inputs: tuple[Any, ...]) -> tuple[float, Any]:
    torch.cuda.synchronize()
    start = time.perf_counter()
    result = program(*inputs)
    torch.cuda.synchronize()
    return time.perf_counter() - start, result


def measure(job: Any, program: Callable[..., Any], inputs: tuple[Any, ...], budget: float) -> dict[str, float]:
    """The first run, the median of later ones, and the error."""
    first, result = timed(program, inputs)
    parts = result if isinstance(result, tuple) else (result,)
    error = float(job.error(*map(torch.from_dlpack, parts), *inputs))
    later = [timed(program, inputs)[0]]
    while sum(later) < budget:
        later.append(timed(program, inputs)[0])
    return {"first": first, "seconds": statistics.median(later), "error": error}


def run(name: str, budget: float) -> dict[str, Any]:
    job = importlib.import_module(f"jobs.{name}")
    torch.manual_seed(0)
    inputs = job.inputs()
    found = {}
    for program in (job.with_gable, *job.PEERS):
        way = program.__name__
        figures = found[way] = measure(job, program, inputs, budget)
        print(f"{name:11}{way:32}{figures['seconds'] * 1e3:9.3f} ms, off by {figures['error']:.1e}", flush=True)
    ours = found.pop("with_gable")
    accurate = [figures["seconds"] for figures in found.values() if figures["error"] <= job.TOLERANCE]
    row: dict[str, Any] = {"name": f"job/{name}", "run_name": f"job/{name}", "run_type": "iteration", "time_unit": "us"}
    if not (ours["error"] <= job.TOLERANCE and accurate):
        return row | {"error_occurred": True, "error_message": "Gable, or every peer, is past the tolerance"}
    times = {"real_time": ours["seconds"], "first_time": ours["first"], "peer_time": min(accurate)}
    return row | {key: 1e6 * value for key, value in times.items()} | {"speedup": min(accurate) / ours["seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, metavar="NAME", help=" ".join(NAMES))
    parser.add_argument("--seconds", type=float, default=0.2, help="to spend on timing each way")
    parser.add_argument("--out", type=Path, help="a file for Google Benchmark's JSON")
    options = parser.parse_args()
    rows = []
    for name in options.names:
        rows.append(run(name, options.seconds))
        gable.trim_memory()
        torch.cuda.empty_cache()
        cupy.get_default_memory_pool().free_all_blocks()
        if options.out:
            context = {"device": torch.cuda.get_device_name(), "torch": torch.__version__, "cupy": cupy.__version__}
            options.out.write_text(json.dumps({"context": context, "benchmarks": rows}, indent=1))
    if failed := [row["name"] for row in rows if row.get("error_occurred")]:
        raise SystemExit(f"past the tolerance: {' '.join(failed)}")


main()
