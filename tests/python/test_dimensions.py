"""Arrays of more dimensions than the library's operands have."""

import pickle

import gable
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.usefixtures("device")

SEEDS = range(25)


def drawn(rng, shape, dtype="float64"):
    """A NumPy array and an `Array` of its values, whose axes lie in a random order, some with gaps or backwards."""
    order = rng.permutation(len(shape)) if rng.random() < 0.5 else np.arange(len(shape))
    steps = rng.choice([1, 1, 1, 1, 2, -1], len(shape))
    host = rng.integers(-9, 10, [shape[axis] * abs(steps[axis]) for axis in order]).astype(dtype)
    host = host.transpose(np.argsort(order))
    key = tuple(slice(None, None, int(step)) for step in steps)
    return host[key].copy(), gable.asarray(host, device=gable.default_device())[key]


def drawn_shape(rng):
    return tuple(int(n) for n in rng.choice([1, 2, 3, 4, 5], rng.integers(4, 7)))


def narrowed(rng, shape):
    """A shape that broadcasts to this one."""
    return tuple(1 if rng.random() < 0.4 else n for n in shape)[rng.integers(0, 3) :]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chain_broadcasts_as_in_numpy(seed):
    rng = np.random.default_rng(seed)
    shape = drawn_shape(rng)
    (a, x), (b, y), (c, z) = drawn(rng, shape), drawn(rng, narrowed(rng, shape)), drawn(rng, narrowed(rng, shape))
    x, y = (x.copy(), y.copy()) if seed % 2 else (x, y)
    assert_array_equal(gable.where(x > y, x * (y + 1), -z) + 2, np.where(a > b, a * (b + 1), -c) + 2)
    assert_array_equal(x.astype("int32") // 3, a.astype("int32") // 3)


@pytest.mark.parametrize("seed", SEEDS)
def test_reductions_and_lines_take_any_axes(seed):
    rng = np.random.default_rng(seed)
    a, x = drawn(rng, drawn_shape(rng))
    axes = tuple(int(axis) for axis in rng.permutation(a.ndim)[: rng.integers(1, a.ndim + 1)])
    axis, keepdims = axes[0] - a.ndim * (seed % 2), seed % 3 == 0
    for ours, numpys in [(gable.sum, np.sum), (gable.max, np.max), (gable.var, np.var)]:
        result, expected = ours(x * 2, axes, keepdims=keepdims), numpys(a * 2, axes, keepdims=keepdims)
        assert result.shape == expected.shape
        assert_allclose(result, expected, atol=1e-12)
    for along in (axis, None):
        assert_array_equal(gable.argmax(x, along), np.argmax(a, along))
        assert_array_equal(gable.cumsum(x, along), np.cumsum(a, along))
    assert_allclose(gable.softmax(x, axis), np.exp(a) / np.exp(a).sum(axis, keepdims=True))
    sums = gable.sum_ranges(x, [0, 0], [1, a.shape[axis]], axis)
    assert_array_equal(sums, np.stack([a.take(0, axis), a.sum(axis)], axis))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_write_reads_its_inputs_first(seed):
    rng = np.random.default_rng(seed)
    a, x = drawn(rng, drawn_shape(rng))
    b, y = drawn(rng, narrowed(rng, a.shape))
    before = x + 0
    expected_before = a.copy()
    for target, other in [(a, b), (x, y)]:
        target += target[::-1, :, ::-1] * other
        target[..., 0, :] = target[..., -1, ::-1]
        target[0] = 7
    assert_array_equal(x, a)
    assert_array_equal(before, expected_before)


@pytest.mark.parametrize("seed", SEEDS)
def test_views_are_numpys(seed):
    rng = np.random.default_rng(seed)
    a, x = drawn(rng, drawn_shape(rng))
    for view in [
        lambda m: m[-1, None, ..., ::2],
        lambda m: m.mT,
        lambda m: m.diagonal(1, 1, -1),
        lambda m: m.reshape(-1, a.shape[-1]),
        lambda m: m.reshape(a.shape[0] * a.shape[1], 1, *a.shape[2:]),
        lambda m: pickle.loads(pickle.dumps(m)),
    ]:
        assert view(x).shape == view(a).shape
        assert_array_equal(view(x), view(a))


@pytest.mark.parametrize("seed", SEEDS)
def test_products_broadcast_their_leading_dimensions(seed):
    rng = np.random.default_rng(seed)
    stack, dtype = drawn_shape(rng)[:3], "int64" if seed % 5 == 0 else "float64"
    (a, x), (b, y) = drawn(rng, (*narrowed(rng, stack), 3, 4), dtype), drawn(rng, (*stack, 4, 4), dtype)
    assert_array_equal(x @ y, a @ b)
    assert_array_equal(y @ y[0, 0, 0, 0], b @ b[0, 0, 0, 0])
    expected = b[::-1] @ b
    gable.matmul(y[::-1], y, out=y)
    assert_array_equal(y, expected)


@pytest.mark.parametrize("seed", range(10))
def test_stacks_of_systems_solve(seed):
    rng = np.random.default_rng(seed)
    stack = drawn_shape(rng)[:3]
    (a, x), (b, y) = drawn(rng, (*narrowed(rng, stack), 3, 3)), drawn(rng, (*stack, 3, 2))
    a, x = a + 40 * np.eye(3), x + gable.asarray((40 * np.eye(3)).tolist())
    assert_allclose(gable.solve(x, y), np.linalg.solve(a, b), atol=1e-12)
    assert_allclose(gable.solve(x, y[0, 0, 0, :, 0]), np.linalg.solve(a, b[0, 0, 0, :, 0]), atol=1e-12)
    inverse, status = gable.inv(x, check=False)
    assert_allclose(inverse, np.linalg.inv(a), atol=1e-12)
    assert status.shape == a.shape[:-2]
    factors = pickle.loads(pickle.dumps(gable.lu(x)))
    assert_allclose(factors.log_determinant(), np.linalg.slogdet(a)[1])
    assert_allclose(factors.solve(x), np.broadcast_to(np.eye(3), a.shape), atol=1e-12)


def test_memory_is_shared_and_a_chain_stays_pending():
    host = np.zeros((2, 3, 4, 5, 6)).transpose(4, 0, 2, 1, 3)
    x = gable.asarray(host)
    assert np.shares_memory(np.asarray(x.reshape(6, 2, 4, 3, 5, 1)), host)
    x[1, ..., 2] = 3
    assert host.sum() == 3 * 2 * 4 * 3

    images, scale = gable.zeros((8, 4, 64, 64)), gable.zeros((4, 1, 1))
    chain = gable.relu(gable.exp(images) * images + scale) - scale
    assert gable.sum(chain, (0, 2, 3)).shape == (4,)
    # As an array, it would not fit in any memory.
    vast = gable.zeros((2**14, 1, 1, 1)) + gable.zeros((2**14, 1, 1)) + gable.zeros((2**14, 1)) + gable.zeros(2**14)
    assert (vast * 2).size == 2**56


def test_empty_arrays_keep_their_shapes():
    x = gable.zeros((2, 0, 3, 4))
    assert (x + gable.zeros((5, 1, 1, 1, 4))).shape == (5, 2, 0, 3, 4)
    assert_array_equal(gable.sum(x, (1, 3)), np.zeros((2, 3)))
    assert gable.sum(x, (0, 2)).shape == (0, 4)
    assert (x @ x.mT).shape == (2, 0, 3, 3)
    assert np.asarray(x).shape == x.shape


def test_shapes_that_do_not_fit_are_named(tmp_path):
    x = gable.zeros((2, 3, 4, 5))
    with pytest.raises(ValueError, match=r"\(2, 3, 4, 5\) and \(2, 4, 5\)"):
        x + gable.zeros((2, 4, 5))
    with pytest.raises(ValueError, match="does not fit"):
        x[0] = x
    with pytest.raises(ValueError, match="3 dimensions"):
        gable.save(tmp_path / "x.npy", x)
    with pytest.raises(MemoryError):
        gable.zeros((2**20,) * 4)
