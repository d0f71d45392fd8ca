import numpy as np
import pytest

from mdcore import Potential, descend, max_margin
from tests.examples import OPENING_W0, drawn_points


@pytest.mark.parametrize(
    ("X", "psi"),
    [
        ([[1, 0.9], [1.2, 1.2]], Potential(1.1)),
        ([[1, 0.99], [1.2, 1.2]], Potential(1.5)),
        ([[-0.02, 0, 1], [0.01, -0.03, 1]], Potential(3, 2)),
        ([[-0.02, 0, 1], [0.01, -0.03, 1]], Potential(10, 2)),
    ],
)
def test_a_thin_margin_gets_a_step_that_stays_stable(X, psi):
    run = descend(X, [1, -1], psi, steps=10**6, w0=[*OPENING_W0, 0][: len(X[0])])
    assert run.status == "finished"
    assert np.diff(run.trace.log_loss).max() < 0.05


@pytest.mark.parametrize("method", ["md", "nmd"])
@pytest.mark.parametrize(
    ("p", "beta"), [(1.01, None), (1.1, None), (1.5, 2), (3, 2), (10, 2), (10, 1.2)]
)
def test_the_automatic_step_never_diverges(p, beta, method):
    for X, y, w0 in map(drawn_points, range(30)):
        assert descend(X, y, Potential(p, beta), method, steps=30_000, w0=w0).status == "finished"


@pytest.mark.parametrize(
    ("p", "beta"), [(1.05, None), (1.1, None), (1.1, 2), (2, 2), (10, None), (10, 2)]
)
def test_normalized_steps_separate_easy_data_from_any_start(p, beta):
    scenes = [s for s in map(drawn_points, range(60)) if max_margin(*s[:2], 2).margin > 0.5]
    assert len(scenes) > 20
    for X, y, w0 in scenes:
        run = descend(X, y, Potential(p, beta), "nmd", steps=10**4, w0=2 * w0)
        # At p = 10 a weight below a third of the largest flips at every step, whatever η is.
        target = np.abs(max_margin(X, y, p).direction)
        assert run.trace.worst[-1] > 0 or (p == 10 and target.min() < target.max() / 3), (X, y, w0)


def test_the_units_of_the_data_change_only_the_scale_of_the_run():
    X, y, w0 = drawn_points(1)
    runs = [descend(k * X, y, Potential(1.5), w0=w0 / k, steps=1000) for k in (1, 100)]
    np.testing.assert_allclose(runs[0].weights, 100 * runs[1].weights, rtol=0.02)
