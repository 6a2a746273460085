"""Decompositions of stacks, against NumPy and SciPy."""

import gable
import numpy as np
import pytest
import scipy.linalg

STACKS = [(), (5,), (2, 3), (0,)]


def host(a):
    return a.to("cpu").__array__()


def adjoint(a):
    return np.swapaxes(a, -1, -2).conj()


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize(("n", "dtype"), [(3, "float64"), (14, "complex128")])
def test_eigh(put, sample, stack, n, dtype):
    a = sample((*stack, n, n), dtype)
    a = a + adjoint(a)
    values, vectors = map(host, gable.eigh(put(a)))
    assert_close(values, np.linalg.eigvalsh(a))
    assert_close(a @ vectors, vectors * values[..., None, :])
    assert_close(host(gable.eigvalsh(put(a))), values)


def test_one_mass_matrix_serves_a_stack(put, sample):
    a, b = sample((2, 3, 4, 4)), np.diag([1.0, 2, 3, 4])
    values = host(gable.eigvalsh(put(a), put(b)))
    assert_close(values[1, 2], scipy.linalg.eigh(a[1, 2], b, eigvals_only=True))


@pytest.mark.parametrize("stack", STACKS)
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(("m", "n", "dtype"), [(5, 3, "float64"), (14, 17, "complex128")])
def test_svd_and_qr(put, sample, stack, full, m, n, dtype):
    a, k = sample((*stack, m, n), dtype), min(m, n)
    u, s, vh = map(host, gable.svd(put(a), full_matrices=full))
    expected = np.linalg.svd(a, full_matrices=full)
    assert (u.shape, vh.shape) == (expected[0].shape, expected[2].shape)
    assert_close(s, expected[1])
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    assert_close(host(gable.svdvals(put(a))), s)

    mode = "complete" if full else "reduced"
    q, r = map(host, gable.qr(put(a), mode))
    assert_close(abs(r), abs(np.linalg.qr(a, mode)[1]))
    assert_close(q @ r, a)
    assert_close(host(gable.qr(put(a), mode="r")), r[..., :k, :])


@pytest.mark.parametrize(("of_a", "of_b"), [((2, 3), (2, 3, 7, 2)), ((4,), (7,)), ((), (4, 7, 2)), ((2, 1), (3, 7, 1))])
def test_least_squares_broadcasts_as_solve_does(put, sample, of_a, of_b):
    a, b = sample((*of_a, 7, 3)), sample(of_b)
    assert_close(host(gable.least_squares(put(a), put(b))), np.linalg.pinv(a) @ b)


@pytest.mark.parametrize("stack", STACKS)
def test_det(put, sample, stack):
    a = sample((*stack, 4, 4))
    assert_close(host(gable.det(put(a))), np.asarray(np.linalg.det(a)))


@pytest.mark.parametrize("name", ["qr", "eigh", "eigvalsh", "svd", "svdvals", "least_squares"])
def test_a_bad_item_is_named_or_marked(put, sample, name):
    a = sample((2, 3, 3, 3))
    a[1, 1, 2, 0] = np.nan
    operands = [put(a), put(np.ones(3))] if name == "least_squares" else [put(a)]
    with pytest.raises(np.linalg.LinAlgError, match="item 4"):
        getattr(gable, name)(*operands)
    assert host(getattr(gable, name)(*operands, check=False)[-1]).tolist() == [[0, 0, 0], [0, 2, 0]]


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="reduced"):
        gable.qr(np.eye(2), "raw")
