"""The regularization path (Sun et al., 2023, Definition 6), and its polynomial-tail limit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.flow import flow_step
from mdcore.geometry.lp import conjugate, norm, unit
from mdcore.geometry.potentials import Potential
from mdcore.objectives.losses import Loss
from mdcore.objectives.problem import Problem
from mdcore.solvers.margin import CERTIFIED_GAP, MarginSolver, Target, UncertifiedError

_MOST_TRIES = 3_000
_GROWTH = 1.25  # of the radius from one point to the next, roughly


@dataclass(frozen=True, eq=False)
class RegularizationPath:
    """Each row of `path` has the least loss of all weights whose norm is at most its radius."""

    radii: Array
    path: Array


def _minimizers(
    A: Array, loss: Loss, p: float, should_stop: Callable[[], bool] | None
) -> Iterator[Array]:
    """argmin of ψ(w) + h·ΣL(w) for growing h. That is one implicit step of the flow, from 0."""
    psi, pull = Potential(p, min(p, 2.0)), A.sum(axis=0)
    if not pull.any():
        return
    flow = flow_step.Flow(A, loss.code, p, psi.beta, 0.0, np.zeros(len(A)))
    w = 1e-2 / norm(A, psi.q).max() * unit(psi.inverse(unit(pull, math.inf)), p)
    log_h = math.log(norm(psi.mirror(w), psi.q) / norm(pull, psi.q))
    velocity, span, first = np.zeros(len(w)), 0.1, True
    by_row, room = np.empty((3, len(A))), flow_step.room_for(A)
    for _ in range(_MOST_TRIES):
        if span < 1e-6 or (should_stop and should_stop()):
            return
        guess = w + span * velocity
        z = psi.mirror(guess)
        if flow_step.stage(flow, log_h + span, np.zeros(len(w)), z, guess, by_row, room) < 0:
            span /= 3
            continue
        moved = 0.0 if first else float(norm(guess - w, p) / norm(w, p))
        velocity = (guess - w) / span * (not first)
        w, log_h, first = guess, log_h + span, False
        span *= min(2.0, (_GROWTH - 1) / (moved + 1e-9))
        if log_h > 1e6:  # Overlapping classes have a finite minimizer, and this is it.
            return
        yield w


def regularization_path(
    X: ArrayLike,
    y: ArrayLike,
    p: float = 2.0,
    radius: float = 100.0,
    loss: str = "exponential",
    *,
    should_stop: Callable[[], bool] | None = None,
) -> RegularizationPath:
    """argmin L(w) over ‖w‖ₚ ≤ B, for B rising by about a quarter at a time until past `radius`.

    It ends earlier where the loss has a finite minimizer, or where rounding hides the next point.
    """
    problem, p = Problem(X, y, loss), checks.number("p", p, above=1)
    checks.number("radius", radius, above=0)
    if not problem.loss.decreasing:
        raise ValueError(f"The {loss} loss reaches 0, so it has no regularization path.")
    points = []
    for w in _minimizers(problem.rows, problem.loss, p, should_stop):
        points.append(w)
        if norm(w, p) >= radius:
            break
    path = np.array(points).reshape(-1, problem.d)
    return RegularizationPath(norm(path, p), path)


def regularized_direction(
    X: ArrayLike, y: ArrayLike, p: float = 2.0, *, should_stop: Callable[[], bool] | None = None
) -> Target:
    """Where MD goes under the polynomial loss: argmin Σ 1/(aᵢ·u) over ‖u‖ₚ ≤ 1 with all aᵢ·u > 0.

    Any λ ≥ 0 bounds that sum from below by (Σ√λᵢ)²/‖Σλᵢaᵢ‖_q, which gives the `gap`.
    """
    problem, p = Problem(X, y, "polynomial"), checks.number("p", p, above=1)
    MarginSolver(problem, should_stop).solve(2)  # It raises if the data is not separable.
    A = problem.rows / np.abs(problem.rows).max()
    gap, direction, dual = 1.0, np.zeros(problem.d), np.zeros(problem.n)
    for w in _minimizers(A, problem.loss, p, should_stop):
        u = unit(w, p)
        if (margins := A @ u).min() > 0:
            weights = unit(margins**-2.0, 1)
            lower = np.sqrt(weights).sum() ** 2 / norm(weights @ A, conjugate(p))
            if (found := float(1 - lower / (1 / margins).sum())) < gap:
                gap, direction, dual = max(found, 0.0), u, weights
        if gap < 1e-15 or (A @ w).min() > 1e12:
            break
    if not gap <= CERTIFIED_GAP:
        raise UncertifiedError(
            f"The regularized direction could be certified only to a gap of {gap:.1g}. "
            "Bring the features to similar scales."
        )
    margin = float((problem.rows @ direction).min())
    return Target(p, direction, margin, gap, dual, np.zeros(0, dtype=np.intp))
