"""The array API standard: each program runs on Gable and on NumPy, whose namespace follows it."""

import warnings

import gable
import numpy as np
import pytest
from checks import FIELDS, close, same

MISSING = {"fft", "int8", "int16", "uint8", "uint16", "uint32", "uint64"}
ONE = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "conj",
    "cos",
    "cosh",
    "exp",
    "expm1",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "log",
    "log10",
    "log1p",
    "log2",
    "negative",
    "positive",
    "real",
    "reciprocal",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "tan",
    "tanh",
    "logical_not",
]
ONE_REAL = ["ceil", "floor", "round", "sign", "signbit", "trunc"]
TWO_REAL = [
    "add",
    "atan2",
    "copysign",
    "divide",
    "equal",
    "floor_divide",
    "greater",
    "greater_equal",
    "hypot",
    "less",
    "less_equal",
    "logaddexp",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "nextafter",
    "not_equal",
    "pow",
    "remainder",
    "subtract",
]
BITS = ["bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def agree(program, put, *operands, roundings=64):
    expected, actual = program(np, *map(np.copy, operands)), program(gable, *map(put, operands))
    is_many = isinstance(expected, (tuple, list))
    for ours, theirs in zip(actual, expected, strict=True) if is_many else [(actual, expected)]:
        close(ours, theirs, roundings)


def each_within(actual, expected, roundings):
    assert actual.dtype == expected.dtype
    if expected.dtype.kind == "b":
        return same(actual, expected)
    limits = np.finfo(expected.dtype)
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=roundings * limits.eps, atol=limits.tiny)


def real_numbers(dtype):
    limits = np.finfo(dtype)
    sizes = [
        0,
        limits.tiny,
        1e-20,
        1e-5,
        0.3,
        1 - limits.eps,
        1,
        1 + limits.eps,
        1.5,
        8,
        50,
        89,
        1000,
        1e10,
        limits.max,
    ]
    return np.array([*sizes, np.inf, *(-each for each in sizes), -0.0, -np.inf, np.nan], dtype)


def test_the_namespace_has_the_standards_names():
    strict = pytest.importorskip("array_api_strict")
    later = {"broadcast_shapes", "isin"}  # than 2024.12
    wanted = {name for name in strict.__all__ if "strict" not in name.lower()} - {"Device", "__version__"}
    assert wanted - set(dir(gable)) - later == MISSING
    assert set(strict.linalg.__all__) - set(gable.linalg.__all__) <= {"eig", "eigvals"}
    assert gable.zeros(1).__array_namespace__(api_version="2024.12") is gable
    assert set(gable.__array_namespace_info__().dtypes(kind="real floating")) == {"float32", "float64"}
    assert (gable.finfo(gable.complex64).eps, gable.iinfo(gable.int32).max) == (2.0**-23, 2**31 - 1)
    assert gable.result_type(gable.zeros(1, "float32"), 1j) == gable.complex64


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_functions_over_the_whole_range(put, dtype):
    x = real_numbers(dtype)
    for name in ONE + ONE_REAL:
        each_within(getattr(gable, name)(put(x)), getattr(np, name)(x), 8)
    for name in set(TWO_REAL) - {"floor_divide", "remainder", "logaddexp"}:
        each_within(getattr(gable, name)(put(x)[:, None], put(x)), getattr(np, name)(x[:, None], x), 8)
    each_within(gable.logaddexp(put(x)[:, None], put(abs(x))), np.logaddexp(x[:, None], abs(x)), 8)
    same(gable.nextafter(put(x), 1), np.nextafter(x, 1))
    same(gable.log2(put(2 ** np.arange(-60, 61, dtype=dtype))), np.arange(-60, 61, dtype=dtype))
    same(gable.log10(put((10 ** np.arange(10)).astype(dtype))), np.arange(10, dtype=dtype))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_functions_on_both_sides_of_their_cuts(put, dtype):
    parts = np.array([0.0, -0.0, 1e-9, 0.3, -0.7, 1.5, -2, 20])
    z = np.zeros((8, 8), dtype)
    z.real, z.imag = parts[:, None], parts
    z = z[abs(z) > 0]
    same(gable.log1p(put(np.array(1e-20 + 1e-30j, dtype))), np.array(1e-20 + 1e-30j, dtype))
    for name in {*ONE, "round", "sign"} - {"log1p"}:
        each_within(getattr(gable, name)(put(z)), getattr(np, name)(z), 32)


