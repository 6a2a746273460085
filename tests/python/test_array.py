import ast
import copy
import itertools
import pickle
from pathlib import Path

import gable
import numpy as np
import pytest
from checks import TYPES, same

KEYS = [
    np.s_[1], np.s_[-1, 2], np.s_[1, -2, 3], np.s_[:, 1], np.s_[..., ::2], np.s_[::-1, 1:3, ::-2], np.s_[1:1],
    np.s_[0, None, :, 1], np.s_[..., 0], np.s_[1, ..., None], np.s_[5:100, :, -100:2], np.s_[()], np.s_[:: 2**70],
    np.s_[np.int32(2), 0, 0, ...],
]  # fmt: skip


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize("shape", [(), (0,), (5,), (3, 0), (2, 3, 4)], ids=str)
def test_arrays_come_back_as_they_went(put, sample, device, dtype, shape):
    host = sample(shape, dtype)
    a = put(host)
    assert (a.shape, a.ndim, a.size, a.dtype, a.device) == (shape, len(shape), host.size, host.dtype, device)
    same(a, host)
    same(pickle.loads(pickle.dumps(a)), host)
    if host.size > 0:
        assert a.reshape(-1)[-1].item() == host.reshape(-1)[-1].item()


def test_new_arrays_are_on_the_default_device(device):
    made = [gable.zeros((2, 3)), gable.full(2, 7), gable.asarray([[1, 2.5]]), gable.asarray(3, "float32")]
    expected = [np.zeros((2, 3)), np.full(2, 7), np.array([[1, 2.5]]), np.float32(3)]
    for a, host in zip(made, expected, strict=True):
        assert a.device == device
        same(a, host)
    assert gable.empty([4, 1], np.int32).shape == (4, 1)
    assert gable.asarray(np.zeros(2)).device == "cpu"


def test_asarray_converts_from_types_that_gable_lacks():
    same(gable.asarray(np.arange(3, dtype="uint8"), "float32"), np.arange(3, dtype="float32"))
    same(gable.asarray(np.arange(3, dtype=">f8"), "float64"), np.arange(3.0))


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_indexing_reads_and_writes_as_in_numpy(put, sample, key):
    host = sample((3, 4, 5))
    a = put(host)
    same(a[key], host[key])
    values = sample(host[key].shape)
    a[key], host[key] = put(values), values
    same(a, host)


def test_views_share_memory_and_outlive_their_array(put):
    a = put(np.zeros((3, 3)))
    a.T[0] = 1
    a.diagonal()[...] += 2
    a.reshape(9)[5] = 7
    corner = a[1:, 1:]
    del a
    gable.full((3, 3), -1.0)
    same(corner, [[2.0, 7.0], [0.0, 2.0]])


@pytest.mark.parametrize("shape", [(3, 5), (3, 4, 5), (0, 2, 2)], ids=str)
def test_diagonals_are_numpys(put, sample, shape):
    host = sample(shape)
    same(put(host).diagonal(), host.diagonal())
    for axes, offset in itertools.product(itertools.permutations(range(-1, len(shape) - 1), 2), range(-6, 7)):
        same(put(host).diagonal(offset, *axes), host.diagonal(offset, *axes))


def test_round(put):
    total = gable.sum(put([1.25, 1.25]))
    assert (round(total), type(round(total)), round(total / 3, 2)) == (2, int, 0.83)
    host = np.array([0.5, 1.5, -12.345])
    same(round(put(host)), np.round(host))
    same(round(put(host), 1), np.round(host, 1))


def test_reshape_copies_only_where_no_view_exists(put, sample):
    host = sample((4, 6))
    same(put(host).T.reshape(3, -1), host.T.reshape(3, -1))
    same(put(host).reshape((2, 3, 4)).mT, host.reshape(2, 3, 4).mT)


def test_elements_swap(put):
    a = put([1, 2, 3])
    a[0], a[2] = a[2], a[0]
    same(a, [3, 2, 1])


