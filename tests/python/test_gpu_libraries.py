"""Gable beside PyTorch and CuPy on a GPU. Each is skipped where it, or a GPU, is missing."""

import contextlib
import importlib

import gable
import numpy as np
import pytest
import scipy.sparse as sp
from checks import close, product, same

pytestmark = pytest.mark.skipif(not gable.default_device().startswith("cuda"), reason="needs an NVIDIA GPU")

N = 2**20
SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""
CYCLES = 100_000_000  # about 50 ms, so that work which is not ordered comes in the wrong order


class Torch:
    def __init__(self):
        self.xp = torch = pytest.importorskip("torch")
        self.put = lambda host: torch.from_numpy(host).cuda()
        self.get = lambda tensor: tensor.cpu().numpy()
        self.address = torch.Tensor.data_ptr
        self.new_stream = torch.cuda.Stream
        self.use = torch.cuda.stream
        self.stall = lambda: torch.cuda._sleep(CYCLES)
        self.is_idle = lambda: torch.cuda.current_stream().query()
        self.full = lambda value: torch.full((N,), float(value), device="cuda")

    def capture(self, work):
        graph = self.xp.cuda.CUDAGraph()
        with self.xp.cuda.graph(graph):
            result = work()
        return result, graph.replay

    def sparse(self, a):
        return self.xp.sparse_csr_tensor(*map(self.put, (a.indptr, a.indices, a.data)), a.shape)


class CuPy:
    def __init__(self):
        self.xp = cupy = pytest.importorskip("cupy")
        self.put, self.get = cupy.asarray, cupy.asnumpy
        self.address = lambda array: array.data.ptr
        self.new_stream = lambda: cupy.cuda.Stream(non_blocking=True)
        self.use = lambda stream: stream
        self.stall = lambda: cupy.RawKernel(SPIN, "spin")((1,), (1,), (np.int64(CYCLES),))
        self.is_idle = lambda: cupy.cuda.get_current_stream().done
        self.full = lambda value: cupy.full(N, value, "float32")
        self.sparse = importlib.import_module("cupyx.scipy.sparse").csr_matrix

    def capture(self, work):
        with self.new_stream() as stream:
            stream.begin_capture()
            result = work()
            return result, stream.end_capture().launch


