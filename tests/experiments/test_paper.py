from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.needs import needs

needs("pydantic")
needs("matplotlib")

from mdcore import Scene, descend
from mdcore.experiments import paper
from mdcore.experiments.paper_tables import OPTIMUM


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, seen = tmp_path_factory.mktemp("paper"), []
    paper.reproduce(folder, progress=lambda title, fraction: seen.append(fraction))
    assert seen == sorted(seen)
    assert seen[-1] > 0.5
    return folder


def table(folder, name):
    return pd.read_csv(folder / f"{name}.csv", index_col=0)


def test_every_figure_is_written_with_its_numbers(folder):
    for number, count in ((1, 1), (2, 3), (3, 2), (4, 3), (7, 9)):
        pictures = [*folder.glob(f"figure-{number}-*.svg")]
        assert len(pictures) == len([*folder.glob(f"figure-{number}-*.png")]) == count
        assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in pictures)
        assert [*folder.glob(f"figure-{number}-*.csv")]
    history = pd.read_csv(folder / "figure-4-history.csv")
    assert history.groupby("method").step.max().to_dict() == {"md": 25_000, "nmd": 25_000}
    assert set(history.step_size) == {1e-3}


def test_our_table_is_what_its_scene_gives(folder):
    scene, ours = Scene.load(folder / "table-6-scene.json"), table(folder, "table-6-ours")
    X, y = scene.data.arrays()
    w = descend(X, y, scene.rules[3].potential, step_size=1e-4, steps=10**6, w0=scene.w0).weights
    expected = [
        np.linalg.norm(w / (y * (X @ w)).min(), p) for p in (1, 1.1, 1.5, 2, 3, 6, 10, np.inf)
    ]
    np.testing.assert_allclose(ours.loc["p = 3"], expected)
    assert (ours.drop(OPTIMUM) > ours.loc[OPTIMUM]).all(axis=None)
    part = table(folder, "table-2-ours")
    pd.testing.assert_frame_equal(part, ours.loc[part.index, part.columns])


@pytest.mark.parametrize("number", [6, 7, 8, 9])
def test_in_the_limit_each_p_meets_the_optimum_of_its_norm(folder, number):
    far = table(folder, f"table-{number}-ours-fast-forward")
    for p in ("1.1", "1.5", "2", "3", "6", "10"):
        assert far.at[f"p = {p}", f"ℓ{p}"] == pytest.approx(far.at[OPTIMUM, f"ℓ{p}"], rel=2e-4)


def test_published_numbers_are_kept_apart(folder):
    assert table(folder, "table-2-published").loc["p = 1.1"].tolist() == [
        5.477,
        1.637,
        1.093,
        0.696,
    ]
    assert table(folder, "table-3-published").loc["p = 10"].tolist() == [9.132, 1.477, 0.712, 0.266]


def test_verdicts_follow_the_runs():
    exhibit = paper.EXHIBITS["figure-4"]
    results = paper.run_exhibit(exhibit, 0, lambda fraction: None)
    assert [finding.verdict for finding in exhibit.analyse(results).findings] == ["Agrees"] * 2
    swapped = replace(results, runs=results.runs[::-1])
    assert [finding.verdict for finding in exhibit.analyse(swapped).findings] == ["Differs"] * 2


def test_trials_use_different_data_and_the_same_for_both_betas():
    data = {n: paper.EXHIBITS[f"table-{n}"].scene(0).data for n in (6, 7, 8, 9)}
    assert data[6] == data[8] != data[7] == data[9]


def test_the_recorded_claims_are_what_the_runs_give(folder):
    """If not, copy claims.csv from `mdcore reproduce` into assets/."""
    pd.testing.assert_frame_equal(paper.recorded_claims(), pd.read_csv(folder / "claims.csv"))
