import gable
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from checks import same


@pytest.mark.parametrize("dtype", ["bool", "int64", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(), (4,), (3, 2), (2, 0, 3)], ids=str)
def test_npy_goes_both_ways(tmp_path, put, sample, device, shape, dtype):
    host = sample(shape, dtype)
    gable.save(tmp_path / "ours.npy", put(host))
    np.testing.assert_array_equal(np.load(tmp_path / "ours.npy"), host, strict=True)
    np.save(tmp_path / "theirs.npy", host)
    loaded = gable.load(tmp_path / "theirs.npy")
    assert loaded.device == device
    same(loaded, host)


def test_sparse_files_go_both_ways(tmp_path, device):
    dense = np.array([[0, 1.5, 0], [2, 0, 3]])
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.coo_array(dense))
    matrix = gable.load(tmp_path / "a.mtx", dtype="float32")
    same(matrix.to_dense(), dense.astype("float32"))
    same(gable.load(tmp_path / "a.mtx", structure="dense"), dense)
    gable.save(tmp_path / "a.npz", matrix.T)
    np.testing.assert_array_equal(sp.load_npz(tmp_path / "a.npz").toarray(), dense.T)


def test_archives(tmp_path, put):
    packed = gable.SymmetricPacked(put([1.0, 2.0, 3.0]))
    gable.save(tmp_path / "a.ark", {"é": put([[1.0, 2.0]]) * 2, "p": packed}, index=tmp_path / "a.scp")
    entries = dict(gable.load_archive(tmp_path / "a.scp"))
    same(entries["é"], [[2.0, 4.0]])
    same(entries["p"].to_dense(), [[1.0, 2.0], [2.0, 3.0]])
    same(gable.load(tmp_path / "a.ark", key="p", structure="triangular").to_dense(), [[1.0, 0.0], [2.0, 3.0]])
    gable.save(tmp_path / "b.npz", {"x": np.arange(3), "y": [1.5]}, compress=True)
    assert np.load(tmp_path / "b.npz")["x"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["a.npz", "a.ark"])
def test_saving_one_key_keeps_the_others(tmp_path, name):
    gable.save(tmp_path / name, {"x": [1.5], "y": [2.5]})
    gable.save(tmp_path / name, np.array([3, 4], "int32"), key="y")
    same(gable.load(tmp_path / name, key="x"), [1.5])
    same(gable.load(tmp_path / name, key="y"), np.array([3, 4], "int32"))
    with pytest.raises(TypeError, match="mapping"):
        gable.save(tmp_path / name, {"z": [1]}, key="z")


def test_a_small_file_that_claims_much_is_refused(tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n1000000000 1000000000 1\n1 1 1\n")
    with pytest.raises(OSError, match=r"a\.mtx.*`max_bytes`"):
        gable.load(tmp_path / "a.mtx")


def test_table_options(tmp_path):
    (tmp_path / "table").write_text("title 1\n1,5;;x\n2;3;y\n")
    options = {"format": "csv", "skip_lines": 1, "delimiter": ";", "decimal": ",", "columns": "1-2", "missing": -1}
    same(gable.load(tmp_path / "table", **options), [[1.5, -1], [2, 3]])


def test_messages_name_keywords_and_not_flags(tmp_path):
    gable.save(tmp_path / "a.npz", {"x": [1], "y": [2]})
    with pytest.raises(OSError, match="with `key`"):
        gable.load(tmp_path / "a.npz")
    (tmp_path / "b.csv").write_text("a,1\nb,2\n")
    with pytest.raises(OSError, match="`row_labels=True`"):
        gable.load(tmp_path / "b.csv")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    gable.save(tmp_path / "a.npz", {"x": np.ones(2)})
    with pytest.raises(TypeError, match="str"):
        gable.save(tmp_path / "a.npz", {"x": np.zeros(2), "y": "text"})
    same(gable.load(tmp_path / "a.npz"), np.ones(2))
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda path: gable.load(path.with_name("none.csv")), FileNotFoundError, "none.csv"),
        (lambda path: gable.load(path), OSError, r"a\.csv.*2"),
        (lambda path: gable.load_archive(path.with_name("none.ark")), FileNotFoundError, "none.ark"),
        (lambda path: gable.save(path / "b.npy", [1]), NotADirectoryError, "b.npy"),
        (lambda path: gable.save(path.parent / "none/b.npy", [1]), FileNotFoundError, "b.npy"),
        (lambda path: gable.load(path, skiprows=1), TypeError, "'skiprows'"),
        (lambda path: gable.load(path, delimiter="ab"), TypeError, "delimiter"),
        (lambda path: gable.load(path, format="doc"), ValueError, "'doc'"),
        (lambda path: gable.save(path, np.full(2, 1j)), OSError, "complex|imaginary"),
        (lambda path: gable.save(f"{path}\0.npy", [1]), ValueError, "null"),
    ],
)
def test_bad_input_raises_the_usual_error(tmp_path, call, error, words):
    (tmp_path / "a.csv").write_bytes(b"1,2\n3,\xff\n")
    with pytest.raises(error, match=words):
        call(tmp_path / "a.csv")
