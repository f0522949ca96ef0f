import threading

import pytest

from semblant_duplicates.threads import Task, stepped


@pytest.fixture(autouse=True)
def _four_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 4)


@pytest.mark.parametrize(("share", "at_once"), [(0.01, 4), (0.5, 2), (3, 1)])
def test_as_many_run_at_once_as_cores_and_shares_allow(share, at_once):
    barrier, running, counts = threading.Barrier(at_once, timeout=30), set(), []

    def work(name):
        running.add(name)
        barrier.wait()
        counts.append(len(running))
        yield
        running.remove(name)

    assert len([*stepped(Task(work(name), share) for name in range(8))]) == 8
    assert max(counts) == at_once


def test_an_error_ends_the_other_tasks_after_their_step():
    endless, failing = iter(int, 1), (1 / n for n in (1, 0))
    with pytest.raises(ZeroDivisionError):
        [*stepped([Task(endless, 0), Task(failing, 0)])]
