"""Comparisons with what NumPy gives."""

import gable
import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FIELDS = ["float32", "float64", "complex64", "complex128"]
TYPES = ["bool", "int32", "int64", "float16", BFLOAT16, *FIELDS]


def same(actual, expected):
    """Equal in type, shape and every element."""
    assert isinstance(actual, gable.Array)
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def close(actual, expected, roundings=8):
    """Equal in type and shape, and within so many roundings of the largest finite element."""
    assert isinstance(actual, gable.Array)
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "bi":
        return np.testing.assert_array_equal(actual, expected)
    wide = expected.astype("complex128" if expected.dtype.kind == "c" else "float64")
    bound = roundings * float(ml_dtypes.finfo(expected.dtype).eps) * np.abs(wide[np.isfinite(wide)]).max(initial=0)
    np.testing.assert_allclose(actual.astype(wide.dtype), wide, rtol=0, atol=bound)


def product(a, b):
    """`a @ b` in double precision, rounded to the operands' type."""
    wide = "complex128" if a.dtype.kind == "c" else "float64"
    return np.asarray(a.astype(wide) @ b.astype(wide)).astype(a.dtype)


def penalty_laplacian():
    """A and b of a chain of 100 points whose ends are held at 1 and 2 by a penalty. The solution is a straight line."""
    a, b = 2 * np.eye(100) - np.eye(100, k=1) - np.eye(100, k=-1), np.zeros(100)
    a[[0, -1], [0, -1]] += 1e12
    b[[0, -1]] = 1e12, 2e12
    return a, b
