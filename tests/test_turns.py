import itertools
import threading

import pytest

from mdcore import cores, turns
from mdcore.tasks import Task
from tests.waiting import until


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setattr(turns, "_places", lambda: 1)
    monkeypatch.setattr(turns, "_SHORT_A_CORE", 1)
    monkeypatch.setattr(turns, "_line", [])
    monkeypatch.setattr(turns, "crowded", lambda: False)
    monkeypatch.setattr(turns, "crowd", lambda seconds: None)


def test_past_capacity_work_is_busy_and_then_recovers(monkeypatch):
    monkeypatch.setattr(turns, "_SHORT", 1e9)
    release = threading.Event()
    first = Task(lambda report: release.wait(60))
    until(lambda: first in turns._line)
    second, third = Task(lambda report: 2), Task(lambda report: report(0) or 3)
    until(lambda: second.busy and third.busy)
    third.stop()
    assert (third.done(60), third.result, second.result, first.busy) == (True, None, None, False)
    release.set()
    assert (second.done(60), second.result, second.busy, turns._line) == (True, 2, False, [])


def test_long_work_takes_turns_and_gives_way_to_short_work(monkeypatch):
    monkeypatch.setattr(turns, "_SHORT", 0.05)
    monkeypatch.setattr(turns, "REST", 1e9)
    order = []

    def endless(name):
        for _ in itertools.count():
            if order[-1:] != [name]:
                order.append(name)
            yield

    long = [Task(lambda report, n=name: [report(0) for _ in endless(n)]) for name in "ab"]
    until(lambda: order.count("a") > 2 and order.count("b") > 2)
    short = Task(lambda report: "first")
    assert (short.done(60), short.result) == (True, "first")
    for task in long:
        task.stop()
    assert all(task.done(60) for task in long)


def test_the_pools_processes_know_when_the_server_is_crowded():
    pytest.importorskip("loky")
    for seconds in (600, 0):
        cores.crowd(seconds)
        assert list(cores.spread([cores.crowded], lambda: None)) == [(0, bool(seconds))]