def test_assignment_converts_broadcasts_and_crosses_devices(put):
    a = put(np.zeros((2, 3), "int32"))
    a[...] = np.array([1.9, -2.9, 3.0])
    a[1] = np.array([4, 5, 6], "int32")
    a[0, 0] = 8.5
    same(a, np.array([[8, -2, 3], [4, 5, 6]], "int32"))


def test_single_elements_act_as_numbers(put):
    total = gable.sum(put([1.5, 2.0]))
    assert (float(total), int(total), complex(total), bool(total), f"{total:.2f}") == (3.5, 3, 3.5, True, "3.50")
    assert "abc"[gable.argmax(put([1, 9, 2]))] == "b"
    assert [float(x) for x in put([1.0, 2.0])] == [1, 2]


def test_copies_are_apart(put):
    a = put([1, 2])
    for twin in (a.copy(), copy.copy(a), copy.deepcopy(a), +a, a.astype("int64")):
        twin[0] = 5
    same(a, [1, 2])


def test_repr_reads_as_numpys(put, device):
    a = put(np.array([[1, 2.5], [3, 4]], "float32"))
    assert repr(a) == f"Array([[1. , 2.5],\n       [3. , 4. ]], dtype=float32, device='{device}')"
    large = np.arange(4000).reshape(2, 40, 50)
    assert str(put(large)) == str(large)
    assert "shape=(2, 40, 50)" in repr(put(large))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: a[2], IndexError, r"index 2 .* \(2, 3\)"),
        (lambda a: a[0, 0, 0], IndexError, "too many"),
        (lambda a: a[..., ...], IndexError, "at most one"),
        (lambda a: a[2**70], IndexError, "cannot fit"),
        (lambda a: a[::0], ValueError, "zero"),
        (lambda a: a[a], TypeError, "a mask or integers"),
        (lambda a: a.reshape(4, -1), ValueError, "elements"),
        (lambda a: a.reshape(-1, -1), ValueError, "elements"),
        (lambda a: a[None].T, ValueError, "mT"),
        (lambda a: a.astype("uint8"), TypeError, "uint8"),
        (lambda a: a.to("tpu"), ValueError, "tpu"),
        (lambda a: a.to("cuda:99"), RuntimeError, "cuda:99 is not available"),
        (lambda a: a.__setitem__(0, 1j), TypeError, "imaginary"),
        (lambda a: a.__setitem__(0, [1, 2]), ValueError, "does not fit"),
        (lambda a: bool(a), ValueError, "single number"),
        (lambda a: list(a[0, 0]), TypeError, "no dimensions"),
        (lambda a: hash(a), TypeError, "unhashable"),
        (lambda a: gable.Array(a), TypeError, "constructor"),
        (lambda a: gable.asarray("text"), TypeError, "not str"),
        (lambda a: gable.asarray(None), TypeError, "NoneType"),
        (lambda a: gable.asarray(np.ma.masked_equal([1, 2], 1)), TypeError, "mask"),
        (lambda a: gable.zeros(-1), ValueError, "negative"),
        (lambda a: gable.zeros((2**30, 2**30)), MemoryError, "memory|room"),
    ],
)
def test_bad_input_raises_the_usual_error(put, call, error, words):
    with pytest.raises(error, match=words):
        call(put(np.ones((2, 3))))


def test_the_version_is_the_librarys():
    assert f"VERSION {gable.__version__} " in (Path(__file__).parents[2] / "CMakeLists.txt").read_text()


def test_everything_public_has_a_docstring_and_the_stub_is_whole():
    for name in set(gable.__all__) - {"newaxis"}:
        assert getattr(gable, name).__doc__, name
    stub = ast.parse((Path(gable.__file__).parent / "_core.pyi").read_text())

    def declared(scope):
        names = {node.name for node in scope.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        return names | {node.target.id for node in scope.body if isinstance(node, ast.AnnAssign)}

    def present(holder):
        return {name for name in vars(holder) if not name.startswith("__")}

    assert declared(stub) - {"_Key"} == present(gable._core)
    for node in (node for node in stub.body if isinstance(node, ast.ClassDef)):
        native = getattr(gable._core, node.name)
        assert present(native) <= declared(node) <= set(vars(native))
