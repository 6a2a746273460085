#!/usr/bin/env python3
"""Write gable-bench's results into the tables of docs/performance.md, and draw the README's chart.

A table's row names its case in its first cell. Each of its cells that is not empty and whose heading is known gets the
median over the runs. Nothing is written unless the results hold every case that is named.
"""

import argparse
import json
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path

Figures = dict[str, float]

DOCS = Path(__file__).resolve().parents[1] / "docs"

CHARTED = {
    "gpu/batched/gemm3": "Batched 3×3 products",
    "gpu/batched/cholesky8": "Batched 8×8 Cholesky",
    "gpu/packed/spmv": "Packed symmetric × vector",
    "gpu/spmm/stencil7_k8": "Sparse stencil × 8 columns",
    "gpu/syrk/tall40": "AᵀA of 2²²×40",
    "gpu/gemv/tall8": "2²⁴×8 matrix × vector",
    "gpu/nrm2": "Norm of a vector",
    "gpu/gemv/square": "16384² matrix × vector",
    "gpu/fused/transpose": "Transpose",
    "gpu/spmm/graph_k64": "Sparse graph × 64 columns",
    "near/gpu/batched/lu48": "Batched 48×48 LU",
    "near/gpu/batched/cholesky160": "Batched 160×160 Cholesky",
}


def duration(microseconds: float) -> str:
    return f"{microseconds / 1000:.3g} ms" if microseconds >= 999.5 else f"{microseconds:.3g} µs"


def ratio(speedup: float) -> str:
    return f"{speedup:.2f}×" if speedup < 10 else f"{speedup:.0f}×"


COLUMNS: dict[str, Callable[[Figures], str]] = {
    "Time": lambda case: duration(case["real_time"]),
    "Share": lambda case: f"{case['share']:.2f}",
    "Speedup": lambda case: ratio(case["speedup"]),
    "TFLOP/s": lambda case: f"{case['tflops']:.0f}",
    "First call": lambda case: f"{case['first_cost']:.1f}",
    "Error": lambda case: f"{case['error']:.1e}",
    "sgemm's error": lambda case: f"{case['sgemm_error']:.1e}",
}


def read_medians(paths: list[Path]) -> dict[str, Figures]:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        for run in json.loads(path.read_text(encoding="utf-8"))["benchmarks"]:
            if run["run_type"] != "iteration" or run.get("error_occurred"):
                continue
            case = re.sub(r"/(iterations:\d+|repeats:\d+|manual_time)", "", run["run_name"])
            for name, value in run.items():
                if isinstance(value, float):
                    samples[case][name].append(value)
    return {case: {name: statistics.median(v) for name, v in runs.items()} for case, runs in samples.items()}


def with_figures(page: str, results: dict[str, Figures]) -> str:
    lines = []
    headings: list[str] = []
    for line in page.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if line.startswith("| Case |"):
            headings = cells
        elif re.match(r"\| `(near/)?[cg]pu/", line):
            case = results[cells[0].strip("`")]
            cells = [COLUMNS[h](case) if c and h in COLUMNS else c for h, c in zip(headings, cells, strict=True)]
            line = "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)
        lines.append(line + "\n")
    return "".join(lines)


def chart(results: dict[str, Figures]) -> str:
    left, limit, top, pitch, bar = 210, 480, 62, 34, 12
    ours, theirs, bottom = "#0b62c4", "#a3a9b1", top + pitch * len(CHARTED)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

    def rectangle(x: float, y: float, width: float, colour: str) -> str:
        return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{bar}" fill="{colour}"/>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {bottom + 8}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(left, 20, "Share of the memory limit, and Gable's speed over the vendor's"),
        rectangle(left, 34, bar, ours) + text(left + 18, 45, "Gable"),
        rectangle(left + 80, 34, bar, theirs) + text(left + 98, 45, "cuBLAS, cuSPARSE or cuSOLVER"),
        f'<path d="M{left + limit} 50V{bottom}" stroke="black" stroke-dasharray="3"/>',
        text(left + limit, 45, "a plain copy", "middle"),
    ]
    for row, (name, label) in enumerate(CHARTED.items()):
        y, share, speedup = top + row * pitch, results[name]["share"], results[name]["speedup"]
        parts += [
            text(left - 10, y + bar + 5, label, "end"),
            rectangle(left, y, share * limit, ours),
            rectangle(left, y + bar + 1, share / speedup * limit, theirs),
            text(772, y + bar + 5, ratio(speedup), "end"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="files from gable-bench --benchmark_out")
    page_path = DOCS / "performance.md"
    try:
        results = read_medians(parser.parse_args().results)
        page, picture = with_figures(page_path.read_text(encoding="utf-8"), results), chart(results)
    except KeyError as missing:
        sys.exit(f"publish_figures: the results lack {missing}")
    except (OSError, ValueError) as error:
        sys.exit(f"publish_figures: {error}")
    page_path.write_text(page, encoding="utf-8")
    (DOCS / "speed.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
