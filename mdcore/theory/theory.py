"""What Sun et al. (2023) prove about a run: whether a theorem covers it, and at which rates."""

import math
from dataclasses import dataclass

import numpy as np

from mdcore.engines.run import Run
from mdcore.objectives.losses import EXPONENTIAL
from mdcore.rules.mirror import PowerRule
from mdcore.theory.limits import Rate

BETA_LIMIT = (3 + math.sqrt(5)) / 2  # Theorem 22 needs β below this.


@dataclass(frozen=True)
class Coverage:
    covered: bool
    note: str


def bregman_rate(rule: PowerRule) -> Rate | None:
    """The slope to expect of the Bregman divergence: Corollary 19 for MD, Theorem 22 for N-MD.

    The corollary's exponent β − 1 is false above min(2, p), and is capped there. Two support points
    may keep the angle at 1/log t for every β, and the divergence is then that to the power 2, or
    to the power p beside an axis. docs/mathematics.md has both counter-examples.
    """
    beta = rule.psi.beta
    if not rule.normalized:
        return Rate(-min(beta - 1, 2.0, rule.psi.p), of_log=True)
    if rule.decay > 0 and beta < BETA_LIMIT:
        return Rate(-(3 * beta - 1 - beta**2) / 2, of_log=False)
    return None


def norm_rate(rule: PowerRule) -> Rate:
    """The growth of ‖w‖: Lemma 18 for MD. For N-MD, ‖z‖ grows like the sum of the step sizes.

    Lemma 20's bound of √t is not used: it does not hold for β < 2.
    """
    if not rule.normalized:
        return Rate(1.0, of_log=True)
    return Rate((0.5 if rule.decay > 0 else 1.0) / (rule.psi.beta - 1), of_log=False)


def coverage(run: Run, solvable: bool) -> Coverage:
    """Whether a theorem promises that this run reaches its target, if the data has one."""
    if not solvable:
        need = "an exact fit" if run.problem.loss.regression else "separable data"
        return Coverage(False, f"No theorem applies: they all need {need}.")
    if run.status == "diverged":
        return Coverage(False, "No theorem applies: they all need a small enough step size.")
    loss, rule = run.problem.loss, run.rule.power
    if rule and (loss.exponential_tail or not loss.decreasing):
        coverage = _normalized(run, rule) if rule.normalized else _plain(run, rule)
    else:
        prediction = run.rule.predict(loss)
        coverage = Coverage(prediction.proved, prediction.note)
    descends = rule or (run.rule.has_flow and not run.rule.batch)
    if descends and loss_rose(run):
        caveat = "The loss rose on the way, so η is larger than the proof allows."
        return Coverage(False, f"{coverage.note} {caveat}")
    return coverage


def _plain(run: Run, rule: PowerRule) -> Coverage:
    if run.problem.loss.regression:
        note = "With a small enough η, MD ends at the exact fit Bregman-closest to w₀ (Table 5)."
        return Coverage(True, note)
    if not run.problem.loss.exponential_tail:
        return Coverage(False, "The hinge loss has no implicit bias (Example 1).")
    note = "By Theorem 13, MD with a small enough η reaches the target from any start"
    rate, beta = bregman_rate(rule), rule.psi.beta
    if run.problem.loss.code != EXPONENTIAL:
        return Coverage(True, f"{note}. The paper gives a rate for the exponential loss only.")
    if rate and rate.exponent > 1 - beta:
        wrong = f"Corollary 19's rate is false at β = {beta:g}: on some data the divergence falls"
        return Coverage(True, f"{note}. {wrong} only like {rate}.")
    return Coverage(True, f"{note}. By Corollary 19, the divergence falls at least like {rate}.")


def _normalized(run: Run, rule: PowerRule) -> Coverage:
    problem, psi = run.problem, rule.psi
    start_loss = problem.measure(run.w0[None])[0][0]
    warm = rule.warm_start or psi.beta == 2 or start_loss <= -math.log(2 * problem.n)
    needs = {
        "the exponential loss": problem.loss.code == EXPONENTIAL,
        f"β < {BETA_LIMIT:.3f}": psi.beta < BETA_LIMIT,
        "p ≥ 2, so that ψ is twice differentiable on the axes": psi.p >= 2,
        "λ > 0": rule.decay > 0,
        "a starting loss of at most 1/(2n), which the warm start gives": warm,
    }
    if missing := [need for need, met in needs.items() if not met]:
        return Coverage(False, f"Outside Theorem 22, which needs {'; '.join(missing)}.")
    note = "By Theorem 22, with a small enough η the divergence falls at least about like"
    return Coverage(True, f"{note} {bregman_rate(rule)}.")


def loss_rose(run: Run) -> bool:
    """Lemma 3: under a small enough step the loss never rises."""
    exact = run.trace.log_loss[run.trace.step <= run.steps]
    log_loss = np.append(run.problem.measure(run.w0[None])[0], exact)
    if run.problem.loss.regression:  # Further down, the loss is rounding error.
        log_loss = np.maximum(log_loss, 2 * math.log(1e-9 * np.abs(run.problem.y).max() + 1e-150))
    return bool((np.diff(log_loss) > 1e-9 * (1 + np.abs(log_loss[1:]))).any())
