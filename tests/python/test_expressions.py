import operator as op

import gable
import numpy as np
import pytest
import scipy.special
from checks import BFLOAT16, close, same

ARITHMETIC = [op.add, op.sub, op.mul, op.truediv, op.floordiv, op.mod]
COMPARISONS = [op.lt, op.le, op.gt, op.ge, op.eq, op.ne]
FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in ["sign", "floor", "ceil", "round", "exp", "expm1", "sin", "cos", "tanh", "isnan", "isinf"]
    },
    "relu": lambda x: np.maximum(x, 0),
    "erf": scipy.special.erf,
    "sigmoid": scipy.special.expit,
    "softplus": lambda x: np.logaddexp(0, x),
}
OF_POSITIVES = {"sqrt": np.sqrt, "rsqrt": lambda x: x**-0.5, "log": np.log, "log1p": np.log1p}
REDUCTIONS = {
    **{name: getattr(np, name) for name in ["sum", "mean", "var", "min", "max", "any", "all", "argmin", "argmax"]},
    "norm": np.linalg.vector_norm,
    "logsumexp": scipy.special.logsumexp,
}


@pytest.mark.parametrize("dtype", ["int32", "float64"])
@pytest.mark.parametrize("operator", ARITHMETIC + COMPARISONS)
def test_operators_give_numpys_values(put, sample, operator, dtype):
    a, b = sample((6, 7), dtype), sample(7, dtype)
    b[b == 0] = -3
    a[0] = b
    close(operator(put(a), put(b)), operator(a, b), 1)
    close(operator(5, put(b)), operator(5, b), 1)


def test_numpy_on_the_left_leaves_the_work_to_gable():
    a = gable.asarray(np.ones(2, "float32"))
    same(np.float32(2) * a, np.full(2, 2, "float32"))
    same(np.ones(2, "float32") - a, np.zeros(2, "float32"))
    assert (a == None) is False


def test_numpys_arrays_are_updated_in_place_and_its_functions_take_an_array(put):
    host = alias = np.ones(2)
    host += put([1.0, 2.0])
    host *= gable.sum(put([1, 1]))
    assert host is alias
    assert host.tolist() == [4, 6]
    assert np.sum(np.square(put([3.0, 4.0]))) == np.sum(put([20, 5])) == 25

    a = gable.asarray([1.0, 2.0], device="cpu")
    before = a + 1
    assert np.multiply(a, 3, out=a) is a
    np.add.at(a, [0, 0], 1)
    same(a, [5.0, 6.0])
    same(before, [2.0, 3.0])


def test_powers_masks_and_bits(put, sample):
    x, i = np.abs(sample(9)), sample(9, "int64")
    close(put(x) ** 2 + 2 ** put(x) - abs(-put(x)) ** 0.5, x**2 + 2**x - x**0.5)
    same(~(put(i) > 0) | (put(i) & 3 ^ 1 == 0), ~(i > 0) | (i & 3 ^ 1 == 0))
    same(gable.where(put(x) > 1, put(i), 0.5), np.where(x > 1, i, 0.5))
    same(gable.minimum(gable.maximum(-1, put(i)), 2), np.clip(i, -1, 2))


@pytest.mark.parametrize("name", [*FUNCTIONS, *OF_POSITIVES])
def test_functions_give_numpys_values(put, sample, name):
    x = 3 * sample((5, 6))
    x = np.abs(x) if name in OF_POSITIVES else x
    close(getattr(gable, name)(put(x)), (FUNCTIONS | OF_POSITIVES)[name](x))


def test_functions_of_integers():
    i = np.arange(1, 4, dtype="int32")
    close(gable.log(i), np.log(i))
    same(gable.floor(i), i)


def test_complex_parts(put, sample):
    z = sample(7, "complex64")
    for name in ("conj", "real", "imag", "angle", "exp"):
        close(getattr(gable, name)(put(z)), getattr(np, name)(z))
    close(abs(put(z) * 1j + 2), abs(z * 1j + 2))
    close(gable.norm(put(z)), np.linalg.norm(z))


@pytest.mark.parametrize("dtype", ["float16", BFLOAT16], ids=str)
def test_16_bit_types_round_each_result_but_reduce_in_float32(put, sample, dtype):
    a, b = sample(50, dtype), sample(50, dtype)
    same(put(a) * put(b) + put(a), a * b + a)
    same(gable.sum(put(np.full(70000, 1, dtype))), np.float32(70000))


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 1), (0, 2), (1, 2)], ids=str)
def test_reductions_give_numpys_values(put, sample, name, axis):
    x = np.maximum(sample((3, 5, 70)), -0.0 if name in ("any", "all") else -9)
    axis = axis[0] if name.startswith("arg") and isinstance(axis, tuple) else axis
    for keepdims in (False, True):
        options = {"axis": axis, "keepdims": keepdims}
        close(getattr(gable, name)(put(x), **options), REDUCTIONS[name](x, **options), 64)


