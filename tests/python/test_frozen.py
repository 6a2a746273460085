"""The calls that the manual documents keep working. A name or an optional parameter may be added with no change here."""

import inspect
import typing
from operator import attrgetter

import gable
import pytest

UNARY = """angle ceil conj cos erf exp expm1 floor imag isinf isnan log log1p qr real relu round rsqrt sigmoid sign
    sin softplus sqrt svd tanh SymmetricPacked.from_dense TriangularPacked.from_dense"""

SIGNATURES = {
    UNARY: lambda a: None,
    "maximum minimum": lambda a, b: None,
    "least_squares": lambda a, b, *, cutoff=None: None,
    "where": lambda condition, a, b: None,
    "all any argmax argmin logsumexp max mean min sum": lambda a, axis=None, *, keepdims=False: None,
    "norm": lambda a, *, axis=None, keepdims=False: None,
    "fuse": lambda function: None,
    "mean_and_variance var": lambda a, axis=None, *, ddof=0, keepdims=False: None,
    "sum_ranges": lambda a, first, end, axis=-1: None,
    "cumsum": lambda a, axis=None: None,
    "log_softmax softmax": lambda a, axis=-1: None,
    "asarray": lambda a, dtype=None, *, device=None: None,
    "empty zeros": lambda shape, dtype="float64", *, device=None: None,
    "full": lambda shape, value, dtype=None, *, device=None: None,
    "default_device devices": lambda: None,
    "set_default_device": lambda device: None,
    "synchronize trim_memory": lambda device=None: None,
    "precision": lambda name: None,
    "matmul": lambda a, b, *, out=None, alpha=1, beta=0: None,
    "cholesky inv lu": lambda a, *, check=True: None,
    "eigh": lambda a, b=None: None,
    "solve": lambda a, b, *, triangle=None, check=True: None,
    "bicgstab cg": lambda a, b, x0=None, **options: None,
    "gmres": lambda a, b, x0=None, *, restart=30, **options: None,
    "load": lambda path, *, key="", **options: None,
    "load_archive": lambda path, **options: None,
    "save": lambda path, a, *, index="", **options: None,
    "SolveReport": lambda converged, reason, iterations, residual: None,
    "CsrMatrix": lambda matrix: None,
    "CsrMatrix.from_csr": lambda shape, indptr, indices, data: None,
    "CsrMatrix.from_triplets": lambda shape, rows, cols, values: None,
    "SymmetricPacked TriangularPacked": lambda elements: None,
    "SymmetricPacked.rank_update": lambda self, x, y=None, *, alpha=1.0: None,
    "Array.astype CsrMatrix.astype": lambda self, dtype: None,
    "Array.reshape": lambda self, *shape: None,
    "Array.to CsrMatrix.to SymmetricPacked.to TriangularPacked.to": lambda self, device: None,
    "Cholesky.solve Lu.solve": lambda self, b: None,
}

MATRIX = "T device dtype shape __array__ __matmul__ __rmatmul__"
ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor"
OPERATORS = [f"__{form}{name}__" for name in ARITHMETIC.split() for form in ("", "r", "i")]
SPECIAL = """abs bool complex dlpack dlpack_device eq float ge getitem gt index int invert iter le len lt ne neg pos
    setitem"""
PROTOCOLS = [f"__{name}__" for name in SPECIAL.split()]

MEMBERS = {
    "Array": " ".join([MATRIX, "copy diagonal item mT ndim size", *OPERATORS, *PROTOCOLS]),
    "Cholesky": "inv l log_determinant rcond status",
    "Lu": "determinant_sign inv l log_determinant permutation rcond status u",
    "CsrMatrix": f"{MATRIX} data indices indptr nnz to_dense to_scipy",
    "SymmetricPacked": f"{MATRIX} elements to_dense",
    "TriangularPacked": f"{MATRIX} elements to_dense",
    "SolveReport": "converged iterations reason residual",
}

OPTIONS = {
    "bicgstab cg gmres": "block_size callback max_iterations preconditioner tolerance",
    "load load_archive": """columns decimal delimiter device dtype format header lossy max_bytes missing row_labels
        skip_footer skip_lines structure thousands""",
    "save": "compress format lossy text",
}


def each(table):
    return [(name, value) for names, value in table.items() for name in names.split()]


@pytest.mark.parametrize(("name", "documented"), each(SIGNATURES))
def test_documented_calls_bind_as_they_did(name, documented):
    """With the fewest arguments and with all, by position and by name. Each argument is the name of its parameter."""
    then, now = inspect.signature(documented).parameters.values(), inspect.signature(attrgetter(name)(gable))
    named = [p for p in then if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    positional = [p.name for p in named if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert now.bind(*positional).arguments == {each: each for each in positional}
    now.bind(**{p.name: p.name for p in named})
    fewest = now.bind(*(p.name for p in named if p.default is p.empty))
    fewest.apply_defaults()
    defaults = {p.name: p.default for p in named if p.default is not p.empty}
    assert {each: fewest.arguments[each] for each in defaults} == defaults


@pytest.mark.parametrize(("name", "frozen"), each(OPTIONS))
def test_keyword_options_stay(name, frozen):
    (options,) = typing.get_args(typing.get_type_hints(getattr(gable, name))["options"])
    assert set(frozen.split()) <= options.__optional_keys__


@pytest.mark.parametrize(("owner", "members"), MEMBERS.items())
def test_documented_members_stay(owner, members):
    assert set(members.split()) <= set(dir(getattr(gable, owner)))
