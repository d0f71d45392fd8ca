"""The mirror flow of any smooth mirror map, by SciPy's stiff solver. `flow.py` calls it."""

import math
import warnings
from collections.abc import Callable

import numpy as np

from mdcore.checks import Array
from mdcore.linear.run import Run

MOST_WEIGHTS = 500  # Each step factors a d × d matrix.
_MOST_WORK = 2e11  # floating-point operations
_MOST_STEPS = 20_000


def follow(
    run: Run, start: float, taus: Array, should_stop: Callable[[], bool] | None
) -> tuple[list[Array], str]:
    """z and w at each τ that was reached, and what stood in the way of the rest."""
    from scipy.integrate import LSODA

    A, psi, loss = run.problem.rows, run.potential, run.problem.loss
    log_rate = math.log(run.step_size / len(A))

    def pulls(tau: float, margins: Array) -> Array:
        return np.exp(np.minimum(log_rate + tau + loss.log_pull(margins), 700))

    def velocity(tau: float, z: Array) -> Array:
        return pulls(tau, A @ psi.inverse(z)) @ A

    def jacobian(tau: float, z: Array) -> Array:
        w, nudges = psi.inverse(z), 1e-7 * np.maximum(np.abs(z), small)
        margins = A @ w
        nudge = 1e-7 * (1 + np.abs(margins) * (not loss.exponential_tail))
        bends = (pulls(tau, margins + nudge) - pulls(tau, margins)) / nudge
        return (A.T * bends) @ A @ ((psi.inverse(z + np.diag(nudges)) - w).T / nudges)

    small = min(1.0, float(np.abs(run.dual).max()))
    solver = LSODA(velocity, start, run.dual, taus[-1], rtol=1e-9, atol=1e-9 * small, jac=jacobian)
    budget = min(_MOST_STEPS, _MOST_WORK / (A.shape[1] ** 2 * sum(A.shape)))
    states: list[Array] = []
    while len(states) < len(taus):
        if should_stop and should_stop():
            return states, "it was stopped"
        if (budget := budget - 1) < 0:
            return states, "its budget of work is spent"
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "lsoda")
            if solver.step() or not np.abs([solver.y, psi.inverse(solver.y)]).max() < 1e150:
                return states, "the flow cannot be followed within its tolerance"
        for tau in taus[len(states) : np.searchsorted(taus, solver.t, side="right")]:
            z = solver.dense_output()(tau)
            states.append(np.array([z, psi.inverse(z)]))
    return states, ""
