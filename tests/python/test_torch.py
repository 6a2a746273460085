"""`gable.torch` beside `torch.linalg`. It is skipped where PyTorch is missing."""

import pytest

torch = pytest.importorskip("torch")
import gable.torch as ours

DOUBLES = [torch.float64, torch.complex128]
pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


@pytest.fixture(params=DOUBLES, ids=str)
def draw(request, device):
    if device.startswith("hip") or (device != "cpu" and not torch.cuda.is_available()):
        pytest.skip("this PyTorch lacks the device")
    torch.manual_seed(3)
    return lambda *shape: torch.randn(shape, dtype=request.param, device=device)


def definite(a):
    return a @ a.mH + torch.eye(a.shape[-2], device=a.device)


def of_eigh(linalg, a):
    values, vectors = linalg.eigh(a + a.mH)
    return values, vectors[..., :1] @ vectors[..., :1].mH


def of_svd(linalg, a, full=False):
    u, s, vh = linalg.svd(a, full)
    return s, u[..., :2] @ vh[..., :2, :], u[..., :1].abs()


def of_qr(linalg, a):
    q, r = linalg.qr(a)
    return q[..., :2] @ r[..., :2, :], q.abs()


# Each gives what does not depend on the choice of signs.
CALLS = {
    "eigh": (of_eigh, (2, 3, 3)),
    "eigvalsh": (lambda linalg, a: linalg.eigvalsh(a + a.mH, "U"), (4, 4)),
    "tall svd": (of_svd, (2, 4, 3)),
    "wide svd": (lambda linalg, a: of_svd(linalg, a, True), (2, 4)),
    "svdvals": (lambda linalg, a: linalg.svdvals(a), (2, 1, 3, 3)),
    "tall qr": (of_qr, (2, 4, 3)),
    "wide qr": (of_qr, (3, 4)),
    "cholesky": (lambda linalg, a: linalg.cholesky(definite(a)), (2, 3, 3)),
    "upper cholesky": (lambda linalg, a: linalg.cholesky(definite(a), upper=True), (3, 3)),
    "solve": (lambda linalg, a, b: linalg.solve(a, b), (2, 1, 3, 3), (2, 3, 2)),
    "solve for vectors": (lambda linalg, a, b: linalg.solve(a, b), (2, 3, 3), (2, 3)),
    "solve from the right": (lambda linalg, a, b: linalg.solve(a, b, left=False), (3, 3), (2, 2, 3)),
    "inv": (lambda linalg, a: linalg.inv(a), (2, 3, 3)),
    "det": (lambda linalg, a: linalg.det(a), (2, 3, 3)),
    "slogdet": (lambda linalg, a: tuple(linalg.slogdet(a)), (2, 3, 3)),
    "tall lstsq": (lambda linalg, a, b: linalg.lstsq(a, b, driver="gels")[:2], (2, 5, 2), (2, 5, 2)),
    "wide lstsq": (lambda linalg, a, b: linalg.lstsq(a, b).solution, (2, 4), (2,)),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_are_pytorchs_and_gradients_are_right(draw, name):
    call, *shapes = CALLS[name]
    inputs = [draw(*shape).requires_grad_() for shape in shapes]
    expected = call(torch.linalg, *(each.detach().cpu() for each in inputs))
    torch.testing.assert_close(call(ours, *inputs), expected, check_device=False)
    torch.testing.assert_close(call(ours, *(each.detach() for each in inputs)), expected, check_device=False)
    assert torch.autograd.gradcheck(lambda *x: call(ours, *x), inputs, fast_mode=inputs[0].is_cuda)
    assert torch.autograd.gradgradcheck(lambda *x: call(ours, *x), inputs, fast_mode=True)


def test_lstsq_gives_what_each_driver_gives(draw):
    a, b = draw(6, 3), draw(6, 2)
    for driver in ("gels", "gelsy", "gelsd"):
        theirs = torch.linalg.lstsq(a.cpu(), b.cpu(), driver=driver)
        torch.testing.assert_close(tuple(ours.lstsq(a, b, driver=driver)), tuple(theirs), check_device=False)


def test_gradients_at_equal_eigenvalues_and_singular_matrices(draw):
    identity = torch.eye(3).to(draw(1)).requires_grad_()
    values, vectors = ours.eigh(identity)
    (gradient,) = torch.autograd.grad((values, vectors), identity, (torch.ones_like(values), torch.zeros_like(vectors)))
    torch.testing.assert_close(gradient, identity.detach())
    singular = draw(2, 3, 3)
    singular[0, :, 1] = 0
    assert torch.autograd.gradcheck(ours.det, singular.requires_grad_())


def test_it_refuses_only_what_pytorch_refuses(draw):
    nearly = torch.tensor([[1, 1], [1, 1 + 2.0**-52]], dtype=torch.float64).to(draw(1))
    torch.testing.assert_close(ours.inv(nearly), torch.linalg.inv(nearly))
    assert ours.solve(nearly * torch.nan, nearly).isnan().all() and ours.qr(nearly * torch.nan).R.isnan().any()
    assert ours.svd(draw(0, 3, 2)).U.shape == (0, 3, 3) and ours.det(draw(0, 0)) == 1
    for refused in (
        lambda: ours.inv(nearly * 0),
        lambda: ours.cholesky(-nearly),
        lambda: ours.solve(nearly * 0, nearly),
    ):
        with pytest.raises(torch.linalg.LinAlgError):
            refused()
    for refused in (
        lambda: ours.eigh(draw(2, 3)),
        lambda: ours.det(nearly.real.long()),
        lambda: ours.solve(nearly, draw(3)),
    ):
        with pytest.raises(RuntimeError):
            refused()


def test_sparse_times_dense(draw):
    dense = draw(5, 4) * (draw(5, 4).real > 0)
    x = draw(4, 3).requires_grad_()
    for sparse in (dense.to_sparse_csr(), dense.to_sparse_coo(), dense.to_sparse_csc()):
        torch.testing.assert_close(ours.sparse_mm(sparse, x), dense @ x)
    matrix = ours.CsrMatrix(dense.to_sparse_csr())
    torch.testing.assert_close(matrix @ x[:, 0], dense @ x[:, 0])

    def product(values, x):
        matrix.values = values
        return matrix @ x

    inputs = matrix.values.clone().requires_grad_(), x
    assert torch.autograd.gradcheck(product, inputs) and torch.autograd.gradgradcheck(product, inputs)
    leaf = dense.to_sparse_coo().requires_grad_()
    ours.sparse_mm(leaf, x.detach()).real.sum().backward()
    torch.testing.assert_close(leaf.grad.to_dense(), x.detach().sum(1).conj() * (dense != 0))


def test_the_operators_pass_opcheck(draw):
    a, tall, b = definite(draw(2, 3, 3)).requires_grad_(), draw(2, 4, 3).requires_grad_(), draw(2, 4, 2)
    matrix = ours.CsrMatrix(draw(5, 4).to_sparse_csr())
    arguments = {
        **dict.fromkeys(["eigh", "eigvalsh", "cholesky", "det", "slogdet"], (a,)),
        **dict.fromkeys(["svd", "qr"], (tall, False)),
        "svdvals": (tall,),
        "inv": (a, True),
        "solve": (a, tall.mT.detach(), True),
        "lstsq": (tall, b, None),
        "sparse_mm": (matrix.values, b[0].requires_grad_(), matrix._key, 5, False),
    }
    for name, each in arguments.items():
        torch.library.opcheck(getattr(torch.ops.gable, name).default, each)


def test_a_compiled_graph_does_not_break(draw):
    matrix = ours.CsrMatrix(draw(3, 3).to_sparse_csr())

    def loss(a):
        parts = (
            ours.eigh(a).eigenvalues,
            ours.svd(a).S,
            ours.qr(a).R,
            ours.cholesky(a),
            ours.solve(a, a[0]),
            ours.inv(a),
        )
        more = (
            ours.det(a),
            ours.slogdet(a).logabsdet,
            ours.lstsq(a, a + 1).solution,
            ours.svdvals(a),
            ours.sparse_mm(matrix, a[0]),
        )
        return sum(part.abs().square().sum() for part in (*parts, *more, ours.eigvalsh(a)))

    a = definite(draw(2, 3, 3)).requires_grad_()
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(a), loss(a))
    torch.testing.assert_close(torch.autograd.grad(compiled(a), a), torch.autograd.grad(loss(a), a))
