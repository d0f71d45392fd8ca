import threading
from functools import partial

import pytest

from mdcore._util.processes import spread
from mdcore.server import crowding, turns
from mdcore.server.tasks import Task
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


def test_long_work_takes_turns_and_waits_while_there_is_short_work(monkeypatch):
    monkeypatch.setattr(turns, "REST", 1e9)
    monkeypatch.setattr(turns, "_DELAYED", 0)
    monkeypatch.setattr(turns.Work, "_short", lambda work, now: work._thread.name == "short")
    order, release = [], threading.Event()

    def endless(work, name):
        with work:
            while not work.stopped:
                if order[-1:] != [name]:
                    order.append(name)
                work.pause()

    def brief(work):
        with work:
            release.wait(60)

    *long, short = turns.Work(), turns.Work(), turns.Work()
    for work, name in zip(long, "ab", strict=True):
        work.start(partial(endless, work, name), "long")
    try:
        until(lambda: order.count("a") > 2 and order.count("b") > 2)
        short.start(partial(brief, short), "short")
        until(lambda: all(work.busy for work in long) and not short._waiting)
        before = len(order)
        release.set()
        until(lambda: len(order) > before + 2)
    finally:
        release.set()
        for work in long:
            work.stop()
    assert all(work.done(60) for work in (*long, short))


def test_work_that_was_only_held_up_stays_short(monkeypatch):
    monkeypatch.setattr(turns, "_DELAYED", 1e9)
    work = turns.Work()
    with work:
        work._since -= 10
        assert not work.short
        work.pause()
        assert work.short


def test_the_pools_processes_know_when_the_server_is_crowded():
    for seconds in (600, 0):
        crowding.crowd(seconds)
        assert list(spread([crowding.signal().crowded], lambda: None)) == [(0, bool(seconds))]
