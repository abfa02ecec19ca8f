import threading

import pytest

from headpose_ros.training import workers
from headpose_ros.training.workers import parallel_map


def test_results_keep_their_order():
    assert parallel_map(str, range(1000), "test") == [str(number) for number in range(1000)]


def test_two_workers_run_at_once(monkeypatch):
    monkeypatch.setattr(workers, "worker_count", lambda: 2)
    meeting = threading.Barrier(2)
    assert sorted(parallel_map(lambda _: meeting.wait(60), "ab", "test")) == [0, 1]


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / number, range(1000), "test")
