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
    assert (times[-1], spread[0] > 0.3, spread[-1] < 0.01) == (100, True, True)
