"""Sparse systems that scikit-fem, PyAMG's gallery and SciPy make. Each takes about the number of its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyamg
import scipy.sparse as sp
import scipy.spatial
import skfem
from skfem.helpers import dot, grad
from skfem.models.elasticity import lame_parameters, linear_elasticity


@dataclass
class Problem:
    matrix: Any
    solver: str = "cg"
    options: dict[str, Any] = field(default_factory=dict)
    """Of `gable.multigrid`."""

    def __post_init__(self) -> None:
        self.matrix = sp.csr_array(self.matrix)
        self.matrix.sum_duplicates()

    def right_side(self) -> Any:
        """Random, and in the range of the matrix even if that is singular."""
        b = np.random.default_rng(1).standard_normal(self.matrix.shape[0])
        return b if abs(self.matrix.sum(axis=1)).max() > 1e-9 else self.matrix @ b


def side(rows: int, dimensions: int) -> int:
    return round(math.pow(rows, 1 / dimensions))


def jittered_mesh(rows: int, dimensions: int) -> Any:
    """Delaunay's triangles or tetrahedra of a grid whose inner points are moved at random."""
    n = side(rows, dimensions)
    points = np.indices((n,) * dimensions).reshape(dimensions, -1).T.astype(float)
    points += np.random.default_rng(0).uniform(-0.3, 0.3, points.shape) * ((points > 0) & (points < n - 1))
    cells = scipy.spatial.Delaunay(points).simplices
    cells = cells[abs(np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]])) > 1e-2]
    return (skfem.MeshTri if dimensions == 2 else skfem.MeshTet)(points.T.copy() / (n - 1), cells.T.copy())


def stiffness(mesh: Any, element: Any, form: Callable[..., Any] = lambda u, v, _: dot(grad(u), grad(v))) -> Any:
    """The matrix with no boundary conditions, and the unknowns on the side x = 0."""
    basis = skfem.Basis(mesh, element)
    return skfem.BilinearForm(form).assemble(basis), basis.get_dofs(lambda x: x[0] < 1e-9).all()


def condensed(a: Any, fixed: Any) -> Any:
    return skfem.condense(a, D=fixed, expand=False)


def poisson(rows: int) -> Problem:
    return Problem(pyamg.gallery.poisson((side(rows, 3),) * 3))


def triangles(rows: int) -> Problem:
    return Problem(condensed(*stiffness(jittered_mesh(rows, 2), skfem.ElementTriP1())))


def tetrahedra(rows: int) -> Problem:
    return Problem(condensed(*stiffness(jittered_mesh(rows, 3), skfem.ElementTetP1())))


def quadratic_triangles(rows: int) -> Problem:
    return Problem(condensed(*stiffness(jittered_mesh(rows // 4, 2), skfem.ElementTriP2())))


def anisotropy(rows: int, angle: float = 0) -> Problem:
    stencil = pyamg.gallery.diffusion_stencil_2d(epsilon=1e-3, theta=angle, type="FE")
    return Problem(pyamg.gallery.stencil_grid(stencil, (side(rows, 2),) * 2))


def jumps(rows: int) -> Problem:
    def form(u: Any, v: Any, w: Any) -> Any:
        square = np.floor(8 * w.x.mean(axis=2, keepdims=True)).sum(axis=0)
        return np.where(square % 2 == 0, 1e6, 1) * dot(grad(u), grad(v))

    return Problem(condensed(*stiffness(jittered_mesh(rows, 2), skfem.ElementTriP1(), form)))


def penalty_rows(rows: int) -> Problem:
    a, fixed = stiffness(jittered_mesh(rows, 2), skfem.ElementTriP1())
    return Problem(skfem.penalize(a, D=fixed, epsilon=1e-20))


def identity_rows(rows: int) -> Problem:
    a, fixed = stiffness(jittered_mesh(rows, 2), skfem.ElementTriP1())
    return Problem(skfem.enforce(a, D=fixed), "gmres")


def no_boundary(rows: int) -> Problem:
    return Problem(stiffness(jittered_mesh(rows, 2), skfem.ElementTriP1())[0])


def power_law_graph(rows: int) -> Problem:
    """Each vertex joins two earlier ones, and prefers the earliest."""
    vertices = np.arange(1, rows).repeat(2)
    earlier = (vertices * np.random.default_rng(0).random(vertices.size) ** 3).astype(int)
    edges = sp.csr_array((np.ones(vertices.size), (vertices, earlier)), shape=(rows, rows))
    return Problem(sp.csgraph.laplacian(edges + edges.T))


def convection(rows: int) -> Problem:
    def form(u: Any, v: Any, w: Any) -> Any:
        return dot(grad(u), grad(v)) + 40 * ((w.x[1] + 0.2) * grad(u)[0] + (0.5 - w.x[0]) * grad(u)[1]) * v

    return Problem(condensed(*stiffness(jittered_mesh(rows, 2), skfem.ElementTriP1(), form)), "gmres")


def elasticity(rows: int) -> Problem:
    """A beam of hexahedra, clamped at one end."""
    n = side(rows // 24, 3)
    mesh = skfem.MeshHex.init_tensor(np.linspace(0, 8, 8 * n), np.linspace(0, 1, n), np.linspace(0, 1, n))
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=2)
    a = linear_elasticity(*lame_parameters(1e9, 0.3)).assemble(basis)
    points = mesh.p.T[mesh.p[0] > 0]
    modes = [np.broadcast_to(axis, points.shape) for axis in np.eye(3)] + [np.cross(axis, points) for axis in np.eye(3)]
    options = {"block_size": 3, "near_null_space": np.stack([mode.ravel() for mode in modes], axis=1)}
    return Problem(condensed(a, basis.get_dofs(lambda x: x[0] == 0).all()), options=options)


PROBLEMS: dict[str, Callable[[int], Problem]] = {
    "7-point Poisson": poisson,
    "Unstructured triangles": triangles,
    "Unstructured tetrahedra": tetrahedra,
    "Quadratic triangles": quadratic_triangles,
    "Anisotropy of 1000": anisotropy,
    "The same, turned by 30°": lambda rows: anisotropy(rows, np.pi / 6),
    "Jumps of 1e6": jumps,
    "Penalty rows": penalty_rows,
    "Identity rows": identity_rows,
    "No boundary (singular)": no_boundary,
    "Power-law graph (singular)": power_law_graph,
    "Convection": convection,
    "Elasticity": elasticity,
}
