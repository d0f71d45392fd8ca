"""Fast-forward: carry a run of MD on to astronomical times along the mirror flow."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from mdcore import checks
from mdcore.checks import Array
from mdcore.linear import flow_control as control
from mdcore.linear import flow_step, smooth_flow
from mdcore.linear.chatter import BURST, Probe
from mdcore.linear.descent import Descent
from mdcore.linear.potentials import Potential
from mdcore.linear.rules import Rule
from mdcore.linear.run import Run, Trace

MOST_LOG10_STEPS = 10_000
_ROWS_PER_DOUBLING = 16  # of τ
_TOLERANCE = 1e-5  # on each step's error, relative to z; ten times this on a large table
_LARGE = 20_000  # entries
_SMALL_STEP = 1.5e-3  # Exact steps that move z and ‖w‖ by less stay within 1e-3 of the flow.
_WILD_JUMP = 1e-2  # Exact steps that move z by more are past allowing for,
_WILD_OFFSET = 0.5  # and so is chatter that shifts a margin by more.
_MOST_NEWTON_STEPS = 200_000
_MOST_WORK = 1e12  # floating-point operations
_WORK_AT_ONCE = 1e8  # of those, between two chances to stop
_MOST_SETTLING = 2e8  # entries of X times extra exact steps


def flow_obstacle(run: Run) -> str:
    """Why this run has no fast-forward, or "" if it has one."""
    if run.status == "diverged":
        return "A diverged run has no fast-forward."
    if not run.problem.loss.decreasing:
        return f"The {run.problem.loss.name} loss has no fast-forward: its runs come to rest."
    if not run.rule.has_flow:
        return f"{run.rule.title} has no fast-forward: the flow describes MD's small steps only."
    if not isinstance(run.potential, Potential) and run.problem.d > smooth_flow.MOST_WEIGHTS:
        return f"This potential has a fast-forward for up to {smooth_flow.MOST_WEIGHTS} weights."
    return ""


def fast_forward(
    run: Run, log10_steps: float = 100, *, should_stop: Callable[[], bool] | None = None
) -> Run:
    """Continue a run of MD up to t = 10**log10_steps. The target plays no part in this.

    While the run's steps are too large for the flow to describe, more exact steps come first.
    The work is bounded. Where the tolerance cannot be held, the result ends at the last
    trustworthy time, with the status "stopped" and the reason in `cause`.

    >>> from mdcore import Potential, descend
    >>> run = descend([[0.5, 1.5]], [1], Potential(p=3), steps=10_000)
    >>> float(fast_forward(run, log10_steps=100).trace.log10_step[-1])
    100.0
    """
    end = checks.number("log10_steps", log10_steps, least=0, most=MOST_LOG10_STEPS)
    if obstacle := flow_obstacle(run):
        raise ValueError(obstacle)
    if end < run.trace.log10_step[-1]:
        reached = run.trace.log10_step[-1]
        raise ValueError(f"log10_steps is {end:g}, but the run is already at {reached:g}.")
    settled = True
    if run.trace.step[-1] == run.steps:
        run, settled = _settle(run, 10 ** min(end, 15), should_stop)
    if run.status == "diverged" or end - run.trace.log10_step[-1] < 1e-12:
        return run
    if not settled:
        cause = (
            f"No fast-forward: after {run.steps:,} steps the iterates still jump, and the flow "
            "describes small steps only. Lower the step size or take more exact steps."
        )
        return replace(run, status="stopped", cause=cause)
    start = float(run.trace.log10_step[-1])
    times = _times(start, end)
    if not run.dual.any():
        return _extended(run, times, [], "the points' pulls cancel exactly, so w stays at zero")
    taus = _tau(times)
    follow = _follow if isinstance(run.potential, Potential) else smooth_flow.follow
    return _extended(run, times, *follow(run, float(_tau(start)), taus, should_stop))


def _whole(run: Run) -> Run:
    """The run as if its next steps saw all the rows. The flow is the mean of a mini-batch's."""
    if not (isinstance(run.rule, Rule) and run.rule.batch):
        return run
    return replace(run, rule=replace(run.rule, batch_size=None), memory=None)


