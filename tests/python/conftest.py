"""Each test that takes `device` runs on every device present, or on the one that GABLE_DEVICE names."""

import os

import gable
import numpy as np
import pytest

os.environ["SCIPY_ARRAY_API"] = "1"  # for scikit-learn, before SciPy is imported

DEVICES = [gable.default_device()] if os.environ.get("GABLE_DEVICE") else gable.devices()


@pytest.fixture(params=DEVICES)
def device(request):
    before = gable.default_device()
    gable.set_default_device(request.param)
    yield request.param
    gable.set_default_device(before)


@pytest.fixture
def put(device):
    """Gives a copy of a NumPy array in Gable's own memory on the device."""
    return lambda host: gable.asarray(np.asarray(host), device=device).copy()


@pytest.fixture
def sample():
    """Gives NumPy arrays of seeded random numbers of any type."""
    random = np.random.default_rng(7)

    def draw(shape, dtype="float64"):
        kind = np.dtype(dtype).kind
        if kind in "bi":
            return random.integers(-9 if kind == "i" else 0, 10 if kind == "i" else 2, shape).astype(dtype)
        values = random.standard_normal(shape)
        return np.asarray(values + 1j * random.standard_normal(shape) if kind == "c" else values).astype(dtype)

    return draw
