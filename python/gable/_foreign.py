"""How Gable takes the arrays of other libraries, none of which it imports unasked."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._array import asarray
from ._sparse import native_of
from ._types import Structured

_NAMES = "bool int32 int64 float16 float32 float64 complex64 complex128"
_PLAIN_TYPES = frozenset(map(np.dtype, _NAMES.split()))


class Lender(NamedTuple):
    """What `_core` needs to know of a type. `Lender` in loan.hpp describes the parts."""

    adapt: Callable[[Any], Any] | None = None
    current_stream: Callable[[int], int] | None = None
    exchange: object = None
    is_numpy: bool = False
    number_type: str = ""
    plain_layout: object = None


def lender_of(kind: type) -> Lender:
    def derives_from(module: str, name: str) -> bool:
        return issubclass(kind, getattr(sys.modules.get(module), name, ()))

    exchange = getattr(kind, "__dlpack_c_exchange_api__", None)
    if issubclass(kind, Structured):
        return Lender(lambda matrix: matrix._native)
    if derives_from("numpy.ma", "MaskedArray"):
        return Lender(_refuse_masked)
    if issubclass(kind, np.ndarray):
        return Lender(_from_numpy, is_numpy=True)
    if derives_from("torch", "Tensor"):
        cuda, strided = sys.modules["torch"].cuda, sys.modules["torch"].strided
        return Lender(_from_torch, lambda index: cuda.current_stream(index).cuda_stream, exchange, plain_layout=strided)
    if derives_from("cupy", "ndarray"):
        current = sys.modules["cupy"].cuda.get_current_stream
        return Lender(None, lambda index: current(index).ptr, exchange)
    if issubclass(kind, (list, tuple, range)):
        return Lender(asarray)
    if issubclass(kind, np.generic) and not issubclass(kind, (np.flexible, np.timedelta64, np.datetime64)):
        return Lender(asarray, number_type=np.dtype(kind).name)
    for number in (int, float, complex):
        if issubclass(kind, number):
            return Lender(asarray, number_type=np.dtype(number).name)
    if hasattr(kind, "__dlpack__"):
        return Lender(exchange=exchange)
    if hasattr(kind, "tocsr"):
        return Lender(native_of)
    if hasattr(kind, "__array__") or issubclass(kind, memoryview):
        return Lender(np.asarray)
    return Lender(lambda _: None)


def gpu_array_types(device: str) -> list[type]:
    """Those of the imported libraries that have streams on such a device. One may be in the middle of its import."""
    torch: Any = sys.modules.get("torch")
    cupy: Any = sys.modules.get("cupy")
    is_hip = device.startswith("hip")
    types = []
    if hasattr(torch, "compile") and (torch.version.hip if is_hip else torch.version.cuda):
        types.append(torch.Tensor)
    if hasattr(cupy, "show_config") and cupy.cuda.runtime.is_hip == is_hip:
        types.append(cupy.ndarray)
    return types


def _refuse_masked(_: object) -> None:
    raise TypeError("Gable would ignore the mask of a masked array; pass its filled()")


def _from_numpy(array: np.ndarray[Any, Any]) -> object:
    if array.dtype in _PLAIN_TYPES:
        return array
    if array.dtype.name == "bfloat16":
        return _core.array("asarray", array.view(np.float16))._relabelled("bfloat16")
    raise TypeError(f"Gable has no arrays of {array.dtype}; convert to one of {_NAMES} bfloat16")


def _from_torch(tensor: Any) -> object:
    # DLPack has no words for these, and PyTorch's fast way out drops them in silence.
    if tensor.requires_grad:
        raise BufferError("Gable computes no gradients; pass the tensor's detach()")
    if tensor.is_conj() or tensor.is_neg():
        raise BufferError("the tensor is conjugated or negated lazily; pass its resolve_conj().resolve_neg()")
    return tensor if tensor.layout is sys.modules["torch"].strided else native_of(tensor)