def test_integers(put, sample):
    a, b = sample((4, 5), "int32"), abs(sample(5, "int64")) + 1
    for name in BITS + ["floor_divide", "remainder", "hypot", "atan2"]:
        agree(lambda xp, a, b, name=name: getattr(xp, name)(a, b), put, a, b)
    agree(lambda xp, a: (xp.bitwise_invert(a), xp.sinh(a), xp.clip(a, -2, 3), xp.prod(a, axis=1), a << 70), put, a)


PROGRAMS = [
    lambda xp, a: (xp.flip(a), xp.flip(a, axis=1), xp.roll(a, 5), xp.roll(a, (1, -2), axis=(0, 2))),
    lambda xp, a: (xp.concat([a, a[:, :1]], axis=1), xp.concat([a, a], axis=None), xp.stack([a, a], axis=-1)),
    lambda xp, a: (xp.vstack([a[0], a[1, 0]]), xp.hstack([a[0], a[1]]), xp.hstack([a[0, 0], a[0, 1]])),
    lambda xp, a: (xp.tile(a, (2, 1)), xp.tile(a[0, 0], (2, 3)), xp.repeat(a, 2), *xp.unstack(a, axis=1)),
    lambda xp, a: xp.repeat(a, xp.asarray([2, 0, 3]), axis=1),
    lambda xp, a: (xp.permute_dims(a, (2, 0, 1)), xp.moveaxis(a, (0, 1), (-1, 0)), xp.squeeze(xp.expand_dims(a, axis=-2), axis=2)),
    lambda xp, a: (*xp.broadcast_arrays(a, a[0, :, :1]), xp.reshape(a.mT, (-1, 2)), *xp.meshgrid(a[0, 0], a[0, :, 0], a[:, 0, 0])),
    lambda xp, a: (xp.tril(a), xp.triu(a, k=1), xp.zeros_like(a), xp.ones_like(a, dtype=xp.int32), xp.full_like(a, 3)),
    lambda xp, a: (xp.prod(a), xp.prod(a, axis=(0, 2), keepdims=True), xp.prod(a[:0], axis=0), xp.sum(a, axis=())),
    lambda xp, a: (xp.std(a, axis=1, correction=1), xp.var(a, correction=1), xp.count_nonzero(a, axis=0)),
    lambda xp, a: (xp.cumulative_sum(a, axis=1, include_initial=True), xp.cumulative_prod(a, axis=2, include_initial=True)),
    lambda xp, a: (xp.diff(a), xp.diff(a, axis=1, n=2, prepend=a), xp.sum(a, axis=1, dtype=xp.complex128)),
    lambda xp, a: (xp.take(a, xp.asarray([2, -1, 0]), axis=1), xp.take_along_axis(a, xp.argsort(abs(a), axis=1, stable=True), axis=1)),
    lambda xp, a: (*xp.nonzero(a.real > 0), *xp.unique_counts(xp.round(a.real)), xp.sort(xp.unique_values(a).real)),
    lambda xp, a: (xp.tensordot(a, a[0].T, axes=1), xp.tensordot(a, a, axes=((0, 2), (0, 2))), xp.vecdot(a, a[0], axis=-2)),
    lambda xp, a: (a.sum(1), a.mean(), a.real.max(0), a.std(ddof=1), a.transpose(), a.swapaxes(0, 2), a.flatten(), a.conj()),
    lambda xp, a: (xp.linalg.trace(a, offset=1), xp.linalg.diagonal(a), xp.linalg.outer(a[0, 0], a[1, 1])),
    lambda xp, a: (xp.linalg.cross(a, a[::-1], axis=-2), xp.linalg.matrix_power(a[..., :3], 5), xp.linalg.matrix_rank(a)),
    lambda xp, a: [xp.linalg.vector_norm(a, axis=(0, 2), ord=p) for p in (0, 1, 2, 3, np.inf, -np.inf)],
    lambda xp, a: [xp.linalg.matrix_norm(a, ord=p, keepdims=True) for p in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)],
]  # fmt: skip


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
@pytest.mark.parametrize("dtype", ["int64", "float32", "complex128"])
def test_functions_along_axes(put, sample, program, dtype):
    agree(program, put, sample((2, 3, 4), dtype))


