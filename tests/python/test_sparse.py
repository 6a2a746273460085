import copy
import itertools
import pickle
import signal
import threading
import time

import gable
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from checks import close, penalty_laplacian, product, same


@pytest.fixture
def scattered(sample):
    return lambda shape, dtype="float64": sample(shape, dtype) * (sample(shape) > 0.8)


def chain(n):
    """The 1-D Laplacian, which takes about n iterations."""
    return sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n), format="csr")


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array, sp.coo_array, sp.lil_array, sp.csr_matrix])
def test_scipys_matrices_go_both_ways(scattered, device, kind):
    dense = scattered((7, 5))
    matrix = gable.CsrMatrix(kind(dense)).to(device)
    assert repr(matrix) == f"CsrMatrix(shape=(7, 5), nnz={np.count_nonzero(dense)}, dtype=float64, device='{device}')"
    same(pickle.loads(pickle.dumps(matrix)).to_dense(), dense)
    same(matrix.T.indices, sp.csr_array(dense.T).indices)
    same(matrix.astype("float32").to_dense(), dense.astype("float32"))
    back = matrix.T.to_scipy()
    assert isinstance(back, sp.csr_array)
    np.testing.assert_array_equal(back.toarray(), dense.T)


def test_a_sorted_matrix_is_shared_and_kept_alive():
    theirs = sp.csr_array(np.array([[1.0, 0], [2, 3]]))
    matrix = gable.CsrMatrix(theirs)
    same(matrix.T @ np.ones(2), [3.0, 3.0])
    theirs.data *= 2
    matrix.data[0] = 10
    assert theirs[0, 0] == 10
    assert np.shares_memory(matrix.indices, theirs.indices)
    del theirs
    same(matrix.T @ np.ones(2), [14.0, 6.0])


def test_unsorted_entries_and_duplicates_are_summed(put):
    expected = [[0.0, 3.0], [4.0, 0.0]]
    same(gable.CsrMatrix.from_triplets((2, 2), [1, 0, 0], [0, 1, 1], put([4.0, 1, 2])).to_dense(), expected)
    same(gable.CsrMatrix.from_csr((2, 2), [0, 2, 3], [1, 1, 0], put([1.0, 2, 4])).to_dense(), expected)
    same(gable.CsrMatrix.from_triplets((1, 2), [], [], []).to_dense(), np.zeros((1, 2)))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_sparse_products(put, sample, scattered, dtype):
    a, b, x = scattered((30, 20), dtype), sample((20, 8), dtype), sample(30, dtype)
    matrix = gable.CsrMatrix(put(a))
    close(matrix @ put(b), product(a, b))
    close(matrix.T @ put(x), product(a.T, x))
    close(put(x) @ matrix, product(x, a))
    close((matrix.T @ matrix).to_dense(), product(a.T, a))
    close(gable.matmul(matrix, put(b[:, 0]), out=put(x), beta=1), product(a, b[:, 0]) + x)


def test_sparse_products_promote_as_in_scipy(put, sample, scattered):
    for first, second in itertools.product(["bool", "int32", "float32", "complex64"], ["bool", "int64", "float64"]):
        a, b = scattered((6, 5), first), scattered((5, 6), second)
        close(gable.CsrMatrix(put(a)) @ put(b), a @ b)
        close(put(b) @ gable.CsrMatrix(put(a.T)).T, b @ a)
        close((gable.CsrMatrix(put(a)) @ gable.CsrMatrix(put(b))).to_dense(), a @ b)


def test_a_copy_is_apart(put):
    original = gable.CsrMatrix(put([[1.0, 2.0], [0.0, 3.0]]))
    twins = copy.copy(original), copy.deepcopy(original), copy.copy(original.T).T
    original.data *= 2
    same(original.data, [2.0, 4.0, 6.0])
    for twin in twins:
        same(twin.to_dense(), [[1.0, 2.0], [0.0, 3.0]])


def test_matmul_takes_scipys_own_matrices(sample, scattered):
    a, b = scattered((6, 5)), sample((5, 2))
    close(gable.matmul(sp.csr_array(a), b), a @ b)
    close(b.T @ gable.CsrMatrix(a).T, b.T @ a.T)
    assert isinstance(gable.matmul(sp.csr_array(a), sp.csr_array(a).T), gable.CsrMatrix)


@pytest.mark.parametrize("solver", [gable.cg, gable.bicgstab, gable.gmres])
@pytest.mark.parametrize("kind", ["sparse", "dense", "packed", "function"])
def test_solvers_agree_with_scipy(put, sample, device, solver, kind):
    a, b = chain(25) + sp.eye_array(25), sample(25)
    matrix = gable.CsrMatrix(a).to(device)
    operators = {
        "sparse": matrix,
        "dense": matrix.to_dense(),
        "packed": gable.SymmetricPacked.from_dense(matrix.to_dense()),
        "function": lambda v: matrix @ v,
    }
    x, report = solver(operators[kind], put(b), tolerance=1e-12)
    assert (report.converged, report.reason) == (True, "converged")
    assert report.residual == pytest.approx(np.linalg.norm(b - a @ np.asarray(x)) / np.linalg.norm(b), abs=1e-15)
    np.testing.assert_allclose(x, scipy.sparse.linalg.spsolve(a, b), atol=1e-10)


