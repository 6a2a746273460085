"""Arrays in files."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from . import _core
from ._packed import SymmetricPacked, TriangularPacked
from ._sparse import CsrMatrix
from ._types import DeviceLike, DTypeLike, MatrixLike, device_name, type_name

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class LoadOptions(TypedDict, total=False):
    dtype: DTypeLike
    device: DeviceLike
    structure: Literal["dense", "sparse", "symmetric", "triangular"] | None
    format: str | None
    lossy: bool
    max_bytes: int | None
    delimiter: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    row_labels: bool | None
    missing: float | None
    columns: str | None
    skip_lines: int
    skip_footer: int


class SaveOptions(TypedDict, total=False):
    format: str | None
    lossy: bool
    compress: bool
    text: bool
    kaldi_compress: bool


def load(path: Path, *, key: str = "", **options: Unpack[LoadOptions]) -> Any:
    """The `Array`, `CsrMatrix` or packed matrix in a file: Matrix Market, NumPy's, SciPy's, Kaldi's, or a table of text.

    `key` picks an archive's entry. A file that cannot be read as it was meant raises OSError. The options are:

    dtype, structure
        By default as the file has them; text is float64. The structure is "dense", "sparse", "symmetric" or
        "triangular", of which the last two are packed.
    device
        By default, the default device.
    format
        A file ending such as "csv", for a file that lacks it.
    lossy
        Allows a conversion that loses more than rounding does.
    max_bytes
        Refuses a file that needs more memory than this for any one array. By default the limit goes by the file's
        size, and is at least 512 MiB.
    delimiter, decimal, thousands, header, row_labels, missing, columns, skip_lines, skip_footer
        For a table that leaves them open.
    """
    return _wrapped(_open(path, dict(options)).read(os.fsencode(key)))


def load_archive(path: Path, **options: Unpack[LoadOptions]) -> Iterator[tuple[str, Any]]:
    """Each key and array of an .npz, .ark or .scp, with one in memory at a time. The options are those of `load`."""
    return _entries(_open(path, dict(options)))


def save(
    path: Path,
    a: MatrixLike | Mapping[str, MatrixLike],
    *,
    index: Path = "",
    key: str = "",
    **options: Unpack[SaveOptions],
) -> None:
    """Writes an array or matrix of any library and device, or a mapping of them as an .npz or .ark.

    The old file stays whole until the new one is. With `key`, the array goes into an archive, whose other entries
    stay. `index` is an .scp to write with an .ark. The options are:

    format
        A file ending such as "csv", for a path that lacks it.
    lossy
        Allows a format that cannot hold all of the array.
    compress
        Compresses with gzip, as an ending of .gz does. An .npz deflates its members instead.
    text
        Writes Kaldi's text form.
    kaldi_compress
        Writes Kaldi's compressed matrices, which keep about two digits.
    """
    if key and isinstance(a, Mapping):
        raise TypeError("save: `key` names one array, and a mapping is a whole archive")
    entries = ((os.fsencode(name), entry) for name, entry in (a.items() if isinstance(a, Mapping) else [("", a)]))
    _core.save(_encoded(path), entries, _encoded(index), {**options, "key": os.fsencode(key)})


def _entries(loader: _core.Loader) -> Iterator[tuple[str, Any]]:
    for key, entry in iter(loader.next, None):
        yield os.fsdecode(key), _wrapped(entry)


def _encoded(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path cannot hold a null byte")
    return encoded


def _open(path: Path, options: dict[str, Any]) -> _core.Loader:
    dtype, structure, device = (options.pop(name, None) for name in ("dtype", "structure", "device"))
    name = None if dtype is None else type_name(dtype)
    return _core.Loader.open(_encoded(path), name, structure, device_name(device), options)


def _wrapped(entry: object) -> object:
    if isinstance(entry, _core.Packed):
        return (TriangularPacked if entry.triangular() else SymmetricPacked)(entry.elements)
    return CsrMatrix._of(entry) if isinstance(entry, _core.Sparse) else entry
