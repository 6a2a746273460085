import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal


def sample(rng, field, symmetry="general", shape=(12, 12)):
    a = rng.integers(-9, 9, shape) if field == "integer" else rng.standard_normal(shape)
    if field == "complex":
        a = a + 1j * rng.standard_normal(shape)
    a = a * (rng.random(shape) < 0.3)
    if symmetry != "general":
        a = a + {"symmetric": a.T, "skew-symmetric": -a.T, "hermitian": a.conj().T}[symmetry]
    return (a != 0).astype(float) if field == "pattern" else a


KINDS = [
    (layout, field, symmetry)
    for layout in ("coordinate", "array")
    for field in ("real", "integer", "complex", "pattern")
    for symmetry in ("general", "symmetric", "skew-symmetric", "hermitian")
    if (field == "complex" or symmetry != "hermitian")
    and (field != "pattern" or (layout == "coordinate" and symmetry != "skew-symmetric"))
]


@pytest.mark.parametrize(("layout", "field", "symmetry"), KINDS)
def test_matrix_market_goes_both_ways(gable, rng, layout, field, symmetry):
    a = sample(rng, field, symmetry, (9, 14) if symmetry == "general" else (12, 12))
    sparse = layout == "coordinate"
    scipy.io.mmwrite("a.mtx", scipy.sparse.coo_matrix(a) if sparse else a, field=field, symmetry=symmetry)
    assert scipy.io.mminfo("a.mtx")[3:] == (layout, field, symmetry)
    assert_array_equal(gable.load("a.mtx"), a)
    gable("convert", "a.mtx", "b.mtx.gz")
    copy = scipy.io.mmread("b.mtx.gz")
    assert_array_equal(copy.toarray() if sparse else copy, a)


def test_a_large_shuffled_file_with_duplicates(gable, rng):
    count = 400_000
    a = scipy.sparse.coo_matrix(
        (rng.integers(1, 99, count) / 4, (rng.zipf(1.3, count) % 5000, rng.integers(0, 3000, count)))
    )
    scipy.io.mmwrite("a.mtx", a)
    gable("convert", "a.mtx", "a.npz")
    copy, expected = scipy.sparse.load_npz("a.npz"), a.tocsr()
    for part in ("indptr", "indices", "data"):
        assert_array_equal(getattr(copy, part), getattr(expected, part))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "f8", "c16"])
def test_sparse_archives_go_both_ways(gable, rng, layout, dtype):
    a = sample(rng, "complex" if dtype == "c16" else "integer", shape=(8, 15)).astype(dtype)
    kind = scipy.sparse.csr_array if dtype == "f8" else scipy.sparse.csr_matrix
    scipy.sparse.save_npz("a.npz", kind(a).tobsr((2, 3)) if layout == "bsr" else kind(a).asformat(layout))
    gable("convert", "a.npz", "b.npz")
    copy = scipy.sparse.load_npz("b.npz")
    copy.check_format(full_check=True)
    assert copy.dtype == ("f8" if dtype in ("?", "i2") else dtype)
    assert_array_equal(copy.toarray(), a)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": [0, 2]}, "out of range"),
        ({"indptr": [0, 3, 2]}, "indptr[1]"),
        ({"indptr": [0, 2]}, "'indptr' has 2"),
    ],
)
def test_refuses_a_malformed_sparse_archive(gable, change, cause):
    arrays = {"format": b"csr", "shape": [2, 2], "data": [1.0, 2.0], "indices": [0, 1], "indptr": [0, 1, 2]}
    np.savez("a.npz", **{**arrays, **change})
    assert cause in gable.refusal("info", "a.npz")
