import pickle

import gable
import numpy as np
import pytest
import scipy.linalg
from checks import BFLOAT16, FIELDS, close, product, same

SHAPES = [
    ((5, 7), (7, 3)), ((5, 7), (7,)), ((7,), (7, 3)), ((7,), (7,)), ((9, 4, 4), (9, 4, 4)), ((9, 2, 4), (4, 3)),
    ((2, 4), (9, 4, 3)), ((9, 2, 4), (4,)), ((4,), (9, 4, 3)), ((1, 2, 4), (9, 4, 3)), ((1, 2, 4), (1, 4, 3)),
    ((3, 0), (0, 2)), ((0, 2, 2), (2, 2)),
]  # fmt: skip


def definite(sample, shape, dtype="float64"):
    a = sample(shape, dtype)
    return (a @ a.conj().mT + shape[-1] * np.eye(shape[-1])).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(("left", "right"), SHAPES, ids=str)
def test_products_pair_shapes_as_in_numpy(put, sample, left, right, dtype):
    a, b = sample(left, dtype), sample(right, dtype)
    close(put(a) @ put(b), product(a, b), 32)
    out = put(np.full(product(a, b).shape, np.nan, dtype))
    assert gable.matmul(put(a), put(b), out=out) is out
    close(out, product(a, b), 32)


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16], ids=str)
def test_16_bit_products_add_up_in_float32(put, sample, dtype):
    a, b = sample((8, 300), dtype), sample((300, 16), dtype)
    close(put(a) @ put(b), product(a, b), 1)
    wide = gable.matmul(put(a), put(b), out=gable.empty((8, 16), "float32"))
    close(wide, product(a.astype("float32"), b.astype("float32")), 64)


def test_a_tall_gram_matrix_is_symmetric_to_the_bit(put, sample):
    a = put(sample((5000, 13), "float32"))
    gram = a.T @ a
    close(gram, product(np.asarray(a).T, np.asarray(a)))
    same(gram.T, gram)


def test_a_product_scales_adds_and_may_overwrite_an_operand(put, sample):
    a, b = sample((4, 4)), sample((4, 4))
    c = put(b)
    gable.matmul(put(a)[::-1] * 1, c, out=c, alpha=2, beta=-1)
    close(c, 2 * a[::-1] @ b - b)


def test_products_take_and_fill_numpys_own_arrays(sample):
    a, b, out = sample((3, 4)), np.asfortranarray(sample((4, 5))), np.zeros((5, 3)).T
    assert gable.matmul(a, b, out=out) is out
    np.testing.assert_allclose(out, a @ b, atol=1e-14)
    close(a @ gable.asarray(b), a @ b)


def test_split_precision_is_as_accurate(put, sample):
    a = sample((96, 96), "float32")
    with gable.precision("split"):
        close(put(a) @ put(a), product(a, a), 16)
    with pytest.raises(ValueError, match="'tf32'"), gable.precision("fast"):
        pass


@pytest.mark.parametrize("dtype", FIELDS)
@pytest.mark.parametrize("shape", [(40, 40), (6, 5, 5)], ids=str)
def test_square_factorizations(put, sample, shape, dtype):
    a = definite(sample, shape, dtype)
    cholesky, lu = gable.cholesky(put(a)), gable.lu(put(a[..., ::-1]))
    close(cholesky.l, np.linalg.cholesky(a), 64)
    close(lu.l @ lu.u, np.take_along_axis(a[..., ::-1], np.asarray(lu.permutation)[..., None], -2), 64)
    close(cholesky.log_determinant(), np.linalg.slogdet(a).logabsdet, 64)
    close(lu.determinant_sign(), np.linalg.slogdet(a[..., ::-1]).sign, 256)
    close(gable.inv(put(a)), np.linalg.inv(a), 256)
    np.testing.assert_allclose(cholesky.rcond(), 1 / np.linalg.cond(a, 1).real, rtol=0.9)
    for sides in {shape[-1:], (shape[-1], 3), (*shape[:-1], 2)}:
        b = sample(sides, dtype)
        close(cholesky.solve(put(b)), np.linalg.solve(a, b), 256)
        close(gable.solve(put(a), put(b)), np.linalg.solve(a, b), 256)
        close(gable.solve(put(a), put(b), triangle="upper"), np.linalg.solve(np.triu(a), b), 256)


