import copy
import itertools
import pickle

import gable
import numpy as np
import pytest
import scipy.linalg
from checks import BFLOAT16, FIELDS, close, penalty_laplacian, product, same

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


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64"])
@pytest.mark.parametrize(("left", "right"), [*SHAPES, ((2, 3, 9), (2, 9, 4)), ((1, 5), (5, 1))], ids=str)
def test_products_of_integers_are_exact(put, sample, left, right, dtype):
    a, b = sample(left, dtype), sample(right, dtype)
    a = a * (2**54 + 1) if dtype == "int64" else a
    same(put(a) @ put(b), a @ b)


def test_products_promote_as_in_numpy(put, sample):
    for first, second in itertools.product(["bool", "int32", "int64", "float16", *FIELDS], repeat=2):
        a, b = sample((3, 4), first), sample((4, 2), second)
        close(put(a) @ put(b), a @ b)
    square = put([[1, 2], [3, 4]])
    same(square @ [1, 1], [3, 7])
    same([1, 1] @ (square * 0.5), [2.0, 3.0])
    same(gable.matmul(square, square, out=square), [[7, 10], [15, 22]])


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


@pytest.mark.parametrize(
    ("left", "right"),
    [((4, 4), (3, 4, 2)), ((1, 4, 4), (3, 4, 2)), ((3, 4, 4), (1, 4, 2)), ((4, 4, 4), (4, 4)), ((4, 4), (1, 4, 2))],
    ids=str,
)
def test_solves_pair_shapes_as_in_numpy_2(put, sample, left, right):
    a, b = definite(sample, left), sample(right)
    close(gable.solve(put(a), put(b)), np.linalg.solve(a, b), 256)
    close(gable.lu(put(a)).solve(put(b)), np.linalg.solve(a, b), 256)


@pytest.mark.parametrize("n", [3, 40])
def test_solves_promote_as_in_numpy(put, sample, n):
    whole = np.tril(sample((n, n), "int64")) + 30 * np.eye(n, dtype="int64")
    for first, second in itertools.product(["int32", *FIELDS], ["bool", "int64", *FIELDS]):
        a, b = whole.astype(first), sample(n, second)
        expected = np.linalg.solve(a, b)
        close(gable.solve(put(a), put(b)), expected, 256)
        close(gable.solve(put(a), put(b), triangle="lower"), expected, 256)
        close(gable.least_squares(put(a), put(b)), expected, 256)
        close(gable.solve(gable.TriangularPacked.from_dense(put(a.real)), put(b)).astype(expected.dtype), expected, 256)
        by_factors = gable.lu(put(a)).solve(put(b))
        assert by_factors.dtype == expected.dtype
        np.testing.assert_allclose(by_factors, expected, atol=1e-6)


def test_lists_of_integers_are_taken(device):
    a = [[2, 1], [1, 3]]
    close(gable.solve(a, [3, 4]), [1.0, 1.0])
    close(gable.inv(a), np.linalg.inv(a))
    close(gable.cholesky(a).l, np.linalg.cholesky(a))
    close(gable.eigh(a)[0], np.linalg.eigvalsh(a))
    close(gable.svd(a)[1], np.linalg.svdvals(a))
    close(abs(gable.qr(a)[1]), abs(np.linalg.qr(a).R))
    close(gable.cg(a, [3, 4], [0, 0])[0], [1.0, 1.0], 64)


@pytest.mark.parametrize("factor", [gable.cholesky, gable.lu])
@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (5, 5), (70, 70), (3, 5, 5), (2, 70, 70)], ids=str)
def test_factor_objects_are_pickled_and_copied(put, sample, factor, shape):
    a, b = definite(sample, shape), put(sample(shape[-1]))
    original = factor(put(a if factor is gable.cholesky else a[..., ::-1]))
    for twin in (pickle.loads(pickle.dumps(original)), copy.copy(original), copy.deepcopy(original)):
        assert repr(twin) == repr(original)
        same(twin.l, original.l)
        same(twin.status, original.status)
        close(twin.solve(b), original.solve(b))
        for name in ["inv", "rcond", "log_determinant", *(["determinant_sign"] if factor is gable.lu else [])]:
            close(getattr(twin, name)(), getattr(original, name)())


def test_a_bad_item_is_named_or_left_in_the_status(put):
    a = put([[[2.0, 0], [0, 2]], [[1, 1], [1, 1]]])
    with pytest.raises(np.linalg.LinAlgError, match="item 1 .* pivot 1"):
        gable.cholesky(a)
    same(gable.cholesky(a, check=False).status, np.array([0, 2], "int32"))
    same(gable.lu(a[0]).status, np.int32(0))


