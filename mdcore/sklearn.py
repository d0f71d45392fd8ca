"""Mirror descent as a scikit-learn classifier. It needs the optional extra `sklearn`."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("mdcore.sklearn needs scikit-learn: pip install scikit-learn") from error

import mdcore
from mdcore._util import checks
from mdcore._util.checks import Array

__all__ = ["MirrorDescentClassifier"]


class MirrorDescentClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear classifier whose implicit bias is the ℓp max margin; one against the rest.

    >>> MirrorDescentClassifier(p=3).fit([[0, 1], [1, 0]], ["a", "b"]).predict([[0, 2]]).tolist()
    ['a']

    Args:
        p: The norm.
        method: "md" or "nmd" take `steps` steps from zero, as `mdcore.descend` does with `beta`,
            `loss`, `step_size` and `decay`. "max_margin" solves for their limit. It also takes
            p = 1 and ∞, and raises `mdcore.NotSeparableError` if the classes overlap.
        fit_intercept: Add a constant feature 1, whose weight counts in the norm.
    """

    def __init__(
        self,
        p: float = 2.0,
        *,
        beta: float | None = None,
        method: str = "md",
        loss: str = "logistic",
        step_size: float | None = None,
        steps: int = 10_000,
        decay: float = 1.0,
        fit_intercept: bool = True,
    ) -> None:
        self.p, self.beta, self.method, self.loss = p, beta, method, loss
        self.step_size, self.steps, self.decay = step_size, steps, decay
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        checks.choice("method", self.method, ("md", "nmd", "max_margin"))
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and a classifier needs two or more.")
        rows = np.pad(rows, ((0, 0), (0, 1)), constant_values=float(self.fit_intercept))
        positives = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        weights = np.array([self._fit(rows, np.where(labels == c, 1, -1)) for c in positives])
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1] * bool(self.fit_intercept)
        return self

    def _fit(self, X: Array, y: NDArray[Any]) -> Array:
        if self.method == "max_margin":
            best = mdcore.max_margin(X, y, self.p)
            return best.direction / best.margin
        psi = mdcore.Potential(self.p, self.beta)
        settings = self.method, self.loss, self.step_size, self.steps, self.decay
        run = mdcore.descend(X, y, psi, *settings)
        if run.status == "diverged":
            warnings.warn(run.cause, ConvergenceWarning, stacklevel=2)
        return run.weights

    def decision_function(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]