def test_creation_and_search(put, sample):
    agree(lambda xp: (xp.arange(5), xp.arange(9, -3, -4), xp.arange(0, 1, 0.3), xp.arange(3, dtype=xp.float32)), put)
    agree(lambda xp: (xp.linspace(0, 1, 7), xp.linspace(2, 3j, 4, endpoint=False), xp.linspace(1, 2, 1)), put)
    agree(lambda xp: (xp.eye(3, 4, k=1), xp.ones((2, 0)), xp.full(2, fill_value=True), xp.zeros(2, dtype=None)), put)
    line, keys = np.array([-1, 0, 0, 2, 7, np.nan, np.nan]), np.array([[0, 9, np.nan], [-5, 2, 1]])
    agree(lambda xp, a, b: [xp.searchsorted(a, b, side=side) for side in ("left", "right")], put, line, keys)
    agree(lambda xp, a: (*xp.unique_all(a), *xp.unique_inverse(a)), put, sample((5, 9), "int32"))


def test_copies_are_made_only_as_asked(put):
    a = put(np.arange(6.0).reshape(2, 3))
    shared, copied = gable.asarray(a, copy=False), gable.asarray(a, copy=True)
    gable.reshape(a, (6,), copy=False)[0] = 7
    assert (shared[0, 0].item(), copied[0, 0].item()) == (7, 0)
    for needs_a_copy in (lambda: gable.asarray(a, "int32", copy=False), lambda: gable.reshape(a.T, (6,), copy=False)):
        with pytest.raises(ValueError, match="copy is False"):
            needs_a_copy()


def random_key(random, shape):
    keys, common = [], [(3,), (2, 1), ()][random.integers(3)]
    for extent in shape[: random.integers(1, len(shape) + 1)]:
        mask = np.arange(extent) < (common[-1] if common else 2)
        choices = [
            slice(None),
            slice(None, None, -2),
            -1,
            random.permutation(mask),
            random.integers(-extent, extent, common),
        ]
        keys += [None] * (random.random() < 0.1) + [choices[random.integers(5)]]
    return (*keys, ...) if random.random() < 0.3 else tuple(keys)


