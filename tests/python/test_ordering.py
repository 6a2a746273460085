"""Sorts, selections and neighbours, beside NumPy's stable sort and exact distances."""

import gable
import numpy as np
import pytest
from checks import BFLOAT16, close, same


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(0,), (1,), (20_001,), (5, 0), (33, 70), (3, 130, 2), (2, 3, 4, 5)], ids=str)
def test_sorts_are_numpys_stable_ones(put, sample, dtype, shape):
    host = sample(shape, dtype)
    if host.dtype.kind == "f":
        host = np.where(host > 1.5, np.copysign(np.nan, sample(shape)), host.round(1)).astype(dtype)
    for axis in range(len(shape)):
        order = np.argsort(host, axis, kind="stable")
        same(gable.argsort(put(host), axis), order)
        same(gable.sort(put(host), axis), np.sort(host, axis))
        k = min(shape[axis], 3)
        same(gable.bottom_k(put(host), k, axis).indices, order.take(range(k), axis))
        descending = shape[axis] - 1 - np.flip(np.argsort(np.flip(host, axis), axis, kind="stable"), axis)
        same(gable.argsort(put(host), axis, descending=True), descending)
        values, indices = gable.top_k(put(host), k, axis)
        same(indices, descending.take(range(k), axis))
        same(values, np.take_along_axis(host, np.asarray(indices), axis))


def test_bfloat16_sorts(put):
    same(gable.sort(put(np.array([2, -1, 0.5], BFLOAT16))), np.array([-1, 0.5, 2], BFLOAT16))


@pytest.mark.parametrize(
    ("queries", "points", "dims", "k"), [(40000, 20, 40, 1), (30, 3000, 64, 10), (9, 1500, 2, 1024)]
)
def test_neighbours_are_those_of_exact_distances(put, sample, queries, points, dims, k):
    q, p = (1000 + sample((count, dims), "float32") for count in (queries, points))
    exact = np.linalg.norm(q[:, None].astype("float64") - p, axis=2)
    distances, indices = gable.nearest(put(q), put(p), k)
    same(indices, np.argsort(exact, kind="stable")[:, :k])
    close(distances, np.sort(exact)[:, :k].astype("float32"), 2)


def test_what_kaldis_users_need(put, sample):
    a, b, picks = sample((6, 10)), sample((4, 10)), np.array([3, -1, 0, 0, 2, 1])
    close(gable.sum_blocks(put(a), 3, 2), a.reshape(2, 3, 5, 2).sum((0, 2)))
    close(gable.norm(put(a).reshape(6, 2, 5), axis=-1, p=3), np.linalg.norm(a.reshape(6, 2, 5), 3, -1))
    ours = put(a)
    gable.gather_add_rows(2, put(b), picks, ours)
    close(ours, a + 2 * b[picks] * (picks >= 0)[:, None])
    ours = put(b)
    gable.scatter_add_rows(put(a), picks, ours)
    np.add.at(b, picks[picks >= 0], a[picks >= 0])
    close(ours, b)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: gable.top_k(a, 4), ValueError, "k is 4"),
        (lambda a: gable.sort(a * 1j), TypeError, "no order"),
        (lambda a: gable.sort(a, 2), IndexError, "axis 2"),
        (lambda a: gable.nearest(a, a.T), ValueError, "as many columns"),
        (lambda a: gable.nearest(a, a, 3), ValueError, "2 points"),
        (lambda a: gable.vstack([a, a.T]), ValueError, "do not fit"),
    ],
)
def test_bad_input_is_named(put, call, error, words):
    with pytest.raises(error, match=words):
        call(put(np.ones((2, 3))))
