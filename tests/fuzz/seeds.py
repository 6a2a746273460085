"""Writes a folder of small valid inputs for each fuzz target: seeds.py FOLDER."""

import gzip
import io
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

A = np.array([[1, 0, 2, 0], [0, 3.5, 0, 0], [4, 0, 0, 5], [0, 0, 6, 7]])


def npy(array: Any) -> bytes:
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def matrix_market() -> Iterator[bytes]:
    for dense in (A, A + A.T, A - A.T, A + A.T + 1j * (A - A.T), A.astype(int)):
        for matrix in (dense, scipy.sparse.coo_matrix(dense)):
            out = io.BytesIO()
            scipy.io.mmwrite(out, matrix)
            yield out.getvalue()
    pattern = b"%%MatrixMarket matrix coordinate pattern general\r\n%\r\n9 9 40\r\n" + b"2 1\r\n1 1\r\n" * 20
    yield from (pattern, gzip.compress(pattern, mtime=0))


def npy_files() -> Iterator[bytes]:
    for dtype in ("?", "i1", ">u2", "i4", "u8", "f2", ">f4", "f8", "g", ">c8", "G"):
        yield npy(A.astype(dtype))
    yield from (npy(np.asfortranarray(A.reshape(2, 2, 4))), npy(A[0]), npy(A[0, 0]), gzip.compress(npy(A), mtime=0))


def npz() -> Iterator[bytes]:
    for save in (np.savez, np.savez_compressed):
        out = io.BytesIO()
        save(out, a=A, b=A[0])
        yield out.getvalue()
    out = io.BytesIO()
    scipy.sparse.save_npz(out, scipy.sparse.csr_matrix(A), compressed=False)
    yield out.getvalue()


def scipy_sparse() -> Iterator[bytes]:
    """The arrays in the order that they are read, at lengths that make the target take each format."""
    csr, coo, dia = scipy.sparse.csr_matrix(A), scipy.sparse.coo_matrix(A), scipy.sparse.dia_matrix(A)
    bsr = scipy.sparse.bsr_matrix(A, blocksize=(2, 2))
    for arrays in (
        (csr.data, A.shape, csr.indptr, csr.indices),
        (bsr.data, A.shape, bsr.indptr, bsr.indices),
        (coo.data, A.shape, coo.row, coo.col),
        (coo.data * 1j, A.shape, (coo.row, coo.col)),
        (dia.data.astype(int), A.shape, dia.offsets),
    ):
        for padding in range(0, 40, 4):
            yield b"".join(map(npy, arrays)) + bytes(padding)


def kaldi_objects() -> Iterator[bytes]:
    def size(n: int) -> bytes:
        return struct.pack("<bi", 4, n)

    header = struct.pack("<ffii", -1, 2, 3, 2)
    yield b"\0BFM " + size(4) + size(4) + A.astype("f4").tobytes()
    yield b"\0BDV " + size(4) + A[0].tobytes()
    yield b"\0BDP " + size(2) + A[0, :3].tobytes()
    yield b"\0BCM " + header + struct.pack("<8H", *range(0, 64000, 8000)) + bytes(range(0, 240, 40))
    yield b"\0BCM2 " + header + bytes(range(12))
    yield b"\0BCM3 " + header + bytes(range(6))
    yield from (b" [\n 1 2.5 \n 3 -4e2 ]\n", b" [ 1 inf ]\n", b" [\n1\n2 3 ]\n", b" [ ]\n")


def kaldi() -> Iterator[bytes]:
    yield from kaldi_objects()
    yield b"\0B<Model> " + b"<Part> ".join(item[2:] for item in kaldi_objects() if item[0] == 0)
    yield b"<Model> 3 [ 1 2 ]\n<Part> [\n 1\n 2 ]\n"


def ark() -> Iterator[bytes]:
    for item in kaldi_objects():
        yield b"first " + item + b"second " + item


def scp() -> Iterator[bytes]:
    """An index with its archive behind it."""
    for item in kaldi_objects():
        yield b"a f:64\nb f:64[0:1]\nc f:64[:,1:1]\nd cat f |\n".ljust(64) + item


def table() -> Iterator[bytes]:
    for text in (
        "1,2.5,3\n4,5,6e-3\n",
        'Title\n\n"","a","b"\r\n"x\ny",1,NA\r\n"z",2,inf\r\n',
        "\ufeffa;b;c\n1,5;2;3\n;;\n1.234,5;4;\n",
        '# comment\n"a" "b"\n"1" 1 2\n"2" 3 4 # more\n',
        ",0,1\n0,1.5,2\n1,TRUE,4\n",
        "1\t2\t\n3\t4\t\n",
    ):
        for padding in range(7):
            yield text.encode() + b"\n" * padding
    yield "1\t2\n".encode("utf-16")


def main() -> None:
    makers = {maker.__name__: maker for maker in (matrix_market, npz, scipy_sparse, kaldi, ark, scp, table)}
    for name, maker in {**makers, "npy": npy_files}.items():
        folder = Path(sys.argv[1], name)
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(maker()):
            (folder / str(index)).write_bytes(seed)


if __name__ == "__main__":
    main()
