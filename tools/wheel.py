"""wheel.py FOLDER builds a manylinux wheel for this Python into FOLDER, with Gable's CPU libraries and their licences.

It needs the packages of requirements-wheel.txt, on Debian or Ubuntu. The wheel runs where glibc is no older than here.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIMIT_BYTES = 60_000_000
# The plug-ins find these in pip's nvidia-* wheels or in a toolkit.
GPU_LIBRARIES = ["libcu*", "libnv*", "libamdhip*", "libhiprtc*"]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def tool(name: str, *arguments: str | Path) -> str:
    return run(sys.executable, "-m", name, *arguments)


def unpacked(wheel: Path, folder: Path) -> Path:
    tool("wheel", "unpack", "--dest", folder, wheel)
    return next(folder.iterdir())


def keep_search_paths(plain: Path, repaired: Path) -> None:
    """auditwheel drops the folders that lie outside the wheel."""
    for plugin in plain.glob("gable/lib/libgable-*.so"):
        new = repaired / plugin.relative_to(plain)
        folders = [each for file in (new, plugin) for each in run("patchelf", "--print-rpath", file).split(":")]
        wanted = [each for each in dict.fromkeys(folders) if each and not each.startswith("/usr/lib/")]
        run("patchelf", "--force-rpath", "--set-rpath", ":".join(wanted), new)


def add_licences(plain: Path, repaired: Path) -> None:
    """For each bundled library, its package's notice and the common licences that this refers to."""
    found = dict(re.findall(r"(\S+) => (/\S+)", run("ldd", *plain.glob("gable/lib/*.so*"))))
    files = {Path(path).resolve().name: Path(path).resolve() for path in found.values()}
    licences = next(repaired.glob("*.dist-info")) / "licenses"
    for library in (repaired / "gable.libs").iterdir():
        source = files[re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)]
        package = run("dpkg", "--search", f"*{str(source).removeprefix('/usr')}").partition(":")[0]
        notice = Path(f"/usr/share/doc/{package}/copyright")
        version = run("dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", package)
        text = notice.read_text(encoding="utf-8", errors="replace")
        (licences / package).write_text(f"Built from the distribution's source package {version}.\n\n{text}", "utf-8")
        for name in set(re.findall(r"common-licenses/([\w.-]*\w)", text)):
            if (common := Path("/usr/share/common-licenses", name)).exists():
                shutil.copy(common, licences)


def main(output: Path) -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tool(
            "pip",
            "wheel",
            "--quiet",
            "--no-deps",
            "--no-build-isolation",
            "-Cbuild-dir=build-wheel",
            "-w",
            scratch,
            ROOT,
        )
        wheel = next(scratch.glob("*.whl"))
        excluded = [word for pattern in GPU_LIBRARIES for word in ("--exclude", pattern)]
        tool("auditwheel", "repair", *excluded, "--wheel-dir", scratch / "bundled", wheel)
        bundled = next(scratch.glob("bundled/*.whl"))
        plain, repaired = unpacked(wheel, scratch / "plain"), unpacked(bundled, scratch / "repaired")
        keep_search_paths(plain, repaired)
        add_licences(plain, repaired)
        output.mkdir(parents=True, exist_ok=True)
        tool("wheel", "pack", "--dest-dir", output, repaired)
    size = (output / bundled.name).stat().st_size
    print(f"{output / bundled.name}: {size / 1e6:.1f} MB")
    if size >= LIMIT_BYTES:
        sys.exit(f"wheel: it must stay under {LIMIT_BYTES // 10**6} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
