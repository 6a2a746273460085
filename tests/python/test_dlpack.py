"""The protocol on the CPU, with NumPy as the other side."""

import subprocess
import sys
import weakref

import gable
import numpy as np
import pytest
from checks import TYPES, same


class OldProducer:
    """Speaks DLPack from before its version 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_memory_is_shared_both_ways_in_any_layout(sample, dtype):
    host = sample((4, 5, 6), dtype)[::-1, 1:, ::2].transpose(2, 0, 1)
    back = np.asarray(gable.asarray(host))
    assert (back.ctypes.data, back.strides, back.dtype) == (host.ctypes.data, host.strides, host.dtype)


def test_a_lender_lives_just_as_long_as_anything_needs_it():
    host = np.ones(4)
    alive = weakref.ref(host)
    view = gable.asarray(host)[1:]
    back, unused = np.from_dlpack(gable.asarray(host)), gable.asarray(host).__dlpack__()
    del host, back, unused
    assert alive() is not None
    doubled = view * 2
    del view
    assert alive() is None
    same(doubled, [2.0, 2.0, 2.0])


def test_gables_memory_lives_as_long_as_its_consumer():
    kept = np.from_dlpack(gable.full(100, 1.0, device="cpu"))
    gable.full(100, 2.0, device="cpu")
    assert kept.tolist() == [1] * 100


def test_read_only_memory_stays_so():
    a = gable.asarray(np.broadcast_to(np.arange(2.0), (2, 2)))
    same(a + 1, [[1.0, 2.0], [1.0, 2.0]])
    assert not np.asarray(a.T).flags.writeable
    for write in (lambda: a[0].__setitem__(0, 1), lambda: a.__iadd__(1), lambda: gable.matmul(a, a, out=a)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    with pytest.raises(BufferError, match="read-only"):
        a.__dlpack__()


def test_unversioned_tensors_go_both_ways():
    host = np.zeros(2)
    a = gable.asarray(OldProducer(host))
    np.from_dlpack(OldProducer(a))
    a[1] = 3
    assert host.tolist() == np.from_dlpack(OldProducer(a)).tolist() == [0, 3]


def test_a_consumer_may_ask_for_a_copy_or_for_the_cpu(put, device):
    a = put([1.0, 2.0])
    np.from_dlpack(a, device="cpu", copy=True)[0] = 5
    np.array(a)[1] = 5
    same(a, [1.0, 2.0])
    if device != "cpu":
        with pytest.raises(BufferError, match="no copy"):
            np.from_dlpack(a, device="cpu", copy=False)
        with pytest.raises(ValueError, match="no copy"):
            np.asarray(a, copy=False)


def test_what_cannot_be_shared_is_refused():
    with pytest.raises(BufferError, match="aligned"):
        gable.asarray(np.zeros(17, "uint8")[1:].view("float64"))
    with pytest.raises(TypeError, match="int16"):
        gable.asarray(OldProducer(np.zeros(2, "int16")))
    with pytest.raises(ValueError, match="no stream of cpu"):
        gable.zeros(1, device="cpu").__dlpack__(stream=5)


def test_work_on_the_cpu_loads_no_gpu_library():
    program = "import gable, numpy; gable.matmul(numpy.eye(2), numpy.eye(2)); print(open('/proc/self/maps').read())"
    mapped = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "libgable.so" in mapped
    assert not any(name in mapped for name in ("libcuda", "libcublas", "libamdhip"))


def test_a_process_that_ends_with_live_arrays_and_a_busy_thread_ends_quietly():
    program = """if True:
        import gable, numpy, sys, threading, time
        cycle = [gable.zeros(3) + 1, gable.asarray(numpy.ones(3)), numpy.asarray(gable.zeros(3, device="cpu"))]
        cycle.append(cycle)
        a = numpy.ones((8, 8))
        threading.Thread(target=lambda: any(gable.matmul(a, a) is None for _ in iter(int, 1)), daemon=True).start()
        time.sleep(0.05)
        assert not {"scipy", "torch", "cupy", "ml_dtypes"} & set(sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