class Opaque:
    """An array of a library whose streams Gable cannot ask about."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.fixture(params=[Torch, CuPy], scope="module")
def lib(request):
    return request.param()


@pytest.fixture
def twice(lib):
    """Repeats a race. Only the second time is nothing compiled or allocated, either of which may wait for the GPU."""
    stream = lib.new_stream()
    return [lib.use(stream), lib.use(stream)]


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64", "float16", "float32", "float64", "complex64"])
def test_memory_is_shared_both_ways(lib, sample, dtype):
    host = sample((3, 4, 6), dtype)
    theirs = lib.put(host)[1:, :, ::2]
    ours = gable.asarray(theirs)
    assert ours.device == "cuda:0"
    same(ours, host[1:, :, ::2])
    assert lib.address(lib.xp.from_dlpack(ours)) == lib.address(theirs)
    np.testing.assert_array_equal(lib.get(lib.xp.from_dlpack(ours.mT.copy())), host[1:, :, ::2].mT)


def test_fast_paths_agree_with_the_librarys_own(lib, sample):
    a, tall = lib.put(sample((1000, 4, 4), "float32")), lib.put(sample((20000, 40), "float64"))
    close(gable.matmul(a, a), lib.get(a @ a))
    close(gable.matmul(tall.T, tall), lib.get(tall.T @ tall), 64)
    close(gable.tanh(a * gable.asarray(a) + 1), lib.get(lib.xp.tanh(a * a + 1)))
    square = tall[:50].T @ tall[:50]
    close(gable.cholesky(square).l, lib.get(lib.xp.linalg.cholesky(square)), 4096)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_matrices_are_shared(lib, sample):
    host = sp.csr_array(sample((50, 50)) * (sample((50, 50)) > 1) + 9 * np.eye(50))
    theirs, b = lib.sparse(host), sample(50)
    close(gable.matmul(theirs, lib.put(b)), product(host.toarray(), b))
    values = theirs.values() if isinstance(lib, Torch) else theirs.data
    assert lib.address(lib.xp.from_dlpack(gable.CsrMatrix(theirs).data)) == lib.address(values)
    np.testing.assert_allclose(host @ np.asarray(gable.gmres(theirs, lib.put(b))[0]), b, atol=1e-6)


@pytest.mark.parametrize("way", ["direct", "wrapped earlier", "opaque", "used later"])
def test_gable_reads_after_the_lenders_stream_has_written(lib, twice, way):
    for side in twice:
        theirs = lib.full(0)
        ours = gable.asarray(theirs)
        gable.synchronize()
        with side:
            lib.stall()
            theirs += 1
            ours = {"direct": theirs, "wrapped earlier": ours, "opaque": Opaque(theirs)}.get(way)
            later = gable.asarray(theirs) if ours is None else None
            total = None if ours is None else gable.sum(ours)
        assert float(gable.sum(later) if total is None else total) == N


def test_the_lenders_stream_sees_an_output_and_spoils_no_input(lib, twice):
    for side in twice:
        a, out = lib.full(2), lib.full(0)
        gable.synchronize()
        lib.stall()
        with side:
            gable.matmul(a[:, None], a[:1], out=out)
            a[...] = 0
            assert float(out.sum()) == 4 * N


def test_a_consumers_stream_waits_for_gable(lib, twice):
    for value, side in enumerate(twice):
        lib.stall()
        ours = gable.full(N, value + 1, "float32")
        with side:
            assert float(lib.xp.from_dlpack(ours).sum()) == (value + 1) * N


def test_gable_reuses_no_memory_that_a_consumer_still_reads(lib, twice):
    for side in twice:
        with side:
            theirs = lib.xp.from_dlpack(gable.full(N, 1, "float32"))
            lib.stall()
            copy = theirs + 0
        del theirs
        others = [gable.full(N, 2, "float32") for _ in range(4)]
        with side:
            assert float(copy.sum()) == N
        del others


@pytest.mark.parametrize("way", ["direct", "opaque", "used later"])
def test_a_lender_reuses_no_memory_that_gable_still_reads(lib, twice, way):
    for side in twice:
        with side:
            ours = {"direct": lambda a: a, "opaque": Opaque, "used later": gable.asarray}[way](lib.full(1))
        lib.stall()
        with contextlib.nullcontext() if way == "used later" else side:
            total = gable.sum(ours)
        del ours
        with side:
            others = [lib.full(2) for _ in range(4)]
        assert float(total) == N
        del others


def test_calls_on_two_streams_overlap(lib):
    def chain(a):
        return lib.xp.from_dlpack(gable.svd(gable.matmul(a, a) * 2, check=False)[1].sum(0))

    streams = lib.new_stream(), lib.new_stream()
    a = lib.full(1).reshape(-1, 4, 4)
    for _ in range(3):
        gable.synchronize()
        with lib.use(streams[0]):
            for _ in range(4):
                lib.stall()
            slow = chain(a)
        with lib.use(streams[1]):
            assert float(chain(a)[0]) == pytest.approx(2 * N, rel=1e-5)
        with lib.use(streams[0]):
            overtaken = not lib.is_idle()
            assert float(slow[0]) == pytest.approx(2 * N, rel=1e-5)
    assert overtaken


@pytest.mark.parametrize("count", [2, 20])
def test_gables_own_arrays_and_objects_pass_between_streams(lib, count):
    streams = [lib.new_stream() for _ in range(count)]
    twice = gable.CsrMatrix(2 * sp.eye_array(N, dtype="float32")).to("cuda")
    for _ in range(2):
        x = gable.full(N, 1, "float32")
        for k, stream in enumerate(streams):
            with lib.use(stream):
                if k < 3:
                    lib.stall()
                x = twice @ x if k % 2 else gable.asarray(x * 2)
                gable.full(N, -1, "float32")
        assert float(x.min()) == float(x.max()) == 2**count


def test_calls_that_do_not_wait_are_captured_in_a_graph(lib):
    theirs = lib.full(1)
    a, steps = theirs.reshape(-1, 4, 4), gable.zeros(())
    early = gable.full(4, 1, "float32") + 1
    halve = gable.CsrMatrix(0.5 * sp.eye_array(N, dtype="float32")).to("cuda")

    def work():
        steps[...] += 1
        return gable.eigh(a, check=False)[0].sum() * early, (halve @ theirs).sum()

    gable.synchronize()
    used = gable.asarray(early + 0)
    (traces, half), replay = lib.capture(work)
    assert float(steps) == 0
    same(early, used)
    for value in (2, 3):
        theirs[...] = value
        others = [gable.full(N // 4, -1, "float32") for _ in range(9)]
        replay()
        close(traces, np.full(4, value * N / 2, "float32"))
        assert (float(half), float(gable.concat(others).max())) == (value * N / 2, -1)
    assert float(steps) == 2


def test_a_call_that_waits_is_refused_during_a_capture(lib):
    a = lib.put(np.eye(3))

    def work():
        with pytest.raises(RuntimeError, match="cannot wait"):
            gable.cholesky(a)
        return gable.exp(a)

    result, replay = lib.capture(work)
    replay()
    close(result, np.exp(np.eye(3)))


def test_gable_torch_is_captured_and_compiled():
    lib = Torch()
    torch, linalg = lib.xp, importlib.import_module("gable.torch")
    a = torch.eye(8, device="cuda").repeat(1000, 1, 1)

    def work(linalg=linalg):
        return linalg.solve(linalg.cholesky(a), linalg.eigh(a).eigenvalues) * linalg.svdvals(a)

    result, replay = lib.capture(work)
    a *= 4
    replay()
    torch.testing.assert_close(result, work(torch.linalg))


def test_the_host_does_not_wait(lib, twice):
    for side in twice:
        with side:
            a = lib.full(1).reshape(-1, 4, 4)
            lib.stall()
            lib.xp.from_dlpack(gable.matmul(a, a + 1) * 2)
            waited = lib.is_idle()
        gable.synchronize()
    assert not waited


@pytest.mark.parametrize("way", ["borrowed", "opaque", "lent", "borrowed back"])
@pytest.mark.parametrize("on_side_stream", [False, True])
def test_memory_that_the_library_can_write_is_read_at_once(lib, way, on_side_stream):
    with lib.use(lib.new_stream()) if on_side_stream else contextlib.nullcontext():
        if way in ("borrowed", "opaque"):
            theirs = lib.full(0)
            ours = gable.asarray(theirs if way == "borrowed" else Opaque(theirs))
        else:
            ours = gable.zeros(N, "float32")
            theirs = lib.xp.from_dlpack(ours)
            ours = ours if way == "lent" else gable.asarray(theirs)
        results = []
        for k in range(3):
            lib.stall()
            theirs[...] = k
            results += [ours * 2, ours.astype("float64")]
        theirs[...] = 9
    assert [float(gable.sum(result)) / N for result in results] == [0, 0, 2, 1, 4, 2]


def test_a_fused_function_takes_the_librarys_arrays_and_is_done_on_return(lib, twice):
    escaped = []

    @gable.fuse
    def step(x, g):
        escaped.append(x + 1)
        return {"next": x - 0.5 * g}

    for side in twice:
        with side:
            x, g = lib.full(0), lib.full(2)
            lib.stall()
            x += 3
            result = step(x, g=g)["next"]
            x[...] = g[...] = 0
        assert (float(gable.sum(result)), float(gable.sum(escaped[-1]))) == (2 * N, 4 * N)


def test_a_chain_of_loans_stays_one_link_long(lib):
    x = gable.full(4, 1.0)
    first = lib.address(lib.xp.from_dlpack(x))
    for _ in range(60_000):  # as many links would overflow the stack when they are freed
        x = gable.asarray(lib.xp.from_dlpack(x))
    assert lib.address(lib.xp.from_dlpack(x)) == first
    same(x, np.ones(4))


def test_numpys_scalars_and_arrays_meet_an_array_on_the_gpu(lib):
    a = gable.asarray(lib.put(np.array([2_000_000], "int32")))
    same(np.int64(3000) * a, [6_000_000_000])
    same(a * np.array(3000), [6_000_000_000])
    host = np.ones(1)
    host += a
    assert host.tolist() == [2_000_001]
    with pytest.raises(ValueError, match="no copy"):
        np.negative(a, out=a)


def test_the_librarys_array_may_be_on_the_left(lib):
    theirs = lib.put(np.array([1.0, 2.0]))
    ours = gable.asarray([3.0, 1.0])
    same(theirs - ours, [-2.0, 1.0])
    same(theirs < ours, [True, False])
    same(theirs @ ours, 5.0)


def test_cupys_negative_strides():
    cupy = pytest.importorskip("cupy")
    same(gable.asarray(cupy.arange(6.0).reshape(2, 3)[::-1, ::-2]) + 0, [[5.0, 3.0], [2.0, 0.0]])


def test_pytorchs_own_features():
    torch = pytest.importorskip("torch")
    a = torch.randn(64, 64, device="cuda", dtype=torch.bfloat16)
    torch.testing.assert_close(torch.from_dlpack(gable.asarray(a) * a), a * a, rtol=0, atol=0)
    assert gable.zeros(1, torch.bfloat16, device=a.device).dtype.name == "bfloat16"
    same(gable.asarray(torch.ones(2).pin_memory()) + torch.ones(2), np.full(2, 2, "float32"))
    z = torch.ones(2, dtype=torch.complex64)
    for refused, words in ((a.requires_grad_(), "detach"), (z.conj(), "resolve_conj"), (z.conj().imag, "resolve_neg")):
        with pytest.raises(BufferError, match=words):
            gable.asarray(refused)


def test_precision_holds_only_within_its_block():
    a = gable.full((2048, 2048), 1 + 2.0**-20, "float32")
    identity = gable.asarray(np.eye(2048, dtype="float32"), device=a.device)
    with gable.precision("tf32"):
        assert float(gable.max(a @ identity)) == 1
    assert float(gable.min(a @ identity)) == 1 + 2.0**-20
