import warnings

import numpy as np
import pytest

from tests.needs import needs

needs("sklearn")
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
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


@pytest.mark.parametrize("p", [1.1, 2])
def test_it_warns_on_unscaled_features_and_not_on_scaled_ones(p):
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        MirrorDescentClassifier(p).fit(X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        scaled = StandardScaler().fit_transform(X)
        assert MirrorDescentClassifier(p).fit(scaled, y).score(scaled, y) > 0.95


@pytest.mark.filterwarnings("error")
def test_on_overlapping_classes_it_is_weighted_logistic_regression():
    random = np.random.RandomState(0)
    X, weights = random.randn(200, 4) * (random.rand(200, 4) < 0.5), random.rand(200)
    X[:, 2] = 0
    y = X[:, 0] + random.randn(200) > 0.3
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y, weights)
    ours = MirrorDescentClassifier().fit(sparse.csc_matrix(X), y, weights)
    assert ours.predict_proba(sparse.csr_array(X)) == pytest.approx(
        theirs.predict_proba(X), abs=1e-6
    )
    assert not hasattr(MirrorDescentClassifier(method="max_margin"), "predict_proba")


def test_a_sparse_table_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit is 200,000,000 entries"):
        MirrorDescentClassifier().fit(sparse.eye(20_000), np.arange(20_000) % 2)
