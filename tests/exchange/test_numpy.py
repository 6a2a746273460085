import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g", "c8", "c16", "G"]


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize("byte_order", "<>")
def test_reads_every_type_order_rank_and_version(gable, rng, code, byte_order):
    dtype = np.dtype(code).newbyteorder(byte_order)
    for k, (shape, order) in enumerate([((), "C"), ((5,), "C"), ((3, 70), "C"), ((67, 70), "F"), ((3, 4, 5), "F")]):
        values = rng.integers(0 if dtype.kind == "u" else -99, 99, shape) / (1 if dtype.kind in "iub" else 8)
        array = np.array(values * (1 - 2j) if dtype.kind == "c" else values, dtype=dtype, order=order)
        with open("a.npy", "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + k % 3, 0))
        loaded = gable.load("a.npy")
        assert loaded.shape == shape
        assert_array_equal(loaded, array)


def test_reads_every_half_precision_number(gable):
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    np.save("a.npy", halves)
    loaded = gable.load("a.npy")
    assert loaded.dtype == "f2"
    assert loaded.tobytes() == halves.tobytes()
    widened = gable.load("a.npy", "--dtype", "float32")
    assert_array_equal(widened, halves.astype("f4"))
    assert_array_equal(np.signbit(widened), np.signbit(halves))


@pytest.mark.parametrize("code", ["f4", "f8"])
def test_rounds_to_half_precision_as_numpy_does(gable, code):
    halves = np.arange(0x7C00, dtype="u2").view("f2").astype(code)
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), -ties])
    gable.save(values, "a.npz", "--dtype", "float16")
    with np.load("a.npz") as archive:
        assert_array_equal(archive["arr_0"], values.astype("f2"), strict=True)
    np.save("a.npy", np.array([65520], dtype=code))
    assert "float16 cannot hold 65520" in gable.refusal("convert", "a.npy", "b.npy", "--dtype", "float16")


@pytest.mark.parametrize(
    "dtype", ["bool", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]
)
def test_writes_the_bytes_that_numpy_does(gable, rng, dtype):
    expected = io.BytesIO()
    np.save(expected, rng.integers(0, 9, (2, 3, 4)).astype(dtype))
    assert (
        gable("convert", "-", "-", "--format", "npy", "--dtype", dtype, stdin=expected.getvalue())
        == expected.getvalue()
    )


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}], dtype=object), "pickled"),
        (np.zeros(2, dtype="f4,i4"), "structured"),
        (np.array(["a"]), "not numbers"),
        (np.array([2**64 - 1], dtype="u8"), "uint64"),
        (np.array([2**53 + 1]), "--dtype int64"),
    ],
)
def test_refuses_what_it_cannot_hold(gable, array, cause):
    np.save("a.npy", array)
    assert cause in gable.refusal("convert", "a.npy", "b.npy")


@pytest.mark.parametrize(("save", "options"), [(np.savez, []), (np.savez_compressed, ["--compress"])])
def test_archives_go_both_ways(gable, rng, save, options):
    arrays = {"x": rng.random((3, 4)).T, "größe": np.zeros((600, 500), "f4"), "format": rng.random(2)}
    save("a.npz", **arrays)
    assert gable.info("a.npz")["keys"] == list(arrays)
    assert_array_equal(gable.load("a.npz", "--key", "x"), arrays["x"])
    with open("a.npz", "rb") as file:
        written = gable("convert", "-", "-", "--format", "npz", *options, stdin=file.read())
    assert (len(written) < 100_000) == bool(options)
    with np.load(io.BytesIO(written)) as copy:
        assert list(copy) == list(arrays)
        for key, array in arrays.items():
            assert_array_equal(copy[key], array, strict=True)


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", " "), ("a.csv.gz", ",")])
def test_tables_go_both_ways(gable, rng, name, delimiter):
    array = rng.standard_normal((40, 3)) * 10.0 ** rng.integers(-300, 300, (40, 3))
    array[0] = [np.nan, -np.inf, 5e-324]
    np.savetxt(name, array, delimiter=delimiter, header="x y z", footer="the end")
    assert_array_equal(gable.load(name), array)
    gable.save(array, name)
    assert_array_equal(np.loadtxt(name, delimiter=delimiter), array)


@pytest.mark.parametrize("names", [{}, {"columns": ["a b", 'c,"d"', "é"], "index": list("wxyz")}])
@pytest.mark.parametrize(
    "dialect",
    [
        {},
        {"sep": ";", "decimal": ","},
        {"decimal": ","},
        {"sep": "\t", "encoding": "utf-16"},
        {"sep": " "},
        {"quoting": 1, "encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"index_label": False},
        {"index": False, "header": False},
    ],
)
def test_reads_what_pandas_writes(gable, rng, names, dialect):
    frame = pd.DataFrame(rng.standard_normal((4, 3)), **names)
    frame.to_csv("a.csv", **dialect)
    assert_array_equal(gable.load("a.csv"), frame.to_numpy())
    frame.iloc[1, 2] = np.nan
    frame.to_csv("a.csv", **dialect)
    assert "line" in gable.refusal("info", "a.csv")
    assert_array_equal(gable.load("a.csv", "--missing", "nan"), frame.to_numpy())


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_writing_one_key_keeps_members_of_any_type(gable, rng, savez):
    others = {"names": np.array(["a", "é"]), "b.npy": np.zeros(2, "i1,f4"), "large": rng.random(50000)}
    savez("a.npz", b=np.zeros(9), **others)
    with zipfile.ZipFile("a.npz", "a") as archive:
        archive.writestr("notes.txt", "from the lab")
        before = {name: archive.read(name) for name in archive.namelist()}
    for key in ("b", "new", "new"):
        gable.save(np.ones(3), "a.npz", "--key", key)
    with zipfile.ZipFile("a.npz") as archive:
        assert sorted(archive.namelist()) == sorted([*before, "new.npy"])
        assert [name for name, old in before.items() if archive.read(name) != old] == ["b.npy"]
    with np.load("a.npz") as arrays:
        assert_array_equal(arrays["b"], np.ones(3))
        assert_array_equal(arrays["new"], np.ones(3))


def test_a_member_that_inflates_too_far_is_refused(gable):
    np.savez_compressed("a.npz", zeros=np.zeros(600 << 20, "u1"))
    assert "--max-bytes" in gable.refusal("info", "a.npz", "--key", "zeros")
