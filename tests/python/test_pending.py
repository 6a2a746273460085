"""An array has one value, whenever it is computed."""

import queue
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gable
import numpy as np
import pytest
import scipy.sparse as sp
from checks import same


def own(host):
    """A copy on the CPU that only Gable can write."""
    return gable.asarray(host).copy()


def megabytes_gained(setup, work):
    """The most memory that a new process takes for `work`, beyond what it took before."""
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024"
    lines = ["import gable, numpy as np", "gable.set_default_device('cpu')", setup, f"before = {peak}"]
    program = "\n".join([*lines, work, f"print({peak} - before)"])
    return float(subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout)


def test_a_chain_takes_no_memory_for_its_parts(put):
    column, row = put(np.ones((2**20, 1), "float32")), put(np.ones(2**20, "float32"))
    huge = gable.exp(column * row) + 1  # 4 TiB, if it were computed
    assert huge.shape == (2**20, 2**20)


def test_a_pending_array_is_a_value(put):
    a = put([1.0, 2.0])
    before = a + 10
    a[0] = 5
    doubled = a * 2
    a += doubled
    shifted = a[::-1] + 1
    a[...] = shifted
    a[1] = 0
    same(before, [11.0, 12.0])
    same(doubled, [10.0, 4.0])
    same(shifted, [7.0, 16.0])
    same(a, [7.0, 0.0])


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_of_views_formulas_and_writes_run_as_in_numpy(seed):
    steps = [
        "{0} = {1} + {2}", "{0} = {1} * 3 - {2}", "{0} = {1}.T", "{0} = {1}[::-1]", "{0} = {1}.copy()", "{0} += {1}",
        "{0}[...] = {1}", "{0}[1] = apart({1}[:, 2])", "{0}[...] = {1} - {2}", "{0}[0, 1] -= 1",
        "{0} = {1} - xp.sum({2}, 0)",
    ]  # fmt: skip
    choose = random.Random(seed).choice
    # NumPy itself goes wrong where two vectors of different strides overlap.
    theirs = {name: np.arange(9).reshape(3, 3) * ord(name) for name in "abcde"} | {"xp": np, "apart": np.copy}
    ours = {name: own(theirs[name]) for name in "abcde"} | {"xp": gable, "apart": lambda x: x}
    for _ in range(1500):
        statement = choose(steps).format(*(choose("abcde") for _ in range(3)))
        exec(statement, theirs)  # noqa: S102
        exec(statement, ours)  # noqa: S102
        if choose(range(10)) == 0:
            name = choose("abcde")
            same(ours[name].copy(), theirs[name])


def test_it_stays_one_when_its_memory_is_written_under_another_name():
    host = np.ones((2, 2))
    pending = gable.asarray(host) * 3
    gable.matmul(host, host, out=host)
    same(pending, np.full((2, 2), 3.0))

    a = gable.full(2, 1.0, device="cpu")
    pending = a + 1
    np.asarray(a)[:] = 0
    same(pending, [2.0, 2.0])


def test_another_librarys_array_is_read_at_once():
    host = np.ones((1, 2))
    results = gable.sqrt(host), gable.asarray(np.zeros(2)) + host, gable.cumsum(host, 0)
    host[:] = 9
    for result in results:
        same(result, np.ones((1, 2)))


def test_many_pending_arrays_keep_their_values():
    a = gable.zeros(1, device="cpu")
    many = [a + step for step in range(600)]
    a[0] = 1000
    assert [x.item() for x in many] == list(range(600))


