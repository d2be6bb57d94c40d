import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reliability import parallel
from reliability.parallel import parallel_map


@pytest.fixture(autouse=True, scope="module")
def three_cores():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parallel, "_CORES", 3)
        patch.setattr(parallel, "_WORTH_THREADS_SECONDS", 0.001)
        yield


@given(st.lists(st.sampled_from([0, 0.003]), max_size=8))
def test_results_keep_their_order_and_progress_only_rises(pauses):
    def task(index, progress):
        progress(0.5)
        time.sleep(pauses[index])
        return index

    told = [0.0]
    assert parallel_map(task, range(len(pauses)), told.append) == list(range(len(pauses)))
    assert told == sorted(told) and told[-1] == pytest.approx(min(len(pauses), 1))


def test_long_tasks_run_side_by_side_and_start_no_threads_of_their_own():
    meeting = threading.Barrier(3, timeout=30)

    def inner(*_):
        time.sleep(0.01)
        return threading.get_ident()

    def task(*_):
        meeting.wait()
        return set(parallel_map(inner, range(3))) == {threading.get_ident()}

    assert parallel_map(task, range(3)) == [True] * 3


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_ends_the_other_tasks_and_is_raised(failing):
    started = []

    def task(index, progress):
        started.append(index)
        for _ in range(30_000 if index != failing else 0):
            time.sleep(0.001)
            progress(0.5)
        raise KeyError(index)

    with pytest.raises(KeyError, match=str(failing)):
        parallel_map(task, range(20))
    assert len(started) <= 3
