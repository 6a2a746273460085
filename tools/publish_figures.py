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

# The whole jobs, two ties, and the scoreboard's worst case beside a vendor's routine.
CHARTED = {
    "job/heat": "Finite elements: assemble and solve",
    "job/align": "Align 2²⁰ pairs of point sets",
    "job/neighbours": "Exact nearest neighbours",
    "job/modes": "Lowest modes of a cube",
    "job/regression": "Ill-conditioned regression",
    "job/kmeans": "k-means",
    "job/pca": "Principal components",
    "job/gaussian": "Gaussian log-likelihoods",
    "gpu/gemm/square": "One 8192³ product",
    "gpu/large/eigh4096": "eigh of one 4096×4096",
    "gpu/select/sort": "Sorting 2²⁶ keys",
}


def duration(microseconds: float) -> str:
    if microseconds >= 999_500:
        return f"{microseconds / 1e6:.3g} s"
    return f"{microseconds / 1000:.3g} ms" if microseconds >= 999.5 else f"{microseconds:.3g} µs"


def ratio(speedup: float) -> str:
    return f"{speedup:.2f}×" if speedup < 10 else f"{speedup:.0f}×"


COLUMNS: dict[str, Callable[[Figures], str]] = {
    "Time": lambda case: duration(case["real_time"]),
    "Peer's time": lambda case: duration(case["peer_time"]),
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


def bars_of(results: dict[str, Figures]) -> list[tuple[float, str]]:
    bars = [(results[case]["speedup"], label) for case, label in CHARTED.items()]
    drawn = [figures["speedup"] for case, figures in results.items() if case.startswith("random/")]
    if not drawn:
        raise ValueError("the results lack the sweep of random shapes")
    return sorted([*bars, (min(drawn), f"The worst of {len(drawn)} random shapes")], reverse=True)


def chart(bars: list[tuple[float, str]]) -> str:
    left, decade, top, pitch = 300, 220, 56, 24
    bottom = top + pitch * len(bars)

    def text(x: float, y: float, words: str, anchor: str) -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {bottom + 8}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(390, 20, "Gable's speed over the best of NVIDIA's libraries, PyTorch, torch.compile and CuPy", "middle"),
    ]
    for power in range(3):
        x = left + power * decade
        parts += [f'<path d="M{x} 50V{bottom}" stroke="#a3a9b1"/>', text(x, 45, f"{10**power}×", "middle")]
    for row, (speedup, label) in enumerate(bars):
        y, length = top + row * pitch, decade * math.log10(speedup)
        colour = "#0b62c4" if speedup >= 1 else "#c4420b"
        parts += [
            text(left - 45, y + 12, label, "end"),
            f'<rect x="{left + min(length, 0):.1f}" y="{y}" width="{abs(length):.1f}" height="14" fill="{colour}"/>',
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
        picture = chart(bars_of(results))
    except KeyError as missing:
        sys.exit(f"publish_figures: the results lack {missing}")
    except (OSError, ValueError) as error:
        sys.exit(f"publish_figures: {error}")
    page_path.write_text(page, encoding="utf-8")
    (DOCS / "speed.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
