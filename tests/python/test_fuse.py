import inspect
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import gable
import numpy as np
import pytest
import scipy.sparse as sp
from checks import close, same

# Views of one element, whose sum has 8 TiB and can only be pending.
HUGE = np.broadcast_to(np.ones(1), (2**20, 2**20))


def test_a_fused_function_gives_numpys_values_and_keeps_its_name(sample):
    @gable.fuse
    def step(x, g, *, rate=0.1):
        """One step."""
        return x - rate * gable.tanh(g)

    x, g = sample((2, 50))
    close(step(x, g), x - 0.1 * np.tanh(g))
    close(step(x, g=gable.asarray(g), rate=2), x - 2 * np.tanh(g))
    assert (step.__name__, step.__doc__) == ("step", "One step.")
    assert str(inspect.signature(step)) == "(x, g, *, rate=0.1)"


def test_no_part_of_a_chain_is_stored():
    wrapped = gable.asarray(HUGE)
    with pytest.raises(MemoryError):
        wrapped + 1
    shape_of = gable.fuse(lambda a: (gable.exp(a * wrapped) + gable.asarray(HUGE)).astype("float32").shape)
    assert shape_of(HUGE) == shape_of(a=wrapped) == HUGE.shape


def test_only_dense_arrays_are_wrapped_and_they_are_shared():
    host, log, others = np.zeros(2), [np.zeros(1)], (2, np.float32(1), "text", None, sp.eye_array(2))

    class Model:
        @gable.fuse
        def update(self, pair, log, *rest):
            assert all(given is other for given, other in zip(rest, others, strict=True))
            pair[0][...] = pair[0] + pair[1]
            log.append(type(pair[0]))

    Model().update((host, 3), log, *others)
    assert host.tolist() == [3, 3]
    assert log[1] is gable.Array


def test_results_of_any_structure_are_computed_and_let_go_of_the_arguments():
    host = np.ones(2)
    alive = weakref.ref(host)
    first, (second, third) = gable.fuse(lambda x: (x + 1, [x * 3, {"key": -x}]))(host)
    host[:] = 9
    del host
    assert alive() is None
    same(first, [2.0, 2.0])
    same(second, [3.0, 3.0])
    same(third["key"], [-1.0, -1.0])


@pytest.mark.parametrize("raises", [False, True])
def test_nothing_pending_escapes(raises):
    host, escaped = np.ones(2), []

    @gable.fuse
    def leak(x):
        local = x * 2
        escaped.extend([x, x + 1, lambda: local])
        stored = x + 2
        x[...] = stored
        escaped.append(stored)
        if raises:
            raise KeyError("mine")

    if raises:
        with pytest.raises(KeyError, match="mine"):
            leak(host)
    else:
        leak(host)
    later = escaped[0] * 1
    host[:] = 9
    for result, expected in ((escaped[1], 2.0), (escaped[2](), 2.0), (escaped[3], 3.0), (later, 3.0)):
        same(result, [expected] * 2)


def test_an_array_that_cannot_be_computed_on_return_stays_an_error():
    host, escaped = np.ones(2), []
    with pytest.raises(MemoryError):
        gable.fuse(lambda huge, x: escaped.extend([huge + 1, x + 1]))(HUGE, host)
    host[:] = 9
    same(escaped[1], [2.0, 2.0])
    for use in (lambda a: a[0], lambda a: a + 1, gable.sum, np.asarray, gable.lu):
        with pytest.raises(RuntimeError, match="fused function"):
            use(escaped[0])


def test_nested_calls_are_one_chain():
    inner = gable.fuse(lambda a: a + 1)
    assert gable.fuse(lambda a: (inner(inner(a)) * 2).shape)(HUGE) == HUGE.shape


def test_an_array_that_the_function_holds_as_numpys_is_read_at_once():
    buffer, doubled = np.zeros(2), gable.fuse(lambda a: a * 2)

    @gable.fuse
    def outer(x):
        results = []
        for k in range(3):
            buffer[:] = k
            results += [doubled(buffer), x + buffer]
        return results

    assert [result[0].item() for result in outer(np.ones(2))] == [0, 1, 2, 2, 4, 3]


def test_other_threads_are_not_fused_and_keep_nothing_of_its_arguments():
    host, mine, shared = np.ones(2), np.ones(2), []
    inside, built, returned = threading.Event(), threading.Event(), threading.Event()

    @gable.fuse
    def wait(x):
        shared.append(x + 1)
        inside.set()
        assert built.wait(60)

    @gable.fuse
    def build_on_it():
        result = shared[0] * 2
        built.set()
        assert returned.wait(60)
        return result

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait, host)
        assert inside.wait(60)
        unfused = gable.asarray(mine) * 2
        mine[:] = 9
        building = pool.submit(build_on_it)
        waiting.result()
        host[:] = 9
        returned.set()
        same(building.result(), [4.0, 4.0])
    same(unfused, [2.0, 2.0])
