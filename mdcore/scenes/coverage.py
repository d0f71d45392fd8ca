"""What Sun et al. (2023) prove about a run: whether a theorem covers it."""

import math
from dataclasses import dataclass

from mdcore.engines.run import Run
from mdcore.rules.rule import PowerRule
from mdcore.theory.predictions import heads_for_a_fit
from mdcore.theory.rates import BETA_LIMIT, bregman_rate


@dataclass(frozen=True)
class Coverage:
    covered: bool
    note: str


def coverage(run: Run, solvable: bool) -> Coverage:
    """Whether a theorem promises that this run reaches its target, if the data has one."""
    if not solvable:
        need = "an exact fit" if run.problem.loss.regression else "separable data"
        return Coverage(False, f"No theorem applies: they all need {need}.")
    if run.status == "diverged":
        return Coverage(False, "No theorem applies: they all need a small enough step size.")
    loss, rule = run.problem.loss, run.rule.power
    if rule and run.problem.model.linear and (loss.exponential_tail or not loss.decreasing):
        coverage = _normalized(run, rule) if rule.normalized else _plain(run, rule)
    else:
        prediction = run.prediction
        coverage = Coverage(prediction.proved, prediction.note)
    if run.problem.model.potential and heads_for_a_fit(run.rule, run.problem):
        note = "Its gradient flow ends at the target (Woodworth et al., 2020). Steps miss by O(η)."
        return Coverage(False, note)
    if heads_for_a_fit(run.rule, run.problem) and not rule:
        coverage = Coverage(True, "With a small enough η it ends at the fit closest to its start.")
    descends = rule or (run.rule.has_flow and not run.rule.batch)
    if descends and run.loss_rose:
        caveat = "The loss rose on the way, so η is larger than the proof allows."
        return Coverage(False, f"{coverage.note} {caveat}")
    return coverage


def _plain(run: Run, rule: PowerRule) -> Coverage:
    if run.problem.loss.regression:
        note = "With a small enough η, MD ends at the exact fit Bregman-closest to w₀ (Table 5)."
        return Coverage(True, note)
    if not run.problem.loss.exponential_tail:
        return Coverage(
            False, f"The {run.problem.loss.name} loss has no implicit bias (Example 1)."
        )
    note = "By Theorem 13, MD with a small enough η reaches the target from any start"
    rate, beta = bregman_rate(rule), rule.psi.beta
    if not run.problem.loss.steep:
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
        "the exponential loss": problem.loss.steep,
        f"β < {BETA_LIMIT:.3f}": psi.beta < BETA_LIMIT,
        "p ≥ 2, so that ψ is twice differentiable on the axes": psi.p >= 2,
        "λ > 0": rule.decay > 0,
        "a starting loss of at most 1/(2n), which the warm start gives": warm,
    }
    if missing := [need for need, met in needs.items() if not met]:
        return Coverage(False, f"Outside Theorem 22, which needs {'; '.join(missing)}.")
    note = "By Theorem 22, with a small enough η the divergence falls at least about like"
    return Coverage(True, f"{note} {bregman_rate(rule)}.")
