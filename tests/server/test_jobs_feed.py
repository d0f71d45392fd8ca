from dataclasses import replace

import pytest

from mdcore.deep.recipes import recipe
from mdcore.server.desk import Desk
from mdcore.server.feeds import Sent
from mdcore.server.jobs_feed import JobsFeed, job_queue


@pytest.fixture
def desk(home):
    desk = Desk({})
    desk.rights.local = True
    return desk


def test_the_server_refuses_a_visitor_whatever_the_page_shows(desk):
    (job,) = job_queue().submit([recipe("mnist")])
    for local, state in ((False, "waiting"), (True, "cancelled")):
        desk.rights.local = local
        JobsFeed(desk).act({"kind": "cancel", "jobs": [job]})
        assert job_queue().jobs()[0].state == state
    assert desk.notices[0]["text"] == "Only the instructor may do that."


def test_an_order_on_an_old_list_spares_jobs_that_have_changed(desk):
    stopped, resumed = ids = job_queue().submit([recipe("mnist", p=p) for p in (2, 3)])
    job_queue().cancel(stopped)
    for _ in range(2):
        JobsFeed(desk).act({"kind": "delete", "jobs": ids})
    assert [job.id for job in job_queue().jobs()] == [resumed]
    assert [notice["text"] for notice in desk.notices] == ["Deleted 1 job."]


def test_only_the_instructor_sees_causes_and_logs(desk, monkeypatch):
    queue, feed = job_queue(), JobsFeed(desk)
    (id,) = queue.submit([recipe("mnist")])
    failed = replace(queue.jobs()[0], state="failed", note="No space: /srv/jobs")
    monkeypatch.setattr(queue, "jobs", lambda: [failed])
    monkeypatch.setattr(queue, "log", lambda id: "Traceback: /srv/code")
    for local, paths in ((True, 2), (False, 0)):
        desk.rights.local = local
        feed.act({"kind": "log", "job": id})
        assert str(feed.look(Sent()).state).count("/srv") == paths
