import re
from importlib.util import find_spec
from pathlib import Path

import gable
import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "python.md").read_text()


@pytest.mark.parametrize("page", ["python.md", "tour.md", "../README.md"])
def test_the_manuals_code_runs(page, device, tmp_path, monkeypatch):
    """A page's blocks are one program. Those that use PyTorch run only where it has a GPU."""
    monkeypatch.chdir(tmp_path)
    names = {}
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        if "torch" not in block or (device.startswith("cuda") and find_spec("torch")):
            exec(block, names)  # noqa: S102


def test_the_manual_names_everything_public():
    assert [name for name in gable.__all__ if not re.search(rf"[`.]{name}\b", PAGE)] == []
