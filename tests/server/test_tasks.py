import itertools

from mdcore.server.tasks import Task


def test_a_task_gives_its_result_or_its_error():
    good, bad = Task(lambda report: 3), Task(lambda report: float("x"))
    assert (good.done(30), good.result, good.error) == (True, 3, "")
    assert (bad.done(30), bad.result, "could not convert" in bad.error) == (True, None, True)


def test_a_task_stops_at_its_next_report():
    task = Task(lambda report: [report(0.5) for _ in itertools.count()])
    task.stop()
    assert (task.done(30), task.result, task.error) == (True, None, "")