def test_a_bad_item_is_named_or_left_in_the_status(put):
    a = put([[[2.0, 0], [0, 2]], [[1, 1], [1, 1]]])
    with pytest.raises(np.linalg.LinAlgError, match="item 1 .* pivot 1"):
        gable.cholesky(a)
    same(gable.cholesky(a, check=False).status, np.array([0, 2], "int32"))
    same(gable.lu(a[0]).status, np.int32(0))


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("shape", [(9, 4), (4, 9)], ids=str)
def test_qr_svd_and_least_squares(put, sample, shape, dtype):
    a, b = sample(shape, dtype), sample(shape[0], dtype)
    q, r = gable.qr(put(a))
    close(q @ r, a, 64)
    close(abs(r), abs(np.linalg.qr(a).R), 64)
    u, s, vh = gable.svd(put(a))
    close(s, np.linalg.svdvals(a), 64)
    close((u * s) @ vh, a, 64)
    close(gable.least_squares(put(a), put(b)), np.linalg.lstsq(a, b)[0], 256)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_eigenproblems(put, sample, dtype):
    a, b = definite(sample, (7, 7), dtype), definite(sample, (7, 7), dtype)
    values, vectors = gable.eigh(put(a))
    close(values, np.linalg.eigvalsh(a), 64)
    close(put(a) @ vectors, np.asarray(vectors * values), 64)
    close(gable.eigh(put(a), put(b))[0], scipy.linalg.eigvalsh(a, b), 256)


def test_symmetric_packed_matrices(put, sample):
    a, x, y, many = definite(sample, (6, 6)), sample(6), sample(6), sample((6, 9))
    elements = put(a[np.tril_indices(6)])
    p = gable.SymmetricPacked(elements)
    close(p @ put(x), a @ x)
    close(put(many).T @ p, many.T @ a)
    close(gable.cholesky(p).solve(put(x)), np.linalg.solve(a, x), 64)
    p.rank_update(put(x), alpha=2)
    p.rank_update(put(x), put(y))
    p.rank_update(put(many.astype("float32")), alpha=-1)
    narrow = many.astype("float32").astype("float64")
    a += 2 * np.outer(x, x) + np.outer(x, y) + np.outer(y, x) - narrow @ narrow.T
    close(elements, a[np.tril_indices(6)])
    close(p.T.to_dense(), a)


def test_triangular_packed_matrices(put, sample, device):
    a, x, many = definite(sample, (6, 6)), sample(6), sample((6, 9))
    packed, lower = gable.TriangularPacked.from_dense(put(a)), np.tril(a)
    for p, dense in ((packed, lower), (pickle.loads(pickle.dumps(packed.T)), lower.T)):
        for b in (x, many):
            close(p @ put(b), dense @ b)
            close(gable.solve(p, put(b)), np.linalg.solve(dense, b), 64)
    assert repr(packed.T) == f"TriangularPacked(shape=(6, 6), dtype=float64, device='{device}').T"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: a @ a, ValueError, r"\(2, 3\) by \(2, 3\)"),
        (lambda a: a @ 2.0, ValueError, r"by \(\)"),
        (lambda a: gable.zeros((2, 1, 1)) @ gable.zeros((3, 1, 1)), ValueError, "cannot multiply"),
        (lambda a: a.astype("float32") @ a.T, TypeError, "float32 and float64"),
        (lambda a: a.astype("int32") @ a.T.astype("int32"), TypeError, "int32"),
        (lambda a: gable.matmul(a, a.T, out=a), ValueError, r"out is \(2, 3\)"),
        (lambda a: gable.matmul(a, a.T, out=[[0.0] * 2] * 2), TypeError, "list"),
        (lambda a: gable.matmul(a, a.T, beta=1), ValueError, "beta"),
        (lambda a: gable.matmul(a, a.T, alpha=1j), TypeError, "real"),
        (lambda a: gable.cholesky(a), ValueError, "square"),
        (lambda a: gable.lu(a[0]), ValueError, "dimensions"),
        (lambda a: gable.svd(a[None]), ValueError, "2 dimensions"),
        (lambda a: gable.eigh(a[:, :2] > 0), TypeError, "bool"),
        (lambda a: gable.solve(a[:, :2], a[:, 0]), np.linalg.LinAlgError, "singular"),
        (lambda a: gable.solve(a[:1, :1], a[0]), ValueError, "does not fit"),
        (lambda a: gable.solve(a[:, :2], a, triangle="left"), ValueError, "'lower'"),
        (lambda a: gable.cholesky(a[:1, :1]).l.__setitem__(0, 1), ValueError, "read-only"),
        (lambda a: gable.SymmetricPacked(a[0, :2]), ValueError, "2"),
        (lambda a: gable.solve(gable.TriangularPacked(a[0] * 0), a[:, 0]), np.linalg.LinAlgError, "singular"),
        (lambda a: np.asarray(gable.SymmetricPacked(a[0])), TypeError, "to_dense"),
    ],
)
def test_bad_input_raises_the_usual_error(put, call, error, words):
    with pytest.raises(error, match=words):
        call(put(np.ones((2, 3))))


def test_two_devices_are_both_named(put, device):
    if device == "cpu":
        pytest.skip("needs a GPU")
    for call in (lambda a, b: a @ b, lambda a, b: a + b, gable.solve):
        with pytest.raises(RuntimeError, match=f"{device} and cpu"):
            call(put(np.eye(2)), np.eye(2))
