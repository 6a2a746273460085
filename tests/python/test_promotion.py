"""NumPy 2's rules for types, with NumPy as the judge."""

import enum
import itertools
import operator as op
import warnings

import gable
import numpy as np
import pytest
from checks import BFLOAT16, close, same

NUMPY_TYPES = ["bool", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]
SCALAR_TYPES = [*NUMPY_TYPES, "int8", "uint8", "int16", "uint16", "uint32", "uint64"]
COMPARISONS = [op.lt, op.le, op.gt, op.ge, op.eq, op.ne]
ARITHMETIC = [op.add, op.sub, op.mul, op.truediv, op.floordiv, op.mod, op.pow, op.and_, op.or_, op.xor]
MASK = np.array([True, False])
FUNCTIONS = {
    **{each.__name__: (each, each) for each in ARITHMETIC + COMPARISONS},
    "minimum": (gable.minimum, np.minimum),
    "maximum": (gable.maximum, np.maximum),
    "where": (lambda a, b: gable.where(MASK, a, b), lambda a, b: np.where(MASK, a, b)),
}
# Where NumPy gives a type that Gable lacks.
WIDENED = {"int8": "int32", "uint8": "int32", "int16": "int32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}


class Level(enum.IntEnum):
    HIGH = 3


def scalars():
    typed = [np.dtype(name).type(3) for name in SCALAR_TYPES]
    return [True, 3, 0.1, 2j, Level.HIGH, *typed, *map(np.array, typed)]


def assert_agrees(name, ours, theirs):
    """In type and value, or in that both refuse. Gable alone refuses to order complex numbers."""
    function, reference = FUNCTIONS[name]
    try:
        with np.errstate(all="ignore"):
            expected = np.asarray(reference(*theirs))
    except TypeError:
        expected = None
    orders = name in ("lt", "le", "gt", "ge", "minimum", "maximum")
    if expected is None or (orders and np.result_type(*theirs).kind == "c"):
        with pytest.raises(TypeError):
            function(*ours)
    elif expected.dtype.kind != "u" or name != "sub":  # which wraps around in NumPy
        close(function(*ours), expected.astype(WIDENED.get(expected.dtype.name, expected.dtype)), 16)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_array_meets_every_scalar_as_in_numpy(name):
    for dtype, scalar in itertools.product(NUMPY_TYPES, scalars()):
        host = np.array([2, 5]).astype(dtype)
        a = gable.asarray(host)
        assert_agrees(name, (a, scalar), (host, scalar))
        assert_agrees(name, (scalar, a), (scalar, host))


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("shape", [(), (2,)], ids=str)
def test_every_array_meets_every_array_as_in_numpy(name, shape):
    for first, second in itertools.product(NUMPY_TYPES, repeat=2):
        a, b = np.array([2, 5]).astype(first), np.full(shape, 3).astype(second)
        assert_agrees(name, (gable.asarray(a), gable.asarray(b)), (a, b))


def test_two_scalars_meet_as_in_numpy():
    for a, b in itertools.product([3, 0.5, np.int32(1), np.float16(2), np.float32(4), np.array(2.0)], repeat=2):
        same(gable.maximum(a, b), np.maximum(a, b))
        same(gable.where(True, a, b), np.where(True, a, b))


def test_numpys_scalars_are_not_narrowed(put):
    same(put(np.array([2_000_000], "int32")) * np.int64(3000), [6_000_000_000])
    same(np.float32(1e5) * put(np.array([2], "float16")), np.array([2e5], "float32"))
    same(put(np.ones(1, "float32")) + np.array(1e-10), [1 + 1e-10])
    same(put(np.array([2], BFLOAT16)) * np.float32(1 + 2**-20), np.array([2 + 2**-19], "float32"))
    same(put(np.ones(1, "float32")) * BFLOAT16.type(3), np.array([3], "float32"))
    v = put(np.full(3, 2**30, "int32"))
    same(v < gable.sum(v), [True] * 3)


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64"])
def test_integers_compare_exactly(put, dtype):
    limits = [0, 1] if dtype == "bool" else [np.iinfo(dtype).min, -1, np.iinfo(dtype).max]
    a = put(np.array(limits, dtype))
    numbers = [sign * 2**bits + step for sign in (1, -1) for bits in (31, 32, 63, 64, 2000) for step in (-1, 0, 1)]
    for compare, number in itertools.product(COMPARISONS, [*numbers, np.uint64(2**63), np.uint64(2**63 - 1)]):
        same(compare(a, number), [compare(limit, int(number)) for limit in limits])
        same(compare(number, a), [compare(int(number), limit) for limit in limits])


@pytest.mark.parametrize(("dtype", "largest"), [("int32", 2**31 - 1), ("int64", 2**63 - 1)])
def test_an_integer_that_does_not_fit_is_refused_in_arithmetic(put, dtype, largest):
    a = put(np.zeros(1, dtype))
    same(a + largest, np.array([largest], dtype))
    same(a + (-largest - 1), np.array([-largest - 1], dtype))
    same(a / (largest + 1), [0.0])
    calls = [op.add, op.mul, op.floordiv, op.and_, op.iadd, gable.minimum, lambda a, n: gable.where(a > 0, a, n)]
    for call, number in itertools.product(calls, [largest + 1, -largest - 2]):
        with pytest.raises(OverflowError, match=dtype):
            call(a, number)


def test_a_number_that_does_not_fit_is_not_stored(put):
    a = put(np.full(3, 2**30, "int32"))
    for value in (2**31, np.int64(2**31), np.array(2**31), 1e10, float("inf"), [1, 2, 2**31]):
        with pytest.raises(OverflowError):
            a[...] = value
    with pytest.raises(ValueError, match="NaN"):
        a[0] = float("nan")
    same(a, np.full(3, 2**30, "int32"))
    a[0] = gable.sum(put([-1.5, -1.0]))
    assert a[0].item() == -2
    a[0] = gable.sum(a[1:]) - 1
    assert a[0].item() == 2**31 - 1
    with pytest.raises((OverflowError, ValueError), match="int32"):  # the second from a GPU, at the next wait
        a[0] = gable.sum(a)
        gable.synchronize()


def test_a_real_number_is_rounded_once_and_warns_if_it_overflows(put):
    one = put(np.ones(1, "float16"))
    number = 1 + 2**-11 + 2**-30
    same(one * number, np.ones(1, "float16") * number)
    with pytest.warns(RuntimeWarning, match="overflow .* float16"):
        same(one * 1e5, np.array([np.inf], "float16"))


def test_undefined_results_of_integers_are_told_of(put):
    a = put([4, 2])
    for exponent in (-1, np.int32(-1), put([1, -1])):
        with pytest.raises(ValueError, match="negative"):
            a**exponent
    for call, divisor in itertools.product([op.floordiv, op.mod], [0, a * 0]):
        with pytest.warns(RuntimeWarning, match="divide by zero"):
            same(call(a, divisor), [0, 0])
    with warnings.catch_warnings(action="error"):
        same(a ** put([0, 3]) // put([-1, 3]), [-1, 2])
        same(a**-1.0, [0.25, 0.5])
