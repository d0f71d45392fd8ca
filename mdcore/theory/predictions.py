"""What theory predicts of an update rule: the direction that it tends to, and how fast."""

from dataclasses import dataclass, replace
from functools import singledispatch

from mdcore.objectives.loss import Loss
from mdcore.objectives.problem import Problem
from mdcore.rules.adam import Adam
from mdcore.rules.custom import CustomRule
from mdcore.rules.mirror import Rule
from mdcore.rules.momentum import DualMomentum
from mdcore.rules.muon import Muon
from mdcore.rules.rule import UpdateRule
from mdcore.rules.steepest import SteepestDescent
from mdcore.solvers.targets import Limit
from mdcore.theory.rates import Rate


@dataclass(frozen=True)
class Prediction:
    """`margin_rate` bounds the gap to the max margin; a power of t leaves out factors of log t."""

    limit: Limit | None
    note: str
    margin_rate: Rate | None = None
    proved: bool = True


def no_prediction(of: str) -> Prediction:
    return Prediction(
        None, f"No theorem predicts a limit for {of}, so no target is drawn.", None, False
    )


_MANY = (
    "Under the exponential loss, many classes are the same problem on more rows, and at large "
    "margins cross-entropy is that loss."
)
_FAN = "Fan, Schmidt and Thrampoulidis (2025)"


@singledispatch
def _of_rule(rule: UpdateRule, loss: Loss) -> Prediction:
    """Each kind of rule registers its theorem here. One that has none has no target."""
    return no_prediction(rule.title)


def predict(rule: UpdateRule, problem: Problem) -> Prediction:
    """Where the rule goes on separable data."""
    if problem.model.potential and rule.is_gradient_descent and problem.loss.exponential_tail:
        note = "Its gradient flow is the hyperbolic mirror flow, which reaches the ℓ1 max margin."
        return Prediction(Limit(problem.model.potential.norm), note, None, False)
    if not problem.model.has_rows:
        return no_prediction("this rule on a network")
    found = _of_rule(rule.bound(problem.shape), problem.loss)
    if problem.model.classes and found.limit and found.proved and _FAN not in found.note:
        note = f"{found.note} That is stated for two classes. {_MANY}"
        found = replace(found, note=note, proved=problem.loss.steep)
    if rule.schedule and found.limit:
        note = f"Without its schedule it heads for the {found.limit.name}. With it, that is open."
        return Prediction(found.limit, note, None, False)
    return found


def heads_for_a_fit(rule: UpdateRule, problem: Problem) -> bool:
    """Whether it ends at `closest_fit`: its steps keep z − z₀ in the span of the rows."""
    model = problem.model
    mirrors = rule.is_gradient_descent if model.potential else model.linear
    return problem.loss.regression and mirrors and rule.keeps_to_the_span


@_of_rule.register
def _mirror_descent(rule: Rule, loss: Loss) -> Prediction:
    psi = rule.potential
    if not (psi.source and loss.tail):
        return no_prediction("this potential" if loss.tail else f"the {loss.name} loss")
    if rule.normalized and (rule.batch or not (psi.homogeneous and loss.exponential_tail)):
        return no_prediction("normalized steps with these settings")
    if loss.polynomial_tail and not (psi.homogeneous and psi.norm.lp):
        return no_prediction(f"this potential under the {loss.name} loss")
    limit = Limit(rule.norm, regularized=loss.polynomial_tail)
    euclidean = psi.homogeneous and rule.norm.p == psi.beta == 2 and loss.exponential_tail
    rate = Rate(-0.5 if rule.decay else -1) if rule.normalized else Rate(-1, of_log=True)
    note = f"By {psi.source}, MD with a small enough η reaches the {limit.name}."
    if psi.flow_only:
        note = (
            f"{psi.source} prove that the mirror flow reaches the {limit.name}. For steps of "
            "a fixed size that is only observed."
        )
    if rule.batch:
        note = (
            f"The batches' noise dies with the loss, which leaves MD and the {limit.name}. "
            "Nacson, Srebro and Soudry (2019) prove that for p = β = 2, an exponential tail "
            "and almost all data."
        )
    proved = (euclidean or not rule.batch) and not psi.flow_only
    return Prediction(limit, note, rate if euclidean else None, proved)


def _max_margin(
    rule: UpdateRule, loss: Loss, source: str, exponent: float, caveat: str = ""
) -> Prediction:
    if not loss.exponential_tail:
        return no_prediction(f"{rule.title} under the {loss.name} loss")
    if rule.batch:
        return no_prediction(f"{rule.title} on mini-batches")
    limit, rate = Limit(rule.norm), Rate(exponent)
    note = f"By {source}, it reaches the {limit.name}, at {rate} up to logarithms.{caveat}"
    if not (loss.steep or source == _FAN):
        note += " The rate is for the exponential loss, which this one nears."
    return Prediction(limit, note, rate)


@_of_rule.register
def _steepest_descent(rule: SteepestDescent, loss: Loss) -> Prediction:
    if rule.has_classes and rule.on_matrices:
        return _max_margin(rule, loss, _FAN, -0.5)
    caveat = " That is the rate of ℓ2; in this norm it is only measured here." * (rule.norm.p != 2)
    return _max_margin(rule, loss, "Gunasekar et al. (2018) and Nacson et al. (2019)", -0.5, caveat)


@_of_rule.register
def _muon(rule: Muon, loss: Loss) -> Prediction:
    if rule.newton_schulz and rule.has_classes:
        note = (
            "Newton–Schulz steps leave the singular values only roughly equal, so it may stall "
            "short of the spectral margin. No theorem names its limit."
        )
        return Prediction(None, note, None, False)
    return _max_margin(rule, loss, _FAN, -0.5)


@_of_rule.register
def _adam(rule: Adam, loss: Loss) -> Prediction:
    if rule.batch and loss.exponential_tail:
        note = (
            "On mini-batches Adam's limit depends on the data and on the order of the rows, and "
            "may be the ℓ2 max margin (Baek, Song and Yun, 2025). So no target is drawn."
        )
        return Prediction(None, note, None, False)
    if rule.epsilon and loss.exponential_tail:
        note = (
            "Once the gradient is below ε, Adam's ℓ∞ bias is lost. Wang et al. (2022) prove "
            "that a small constant step then leads to the ℓ2 max margin. This one's step "
            f"{'may be larger' if rule.schedule else 'decays'}, so no target is drawn."
        )
        return Prediction(None, note, None, False)
    if rule.betas[0] > rule.betas[1]:
        return no_prediction("Adam with β₁ > β₂")
    return _max_margin(rule, loss, "Zhang et al. (2024)", -0.25)


@_of_rule.register
def _dual_momentum(rule: DualMomentum, loss: Loss) -> Prediction:
    return _max_margin(rule, loss, "Ji, Srebro and Telgarsky (2021)", -2.0)


@_of_rule.register
def _own(rule: CustomRule, loss: Loss) -> Prediction:
    if not loss.decreasing:
        return no_prediction(f"{rule.name} under the {loss.name} loss")
    if not rule.aim:
        return Prediction(None, f"{rule.name} names no norm, so no target is drawn.", None, False)
    note = f"Its author scores it against the {Limit(rule.norm).name}. No theorem is claimed."
    return Prediction(Limit(rule.norm), note, None, False)