def test_threads_may_compute_one_pending_array(put):
    pending = put(np.ones(2**18)) * 2
    sums = []
    threads = [threading.Thread(target=lambda: sums.append(float(gable.sum(pending[::2])))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == [2**18] * 4


def borrowed():
    host = np.zeros(8)
    return gable.asarray(host), host


def borrowed_read_only():
    host = np.zeros(8)
    return gable.asarray(np.broadcast_to(host, 8)), host


def lent():
    a = own(np.zeros(8))
    return a, np.asarray(a)


def lent_through_another_view():
    a = own(np.zeros((2, 8)))
    return a[1], np.from_dlpack(a.T)[:, 1]


def lent_after_it_was_borrowed_back():
    a = own(np.zeros(8))
    return a, np.asarray(gable.asarray(np.asarray(a)))


def lent_reduction():
    a = gable.sum(np.zeros((2, 8)), 0)
    return a, np.asarray(a)


def scipys_values():
    theirs = sp.csr_array(np.eye(8))
    return gable.CsrMatrix(theirs).data, theirs.data


def lent_sparse_values():
    matrix = gable.CsrMatrix(np.eye(8))
    return matrix.data, np.asarray(matrix.T.T.data)


def lent_packed_elements():
    matrix = gable.SymmetricPacked(own(np.zeros(36)))
    return matrix.T.elements[:8], np.asarray(matrix.elements)[:8]


SHARED = [
    borrowed, borrowed_read_only, lent, lent_through_another_view, lent_after_it_was_borrowed_back, lent_reduction,
    scipys_values, lent_sparse_values, lent_packed_elements,
]  # fmt: skip
OPERATIONS = [
    lambda xp, a: a * 2, lambda xp, a: -a[::2], lambda xp, a: a.astype("float32"), lambda xp, a: +a.reshape(2, 4).T,
    lambda xp, a: xp.where(a > 0, a, 7.0), lambda xp, a: xp.cumsum(a), lambda xp, a: xp.maximum(1, a),
    lambda xp, a: a + xp.asarray(np.ones((9, 8))).copy(), lambda xp, a: xp.real(a) + 0,
]  # fmt: skip


@pytest.mark.parametrize("share", SHARED)
def test_memory_that_another_library_can_write_is_read_at_once(share):
    a, host = share()
    ours, theirs = [], []
    for k in range(3):
        host[:] = k
        ours += [operation(gable, a) for operation in OPERATIONS]
        theirs += [operation(np, host) for operation in OPERATIONS]
    host[:] = -1
    for result, expected in zip(ours, theirs, strict=True):
        same(result, expected)


def test_a_value_that_was_stored_in_shared_memory_stays():
    for share in (borrowed, lent):
        a, host = share()
        b = a + 1
        a[...] = b
        host[:] = 9
        same(b, np.ones(8))


def test_a_solvers_function_may_reuse_its_buffer():
    buffer, kept, expected = np.zeros(3), [], []

    def operator(v):
        buffer[:] = np.asarray(v) * [1, 2, 3]
        kept.append(gable.asarray(buffer) + 0)
        expected.append(buffer.copy())
        return kept[-1]

    assert gable.cg(operator, np.ones(3))[1]
    np.testing.assert_array_equal(kept, expected)


def test_memory_is_read_late_again_once_its_loan_ends():
    column, row = own(np.ones((2**20, 1), "float32")), own(np.ones((2**20, 1), "float32"))
    assert np.asarray(column).sum() == 2**20
    assert (gable.exp(column * row.T) + 1).shape == (2**20, 2**20)  # 4 TiB, if it were computed


def test_threads_that_share_nothing_do_not_meet():
    done = threading.Event()

    def crowd():
        small = own(np.zeros(1))
        while not done.is_set():
            assert len([small + step for step in range(400)]) == 400

    a = own(np.zeros(2_000_000))
    with ThreadPoolExecutor() as pool:
        crowding = pool.submit(crowd)
        try:
            for step in range(1, 41):
                b = a + 1
                a[...] = b
                assert (gable.min(b).item(), gable.max(b).item()) == (step, step)
        finally:
            done.set()
        crowding.result()


@pytest.mark.parametrize("read", [gable.sum, lambda b: gable.sum(b * 1), lambda b: gable.sum(b.copy())])
@pytest.mark.parametrize("stores_it", [False, True])
def test_a_thread_may_read_a_result_while_its_operand_is_overwritten(read, stores_it):
    n, steps, results = 1_000_000, 40, queue.Queue()
    a = own(np.zeros(n))
    with ThreadPoolExecutor() as pool:
        sums = pool.submit(lambda: [read(results.get(timeout=60)).item() for _ in range(steps)])
        for step in range(1, steps + 1):
            b = a + 1
            results.put(b)
            a[...] = b if stores_it else step
        assert sums.result() == [step * n for step in range(1, steps + 1)]


def test_a_thread_that_keeps_reading_holds_up_no_other():
    a, reading, done = own(np.ones((1_000_000, 2))), threading.Event(), threading.Event()

    def read_first_column():
        """Whether the other thread finished within so many passes."""
        for _ in range(5000):
            assert gable.sum(a[:, 0] * 2).item() == 2_000_000
            reading.set()
            if done.is_set():
                return True
        return False

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(read_first_column)
        assert reading.wait(60)
        for _ in range(10):
            a[:, 1] += 1
            assert np.asarray(a)[0, 0] == 1
        done.set()
        assert reader.result()
    same(a[-1], [1.0, 11.0])


@pytest.mark.parametrize(
    "result",
    [
        "gable.full(10**6, 1.0)[:10] * 2",
        "gable.asarray(np.ones(10**6))[:10] * 2",
        "gable.asarray(np.ones(10**6)[:10]) * 2",
        "(lambda big: gable.exp(big[:10] + big[10:20]) - 1)(gable.full(10**6, 1.0))",
        "gable.lu(gable.full((10**4, 10, 10), 1.0), check=False).status[:10] + 1",
        "gable.CsrMatrix(np.ones((800, 800))).indptr + 1",
        "gable.fuse(lambda big: big[:10] * 2)(np.ones(10**6))",
    ],
)
def test_small_results_keep_no_large_temporaries_alive(result):
    assert megabytes_gained(result, f"results = [{result} for _ in range(60)]") < 60  # of 480


def test_small_results_keep_none_alive_within_a_fused_function():
    setup = "many = gable.fuse(lambda: [gable.asarray(np.ones(10**6))[:10] * 2 for _ in range(60)])"
    assert megabytes_gained(setup, "many()") < 60


def test_a_formula_that_grows_in_a_loop_lets_go_of_its_operands():
    work = "for total in totals:\n for _ in range(11): total[0] = total[0] + gable.full(10**5, 1.0)"
    assert megabytes_gained("totals = [[0.0] for _ in range(50)]", work) < 4 * 40  # NumPy holds 40


@pytest.mark.parametrize("start", ["gable.zeros(4)", "gable.asarray(np.zeros(4, 'bfloat16'))", "gable.zeros(0)"])
def test_a_chain_of_loans_takes_no_memory(start):
    work = "for _ in range(60_000): x = gable.asarray(np.asarray(x))\ndel x"
    assert megabytes_gained(f"import ml_dtypes; x = {start}; np.asarray(x)", work) < 4


def test_memory_that_comes_back_is_still_shared_and_alive():
    a = own(np.arange(6.0))
    back = gable.asarray(np.asarray(gable.asarray(np.asarray(a)[1:]))[::-2])
    back[0] = 50
    assert a[5].item() == 50
    del a
    own(np.zeros(6))
    same(back, [50.0, 3.0, 1.0])
