"""Seeded random numbers."""

import operator

from . import _core
from ._array import extents_of
from ._core import Array
from ._types import DeviceLike, DTypeLike, Shape, device_name, type_name


class Generator:
    """A seeded sequence of random numbers. Each draw takes the next ones, row by row, and is pending.

    The numbers are those of C++, on every device: uniform ones to the bit, and normal ones within a few ulps. A
    generator that is made from another's `seed` and `position` goes on as that one would.
    """

    __slots__ = ("position", "seed")

    def __init__(self, seed: int, position: int = 0) -> None:
        self.seed, self.position = operator.index(seed), operator.index(position)
        if not (0 <= self.seed < 2**64 and 0 <= self.position < 2**64):
            raise ValueError("Generator: the seed and the position are from 0 to 2**64 - 1")

    def _counted(self, numbers: Array) -> Array:
        if _core.is_capturing(numbers.device):
            raise RuntimeError("Generator: a captured graph would repeat one draw; draw outside it")
        self.position += numbers.size
        return numbers

    def _draw(self, normal: bool, shape: Shape, dtype: DTypeLike, device: DeviceLike) -> Array:
        place = device_name(device)
        return self._counted(_core.draw(normal, extents_of(shape), type_name(dtype), place, self.seed, self.position))

    def uniform(self, shape: Shape, dtype: DTypeLike = "float64", *, device: DeviceLike = None) -> Array:
        """Numbers spread evenly over [0, 1)."""
        return self._draw(False, shape, dtype, device)

    def normal(self, shape: Shape, dtype: DTypeLike = "float64", *, device: DeviceLike = None) -> Array:
        """Numbers of mean 0 and variance 1."""
        return self._draw(True, shape, dtype, device)

    def permutation(self, size: int, *, device: DeviceLike = None) -> Array:
        """0 to `size` - 1 in random order, shuffled on the host."""
        return self._counted(_core.permutation(operator.index(size), device_name(device), self.seed, self.position))

    def __repr__(self) -> str:
        return f"Generator(seed={self.seed}, position={self.position})"
