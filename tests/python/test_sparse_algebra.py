"""Arithmetic, indexing and assembly of sparse matrices, beside SciPy's arrays."""

import gable
import numpy as np
import pytest
import scipy.sparse as sp
from checks import close, same

OPERATIONS = [
    "a + b", "a - b.T.T", "-a", "abs(a)", "3 * a", "a * 0.5", "a / 2", "a**2", "a * b", "a.multiply(b)", "a.conj()",
    "a * d", "a * d[0]", "a * d[:, :1]", "d * a", "a + d", "d - a", "sum([a, b])", "a.diagonal()", "a.sum()",
    "a.sum(axis=0)", "a.T.sum(axis=-1)", "a.mean(axis=1)", "a[2:5]", "a[::-2]", "a[[4, -1, 4]]", "a[:, 1:4]",
    "a.T[1:3, [5, 0]]", "a[np.arange(6) % 2 == 0]", "a[np.ix_([3, 1], [6, 6, 0])]", "a[-2, 3]", "a[:0]",
]  # fmt: skip


def dense(x):
    return x.to_dense() if isinstance(x, gable.CsrMatrix) else x.toarray() if sp.issparse(x) else x


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_gives_what_scipy_does(device, put, sample, dtype, operation):
    a, b = (sp.csr_array(sample((6, 7), dtype) * (sample((6, 7)) > 0)) for _ in "ab")
    d = sample((6, 7), dtype)
    expected = eval(operation, {"a": a, "b": b, "d": d, "np": np})
    ours = {"a": gable.CsrMatrix(a).to(device), "b": gable.CsrMatrix(b).to(device), "d": put(d), "np": np}
    found = eval(operation, ours)
    assert isinstance(found, gable.CsrMatrix) == sp.issparse(expected)
    np.testing.assert_allclose(np.asarray(dense(found)), dense(expected), rtol=1e-6, atol=1e-6)
    assert found.dtype.kind == expected.dtype.kind


@pytest.mark.parametrize(
    ("operation", "error"),
    [("a + 1", TypeError), ("a[6]", IndexError), ("a[[1], [2]]", IndexError), ("a[:, [0.5]]", IndexError),
     ("a * np.ones(6)", ValueError), ("a + a.T", ValueError), ("a**0", ValueError), ("(a * 2**60) + a", OverflowError)],
)  # fmt: skip
def test_what_has_no_sparse_answer_is_refused(operation, error):
    with pytest.raises(error):
        eval(operation, {"a": gable.CsrMatrix(np.eye(6, 7, dtype="int64")), "np": np})


def test_parts_and_products(device, put, sample):
    host = sp.csr_array(sample((6, 7)) * (sample((6, 7)) > 0))
    a, left, right = gable.CsrMatrix(host).to(device), sample((6, 3)), sample((3, 7))
    same(gable.kron(a, a.T).to_dense(), sp.kron(host, host.T).toarray())
    same(gable.submatrix(a, [5, 0], [2]).to_dense(), host[np.ix_([5, 0], [2])].toarray())
    assert gable.pruned(a, 1).nnz == np.sum(abs(host.data) > 1)
    close(gable.sampled_matmul(a, put(left), put(right)).to_dense(), left @ right * (host.toarray() != 0))


def test_a_bar_is_assembled_and_held_at_its_ends(device, put):
    ends = np.arange(10)[:, None] + [0, 1]
    plan = gable.Assembly((11, 11), ends[:, :, None].repeat(2, 2), ends[:, None].repeat(2, 1), device=device)
    elements = put(np.tile([[1.0, -1], [-1, 1]], (10, 1, 1)))
    k, b = plan.assemble(0 * elements), put(np.zeros(11))
    assert plan.assemble(elements, k) is k
    gable.constrain(k, [0, 10], [1, 2], b)
    close(gable.cholesky(k).solve(b), np.linspace(1, 2, 11), 32)
    assert k.nnz == 31
