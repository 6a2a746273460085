import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.skipif(not shutil.which("copy-feats"), reason="Kaldi's programs are not on PATH")


def kaldi(*command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def text_archive(arrays):
    """For Kaldi to read, with every digit."""
    rows = {key: "\n".join(" ".join(map(repr, row)) for row in array.tolist()) for key, array in arrays.items()}
    return "".join(f"{key} [\n{text} ]\n" for key, text in rows.items()).encode()


def entries(gable, path, *options):
    gable("convert", path, "entries.npz", *options)
    with np.load("entries.npz") as archive:
        return dict(archive)


def assert_same(actual, expected):
    assert list(actual) == list(expected)
    for key, array in expected.items():
        assert_array_equal(actual[key], array, strict=True)


@pytest.fixture
def features(rng):
    # Kaldi compresses up to 8 rows in another way than more.
    return {
        key: (rng.standard_normal((rows, 13)) * 20).astype("f4")
        for key, rows in (("long", 200), ("short", 5), ("one", 1))
    }


def test_reads_kaldis_archives_and_scripts(gable, features):
    kaldi("copy-feats", "ark:-", "ark,scp:a.ark,a.scp", stdin=text_archive(features))
    assert_same(entries(gable, "a.ark"), features)
    assert_same(entries(gable, "a.scp"), features)
    kaldi("copy-feats", "ark:a.ark", "ark,t,scp:t.ark,t.scp")
    kaldi("copy-feats", "ark:t.ark", "ark:rounded.ark")
    assert_same(entries(gable, "t.scp", "--dtype", "float32"), entries(gable, "rounded.ark"))


@pytest.mark.parametrize("method", range(1, 8))
def test_decompresses_to_kaldis_own_bits(gable, features, method):
    features = {"empty": np.zeros((0, 0)), **features} if method == 1 else features
    kaldi(
        "copy-feats",
        "--compress=true",
        f"--compression-method={method}",
        "ark:-",
        "ark,scp:a.ark,a.scp",
        stdin=text_archive(features),
    )
    assert b"\0BCM" in Path("a.ark").read_bytes()
    kaldi("copy-feats", "scp:a.scp", "ark:plain.ark")
    assert_same(entries(gable, "a.ark"), entries(gable, "plain.ark"))


def test_kaldi_reads_compressed_archives_that_are_as_small_and_as_close_as_its_own(gable, features):
    np.savez("a.npz", **features)
    gable("convert", "a.npz", "ours.ark", "--kaldi-compress")
    kaldi("copy-feats", "--compress=true", "ark:-", "ark:theirs.ark", stdin=text_archive(features))
    assert Path("ours.ark").stat().st_size == Path("theirs.ark").stat().st_size
    kaldi("copy-feats", "ark:ours.ark", "ark:plain.ark")
    ours, theirs = entries(gable, "plain.ark"), entries(gable, "theirs.ark")
    assert_same(entries(gable, "ours.ark"), ours)
    for key, exact in features.items():
        assert np.linalg.norm(ours[key] - exact) <= 1.05 * np.linalg.norm(theirs[key] - exact)


def test_cuts_ranges_as_kaldi_does(gable, features):
    kaldi("copy-feats", "ark:-", "ark:a.ark", stdin=text_archive(features))
    ranges = ["0:9", "3:3,2:5", ":,12:12", "190:202"]
    Path("a.scp").write_text("".join(f"part{k} a.ark:5[{part}]\n" for k, part in enumerate(ranges)))
    kaldi("copy-feats", "scp:a.scp", "ark:cut.ark")
    assert_same(entries(gable, "a.scp"), entries(gable, "cut.ark"))


@pytest.mark.parametrize("options", [[], ["--text"], ["--dtype", "float64"]])
def test_kaldi_reads_gables_archives_and_scripts(gable, features, options):
    expected = kaldi("copy-feats", "ark:-", "ark:-", stdin=text_archive(features))
    np.savez("a.npz", **features)
    gable("convert", "a.npz", "a.ark", "--index", "a.scp", *options)
    assert (Path("a.ark").read_bytes() == expected) == (not options)
    assert kaldi("copy-feats", "ark:a.ark", "ark:-") == expected
    assert kaldi("copy-feats", "scp:a.scp", "ark:-") == expected


@pytest.mark.parametrize("options", [[], ["--text"], ["--dtype", "float64"]])
@pytest.mark.parametrize(
    ("program", "shape"), [("copy-matrix", (4, 3)), ("copy-matrix", (0, 0)), ("copy-vector", (5,))]
)
def test_single_objects_go_both_ways(gable, rng, program, shape, options):
    array = rng.standard_normal(shape).astype("f4")
    gable.save(array, "a.mat", *options)
    kaldi(program, "a.mat", "binary.mat")
    assert_array_equal(gable.load("binary.mat"), array, strict=True)
    kaldi(program, "--binary=false", "a.mat", "text.mat")
    assert_allclose(gable.load("text.mat"), array, rtol=1e-6)


@pytest.mark.parametrize("binary", ["true", "false"])
def test_finds_the_arrays_of_a_model(gable, binary):
    model = b"<DiagGMM> <WEIGHTS> [ 1 ] <MEANS_INVVARS> [\n 0.5 0.25 ] <INV_VARS> [\n 2 3 ] </DiagGMM> "
    kaldi("gmm-global-to-fgmm", f"--binary={binary}", "-", "final.mdl", stdin=model)
    _, weights, means, precision = entries(gable, "final.mdl").values()
    assert_array_equal(weights, [1])
    assert_array_equal(means, [[0.5, 0.25]])
    assert_array_equal(precision, [[2, 0], [0, 3]])


@pytest.mark.parametrize(("specifier", "options"), [("ark:-", []), ("ark,t:-", ["--text"])])
def test_vectors_of_integers_go_both_ways(gable, specifier, options):
    written = kaldi("copy-int-vector", "ark:-", specifier, stdin=b"one 3 -1 16777217\nnone \ntwo 5\n")
    Path("a.ark").write_bytes(written)
    expected = {"one": [3, -1, 16777217], "none": [], "two": [5]}
    assert_same(entries(gable, "a.ark"), {key: np.array(values, "i4") for key, values in expected.items()})
    gable("convert", "entries.npz", "b.ark", *options)
    assert Path("b.ark").read_bytes() == written


def test_kaldi_reads_an_archive_after_one_key_is_written(gable, features):
    kaldi("copy-feats", "ark:-", "ark,scp:a.ark,a.scp", stdin=text_archive(features))
    features["short"] = features["long"][:7]
    gable.save(features["short"], "a.ark", "--key", "short")
    expected = kaldi("copy-feats", "ark:-", "ark:-", stdin=text_archive(features))
    assert kaldi("copy-feats", "ark:a.ark", "ark:-") == expected
    assert kaldi("copy-feats", "scp:a.scp", "ark:-") == expected
