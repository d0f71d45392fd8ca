"""The max-margin direction in any ℓp norm, with a certificate of how good it is."""

import math
import threading
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.geometry.lp import conjugate, divide, duality_map, norm, unit
from mdcore.objectives.problem import Problem
from mdcore.solvers import compensated, interior

CERTIFIED_GAP = 1e-4  # No answer with a larger gap is returned.
_CVXPY_GAP = 1e-9  # cvxpy's answer stands if it is this good,
_CVXPY_ENTRIES = 5_000  # and it is asked only where it answers in a fraction of a second.
_PLANE_ROWS = 40  # Up to this many points in the plane, every pair of them is tried first.
_BEST_GAP = 1e-12
_CVXPY_LOCK = threading.Lock()  # cvxpy and the warning filters keep global state.


class NotSeparableError(ValueError):
    """No boundary through the origin has every row strictly on its own side."""


class UncertifiedError(ArithmeticError):
    """The solver failed, or was stopped, before it could prove its answer."""


@dataclass(frozen=True, eq=False)
class Target:
    """A solved direction, with the relative `gap` that its certificate leaves."""

    p: float
    direction: Array  # u, of unit norm
    margin: float  # minᵢ aᵢ·u
    gap: float
    dual: Array  # α in the simplex, one per row
    support: NDArray[np.intp]  # indices of the rows that lie on the max margin


class MaxMargin(Target):
    """The true max margin lies between `margin` and ‖Σ αᵢaᵢ‖_q = `margin / (1 − gap)`."""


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
    X: ArrayLike, y: ArrayLike, p: float = 2.0, *, should_stop: Callable[[], bool] | None = None
) -> MaxMargin:
    """Maximize minᵢ yᵢxᵢ·u over ‖u‖ₚ ≤ 1, for 1 ≤ p ≤ ∞ (Sun et al., 2023, Definition 7).

    At p = 1 and ∞ the direction may be one of many; the margin is unique.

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

    def solve(self, p: float) -> MaxMargin:
        p = math.inf if p == math.inf else checks.number("p", p, least=1)
        A = self._A
        if (empty := np.flatnonzero(~A.any(axis=1))).size:
            raise NotSeparableError(
                f"The data is not separable: point {empty[0] + 1} is at the origin, "
                "which lies on every boundary. Move it or add an intercept."
            )
        # The answer rests on about d rows. Solve a tall table on some, and add those it misses.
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
        return self._certify(p, part.direction, dual)

    def _search(self, rows: NDArray[np.intp], p: float) -> _Bounds:
        A = self._A if len(rows) == len(self._A) else self._A[rows]
        bounds = _Bounds(A, p, self._should_stop)
        if A.shape[1] == 2 and len(A) <= _PLANE_ROWS and 1 < p < math.inf:
            bounds.offer(*_plane_answer(A, p))
        if bounds.gap > _CVXPY_GAP and self._use_cvxpy and A.size <= _CVXPY_ENTRIES:
            bounds.search(_cvxpy_answers(A, p), lambda: True)
        if bounds.gap > _CVXPY_GAP:
            if bounds.lower > 0:
                self._feasible = bounds.direction
            elif (A @ self._feasible).min() <= 0:
                self._feasible = separator(A, self._should_stop)
            bounds.search(interior.iterates(A, p, self._feasible), lambda: bounds.gap < _BEST_GAP)
        return bounds

    def _certify(self, p: float, direction: Array, dual: Array) -> MaxMargin:
        # Both sums may cancel a dozen digits.
        margins = compensated.product(self._A, direction)
        pull = compensated.product(self._A[dual > 0].T, dual[dual > 0])
        lower, upper = float(margins.min()), float(norm(pull, conjugate(p)))
        gap = max(0.0, 1 - lower / upper) if upper > 0 else 1.0
        if not gap <= CERTIFIED_GAP:
            raise UncertifiedError(
                f"The ℓ{p:g} margin could be certified only to a gap of {min(gap, 1):.1g}. "
                "Bring the features to similar scales."
            )
        support = np.flatnonzero(margins <= lower * (1 + max(1e-5, 10 * gap)))
        return MaxMargin(p, direction, lower * self._scale, gap, dual, support)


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


@lru_cache(maxsize=64)
def _cvxpy_program(n: int, d: int, p: float) -> Any:
    """Minimize ‖w‖ₚ subject to Aw ≥ 1. Dragging a point changes A alone, so it is a parameter."""
    import cvxpy as cp

    w = cp.Variable(d)
    return cp.Problem(cp.Minimize(cp.pnorm(w, p, approx=False)), [cp.Parameter((n, d)) @ w >= 1])


def _cvxpy_answers(A: Array, p: float) -> list[tuple[Array, Array]]:
    """Clarabel's w and α, if it gives any."""
    try:
        from cvxpy import SolverError
    except ImportError:  # A bare training machine: the interior-point method does it all.
        return []
    tight = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-11)
    with _CVXPY_LOCK, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", module="cvxpy|mdcore")
        program = _cvxpy_program(*A.shape, p)
        program.parameters()[0].value = A
        try:
            program.solve(solver="CLARABEL", warm_start=False, **tight)
        except SolverError:
            return []
        w = program.variables()[0].value
        return [] if w is None else [(np.array(w), np.array(program.constraints[0].dual_value))]
