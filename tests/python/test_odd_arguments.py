"""No argument crashes the interpreter: each call gives a result or one of the manual's errors."""

import copy
import inspect
import itertools
import operator as op
import pickle

import gable
import numpy as np
import pytest
import scipy.sparse as sp

ERRORS = (ArithmeticError, BufferError, IndexError, MemoryError, OSError, RuntimeError, TypeError, ValueError)
# Files have tests of their own, and the default device is shared by all tests.
PASSED_OVER = {"load", "load_archive", "save", "set_default_device"}
MADE_BY_CALLS = {"Array", "Cholesky", "IncompleteFactors", "LinearOperator", "Lu", "Multigrid", "SparseFactors"}
OPTIONS = ["tolerance", "max_iterations", "preconditioner", "block_size", "callback"]

pytestmark = pytest.mark.filterwarnings("ignore")


class Liar:
    def __dlpack__(self, **_):
        return 7

    def __dlpack_device__(self):
        return 1, 0


def square():
    return gable.asarray(np.eye(3) + 1).copy()


def vector():
    return gable.asarray(np.arange(3.0)).copy()


def odd_values():
    endless = []
    endless.append(endless)
    shapes = [(), (0,), (1,), (3,), (0, 0), (3, 0), (0, 3), (3, 3), (2, 3), (0, 3, 3), (2, 0, 0), (1, 3, 3), (2, 3, 3)]
    return [
        None, True, -1, 0, 2, 3, 2**62, -(2**63), 2**70, 0.5, float("nan"), 1j, "", "\0", "lower", b"x", ..., {}, object(),
        (), (0, 2), (0, 0), (2, 1, 0), (-1, -1), (2**62, 2**62), (2**62, 0), (2**62, 2**62, 0), (None,) * 4, [], [[]],
        [0, 1, 2], [[1], [1, 2]], endless, slice(None, None, -(2**63)), lambda *_: None, Liar(), np.float16(1),
        np.longdouble(1), np.timedelta64(1), np.array(None), np.zeros(3, "uint8"), np.zeros((1,) * 5),
        np.zeros(3, "i1,f8")["f1"], np.full((3, 3), np.nan), np.full(3, np.inf), np.full(3, 2**62), np.full(3, -1),
        np.broadcast_to(1.0, (3, 3)), np.lib.stride_tricks.as_strided(np.ones(3), (3, 3), (0, 8)),
        *(np.ones(shape) for shape in shapes),
        *(np.ones((3, 3), dtype) for dtype in ("bool", "int32", "float16", "complex64")),
        sp.eye_array(3), sp.csr_array((0, 3)), sp.coo_array(np.ones(3)), gable.CsrMatrix(np.eye(3, dtype="bool")).T,
        gable.SymmetricPacked(np.ones(6)), gable.TriangularPacked(np.ones(0)), square() * 2, gable.Array,
    ]  # fmt: skip


def ordinary(function, name):
    """A value that the parameter takes."""
    ones = dict.fromkeys(["value", "fill_value", "alpha", "k", "n", "n_rows", "seed", "start", "stop", "shift"], 1)
    ones |= dict.fromkeys(["repeats", "repetitions", "source", "destination", "size"], 1)
    others = {"shape": (3, 3), "dtype": "float32", "device": "cpu", "name": "exact", "function": abs, "axes": (1, 0)}
    others |= {
        "type": "int32" if function == "iinfo" else "float32",
        "to": "float64",
        "kind": "bool",
        "arrays": [square()],
    }
    indices = {"rows": [0, 1, 2], "cols": [0, 1, 2], "indices": [0, 1, 2], "indptr": [0, 1, 2, 3]}
    vectors = ["values", "data", "elements", "x" if "." in function and "linalg" not in function else ""]
    if (function, name) in {("constrain", "k"), ("sampled_matmul", "s")}:
        return gable.CsrMatrix(square())
    if function == "sum_blocks" and name != "x":
        return 1
    if function.startswith("bitwise") or name in ("first", "end") or (function, name) == ("take_along_axis", "indices"):
        return (square() if name == "indices" else vector()).astype("int64")
    if name in indices:
        return np.array(indices[name])
    if function in ("linalg.outer", "searchsorted", "cumulative_sum", "cumulative_prod"):
        return vector()
    if name in vectors or name == "b":
        return square() if function in ("gather_add_rows", "scatter_add_rows", "kron", "sampled_matmul") else vector()
    return (ones | others).get(name, square())


