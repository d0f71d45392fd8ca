"""The target of regression: of all exact fits, the one closest to the start in D_ψ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util.checks import Array
from mdcore.geometry.lp import divide
from mdcore.geometry.potentials import Potential
from mdcore.objectives.problem import Problem
from mdcore.solvers.margin import CERTIFIED_GAP, UncertifiedError

_NEWTON_STEPS = 300


class NoExactFitError(ValueError):
    """No w has Xw = y."""


@dataclass(frozen=True, eq=False)
class ClosestFit:
    weights: Array
    divergence: float  # D_ψ(weights, w₀)
    gap: float  # bounds how far `divergence` is above the least, relative to ψ(weights) + ψ(w₀)


def closest_fit(
    X: ArrayLike,
    y: ArrayLike,
    psi: Potential,
    w0: ArrayLike | None = None,
    *,
    should_stop: Callable[[], bool] | None = None,
) -> ClosestFit:
    """Minimize D_ψ(w, w₀) subject to Xw = y (Sun et al., 2023, Table 5), by Newton's method.

    The certificate is duality: for any v with ∇ψ(v) − ∇ψ(w₀) in the span of the rows, an exact
    fit w is at most D_ψ(w, v) from the optimum.

    >>> closest_fit([[1.0, 1.0]], [2.0], Potential(2), w0=[1.0, -1.0]).weights.round(9).tolist()
    [2.0, 0.0]
    """
    problem = Problem(X, y, "square")
    start = problem.start(w0)
    basis, level = _orthonormal(problem)

    def fitting(w: Array) -> Array:
        return w + (level - basis @ w) @ basis

    # In these units the weights are about 1, so that no power overflows. ψ is homogeneous.
    unit = float(np.abs([start, fitting(start)]).max()) or 1.0
    start, level = start / unit, level / unit
    z0, w = psi.mirror(start), fitting(start)

    def spanned(z: Array) -> Array:
        return z0 + (basis @ (z - z0)) @ basis

    # Move in the variable of which the other is a smooth function, and keep that one feasible.
    primal = psi.p > 2
    x = w if primal else spanned(psi.mirror(w))

    def evaluate(x: Array) -> tuple[float, Array, Array]:
        w, z = (x, psi.mirror(x)) if primal else (psi.inverse(x), x)
        if primal:
            return float(psi.value(w) - z0 @ w), w, z
        return float((psi.beta - 1) * psi.value(w) - (basis @ z) @ level), w, z

    with np.errstate(all="ignore"):
        value, w, z = evaluate(x)
        for _ in range(_NEWTON_STEPS if w.any() else 0):
            if should_stop and should_stop():
                raise UncertifiedError("The solver was stopped.")
            dw, dz = _newton(psi, basis, level - basis @ w, z0 - z, w, z)
            step, length = (fitting(w + dw) - w if primal else spanned(z + dz) - z), 1.0
            slack = 1e-15 * (abs(value) + z @ w)
            while not (trial := evaluate(x + length * step))[0] <= value + slack and length > 1e-30:
                length /= 2
            if not trial[0] <= value + slack:
                break
            x, (value, w, z) = x + length * step, trial
            if np.abs(length * step).max() <= 1e-12 * np.abs(x).max():
                break
        w = fitting(w)
        gap = float(divide(psi.bregman(w, psi.inverse(spanned(z))), psi.value([w, start]).sum()))
    if not gap <= CERTIFIED_GAP:
        raise UncertifiedError(f"The closest fit could be certified only to a gap of {gap:.1g}.")
    with np.errstate(over="ignore", invalid="ignore"):
        return ClosestFit(unit * w, float(psi.bregman(unit * w, unit * start)), gap)


def _orthonormal(problem: Problem) -> tuple[Array, Array]:
    """Q with orthonormal rows, and b, such that Xw = y exactly when Qw = b."""
    U, sizes, Vt = np.linalg.svd(problem.X, full_matrices=False)
    kept = sizes > 1e-13 * sizes[0]
    along = problem.y @ U[:, kept]
    if np.abs(problem.y - U[:, kept] @ along).max() > 1e-9 * np.abs(problem.y).max():
        raise NoExactFitError(
            f"No weights fit all {problem.n:,} rows exactly, so there is no target to choose. "
            "Use fewer rows than features."
        )
    return Vt[kept], along / sizes[kept]


def _newton(
    psi: Potential, basis: Array, misfit: Array, pull: Array, w: Array, z: Array
) -> tuple[Array, Array]:
    """dw = (dw/dz)·dz such that Q·dw = misfit and dz − pull lies in the span of Q."""
    z_size, w_size = np.abs(z).max(), np.abs(w).max()
    slopes = np.maximum(np.abs(z) / z_size, 1e-12) ** (psi.q - 2) * (psi.q - 1) * w_size / z_size
    slopes = np.maximum(slopes, 1e-12 * w_size / z_size)
    radial = (1 / (psi.beta - 1) - (psi.q - 1)) / (z @ w)

    def mapped(dz: Array) -> Array:
        return slopes * dz + radial * np.multiply.outer(dz @ w, w)

    try:
        multipliers = np.linalg.solve(mapped(basis) @ basis.T, misfit - basis @ mapped(pull))
    except np.linalg.LinAlgError:
        return np.zeros_like(w), np.zeros_like(w)
    dz = pull + multipliers @ basis
    return mapped(dz), dz
