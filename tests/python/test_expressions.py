import itertools
import operator as op
import random
import threading
import weakref

import gable
import numpy as np
import pytest
import scipy.special
from checks import BFLOAT16, close, same

ARITHMETIC = [op.add, op.sub, op.mul, op.truediv, op.floordiv, op.mod]
COMPARISONS = [op.lt, op.le, op.gt, op.ge, op.eq, op.ne]
NUMPY_TYPES = ["bool", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]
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


def test_types_promote_as_in_numpy():
    for first, second in itertools.product(NUMPY_TYPES, repeat=2):
        a, b = np.ones(2, first), np.ones(2, second)
        same(gable.asarray(a) + gable.asarray(b), a + b)
        same(gable.asarray(a) / gable.asarray(b), a / b)
    for dtype, number in itertools.product(NUMPY_TYPES, [True, 3, 0.1, 2j]):
        a = np.ones(2, dtype)
        same(gable.asarray(a) * number, a * number)


def test_numpy_on_the_left_leaves_the_work_to_gable():
    a = gable.asarray(np.ones(2, "float32"))
    same(np.float32(2) * a, np.full(2, 2, "float32"))
    same(np.ones(2, "float32") - a, np.zeros(2, "float32"))
    assert (a == None) is False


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
        close(
            getattr(gable, name)(put(x), axis, keepdims=keepdims), REDUCTIONS[name](x, axis=axis, keepdims=keepdims), 64
        )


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


def test_a_chain_takes_no_memory_for_its_parts(put):
    column, row = put(np.ones((2**20, 1), "float32")), put(np.ones(2**20, "float32"))
    huge = gable.exp(column * row) + 1  # 4 TiB, if it were computed
    assert huge.shape == (2**20, 2**20)


def test_a_pending_array_is_a_value(put):
    a = put([1.0, 2.0])
    before = a + 10
    a[0] = 5
    doubled = a * 2
    a += doubled
    shifted = a[::-1] + 1
    a[...] = shifted
    a[1] = 0
    same(before, [11.0, 12.0])
    same(doubled, [10.0, 4.0])
    same(shifted, [7.0, 16.0])
    same(a, [7.0, 0.0])


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_of_views_formulas_and_writes_run_as_in_numpy(seed):
    steps = [
        "{0} = {1} + {2}", "{0} = {1} * 3 - {2}", "{0} = {1}.T", "{0} = {1}[::-1]", "{0} = {1}.copy()", "{0} += {1}",
        "{0}[...] = {1}", "{0}[1] = apart({1}[:, 2])", "{0}[...] = {1} - {2}", "{0}[0, 1] -= 1",
        "{0} = {1} - xp.sum({2}, 0)",
    ]  # fmt: skip
    choose = random.Random(seed).choice
    # NumPy itself goes wrong where two vectors of different strides overlap.
    theirs = {name: np.arange(9).reshape(3, 3) * ord(name) for name in "abcde"} | {"xp": np, "apart": np.copy}
    ours = {name: gable.asarray(theirs[name].copy()) for name in "abcde"} | {"xp": gable, "apart": lambda x: x}
    for _ in range(1500):
        statement = choose(steps).format(*(choose("abcde") for _ in range(3)))
        exec(statement, theirs)  # noqa: S102
        exec(statement, ours)  # noqa: S102
        if choose(range(10)) == 0:
            name = choose("abcde")
            same(ours[name].copy(), theirs[name])


def test_it_stays_one_when_its_memory_is_written_under_another_name():
    host = np.ones((2, 2))
    pending = gable.asarray(host) * 3
    gable.matmul(host, host, out=host)
    same(pending, np.full((2, 2), 3.0))

    a = gable.full(2, 1.0, device="cpu")
    pending = a + 1
    np.asarray(a)[:] = 0
    same(pending, [2.0, 2.0])


def test_another_librarys_array_is_read_at_once():
    host = np.ones((1, 2))
    results = gable.sqrt(host), gable.asarray(np.zeros(2)) + host, gable.cumsum(host, 0)
    host[:] = 9
    for result in results:
        same(result, np.ones((1, 2)))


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


def test_a_formula_that_grows_in_a_loop_lets_go_of_its_operands():
    total, alive = gable.zeros(2, device="cpu"), []
    for step in range(200):
        host = np.full(2, float(step))
        alive.append(weakref.ref(host))
        total = total + gable.asarray(host)
    assert sum(ref() is not None for ref in alive) < 20
    same(total, [19900.0, 19900.0])


def test_many_pending_arrays_keep_their_values():
    a = gable.zeros(1, device="cpu")
    many = [a + step for step in range(600)]
    a[0] = 1000
    assert [x.item() for x in many] == list(range(600))


def test_threads_may_compute_one_pending_array(put):
    pending = put(np.ones(2**18)) * 2
    sums = []
    threads = [threading.Thread(target=lambda: sums.append(float(gable.sum(pending[::2])))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == [2**18] * 4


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
        (lambda i: gable.min(i[:0]), ValueError, "no elements"),
    ],
)
def test_bad_input_raises_the_usual_error(put, call, error, words):
    with pytest.raises(error, match=words):
        call(put(np.ones((2, 3), "int32")))