def attempt(function, /, *arguments, **options):
    """Whether it gave a result, which is then computed."""
    try:
        result = function(*arguments, **options)
        for part in result if isinstance(result, tuple) else [result]:
            if isinstance(part, gable.Array):
                part.copy()
    except ERRORS:
        return False
    return True


def objects():
    dense = [gable.lu(square()), gable.cholesky(square()), gable.lu(np.ones((2, 3, 3)), check=False)]
    return [*dense, gable.CsrMatrix(square()), gable.SymmetricPacked(np.ones(6)), gable.TriangularPacked(np.ones(6))]


def callables():
    functions = {name: getattr(gable, name) for name in set(gable.__all__) - PASSED_OVER - MADE_BY_CALLS}
    functions = {name: each for name, each in functions.items() if callable(each)}
    functions |= {f"linalg.{name}": getattr(gable.linalg, name) for name in gable.linalg.__all__[1:]}
    for place, owner in enumerate(objects()):
        members = inspect.getmembers(owner, inspect.ismethod)
        functions |= {f"{type(owner).__name__}{place}.{name}": each for name, each in members if name[0] != "_"}
    return functions


@pytest.mark.parametrize("name", sorted(callables()))
def test_each_parameter_of_each_function(name):
    function, values = callables()[name], odd_values()
    parameters = inspect.signature(function).parameters.values()
    parameters = [p for p in parameters if p.kind != p.VAR_POSITIONAL]
    required = [p.name for p in parameters if (p.default is p.empty or p.name == "value") and p.kind != p.VAR_KEYWORD]
    names = [each for p in parameters for each in (OPTIONS if p.kind == p.VAR_KEYWORD else [p.name])]

    def call(**changes):
        positional = [changes.pop(each) if each in changes else ordinary(name, each) for each in required]
        return attempt(function, *positional, **changes)

    assert call() or name == "result_type"
    first = next((each for each in required if each in ("a", "x")), None)
    for varied in names:
        for value in values:
            call(**{varied: value})
            for a in [np.ones((2, 3, 3)), np.ones((0, 3)), np.ones(())] if first not in (None, varied) else []:
                call(**{first: a, varied: value})


@pytest.mark.parametrize("function", [gable.matmul, gable.solve, gable.least_squares, gable.eigh, gable.gmres])
def test_each_pair_of_operands(function):
    assert sum(attempt(function, a, b) for a, b in itertools.product(odd_values(), repeat=2)) > 0


@pytest.mark.parametrize("shape", [(), (0,), (3,), (3, 3), (2, 3, 3), (2, 0, 3)], ids=str)
def test_each_member_of_an_array(shape):
    binary = [
        op.add, op.iadd, op.floordiv, op.ipow, op.lt, op.and_, op.matmul, op.getitem, round, format, pickle.dumps,
        lambda a, v: v - a, lambda a, v: op.setitem(a, v, 1), lambda a, v: op.setitem(a, ..., v), gable.Array.reshape,
        gable.Array.astype, gable.Array.to, gable.Array.diagonal, lambda a, v: a.diagonal(0, v, -1),
        lambda a, v: a.__dlpack__(stream=v), lambda a, v: a.__dlpack__(max_version=v, dl_device=v),
        lambda a, v: gable.fuse(op.mul)(a, v), lambda a, v: gable.Array.__add__(v, a),
    ]  # fmt: skip
    results = [attempt(call, gable.asarray(np.ones(shape)).copy(), v) for call in binary for v in odd_values()]
    assert any(results)


def test_an_array_that_was_never_made_is_refused():
    for use in (repr, abs, gable.sum, copy.copy, lambda a: a + 1, lambda a: a @ a, lambda a: square() * a):
        assert not attempt(lambda use=use: use(gable.Array.__new__(gable.Array)))
