"""Devices, and the state that operations on them share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from . import _core
from ._types import DeviceLike, device_name


def devices() -> list[str]:
    """Every usable device: the GPUs, such as "cuda:0", and then "cpu"."""
    return _core.devices()


def default_device() -> str:
    """Where new arrays go: `set_default_device`, else the variable GABLE_DEVICE, else the first of `devices()`."""
    return _core.device_named(None)


def set_default_device(device: DeviceLike) -> None:
    """Chooses the default device for all threads. Raises RuntimeError, saying why, for one that is not there."""
    _core.set_default_device(str(device))


def synchronize(device: DeviceLike = None) -> None:
    """Waits for the work that Gable has queued on the device. Pending expressions stay pending."""
    _core.synchronize(device_name(device))


def trim_memory(device: DeviceLike = None) -> None:
    """Gives the memory that Gable keeps for reuse back to the device, so that other libraries can have it."""
    _core.trim_memory(device_name(device))


@contextmanager
def precision(name: Literal["exact", "tf32", "split"]) -> Iterator[None]:
    """Within the `with` block, lets this thread's large float32 products use tensor cores.

    "tf32" cuts the inputs to 11 significant bits. "split" is as accurate as "exact", which is the default.
    """
    held = _core.Precision.hold(name)
    try:
        yield
    finally:
        held.end()
