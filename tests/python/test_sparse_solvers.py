"""Sparse factorizations, solves and eigenpairs, beside SciPy's."""

import gable
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg
from checks import FIELDS, close


def scattered(sample, shape, dtype="float64", share=0.1):
    return sp.csr_array(sample(shape, dtype) * (abs(sample(shape)) < share))


def definite(sample, n, dtype="float64"):
    half = scattered(sample, (n, n), dtype)
    return sp.csr_array(half + half.conj().T + 20 * sp.eye_array(n), dtype=dtype)


@pytest.mark.parametrize("dtype", FIELDS)
def test_factors_solve_and_give_determinants(device, put, sample, dtype):
    a, b = definite(sample, 90, dtype), sample((90, 2), dtype)
    other = a[::-1] + sp.eye_array(90, dtype=dtype)
    for factor, host in ((gable.cholesky, a), (gable.lu, other)):
        matrix = gable.CsrMatrix(host).to(device)
        factors = factor(2 * matrix)
        factors.refactor(matrix)
        x, (sign, size) = np.linalg.solve(host.toarray(), b), np.linalg.slogdet(host.toarray())
        close(factors.solve(put(b)), x, 32)
        close(gable.solve(matrix, put(b[:, 0])), x[:, 0], 32)
        close(factors.log_determinant(), size, 32)
        close(factors.determinant_sign(), sign, 256)
    upper = gable.solve(gable.CsrMatrix(a).to(device), put(b), triangle="upper")
    close(upper, np.linalg.solve(np.triu(a.toarray()), b), 32)


def test_no_small_matrix_makes_superlu_print_or_err(capfd):
    random, singular = np.random.default_rng(0), 0
    for n in random.integers(1, 25, 1500):
        dense = random.integers(-1, 2, (n, n)) * (random.random((n, n)) < random.random())
        if np.linalg.matrix_rank(dense) < n:
            singular += 1
            with pytest.raises(np.linalg.LinAlgError, match="singular"):
                gable.lu(sp.csr_array(dense))
        else:
            close(gable.solve(sp.csr_array(dense), dense.sum(axis=1)), np.ones(n), 1e6)
    assert 300 < singular < 1200
    assert capfd.readouterr() == ("", "")


def test_least_squares_fits_tall_and_wide_matrices(device, put, sample):
    a = scattered(sample, (200, 30), "complex128", 0.3)
    for host in (a, a.T):
        matrix, b = gable.CsrMatrix(host).to(device), sample(host.shape[0])
        close(gable.least_squares(matrix, put(b), max_iterations=200), np.linalg.lstsq(host.toarray(), b)[0], 1e4)
    with pytest.raises(np.linalg.LinAlgError, match="LSMR"):
        gable.least_squares(matrix, put(b), max_iterations=1)


def test_eigsh_takes_a_mass_and_a_shift(device, sample):
    a, mass = definite(sample, 300) - 19 * sp.eye_array(300), definite(sample, 300)
    exact = scipy.linalg.eigvalsh(a.toarray(), mass.toarray())
    nearest = np.sort(exact[np.argsort(abs(exact - 0.1))[:4]])
    matrix, masses = gable.CsrMatrix(a).to(device), gable.CsrMatrix(mass).to(device)
    for options, expected in (({"which": "smallest"}, exact[:4]), ({}, exact[-4:]), ({"shift": 0.1}, nearest)):
        values, vectors = gable.eigsh(matrix, 4, mass=masses, **options)
        close(values, expected, 1e3)
        close(matrix @ vectors, mass @ np.asarray(vectors) * expected, 1e8)


def test_svds_and_eigsh_take_scipys_operators(sample):
    a = sample((80, 200), "complex128")
    exact = np.linalg.svdvals(a)[:3]
    for given in (a, sp.coo_array(a), scipy.sparse.linalg.aslinearoperator(a)):
        u, s, vh = gable.svds(given, 3)
        close(s, exact, 64)
        close(u * s, a @ np.asarray(vh).conj().T, 1e7)  # the vectors converge to about √ε
    close(gable.eigsh(scipy.sparse.linalg.aslinearoperator(a @ a.conj().T), 3)[0], exact[::-1] ** 2, 64)
    with pytest.raises(TypeError, match="no shape"):
        gable.eigsh(lambda x: x, 1)