@pytest.mark.parametrize("dtype", ["int32", "float64", "complex64"])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)], ids=str)
def test_mean_and_variance(put, sample, dtype, axis):
    x = sample((3, 5, 70), dtype) + 3
    for keepdims in (False, True):
        mean, variance = gable.mean_and_variance(put(x) * 1, axis, ddof=1, keepdims=keepdims)
        close(mean, x.mean(axis, keepdims=keepdims), 64)
        close(variance, x.var(axis, ddof=1, keepdims=keepdims), 64)


def test_reduced_axes_broadcast_as_in_numpy(put, sample):
    x = sample((4, 4))
    close(put(x) - gable.mean(put(x), 1), x - x.mean(1))
    close(put(x) / gable.var(put(x), 1, ddof=1, keepdims=True), x / x.var(1, ddof=1, keepdims=True))


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_operations_along_lines(put, sample, axis):
    x = sample((3, 5, 40))
    close(gable.softmax(put(x) * 2, axis), scipy.special.softmax(x * 2, axis))
    close(gable.log_softmax(put(x), axis) + 1, scipy.special.log_softmax(x, axis) + 1)
    close(gable.cumsum(put(x), axis), np.cumsum(x, axis))
    same(gable.cumsum(put(x > 0)), np.cumsum(x > 0))


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(6,), (6, 7), (5, 6, 7)], ids=str)
def test_sums_of_ranges(put, sample, shape, dtype):
    x, first, end = sample(shape, dtype), [0, 2, 1, 4], [5, 2, 3, 5]
    for axis in range(-1, len(shape)):
        sums = [x.take(range(i, j), axis).sum(axis) for i, j in zip(first, end, strict=True)]
        close(gable.sum_ranges(put(x), first, put(end), axis), np.stack(sums, axis))
    assert gable.sum_ranges(put(x), [], []).shape == (*shape[:-1], 0)


def test_a_range_is_summed_by_itself_and_must_lie_within_the_array(put):
    a = put(np.array([[1e8, 1, 2, 3]], "float32"))
    same(gable.sum_ranges(a, [1, 2], [3, 4]), np.array([[3, 5]], "float32"))
    with pytest.raises(IndexError):
        np.asarray(gable.sum_ranges(a, [1], [5]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_small_logsumexp_is_not_lost_beside_1(put, dtype):
    x = put(np.array([0, -40], dtype))
    close(gable.logsumexp(x), np.array(np.exp(-40), dtype))
    close(gable.log_softmax(x)[0], np.array(-np.exp(-40), dtype))


def test_a_running_sum_of_weights_never_falls(put, sample):
    weights = np.maximum(sample(300_000), 0)
    sums = np.asarray(gable.cumsum(put(weights)))
    steps = np.diff(sums)
    assert steps.min() == 0
    assert not steps[weights[1:] == 0].any()
    np.testing.assert_allclose(sums, np.cumsum(weights.astype(np.longdouble)).astype(float), rtol=4e-15)


@pytest.mark.parametrize("axes", [(0, 1), (1, 2), (0, 1, 2)], ids=str)
def test_softmax_over_neighbouring_axes(put, sample, axes):
    x = sample((3, 5, 40))
    close(gable.softmax(put(x), axes), scipy.special.softmax(x, axes))


def test_updates_in_place_read_before_they_write(put, sample):
    x = sample((6, 6))
    a = alias = put(x)
    a += a.T
    a[1:-1] = 0.5 * (a[2:] + a[:-2])
    a[0] *= 2
    x += x.T
    x[1:-1] = 0.5 * (x[2:] + x[:-2])
    x[0] *= 2
    same(alias, x)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda i: i + gable.zeros(4), ValueError, "2x3 and 4"),
        (lambda i: i + "text", TypeError, "unsupported operand"),
        (lambda i: i + 2**40, OverflowError, "int32"),
        (lambda i: op.iadd(i, 0.5), TypeError, "float64 does not fit int32"),
        (lambda i: op.iadd(i[0], i), ValueError, "does not fit"),
        (lambda i: (i * 0.5) & 1, TypeError, "float64"),
        (lambda i: i * 1j < 1, TypeError, "complex"),
        (lambda i: gable.max(i * 1j), TypeError, "complex"),
        (lambda i: gable.exp({}), TypeError, "dict"),
        (lambda i: gable.sum(i, 2), np.exceptions.AxisError, "axis 2"),
        (lambda i: gable.sum(i, (0, -2)), ValueError, "twice"),
        (lambda i: gable.sum(i, True), TypeError, "bool"),
        (lambda i: gable.norm(i, 1), TypeError, "positional"),
        (lambda i: gable.cumsum(gable.zeros((2, 3, 4)), (0, 2)), ValueError, "next to each other"),
        (lambda i: gable.softmax(gable.zeros((2, 3, 4)), (0, 2)), ValueError, "next to each other"),
        (lambda i: gable.min(i[:0]), ValueError, "no elements"),
    ],
)
def test_bad_input_raises_the_usual_error(put, call, error, words):
    with pytest.raises(error, match=words):
        call(put(np.ones((2, 3), "int32")))
