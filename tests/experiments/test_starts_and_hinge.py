import math
from fractions import Fraction

import numpy as np
import pytest

from mdcore import Potential, Problem
from mdcore.data import samplers
from mdcore.experiments import hinge
from mdcore.experiments.starts import disagreement, from_several_starts


def test_the_iterates_of_example_1():
    assert hinge.iterates(2).tolist() == [[-1, -2, -3], [1, 0, -1], [1, 2, 1]]
    assert hinge.iterates(3).tolist() == [[-1, -2, -3], [2, 1, 0], [2, 1, 3]]


def test_the_start_matters_in_regression_and_not_in_classification():
    problem = Problem(*samplers.teacher(5, 12, 3, 0), "square")
    starts = from_several_starts(problem, Potential(3), 10_000, lambda fraction: None)
    assert disagreement(starts.regression, directions=False)[1][-1] > 0.3
    times, spread = disagreement(starts.classification, directions=True)
    assert times[-1] > 100 and spread[0] > 0.3 and spread[-1] < 1e-3


def test_the_visitors_own_start_is_one_of_them():
    problem = Problem([[1.0, 2.0]], [3.0], "square")
    starts = from_several_starts(problem, Potential(2), 1000, lambda _: None, np.array([2.0, -1.0]))
    np.testing.assert_allclose(starts.regression[-1].weights, [2.6, 0.2])
    assert starts.classification[-1].path[0].tolist() == [2, -1]


@pytest.mark.parametrize("step", ["0.1", "0.2", "0.3", "0.7", "1.1"])
def test_the_hinge_rests_where_exact_fractions_do(step):
    eta = Fraction(step)
    expected = [float(w + eta * math.ceil((1 - w) / eta)) for w in (-1, -2, -3)]
    path = hinge.iterates(float(step))
    assert path[-1].tolist() == expected
    assert "e" not in "".join(f"{value:g}" for value in path.flat)