@pytest.mark.parametrize("solver", [gable.cg, gable.bicgstab, gable.gmres])
def test_solvers_take_complex_systems(put, sample, device, solver):
    a, b = chain(25) + sp.diags_array([1j, 3, -1j], offsets=[-1, 0, 1], shape=(25, 25)), sample(25, "complex128")
    x, _ = solver(gable.CsrMatrix(a).to(device), put(b), tolerance=1e-12, preconditioner=lambda r: r / 5)
    np.testing.assert_allclose(x, scipy.sparse.linalg.spsolve(a, b), atol=1e-10)


def test_solvers_take_scipys_own_matrices_and_operators(sample):
    a, b = chain(20), sample(20)
    for operator in (a, scipy.sparse.linalg.aslinearoperator(a)):
        np.testing.assert_allclose(a @ np.asarray(gable.cg(operator, b)[0]), b, atol=1e-6)


def test_solvers_promote_and_a_report_is_true_only_if_converged(put, device):
    a = gable.CsrMatrix(chain(30)).to(device)
    expected = scipy.sparse.linalg.spsolve(chain(30), np.ones(30))
    for matrix, b in ((a.astype("int32"), [1] * 30), (a.astype("float32"), [1.0] * 30), (a, put(np.ones(30, "f")))):
        x, report = gable.cg(matrix, b, tolerance=1e-12)
        assert report
        close(x, expected, 1e4)
    assert not gable.cg(a, [1] * 30, max_iterations=2)[1]


@pytest.mark.parametrize("solver", [gable.cg, gable.bicgstab, gable.gmres])
def test_a_penalty_does_not_hide_the_other_rows(put, solver):
    a, b = penalty_laplacian()
    for matrix in (put(a), gable.CsrMatrix(put(a))):
        x, report = solver(matrix, put(b), max_iterations=20_000)
        assert report.converged
        np.testing.assert_allclose(x, np.linspace(1, 2, 100), atol=1e-4)


def test_options_reach_the_solver(put, sample, device):
    a, b = gable.CsrMatrix(chain(200)).to(device), put(sample(200))
    exact = gable.cholesky(a.to_dense())
    guess = exact.solve(b)
    assert gable.cg(a, b, guess)[1].iterations == 0
    assert gable.cg(a, b, preconditioner=exact.solve)[1].iterations == 1
    assert gable.cg(a, b, block_size=32)[1].iterations < gable.cg(a, b, preconditioner="none")[1].iterations / 4
    assert gable.gmres(a, b, restart=5, max_iterations=7)[1].iterations == 7
    seen = []
    report = gable.cg(a, b, callback=lambda iterations, residual: seen.append(iterations) or False)[1]
    assert (report.reason, seen) == ("cancelled", [report.iterations])


def test_an_operator_may_keep_its_argument_and_raise(put):
    kept = []

    def failing(v):
        kept.append(v)
        return v if len(kept) < 2 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        gable.cg(failing, put([1.0, 1.0]), put([3.0, 4.0]))
    gable.full(2, 9.0)
    same(kept[0], [3.0, 4.0])


def test_other_threads_run_during_a_solve_and_ctrl_c_stops_it(put, device):
    n = 2_000_000  # about as many iterations, which would take minutes on any device
    a, b = gable.CsrMatrix(chain(n)).to(device), put(np.ones(n))
    gable.cg(a, b, max_iterations=1)
    interrupter = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        interrupter.start()
        gable.cg(a, b)
    signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - start < 10


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a, b: gable.CsrMatrix.from_triplets((2, 2), [2], [0], [1.0]), (ValueError, IndexError), "2"),
        (lambda a, b: gable.CsrMatrix.from_csr((2, 2), [0, 1], [0], [1.0]), ValueError, "3 offsets"),
        (lambda a, b: gable.CsrMatrix.from_triplets((2, 2), [0.5], [0], [1.0]), TypeError, "indices"),
        (lambda a, b: gable.CsrMatrix(b), ValueError, "2 dimensions"),
        (lambda a, b: a.indices.__setitem__(0, 9), ValueError, "read-only"),
        (lambda a, b: a @ b[:2], ValueError, "cannot multiply"),
        (lambda a, b: a @ gable.zeros((2, 3, 3)), ValueError, "cannot multiply"),
        (lambda a, b: gable.inv(a), TypeError, "dense"),
        (lambda a, b: gable.cg(a, b, rtol=1), TypeError, "'rtol', only tolerance"),
        (lambda a, b: gable.cg(a, b, tolerance=-1), ValueError, "tolerance"),
        (lambda a, b: gable.cg(a, b, preconditioner="sor"), ValueError, "'jacobi'"),
        (lambda a, b: gable.cg(a, b[:2]), ValueError, "3x3"),
        (lambda a, b: gable.cg(a, b, b[:2]), ValueError, "2"),
        (lambda a, b: a.astype("int64") @ [2**60, 1, 1], OverflowError, "exact"),
        (lambda a, b: gable.cg(lambda v: v[:1], b), ValueError, r"gave \(1,\)"),
        (lambda a, b: gable.cg(a.to_dense() * [1.0, 2, 3], b), np.linalg.LinAlgError, "not symmetric"),
    ],
)
def test_bad_input_raises_the_usual_error(put, device, call, error, words):
    with pytest.raises(error, match=words):
        call(gable.CsrMatrix(chain(3)).to(device), put(np.ones(3)))