def _settle(run: Run, last: float, should_stop: Callable[[], bool] | None) -> tuple[Run, bool]:
    """Take exact steps, doubling their number, until the next one is small."""
    limit = min(last, run.steps + min(2**20, _MOST_SETTLING / run.problem.rows.size))
    beta = getattr(run.potential, "beta", 2)
    probe = Probe(_whole(run))
    while run.status != "diverged":
        change = np.abs(probe.next_dual(run.dual, run.weights) - run.dual).max()
        if run.steps and change <= _SMALL_STEP * np.abs(run.dual).max() * min(1, beta - 1):
            return run, True
        if run.steps + 1 > limit or (should_stop and should_stop()):
            break
        descent = Descent.resume(run)
        descent.advance(int(min(limit, 2 * run.steps + 64)), should_stop=should_stop)
        run = descent.runs()[0]
    return run, run.steps + 1 > last


def _follow(
    run: Run, tau: float, taus: Array, should_stop: Callable[[], bool] | None
) -> tuple[list[Array], str]:
    """z and w at each τ that was reached, and what stood in the way of the rest."""
    problem, psi = run.problem, run.potential
    assert isinstance(psi, Potential)
    log_rate = math.log(run.step_size) - math.log(problem.n)
    offsets = np.zeros(problem.n)
    flow = flow_step.Flow(problem.rows, problem.loss.code, psi.p, psi.beta, log_rate, offsets)
    tolerance = _TOLERANCE * min(1.0, psi.p - 1, psi.beta - 1)
    tolerance *= 10 if problem.rows.size > _LARGE else 1
    cost = problem.rows.size * (2 * min(problem.n, problem.d) + 100)
    budget = min(_MOST_NEWTON_STEPS, _MOST_WORK / cost)

    state, peak = np.array([run.dual, run.weights, np.zeros(problem.d)]), np.abs(run.dual).max()
    place, states = np.array([tau, 0.01, -math.inf, 1, 0, 0]), np.empty((len(taus), 2, problem.d))
    trouble, probe = "", cache(lambda: Probe(_whole(run)))
    while place[control.DONE] < len(taus) and not trouble:
        until = min(budget, place[control.WORK] + min(10_000, _WORK_AT_ONCE / cost))
        reason = control.advance(flow, tolerance, peak, taus, until, place, state, states)
        if reason == control.CHATTERS:
            offsets[:], jump = probe().chatter(state[0], state[1])
            place[control.WORK] += BURST * 4 * problem.rows.size / cost
            jump *= place[control.SHRUNK]
            if not (jump < _WILD_JUMP and np.abs(offsets).max() < _WILD_OFFSET):
                trouble = "exact steps would jump about from there on, unless they were smaller"
        elif reason == control.CANCELLED:
            trouble = "the points' pulls cancel to within rounding, as on overlapping classes"
        elif reason == control.STUCK:
            trouble = "the flow cannot be followed within its tolerance"
        if not trouble and place[control.WORK] >= budget:
            trouble = "its budget of work is spent"
        elif not trouble and should_stop and should_stop():
            trouble = "it was stopped"
    return list(states[: int(place[control.DONE])]), trouble


def _extended(run: Run, times: Array, states: list[Array], trouble: str) -> Run:
    finished = len(states) == len(times)
    if states:
        log10_step, weights = times[: len(states)], np.array([w for _, w in states])
        with np.errstate(over="ignore"):
            rows = Trace(10.0**log10_step, log10_step, weights, *run.problem.measure(weights))
        run = replace(run, trace=Trace.join(run.trace, rows), dual=states[-1][0])
    if finished:
        return replace(run, status="finished", cause="")
    cause = f"The fast-forward ends at t = 10^{run.trace.log10_step[-1]:.3g}: {trouble}."
    return replace(run, status="stopped", cause=cause)


def _tau(log10_step: float | Array) -> Array:
    return np.logaddexp(0.0, log10_step * math.log(10))


@cache
def _recorded() -> Array:
    """log10 t of the rows to record: geometric, rounded to whole decades where they are near."""
    times = 2.0 ** (
        np.arange(-2 * _ROWS_PER_DOUBLING, 14 * _ROWS_PER_DOUBLING) / _ROWS_PER_DOUBLING
    )
    times = np.where(times > 24, np.round(times), np.round(times * 8) / 8)
    return np.union1d(times, [*range(1, 31), 50, 100, 300, 1000])


def _times(start: float, end: float) -> Array:
    times = _recorded()
    return np.append(times[(times > start + 1e-6) & (times < end - 1e-6)], end)
