import numpy as np
import pytest

from mdcore import NotSeparableError, max_margin
from mdcore.data import samplers


@pytest.mark.parametrize("shape", samplers.SHAPES)
@pytest.mark.parametrize("seed", range(4))
def test_the_plane_sampler_keeps_its_margin(shape, seed):
    X, y = samplers.plane(41, 0.3, shape, seed)
    assert (X.shape, y.sum()) == ((41, 2), 1)
    assert max_margin(X, y, 2).margin >= 0.3 - 1e-9
    with pytest.raises(NotSeparableError):
        max_margin(*samplers.plane(200, -1, shape, seed))


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_points_have_one_target_for_every_p(seed):
    X, y = samplers.paper_plane(seed)
    for p in (1.5, 2, 10):
        best = max_margin(X, y, p)
        np.testing.assert_allclose(best.direction, [2 ** (-1 / p)] * 2, atol=1e-6)
        assert best.support.tolist() == [0, 1, 2]


def test_sparse_rows_follow_the_paper():
    X, y = samplers.sparse_rows(500, 100, 10, 0)
    rows = y[:, None] * X
    assert np.count_nonzero(rows, axis=1).max() == 10
    assert (rows.min(), rows.max()) == pytest.approx((-2, 4), abs=0.01)


def test_the_teacher_sits_on_the_first_features():
    teacher = np.linalg.lstsq(*samplers.teacher(30, 8, 4, 0))[0]
    np.testing.assert_allclose(np.abs(teacher), [0.5] * 4 + [0] * 4, atol=1e-12)
