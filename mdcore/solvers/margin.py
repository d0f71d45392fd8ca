"""The max-margin direction in any norm, with a certificate of how good it is."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdcore._util.checks import Array
from mdcore.geometry.entrywise import Entrywise, as_norm
from mdcore.geometry.lp import conjugate, divide, duality_map, norm, unit
from mdcore.geometry.norm import Norm
from mdcore.objectives.problem import Problem
from mdcore.solvers import compensated, conic, interior

CERTIFIED_GAP = 1e-4  # No answer with a larger gap is returned.
_CVXPY_GAP = 1e-9  # cvxpy's answer stands if it is this good,
_CVXPY_ENTRIES = 5_000  # and it is asked only where it answers in a fraction of a second.
_PLANE_ROWS = 40  # Up to this many points in the plane, every pair of them is tried first.
_BEST_GAP = 1e-12


class NotSeparableError(ValueError):
    """No boundary through the origin has every row strictly on its own side."""


class UncertifiedError(ArithmeticError):
    """The solver failed, or was stopped, before it could prove its answer."""


@dataclass(frozen=True, eq=False)
class Target:
    """A solved direction, with its certificate.

    Attributes:
        p: The exponent of its norm.
        direction: u, of norm 1.
        margin: minᵢ yᵢxᵢ·u.
        gap: The most by which it falls short of the optimum, as a share of that.
        dual: α, a weight for each row. The weights add up to 1.
        support: The indices of the rows that lie on the max margin.
    """

    p: float
    direction: Array
    margin: float
    gap: float
    dual: Array
    support: NDArray[np.intp]


class MaxMargin(Target):
    """A `Target`. The true max margin lies between `margin` and `margin / (1 − gap)`.

    The second is the dual norm of Σ αᵢyᵢxᵢ, which you can check.
    """


class _Bounds:
    """The best lower and upper bound that any candidate has shown on the original rows."""

    def __init__(self, A: Array, p: float, should_stop: Callable[[], bool] | None) -> None:
        self.A, self.p, self.should_stop = A, p, should_stop
        self.lower, self.upper = -math.inf, math.inf
        self.direction, self.dual = np.zeros(A.shape[1]), np.zeros(A.shape[0])

    @property
    def gap(self) -> float:
        return 1 - self.lower / self.upper if self.lower > 0 and self.upper > 0 else 1.0

    def offer(self, w: Array, alpha: Array) -> None:
        direction = unit(w, self.p)
        if (lower := float((self.A @ direction).min())) > self.lower:
            self.lower, self.direction = lower, direction
        dual = unit(np.maximum(alpha, 0), 1)
        if dual.any() and (upper := float(norm(dual @ self.A, conjugate(self.p)))) < self.upper:
            self.upper, self.dual = upper, dual

    def search(self, candidates: Iterable[tuple[Array, Array]], done: Callable[[], bool]) -> None:
        """Take candidates until `done`, or until a good answer has stopped improving."""
        stalled = 0
        for w, alpha in candidates:
            before = self.gap
            self.offer(w, alpha)
            stalled = stalled + 1 if 0.9 * before < self.gap < CERTIFIED_GAP else 0
            if done() or stalled == 6:
                return
            if self.should_stop and self.should_stop():
                raise UncertifiedError("The solver was stopped.")


def max_margin(
    X: ArrayLike,
    y: ArrayLike,
    p: float | Norm = 2.0,
    *,
    should_stop: Callable[[], bool] | None = None,
) -> MaxMargin:
    """Maximize minᵢ yᵢxᵢ·u over ‖u‖ ≤ 1 (Sun et al., 2023, Definition 7).

    At p = 1 and ∞ the direction may be one of many; the margin is unique.

    Args:
        X: The points, of shape (n, d).
        y: n labels, each +1 or −1.
        p: A number from 1 to `math.inf`, or a `Norm`.
        should_stop: Asked now and then. If it returns True, the solver gives up.

    Returns:
        The direction and its margin, certified to a relative gap of 10⁻⁴ or less.

    Raises:
        NotSeparableError: No boundary through the origin separates the classes.
        UncertifiedError: The solver could not prove its answer.

    Examples:
        >>> best = max_margin([[3.0, 4.0]], [1], p=2)
        >>> round(best.margin, 6), best.direction.round(4).tolist()
        (5.0, [0.6, 0.8])
    """
    return MarginSolver(Problem(X, y), should_stop).solve(p)


class MarginSolver:
    """Solves one table for several p, and keeps what they can share."""

    def __init__(
        self,
        problem: Problem,
        should_stop: Callable[[], bool] | None = None,
        use_cvxpy: bool = True,
    ) -> None:
        self._use_cvxpy = use_cvxpy
        # A power of two rescales all of the data without rounding any of it.
        self._scale = 2.0 ** math.frexp(float(np.abs(problem.rows).max()))[1]
        self._A, self._should_stop = problem.rows / self._scale, should_stop
        self._feasible: Array = np.zeros(problem.d)

    def solve(self, p: float | Norm) -> MaxMargin:
        measure = as_norm(p)
        if (empty := np.flatnonzero(~self._A.any(axis=1))).size:
            raise NotSeparableError(
                f"The data is not separable: point {empty[0] + 1} is at the origin, "
                "which lies on every boundary. Move it or add an intercept."
            )
        if measure.plain:
            return self._certify(measure, *self._in_lp(measure.p))
        if lp := measure.lp:
            best = max_margin(
                lp.rows(self._A), np.ones(len(self._A)), lp.p, should_stop=self._should_stop
            )
            return self._certify(measure, lp.back(best.direction), best.dual)
        separator(self._A, self._should_stop)
        for w, alpha in conic.answers(self._A, measure):
            return self._certify(measure, measure.unit(w), unit(np.maximum(alpha, 0), 1))
        raise UncertifiedError(f"The {measure.name} margin needs cvxpy, which gave no answer.")

    def _in_lp(self, p: float) -> tuple[Array, Array]:
        """The answer rests on about d rows. Solve a tall table on some, and add those it misses."""
        A = self._A
        n, batch = len(A), 5 * A.shape[1] + 200
        rows = np.arange(n) if n <= 8 * batch else np.arange(0, n, n // batch)
        while True:
            part = self._search(rows, p)
            margins = A @ part.direction
            missed = np.setdiff1d(np.flatnonzero(margins < part.lower), rows)
            if not missed.size:
                break
            rows = np.union1d(rows, missed[np.argsort(margins[missed])[:batch]])
        dual = np.zeros(n)
        dual[rows] = part.dual
        return part.direction, dual

    def _search(self, rows: NDArray[np.intp], p: float) -> _Bounds:
        A = self._A if len(rows) == len(self._A) else self._A[rows]
        bounds = _Bounds(A, p, self._should_stop)
        if A.shape[1] == 2 and len(A) <= _PLANE_ROWS and 1 < p < math.inf:
            bounds.offer(*_plane_answer(A, p))
        if bounds.gap > _CVXPY_GAP and self._use_cvxpy and A.size <= _CVXPY_ENTRIES:
            bounds.search(conic.answers(A, Entrywise(p)), lambda: True)
        if bounds.gap > _CVXPY_GAP:
            if bounds.lower > 0:
                self._feasible = bounds.direction
            elif (A @ self._feasible).min() <= 0:
                self._feasible = separator(A, self._should_stop)
            bounds.search(interior.iterates(A, p, self._feasible), lambda: bounds.gap < _BEST_GAP)
        return bounds

    def _certify(self, measure: Norm, direction: Array, dual: Array) -> MaxMargin:
        # Both sums may cancel a dozen digits.
        margins = compensated.product(self._A, direction)
        pull = compensated.product(self._A[dual > 0].T, dual[dual > 0])
        lower, upper = float(margins.min()), float(measure.dual(pull))
        gap = max(0.0, 1 - lower / upper) if upper > 0 else 1.0
        if not gap <= CERTIFIED_GAP:
            raise UncertifiedError(
                f"The {measure.name} margin could be certified only to a gap of {min(gap, 1):.1g}. "
                "Bring the features to similar scales."
            )
        support = np.flatnonzero(margins <= lower * (1 + max(1e-5, 10 * gap)))
        return MaxMargin(measure.p, direction, lower * self._scale, gap, dual, support)


def separator(A: Array, should_stop: Callable[[], bool] | None) -> Array:
    """Some w with Aw > 0, by a linear program in variables that make A well conditioned."""
    columns = divide(1.0, np.abs(A).max(axis=0))
    U, sizes, Vt = np.linalg.svd(unit(A * columns, math.inf), full_matrices=False)
    kept = sizes > 1e-13 * sizes[0]
    bounds = _Bounds(unit(U[:, kept], 1), math.inf, should_stop)
    bounds.search(
        interior.iterates(bounds.A, math.inf), lambda: bounds.gap < 0.5 or bounds.upper < 1e-13
    )
    w = columns * (bounds.direction / sizes[kept] @ Vt[kept])
    if bounds.lower <= 1e-13 or (A @ w).min() <= 0:
        has_intercept = (np.ptp(np.abs(A), axis=0) == 0)[columns > 0].any() and A.shape[1] > 2
        raise NotSeparableError(
            f"The data is not separable: no boundary{' through the origin' * (not has_intercept)} "
            "has every point strictly on its own side. "
            f"Add {'' if has_intercept else 'an intercept or '}other features, "
            "or remove the points that overlap."
        )
    return w


def _plane_answer(A: Array, p: float) -> tuple[Array, Array]:
    """In the plane the answer is one row's own best direction, or gives two rows equal margins."""
    first, second = np.nonzero(~np.eye(len(A), dtype=bool))
    across = (A[first] - A[second])[:, ::-1] * [1, -1]
    candidates = np.vstack([duality_map(A, conjugate(p)), unit(across, p)])
    best = int((candidates @ A.T).min(axis=1).argmax())
    u, alpha = candidates[best], np.zeros(len(A))
    if best < len(A):
        alpha[best] = 1
    else:  # The two rows' mix must be parallel to J(u).
        pair, normal = [first[best - len(A)], second[best - len(A)]], duality_map(u, p)
        alpha[pair] = np.abs(A[pair] @ [normal[1], -normal[0]])[::-1]
    return u, alpha
