"""All of `gable info`, from start to exit, against the peer's one call in a process that is as fresh."""

import os
import statistics
import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.io
import scipy.sparse

pytestmark = pytest.mark.skipif("GABLE_TIME_FILES" not in os.environ, reason="timings need GABLE_TIME_FILES=1")


def median_seconds(gable, path, reader):
    script = (
        f"import time, numpy, scipy.io; t = time.perf_counter(); a = {reader}({path!r}); print(time.perf_counter() - t)"
    )
    ours, theirs = [], []
    for _ in range(5):
        start = time.perf_counter()
        gable("info", path)
        ours.append(time.perf_counter() - start)
        theirs.append(float(subprocess.check_output([sys.executable, "-c", script])))
    os.remove(path)
    medians = statistics.median(ours), statistics.median(theirs)
    print(f"\n{path}: gable info {medians[0]:.2f} s, {reader} {medians[1]:.2f} s")
    return medians


@pytest.mark.parametrize("order", ["rows", "columns", "shuffled"])
def test_matrix_market_is_as_fast_as_scipy(gable, rng, order):
    size, count = 10**6, 10**7
    a = scipy.sparse.coo_matrix((rng.standard_normal(count), rng.integers(0, size, (2, count))), (size, size))
    scipy.io.mmwrite(
        f"{order}.mtx", a if order == "shuffled" else a.asformat("csr" if order == "rows" else "csc").tocoo()
    )
    ours, theirs = median_seconds(gable, f"{order}.mtx", "scipy.io.mmread")
    assert ours <= theirs


def test_npy_is_about_as_fast_as_numpy(gable, rng):
    np.save("dense.npy", rng.random((8192, 8192)))
    ours, theirs = median_seconds(gable, "dense.npy", "numpy.load")
    assert ours <= 2 * theirs, "info also sums the elements and their squares"
