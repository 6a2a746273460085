#!/usr/bin/env python3
"""Write gable-bench's results into the tables of docs/performance.md, and draw the README's chart.

A table's row names its case in its first cell. Each of its cells that is not empty and whose heading is known gets the
median over the runs. A table comes from one machine, so the results must hold all of its cases, or none.
"""

import argparse
import json
import math
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path

Figures = dict[str, float]

DOCS = Path(__file__).resolve().parents[1] / "docs"

# For each bar, the case that times the vendor's library and the start of the row that times PyTorch and CuPy. The
# lesser speedup counts. Those two hand a job with no row to the vendor's library.
CHARTED: dict[str, tuple[str | None, str | None]] = {
    "Batched 3×3 SVD": ("gpu/items/svd3", None),
    "QR of 2²²×40": ("gpu/tall/qr40", None),
    "Batched 32×32 SVD": ("gpu/items/svd32", None),
    "Batched 32×32 eigh": ("gpu/items/eigh32", None),
    "Batched 32×32 Cholesky": ("gpu/batched/cholesky32", None),
    "Batched 128×128 LU": ("gpu/items/lu128", None),
    "Conjugate gradients, 32³": ("gpu/cg/small", "Conjugate gradients to 1e-8, 7-point stencil of 32³"),
    "AᵀA of 2²²×40": ("gpu/syrk/tall40", "AᵀA"),
    "Sparse stencil × 8 columns": ("gpu/spmm/stencil7_k8", "7-point stencil of 160³ times 8"),
    "SVD of 4096×4096": ("gpu/large/svd4096", None),
    "Sparse graph × vector": ("gpu/csrmv/graph", None),
    "Batched 4×4 products": (None, "4,194,304 products"),
    "A fused expression": (None, "`tanh(a * b + bias) * a - 0.5 * b`, 8192²"),
    "8192³ product": ("gpu/gemm/square", None),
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


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def table_with_figures(table: str, results: dict[str, Figures]) -> str:
    head, rule, *rows = table.splitlines()
    if not any(cells_of(row)[0].strip("`") in results for row in rows):
        return table
    lines = [head, rule]
    for cells in map(cells_of, rows):
        case = results[cells[0].strip("`")]
        filled = [COLUMNS[h](case) if c and h in COLUMNS else c for h, c in zip(cells_of(head), cells, strict=True)]
        lines.append("|" + "".join(f" {cell} |" if cell else " |" for cell in filled))
    return "\n".join(lines) + "\n"


def with_figures(page: str, results: dict[str, Figures]) -> str:
    return re.sub(r"(?m)^\| Case \|.*\n(\|.*\n)+", lambda table: table_with_figures(table[0], results), page)


def over_best_peer(case: str | None, job: str | None, results: dict[str, Figures], page: str) -> float:
    speedups = [results[case]["speedup"]] if case else []
    if job:
        row = re.search(rf"^\| {re.escape(job)}.* ([\d.]+)× \|$", page, re.MULTILINE)
        if row is None:
            raise ValueError(f"performance.md has no row that starts with {job}")
        speedups.append(float(row[1]))
    return min(speedups)


def chart(results: dict[str, Figures], page: str) -> str:
    left, decade, top, pitch = 260, 125, 56, 24
    bottom = top + pitch * len(CHARTED)

    def text(x: float, y: float, words: str, anchor: str) -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {bottom + 8}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(390, 20, "Gable's speed over the best of NVIDIA's libraries, PyTorch, torch.compile and CuPy", "middle"),
    ]
    for power in range(4):
        x = left + power * decade
        parts += [f'<path d="M{x} 50V{bottom}" stroke="#a3a9b1"/>', text(x, 45, f"{10**power}×", "middle")]
    bars = sorted(
        ((over_best_peer(*sources, results, page), label) for label, sources in CHARTED.items()), reverse=True
    )
    for row, (speedup, label) in enumerate(bars):
        y, length = top + row * pitch, decade * math.log10(speedup)
        parts += [
            text(left - 30, y + 12, label, "end"),
            f'<rect x="{left + min(length, 0):.1f}" y="{y}" width="{abs(length):.1f}" height="14" fill="#0b62c4"/>',
            text(left + max(length, 0) + 6, y + 12, ratio(speedup), "start"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="files from gable-bench --benchmark_out")
    page_path = DOCS / "performance.md"
    try:
        results = read_medians(parser.parse_args().results)
        page = with_figures(page_path.read_text(encoding="utf-8"), results)
        picture = chart(results, page)
    except KeyError as missing:
        sys.exit(f"publish_figures: the results lack {missing}")
    except (OSError, ValueError) as error:
        sys.exit(f"publish_figures: {error}")
    page_path.write_text(page, encoding="utf-8")
    (DOCS / "speed.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
