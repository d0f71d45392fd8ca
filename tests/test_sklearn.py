import numpy as np
import pytest

pytest.importorskip("sklearn")
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from mdcore.generalization.teacher import Setup
from mdcore.sklearn import MirrorDescentClassifier
from tests.examples import distance, separable


@parametrize_with_checks([MirrorDescentClassifier(), MirrorDescentClassifier(3, method="nmd")])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_limit_at_p_2_is_the_svm():
    X, y = separable(0, 10, 6)
    ours = MirrorDescentClassifier(method="max_margin", fit_intercept=False).fit(X, y)
    svm = SVC(kernel="linear", C=1e8, tol=1e-9).fit(np.vstack([X, -X]), [*y, *-y])
    assert distance(ours.coef_, svm.coef_) < 1e-5 and not ours.intercept_.any()


def test_a_grid_search_finds_the_small_p_for_a_sparse_teacher():
    model = Pipeline([("scale", StandardScaler()), ("md", MirrorDescentClassifier())])
    search = GridSearchCV(model, {"md__p": [10, 2, 1.1]}, cv=3)
    assert search.fit(*Setup(60, 100, nonzeros=1).sample(0)).best_params_ == {"md__p": 1.1}
