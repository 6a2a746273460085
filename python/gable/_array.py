"""Making arrays, and the members of `Array` that need no speed."""

import itertools
import math
import operator
import sys
from collections.abc import Iterator
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._core import Array
from ._types import ArrayLike, DeviceLike, DTypeLike, Shape, device_name, dtype_named, type_name
from ._ufuncs import array_ufunc


def asarray(a: ArrayLike, dtype: DTypeLike = None, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An `Array` over the memory of `a`, which is copied only for another `dtype` or `device`, or if `copy` is true.

    Lists and numbers go to the default device. A pending expression is computed. With `copy=False`, the need for a
    copy raises ValueError.
    """
    name = None if dtype is None else type_name(dtype)
    given = a
    if isinstance(a, (list, tuple, range, int, float, complex, np.generic)):
        array = _own_copy(np.array(a, dtype=name and dtype_named(name)), _core.device_named(device_name(device)))
        shared = None
    else:
        if name and isinstance(a, np.ndarray) and (a.dtype.kind == "u" or a.itemsize < 4 or not a.dtype.isnative):
            a = a.astype(dtype_named(name), copy=False)  # from a type that Gable may lack
        array = _core.array("asarray", a)
        shared = array if a is given else None
        if name and name != array._type():
            array = _core.cast(array, name)
        array._compute()
        array = array if device is None else array.to(device)
    if copy is False and array is not shared:
        raise ValueError("asarray: this needs a copy, but copy is False")
    return array.copy() if copy and array is shared else array


def _own_copy(host: np.ndarray[Any, Any], device: str) -> Array:
    """In Gable's own memory, even on the CPU, so that expressions over it may stay pending."""
    return _core.array("asarray", host)._copy(device)


def empty(shape: Shape, dtype: DTypeLike = "float64", *, device: DeviceLike = None) -> Array:
    """A new row-major array whose elements are not set."""
    return _core.allocate(
        extents_of(shape), type_name("float64" if dtype is None else dtype), device_name(device), False
    )


def zeros(shape: Shape, dtype: DTypeLike = "float64", *, device: DeviceLike = None) -> Array:
    """A new row-major array of zeros."""
    return _core.allocate(
        extents_of(shape), type_name("float64" if dtype is None else dtype), device_name(device), True
    )


def full(
    shape: Shape,
    value: complex | None = None,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    fill_value: complex | None = None,
) -> Array:
    """A new row-major array with `value` in each element, by default of the type that NumPy would give it.

    `fill_value` is the array API standard's name for `value`.
    """
    if value is None:
        value, fill_value = fill_value, None
    if value is None or fill_value is not None:
        raise TypeError("full: needs one value")
    array = empty(shape, np.asarray(value).dtype if dtype is None else dtype, device=device)
    array[...] = value
    return array


def as_indices(given: ArrayLike, device: str) -> Array:
    """Python's own lists of indices go to `device`, where the values are."""
    if not isinstance(given, (list, tuple, range)):
        return asarray(given)
    return asarray(given, None if given else "int64", device=device)


def extents_of(shape: Any) -> list[int]:
    extents = [operator.index(extent) for extent in (shape if np.iterable(shape) else [shape])]
    if any(abs(extent) >= 2**63 for extent in extents):
        raise ValueError(f"the shape {shape} is too large")
    return extents


def _corners(a: Array, edge: int) -> np.ndarray[Any, Any]:
    """A host array that prints as `a` does when long axes show only their ends."""
    shown = np.zeros([min(extent, 2 * edge + 1) for extent in a.shape], a.dtype)
    ends = [[np.s_[:]] if extent <= 2 * edge else [np.s_[:edge], np.s_[-edge:]] for extent in a.shape]
    for corner in itertools.product(*ends):
        shown[corner] = np.asarray(a[corner]._copy("cpu"))
    return shown


class _Members:
    """A dense array of any number of dimensions on one device. Make one with `asarray`, `zeros`, `full`, `empty` or `load`.

    Operators, slices, broadcasting and element types follow NumPy. Over memory that only Gable can write, or under
    `fuse`, an element-wise result is pending: it is computed when first needed, so a chain of operations is one pass.
    """

    __array_ufunc__ = array_ufunc

    @property
    def dtype(self: Any) -> np.dtype[Any]:
        """The element type, as NumPy's. bfloat16 is that of `ml_dtypes`."""
        return dtype_named(self._type())

    def astype(self: Any, dtype: DTypeLike) -> Array:
        """The elements converted, as a new array. It fuses as operators do."""
        return _core.cast(self, type_name(dtype))

    def to(self: Any, device: DeviceLike) -> Array:
        """The array itself if it is on `device`, and otherwise a copy there."""
        name = _core.device_named(str(device))
        array: Array = self
        return array if name == array.device else array._copy(name)

    def to_device(self: Any, device: DeviceLike, /, *, stream: None = None) -> Array:
        """The array API standard's name for `to`."""
        if stream is not None:
            raise ValueError("to_device: takes no stream, and uses the current one")
        array: Array = self
        return array.to(device)

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> Any:
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12"):
            raise ValueError(f"Gable follows the array API standard up to 2024.12, not {api_version!r}")
        return sys.modules["gable"]

    def copy(self: Any) -> Array:
        """A row-major copy on the same device."""
        array: Array = self
        return array._copy(array.device)

    def reshape(self: Any, *shape: Shape) -> Array:
        """The elements, row by row, under another shape: a view if there is one, else a copy. One extent may be -1."""
        array: Array = self
        extents = extents_of(shape[0] if len(shape) == 1 else shape)
        if extents.count(-1) == 1 and (others := -math.prod(extents)) > 0:
            if array.size % others != 0:
                raise ValueError(f"reshape: {array.shape} does not have the elements of {tuple(extents)}")
            extents[extents.index(-1)] = array.size // others
        return array._reshaped(extents)

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if self.device != "cpu":
            if copy is False:
                raise ValueError(f"an array on {self.device} cannot reach NumPy with no copy")
            return np.asarray(self._copy("cpu"), dtype)
        if self._type() == "bfloat16":
            return np.array(np.from_dlpack(self._relabelled("float16")).view(self.dtype), dtype, copy=copy)
        return np.array(np.from_dlpack(self), dtype, copy=copy)

    def __len__(self: Any) -> int:
        if self.ndim == 0:
            raise TypeError("an array of no dimensions has no length")
        return int(self.shape[0])

    def __iter__(self: Any) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def __bool__(self: Any) -> bool:
        return bool(self.item())

    def __int__(self: Any) -> int:
        return int(self.item())

    def __float__(self: Any) -> float:
        return float(self.item())

    def __complex__(self: Any) -> complex:
        return complex(self.item())

    def __index__(self: Any) -> SupportsIndex:
        if self.ndim != 0 or self.dtype.kind != "i":
            raise TypeError("only an integer array of no dimensions is an index")
        return int(self.item())

    def __pos__(self: Any) -> Array:
        return _core.cast(self, self._type())

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        if self.ndim == 0:
            return round(self.item(), ndigits)
        digits = 0 if ndigits is None else operator.index(ndigits)
        if digits == 0 or (digits > 0 and self.dtype.kind in "bi"):
            return _core.function("round", self)
        return _own_copy(np.round(np.asarray(self), digits), self.device)

    def __copy__(self: Any) -> Array:
        array: Array = self
        return array.copy()

    def __deepcopy__(self: Any, memo: object) -> Array:
        array: Array = self
        return array.copy()

    def __format__(self: Any, spec: str) -> str:
        return format(self.item(), spec) if spec and self.ndim == 0 else object.__format__(self, spec)

    def __str__(self: Any) -> str:
        return _text(self, " ", "")

    def __repr__(self: Any) -> str:
        abridged = self.size == 0 or self.size > np.get_printoptions()["threshold"]
        shape = f"shape={self.shape}, " if abridged else ""
        return f"Array({_text(self, ', ', 'Array(')}, {shape}dtype={self._type()}, device='{self.device}')"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _own_copy, (np.asarray(self._copy("cpu")), self.device)


def _text(a: Array, separator: str, prefix: str) -> str:
    """NumPy's text for the array, for which only the elements that it shows are fetched."""
    options = np.get_printoptions()
    if a.ndim == 0 or a.size <= options["threshold"]:
        return np.array2string(np.asarray(a._copy("cpu")), separator=separator, prefix=prefix)
    edge = max(options["edgeitems"], 1)
    return np.array2string(_corners(a, edge), separator=separator, prefix=prefix, threshold=0, edgeitems=edge)


def add_members(members: type) -> None:
    """Gives `Array` the methods and properties of a class."""
    for name, member in vars(members).items():
        if name not in ("__module__", "__dict__", "__weakref__") and member is not None:
            setattr(Array, name, member)


add_members(_Members)