@pytest.mark.parametrize("seed", range(4))
def test_random_indexing_is_numpys(put, sample, seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        host = sample(tuple(random.integers(3, 6, random.integers(1, 5))), "float32")
        ours, key = put(host), random_key(random, host.shape)
        own_key = tuple(put(each) if isinstance(each, np.ndarray) and seed % 2 else each for each in key)
        same(ours[own_key], host[key])
        host[key] = values = sample(host[key].shape[random.integers(2) :], "float32")
        ours[own_key] = put(values)
        same(ours, host)


def test_masks_and_bad_indices(put, sample):
    host = sample((4, 5, 2))
    ours = put(host)
    for key in (host > 0, host[..., 0] > 0, (..., [True, False]), True, [], (slice(None), host[0] > 9)):
        same(ours[key], host[key])
    ours[ours > 0], host[host > 0] = 3, 3
    ours[[0, 0, 2]] += 1
    host[[0, 0, 2]] += 1
    same(ours, host)
    for key in ([4], [-5], ([0, 1], [0, 5]), ([0, 1], [0, 1, 2]), [True, False], ([0],) * 4):
        with pytest.raises(IndexError):
            np.asarray(ours[key])
    with pytest.raises(TypeError, match="float64"):
        ours[[0.5]]


STEPS = [
    lambda xp, a, n: xp.moveaxis(a, n % a.ndim, 0),
    lambda xp, a, n: xp.flip(a, axis=n % a.ndim),
    lambda xp, a, n: xp.stack([a, xp.tanh(a)], axis=n % a.ndim) if a.ndim < 5 else xp.sum(a, axis=n % 5),
    lambda xp, a, n: a - xp.mean(a, axis=n % a.ndim, keepdims=True),
    lambda xp, a, n: xp.cumulative_sum(a, axis=n % a.ndim) / 2,
    lambda xp, a, n: xp.sort(a, axis=n % a.ndim),
    lambda xp, a, n: xp.take(a, xp.arange(3) * n % a.shape[-1], axis=-1),
    lambda xp, a, n: xp.hypot(a, xp.roll(a, n)) - 1,
    lambda xp, a, n: xp.tril(xp.asinh(a @ a.mT), k=n % 3),
    lambda xp, a, n: xp.reshape(a, (a.shape[-1], -1)),
]


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(put, sample, seed):
    def program(xp, a):
        random = np.random.default_rng(seed)
        for _ in range(8):
            a = STEPS[random.integers(len(STEPS))](xp, a, int(random.integers(60)))
        return a

    agree(program, put, sample((3, 4, 5)), roundings=4096)


@pytest.mark.parametrize("dtype", FIELDS)
def test_linalg(put, sample, dtype):
    a, b = sample((2, 4, 4), dtype) + 4 * np.eye(4, dtype=dtype), sample((4, 3), dtype)
    definite = a @ a.conj().mT
    agree(lambda xp, a, b: (xp.linalg.solve(a, b), xp.linalg.inv(a), xp.linalg.pinv(b), xp.linalg.det(a)), put, a, b)
    agree(lambda xp, a: (*xp.linalg.slogdet(a), xp.linalg.matrix_power(a, -2), xp.linalg.matrix_power(a, 0)), put, a)
    agree(lambda xp, a: (xp.linalg.cholesky(xp.triu(a), upper=True), xp.linalg.cholesky(xp.tril(a))), put, definite)
    agree(
        lambda xp, a, b: (xp.linalg.eigh(a).eigenvalues, xp.linalg.svd(b).S, abs(xp.linalg.qr(b).R)), put, definite, b
    )
    assert gable.linalg.svd(put(b)).U.shape == (4, 4)


def test_linalg_refuses_only_what_numpy_refuses(put):
    nearly, broken = np.array([[1, 1], [1, 1 + 2.0**-52]]), np.array([np.eye(2), np.full((2, 2), np.nan)])
    agree(lambda xp, a: (xp.linalg.solve(a, a[0]), xp.linalg.inv(a)), put, nearly)
    agree(lambda xp, a: (*xp.linalg.slogdet(a), xp.linalg.det(a)), put, np.ones((2, 2)))
    for name in ("inv", "cholesky", "eigvalsh", "det"):
        found = np.asarray(getattr(gable.linalg, name)(put(broken)))
        assert np.isfinite(found[0]).all() and np.isnan(found[1]).any()
    for name, refused in (("inv", np.ones((2, 2))), ("cholesky", -np.eye(2)), ("svd", broken)):
        with pytest.raises(np.linalg.LinAlgError):
            getattr(gable.linalg, name)(put(refused))


def test_numpy_still_computes_its_own_functions(put):
    a = put(np.array([[1.0, 2], [3, 4]]))
    for result in (np.sum(a, 0, where=True), np.max(a, 1, initial=0), np.squeeze(a), np.clip(a, 0, 2), np.std(a, 0)):
        assert type(result) is np.ndarray
    assert (np.shape(a), np.concatenate([a, a]).shape) == ((2, 2), (4, 2))


def test_a_generator_gives_one_sequence_in_any_shape_and_on_any_device(device):
    random = gable.Generator(5)
    first, second = random.uniform((2, 3, 2, 5)), random.uniform(40)
    same(gable.concat([first, second], None), gable.Generator(5).uniform(100, device="cpu"))
    same(gable.Generator(random.seed, 60).uniform(40), second)
    normal = random.normal(40_000, "float32")
    assert normal.device == device and abs(float(normal.mean())) < 0.02 and abs(float(normal.std()) - 1) < 0.02
    same(gable.sort(random.permutation(50)), np.arange(50))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scikit_learn_runs_unchanged(put, device, sample, dtype):
    sklearn = pytest.importorskip("sklearn")
    from sklearn import decomposition, discriminant_analysis, linear_model, preprocessing

    labels = np.arange(600) % 3
    x = (sample((600, 8)) * np.arange(1, 9) + 3 * labels[:, None] * (np.arange(8) % 3 == labels[:, None])).astype(dtype)
    y = (x @ sample(8) + sample(600)).astype(dtype)
    uses = [
        lambda x, y, labels: preprocessing.StandardScaler().fit_transform(x),
        lambda x, y, labels: decomposition.PCA(3, svd_solver="full").fit_transform(x),
        lambda x, y, labels: decomposition.PCA(3).fit(x).transform(x),
        lambda x, y, labels: linear_model.Ridge(solver="svd").fit(x, y).predict(x),
        lambda x, y, labels: linear_model.Ridge().fit(x, y).predict(x),
        lambda x, y, labels: discriminant_analysis.LinearDiscriminantAnalysis().fit(x, labels).predict_proba(x),
        lambda x, y, labels: discriminant_analysis.LinearDiscriminantAnalysis().fit(x, labels).predict(x),
    ]
    for use in uses:
        with sklearn.config_context(array_api_dispatch=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Using Array API dispatch")
            ours = use(put(x), put(y), put(labels))
        assert ours.device == device
        close(ours, use(x, y, labels), 2048)
