"""Multigrid on matrices that other tools assemble, and preconditioners as objects."""

import importlib
import os
from pathlib import Path

import gable
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg
from checks import close

KINDS = "triangles tetrahedra quadratic_triangles anisotropy jumps penalty_rows identity_rows convection elasticity"


def plane(n):
    line = sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n))
    return sp.csr_array(sp.kronsum(line, line))


@pytest.mark.parametrize("kind", KINDS.split())
def test_multigrid_takes_no_more_iterations_than_pyamg_and_a_half(device, kind, monkeypatch):
    pytest.importorskip("pyamg"), pytest.importorskip("skfem")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench" / "python")
    problem = getattr(importlib.import_module("sparse_problems"), kind)(4000)
    compare = importlib.import_module("multigrid")
    theirs = compare.by_pyamg(problem)[0]
    assert int(compare.by_gable(problem, device)[0]) <= (30 if theirs == "fails" else 1.5 * int(theirs))


@pytest.mark.parametrize(("name", "most"), [("1138_bus.mtx", 20), ("bcsstk16.mtx.gz", 50), ("ca-GrQc.mtx", 20)])
def test_multigrid_solves_public_matrices(device, put, sample, name, most):
    path = Path(os.environ.get("GABLE_TEST_DATA", "")) / "mtx" / name
    if not path.exists():
        pytest.skip(f"{name} is not in the folder that GABLE_TEST_DATA names")
    a = sp.csr_array(scipy.io.mmread(path)) * 1.0
    a = sp.csr_array(sp.csgraph.laplacian(a)) if name.startswith("ca-") else a
    b = a @ sample(a.shape[0])
    x, report = gable.cg(gable.CsrMatrix(a).to(device), put(b), preconditioner="multigrid", max_iterations=most)
    assert report
    assert np.linalg.norm(b - a @ np.asarray(x)) <= 1.01e-8 * np.linalg.norm(b)


@pytest.mark.parametrize("make", [gable.multigrid, gable.incomplete_lu, gable.incomplete_cholesky])
@pytest.mark.parametrize("solver", [gable.cg, gable.minres, gable.gmres])
def test_an_object_serves_several_sides_and_new_values(device, put, sample, make, solver):
    a, b = gable.CsrMatrix(plane(20)).to(device), sample((400, 2))
    m = make(3 * a)
    m.update(a)
    x, report = solver(a, put(b), preconditioner=m, tolerance=1e-12)
    assert report.iterations < 0.6 * solver(a, put(b), tolerance=1e-12)[1].iterations
    close(x, np.linalg.solve(plane(20).toarray(), b), 1e6)
    close(m @ put(1j * b), 1j * np.asarray(m(put(b))))
    assert (m.shape, m.dtype, m.device) == (a.shape, a.dtype, device)
    assert "400x400" in repr(m)


def test_an_object_of_another_type_and_scipys_solvers_fit(sample):
    a, b = plane(20), sample(400)
    m = gable.multigrid(a.astype("float32"))
    assert m.levels[0] == (400, a.nnz)
    assert gable.gmres(a, b, preconditioner=m, max_iterations=30)[1]
    assert scipy.sparse.linalg.cg(a, b, M=m, maxiter=12)[1] == 0


def test_an_object_in_use_takes_no_new_values(sample):
    a = plane(20)
    m = gable.incomplete_lu(a)
    with pytest.raises(ValueError, match="another call"):
        gable.cg(a, sample(400), preconditioner=m, callback=lambda *_: m.update(a))
    with pytest.raises(ValueError, match="pattern"):
        m.update(sp.eye_array(400))
    assert (m.shift, m.factors.nnz) == (0, a.nnz)


def test_a_product_refills_its_pattern(device):
    a = gable.CsrMatrix(plane(5)).to(device)
    c = a @ a
    old = c.data + 0
    assert gable.matmul(a, 2 * a, out=c) is c
    close(c.data, 2 * np.asarray(old))
    with pytest.raises(ValueError, match="pattern"):
        gable.matmul(a, a, out=a)
