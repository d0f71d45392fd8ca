import time

import numpy as np
import pytest

pytest.importorskip("pydantic")

from mdcore import simulate, turns
from mdcore.scenes import presets, simulation
from mdcore.scenes.scene import RunSpec
from mdcore.scenes.simulation import Simulation
from mdcore.scenes.snippet import SCENE_FILE, snippet
from mdcore.scenes.sources import PlaneSample
from tests.waiting import until

MIXED = RunSpec(p=1.1), RunSpec(p=3, beta=2, method="nmd")
LONG = {"data": PlaneSample(n=2000), "steps": 10**7}


def finish(work):
    deadline = time.monotonic() + 120
    while (results := work.look()).activity:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return results


def assert_snippet_repeats(results):
    namespace = {}
    exec(snippet(results), namespace)
    for run, again in zip(results.runs, namespace["runs"], strict=True):
        np.testing.assert_array_equal(run.path, again.path)


@pytest.mark.parametrize(
    "change",
    [
        {"steps": 123_456, "warm_start": True},
        {"steps": 5, "intercept": True, "loss": "logistic"},
        {"step_size": 1e30},
        {"data": PlaneSample(n=2000), "intercept": True, "steps": 2000},
    ],
)
def test_the_snippet_gives_the_same_numbers(change, tmp_path, monkeypatch):
    monkeypatch.setattr("mdcore.scenes.snippet._MOST_LITERALS", 100)
    monkeypatch.chdir(tmp_path)
    scene = presets.opening().edit(runs=MIXED, **change)
    scene.save(SCENE_FILE)
    assert_snippet_repeats(simulate(scene))


def test_a_long_run_answers_first_and_can_be_stopped():
    work = Simulation(presets.opening().edit(runs=MIXED, **LONG)).start()
    first = work.look(patience=120)
    assert first.activity.startswith("Exact step")
    assert set(first.targets) == {1.1, 3}
    work.stop()
    results = finish(work)
    assert results.stopped
    assert all(run.steps < 10**7 for run in results.runs)
    assert results.runs[1].status == "stopped"
    assert_snippet_repeats(results)


def test_work_ends_when_nobody_watches(monkeypatch):
    monkeypatch.setattr(simulation, "_UNWATCHED", -1)
    assert finish(Simulation(presets.opening().edit(**LONG)).start()).stopped


def test_targets_are_reused_only_for_the_same_data():
    scene = presets.opening()
    first = simulate(scene)
    assert Simulation(scene.edit(steps=9), earlier=first).run().targets[2] is first.targets[2]
    assert (
        len(Simulation(scene.edit(intercept=True), earlier=first).run().targets[2].direction) == 3
    )


def test_the_history_table_has_every_run():
    results = simulate(presets.opening().edit(runs=MIXED))
    history = results.history()
    assert history.groupby("run").size().tolist() == [len(run.path) for run in results.runs]
    assert history.iloc[-1][["p", "beta", "w1", "w2"]].tolist() == [3, 2, *results.runs[1].weights]


def test_equal_scenes_are_computed_once_and_stopped_apart():
    scene = presets.opening().edit(steps=12_345)
    first = finish(Simulation(scene).start())
    assert finish(Simulation(scene.model_copy()).start()) is first

    scene = scene.edit(**LONG)
    leader = Simulation(scene).start()
    leader.look(120)
    leaving, staying = Simulation(scene).start(), Simulation(scene).start()
    leaving.stop()
    assert finish(leaving).stopped and not leader.look().stopped
    leader.cancel()
    finish(leader)
    until(lambda: staying.work in turns._line)
    assert staying.look().activity
    staying.cancel()
