"""The mirror flow of any smooth mirror map, by SciPy's stiff solver."""

import math
import warnings
from collections.abc import Callable, Iterator

import numpy as np

from mdcore._util.checks import Array
from mdcore.engines.run import Run
from mdcore.flow.stretch import OVERFLOW, SPENT, STOPPED, STUCK, Stretch, tau_at

MOST_WEIGHTS = 500  # Each step factors a d × d matrix.
_MOST_WORK = 2e11  # floating-point operations
_MOST_STEPS = 20_000
_LARGEST = 1e148  # entry of z or w. A step from below it to past 10¹⁵⁰ is a failed one.
_LAST_TAU = 1e8  # Later, the solver's tolerance is more than a tenth of a unit of margin.


def follow(run: Run, times: Array, should_stop: Callable[[], bool] | None) -> Iterator[Stretch]:
    """Yield the run's rows at `times`, which are log₁₀ t, until the last or until trouble."""
    from scipy.integrate import LSODA

    A, psi, loss = run.problem.rows, run.potential, run.problem.loss

    def pulls(tau: float, margins: Array) -> Array:
        log_rate = math.log(run.step_size) + tau
        return np.exp(np.minimum(log_rate + run.problem.log_pulls(margins), 700))

    def velocity(tau: float, z: Array) -> Array:
        return pulls(tau, A @ psi.inverse(z)) @ A

    def jacobian(tau: float, z: Array) -> Array:
        w, nudges = psi.inverse(z), 1e-7 * np.maximum(np.abs(z), small)
        margins = A @ w
        nudge = 1e-7 * (1 + np.abs(margins) * (not loss.exponential_tail))
        bends = (pulls(tau, margins + nudge) - pulls(tau, margins)) / nudge
        return (A.T * bends) @ A @ ((psi.inverse(z + np.diag(nudges)) - w).T / nudges)

    small = min(1.0, float(np.abs(run.dual).max()))
    start, taus = float(tau_at(run.trace.log10_step[-1])), tau_at(times)
    solver = LSODA(velocity, start, run.dual, taus[-1], rtol=1e-9, atol=1e-9 * small, jac=jacobian)
    budget = min(_MOST_STEPS, _MOST_WORK / (A.shape[1] ** 2 * sum(A.shape)))

    def step() -> str:
        if should_stop and should_stop():
            return STOPPED
        if solver.t > _LAST_TAU:
            return STUCK
        if np.abs([solver.y, psi.inverse(solver.y)]).max() > _LARGEST:
            return OVERFLOW
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "lsoda")
            failed = solver.step() or not np.abs([solver.y, psi.inverse(solver.y)]).max() < 1e150
        return STUCK if failed else ""

    trouble, nothing = "", np.empty((0, A.shape[1]))
    for _ in range(int(budget)):
        if trouble := step():
            break
        if reached := np.searchsorted(taus, solver.t, side="right"):
            duals, taus = solver.dense_output()(taus[:reached]).T, taus[reached:]
            yield Stretch(duals, psi.inverse(duals), "", run.jumps_from)
            if not len(taus):
                return
    yield Stretch(nothing, nothing, trouble or SPENT, run.jumps_from)