@pytest.mark.parametrize("dtype", FIELDS)
def test_a_matrix_that_is_singular_to_working_precision_is_refused(put, dtype):
    singular, b = np.arange(1, 10, dtype=dtype).reshape(3, 3) / 7, np.array([1, 0, 0], dtype)
    batch = put([np.eye(3, dtype=dtype), singular, 2 * np.eye(3, dtype=dtype)])
    for call in (gable.inv, lambda a, **options: gable.solve(a, put(b), **options)):
        with pytest.raises(np.linalg.LinAlgError, match="singular"):
            call(put(singular))
        with pytest.raises(np.linalg.LinAlgError, match="item 1"):
            call(batch)
        same(call(put(singular), check=False)[1], np.int32(1))
        x, status = call(batch, check=False)
        same(status, np.array([0, 1, 0], "int32"))
        same(x[2] * 2, call(batch[0]))


def test_packed_and_triangular_matrices_are_checked_too(put):
    rank_two = np.arange(1.0, 10).reshape(3, 3) / 7
    symmetric, b = gable.SymmetricPacked.from_dense(put(rank_two @ rank_two.T)), put(np.ones(3))
    for call in (lambda: gable.inv(symmetric), lambda: gable.solve(symmetric, b)):
        with pytest.raises(np.linalg.LinAlgError, match="singular"):
            call()
    for pivot, status in ((0, 1), (np.nan, 2), (np.inf, 2), (1e-300, 0)):
        dense = put(np.diag([1, pivot, 1]))
        for a, options in ((dense, {"triangle": "upper"}), (gable.TriangularPacked.from_dense(dense).T, {})):
            same(gable.solve(a, b, check=False, **options)[1], np.int32(status))
            if status == 0:
                close(gable.solve(a, b, **options), [1, 1e300, 1])
            else:
                with pytest.raises(np.linalg.LinAlgError):
                    gable.solve(a, b, **options)


def test_a_badly_scaled_matrix_still_solves(put):
    close(gable.solve(put(np.diag([1e-20, 1])), put([1e-20, 1])), [1.0, 1.0])
    close(gable.inv(put(np.diag([1e-20, 1]))), np.diag([1e20, 1]))
    a, b = penalty_laplacian()
    np.testing.assert_allclose(gable.solve(put(a), put(b)), np.linspace(1, 2, 100), atol=1e-9)


@pytest.mark.parametrize(("dtype", "start"), [("float32", 1990), ("float64", 4e9)])
def test_a_fit_does_not_depend_on_units(put, dtype, start):
    years = start + np.arange(31)
    a, b = np.stack([np.ones(31), years], 1), years / 2 - (start / 2 + 2)
    x = np.asarray(gable.least_squares(put(a.astype(dtype)), put(b.astype(dtype))))
    np.testing.assert_allclose(x, [-(start / 2 + 2), 0.5], rtol=1e-3)


def test_a_tiny_column_is_data_unless_a_cutoff_drops_it(put):
    a, b = put([[1, 0], [0, 1e-20], [0, 0]]), put([1.0, 1.0, 1.0])
    close(gable.least_squares(a, b), [1, 1e20])
    close(gable.least_squares(a, b, cutoff=1e-10), [1.0, 0.0])
    with pytest.raises(ValueError, match="cutoff"):
        gable.least_squares(a, b, cutoff=-1)


def test_qr_factors_a_matrix_of_deficient_rank(put, sample):
    a = sample((6, 4))
    a[:, 1], a[:, 3] = 0, a[:, 0]
    q, r = gable.qr(put(a))
    close(q @ r, a, 64)
    close(q.T @ q, np.eye(4), 64)
    close(gable.least_squares(put(a), put(a[:, 0])), [0.5, 0, 0, 0.5], 256)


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


def test_a_copy_of_a_packed_matrix_is_apart(put):
    original = gable.TriangularPacked(put([1.0, 2.0, 3.0])).T
    twin = copy.copy(original)
    original.elements *= 2
    same(twin.to_dense(), [[1.0, 2.0], [0.0, 3.0]])
    same(original @ [1, 1], [6.0, 6.0])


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
        (lambda a: gable.matmul(a, a.T, out=gable.zeros((2, 2), "float32")), TypeError, "float64 and float32"),
        (lambda a: gable.matmul([1], [1], alpha=0.5), TypeError, "integers"),
        (lambda a: gable.matmul(a, a.T, out=a), ValueError, r"out is \(2, 3\)"),
        (lambda a: gable.matmul(a, a.T, out=[[0.0] * 2] * 2), TypeError, "list"),
        (lambda a: gable.matmul(a, a.T, beta=1), ValueError, "beta"),
        (lambda a: gable.matmul(a, a.T, alpha=1j), TypeError, "real"),
        (lambda a: gable.cholesky(a), ValueError, "square"),
        (lambda a: gable.lu(a[0]), ValueError, "dimensions"),
        (lambda a: gable.svd(a[0]), ValueError, "dimensions"),
        (lambda a: gable.eigh(a[:, :2].astype("float16")), TypeError, "float16"),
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
