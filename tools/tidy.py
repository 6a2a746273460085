"""tidy.py BUILD [FOLDER...] runs clang-tidy on the C++ that BUILD compiles.

clang-tidy spends most of its time inside the standard library, GoogleTest and CUDA's headers, anew for each unit. So
the build's units, of one folder each, are joined into a few large ones.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy"]

# clang 19 cannot read CUDA 13's headers as CUDA. The others are the kernels' text, and nanobind's own source.
SKIPPED = r"\.cu$|/embedded_files\.cpp$|/site-packages/"

# A folder joins the first group that matches it, or is checked alone.
GROUPS = {
    "tests": r"tests/(?!emulator|fuzz|package)|.*/tests/docs",
    "programs": r"cli|src/distributed|examples|bench/(?!eigen)|tests/(fuzz|package)",
    "library": r"src/(?!gpu/hip)|tests/emulator$",
}


@dataclass
class Unit:
    path: Path
    folder: str
    options: list[tuple[str, ...]]
    joins: bool


def read_unit(entry: dict[str, str]) -> Unit:
    path = Path(entry["file"])
    joins = path.suffix == ".cxx"
    source = Path(re.findall(r'#include "(.*)"', path.read_text())[0]) if joins else path
    words = shlex.split(entry["command"])
    options: list[tuple[str, ...]] = [(word,) for word in words if word.startswith(("-I", "-D", "-std=", "-march="))]
    options += [(word, folder) for word, folder in pairwise(words) if word == "-isystem"]
    return Unit(path, os.path.relpath(source.parent, ROOT), options, joins)


def group_of(unit: Unit) -> str:
    groups = (name for name, pattern in GROUPS.items() if unit.joins and re.match(pattern, unit.folder))
    return next(groups, str(unit.path))


def headers_of(suites: list[Unit]) -> list[str]:
    """What suites include from outside their folders. It must be read before their namespace is renamed."""
    texts = [file.read_text() for unit in suites for file in sorted((ROOT / unit.folder).glob("*.?pp"))]
    return list(dict.fromkeys(re.findall(r'^#include (?:<.*>|"support/.*")', "\n".join(texts), re.MULTILINE)))


def join(units: list[Unit], path: Path) -> None:
    """Writes a file that includes the units. Each gets entry points of its own, and each suite a namespace."""
    suites = [unit for unit in units if path.stem == "tests" and unit.folder != "tests/support"]
    lines = headers_of(suites)
    for number, unit in enumerate(units):
        names = {name: f"{name}_{number}" for name in ("main", "gable_plugin")}
        if unit in suites:
            names["test"] = f"test::suite_{number}"
            lines.append(f"namespace gable::test::suite_{number} {{ using namespace gable::test; }}")
        lines += [f"#define {name} {own}" for name, own in names.items()]
        lines += [f'#include "{unit.path}"'] + [f"#undef {name}" for name in names]
    path.write_text("\n".join(lines) + "\n")


def check(units: list[Unit], joined: Path) -> bool:
    if len(units) > 1:
        join(units, joined)
    options = [word for option in dict.fromkeys(o for unit in units for o in unit.options) for word in option]
    # The check for parameters that are copied takes a quarter of the time, and matters only in the library.
    checks = "--checks=-bugprone-suspicious-include"
    checks += "" if units[0].folder.startswith("src") else ",-performance-unnecessary-value-param"
    command = [*TIDY, checks, str(joined if len(units) > 1 else units[0].path), "--", "-w", *options]
    start = time.monotonic()
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    name = joined.stem if len(units) > 1 else units[0].folder

    clash = re.search(r".*\[clang-diagnostic-error\]", run.stdout)
    if clash and len(units) > 1:
        print(f"{name}: these folders do not compile as one, so each is checked alone: {clash[0]}", flush=True)
        verdicts = [check([unit], joined) for unit in units]
        return all(verdicts)
    print(f"{name}: {time.monotonic() - start:.0f} s\n{run.stdout if run.returncode else ''}", end="", flush=True)
    return run.returncode == 0


def main(build: Path, folders: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    units = [read_unit(entry) for entry in entries if not re.search(SKIPPED, entry["file"])]
    groups: dict[str, list[Unit]] = {name: [] for name in GROUPS}
    for unit in sorted(units, key=lambda unit: unit.folder):
        if not folders or any(Path(unit.folder).is_relative_to(folder) for folder in folders):
            groups.setdefault(group_of(unit), []).append(unit)

    with ThreadPoolExecutor(int(os.environ.get("GABLE_LINT_JOBS", len(os.sched_getaffinity(0))))) as pool:
        results = [pool.submit(check, units, build / f"{name}.cxx") for name, units in groups.items() if units]
    return 0 if all(result.result() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
