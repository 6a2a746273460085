"""The methods that NumPy's users reach for."""

from typing import Any

import numpy as np

from . import _arithmetic, _elementwise, _indexing, _manipulation, _ordering, _reductions, _statistics
from ._array import add_members, extents_of
from ._core import Array
from ._types import Shape


class _Methods:
    sum, mean, var, std = _reductions.sum, _reductions.mean, _reductions.var, _reductions.std
    min, max, argmin, argmax = _reductions.min, _reductions.max, _reductions.argmin, _reductions.argmax
    any, all, cumsum, prod = _reductions.any, _reductions.all, _reductions.cumsum, _statistics.prod
    conj, round, clip = _elementwise.conj, _elementwise.round, _arithmetic.clip
    real, imag = property(_elementwise.real), property(_elementwise.imag)
    take, nonzero, argsort, squeeze = _indexing.take, _indexing.nonzero, _ordering.argsort, _manipulation.squeeze

    @property
    def itemsize(self: Any) -> int:
        """The bytes of one element."""
        return int(self.dtype.itemsize)

    @property
    def nbytes(self: Any) -> int:
        """The bytes of all elements."""
        return int(self.size * self.itemsize)

    def tolist(self: Any) -> Any:
        """Nested lists of Python's numbers. It waits."""
        return np.asarray(self).tolist()

    def ravel(self: Any) -> Array:
        """The elements as a vector, row by row: a view if there is one."""
        return _manipulation.reshape(self, self.size)

    def flatten(self: Any) -> Array:
        """The elements as a new vector, row by row."""
        return _manipulation.reshape(self, self.size, copy=True)

    def transpose(self: Any, *axes: Shape) -> Array:
        """A view with the axes in this order, or reversed."""
        order = extents_of(axes[0] if len(axes) == 1 else axes) if axes else range(self.ndim)[::-1]
        return _manipulation.permute_dims(self, order)

    def swapaxes(self: Any, axis1: int, axis2: int) -> Array:
        """A view with two axes exchanged."""
        order = list(range(self.ndim))
        order[axis1], order[axis2] = order[axis2], order[axis1]
        return _manipulation.permute_dims(self, order)

    def __array_function__(self: Any, function: Any, _: object, arguments: Any, options: Any, /) -> Any:
        """NumPy computes its own functions. Some would call a method above with options that it lacks."""
        if not hasattr(function, "_implementation"):
            return NotImplemented
        if function.__name__ in (*vars(_Methods), "amin", "amax", "around", "moveaxis"):
            arguments = [
                np.asarray(each) if place == 0 and isinstance(each, Array) else each
                for place, each in enumerate(arguments)
            ]
            options = {name: np.asarray(each) if name in ("a", "val") else each for name, each in options.items()}
        return function._implementation(*arguments, **options)


add_members(_Methods)
