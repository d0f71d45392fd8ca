"""The methods that a scene's run can have. An entry here is all that the pages need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mdcore.geometry.mirror_maps import Cosh, Hyperbolic, Mahalanobis
from mdcore.geometry.potentials import Potential
from mdcore.rules.mirror import Rule, UpdateRule
from mdcore.rules.optimizers import Adam, DualMomentum, SteepestDescent

if TYPE_CHECKING:
    from mdcore.scenes.scene import RunSpec, Scene

_MOST_WHITENED = 500  # features


@dataclass(frozen=True)
class Method:
    """`fields` are those of the run that it reads. Without the field p, `p` gives its colour."""

    title: str
    about: str
    build: Callable[["RunSpec", "Scene"], UpdateRule]
    fields: tuple[str, ...] = ()
    p: float | None = None


def _mirror(run: "RunSpec", scene: "Scene") -> UpdateRule:
    return Rule(Potential(run.p, run.beta), run.method, None, scene.decay, scene.warm_start)


def _mahalanobis(run: "RunSpec", scene: "Scene") -> UpdateRule:
    if scene.dimension > _MOST_WHITENED:
        raise ValueError(f"The Mahalanobis run takes up to {_MOST_WHITENED} features.")
    X = scene.problem.X if scene.problem else np.eye(scene.dimension)
    return Rule(Mahalanobis.of_data(X, run.ridge))


BASIC = {
    "md": Method("MD", "Mirror descent.", _mirror, ("p", "beta")),
    "nmd": Method("N-MD", "Each step is divided by the loss.", _mirror, ("p", "beta")),
}
OPTIMIZERS = {
    "batch": Method(
        "Mini-batch",
        "MD that sees a few random points at each step.",
        lambda run, _: Rule(Potential(run.p, run.beta), batch_size=run.batch_size),
        ("p", "beta", "batch_size"),
    ),
    "steepest": Method(
        "Steepest",
        "Steps of a set ℓp length in the best direction.",
        lambda run, _: SteepestDescent(run.p),
        ("p",),
    ),
    "sign": Method(
        "Sign descent",
        "Steepest descent in ℓ∞: all weights move alike.",
        lambda *_: SteepestDescent(math.inf),
        p=math.inf,
    ),
    "coordinate": Method(
        "Coordinate descent",
        "Steepest descent in ℓ1: one weight at a time.",
        lambda *_: SteepestDescent(1.0),
        p=1.0,
    ),
    "adam": Method(
        "Adam",
        "Reaches the ℓ∞ margin, but only at ε = 0.",
        lambda run, _: Adam(run.epsilon),
        ("epsilon",),
        math.inf,
    ),
    "momentum": Method(
        "Dual momentum", "Reaches the ℓ2 margin at about 1/t².", lambda *_: DualMomentum(), p=2.0
    ),
}
POTENTIALS = {
    "mahalanobis": Method(
        "Mahalanobis", "½wᵀPw, where P is the data's XᵀX plus a ridge.", _mahalanobis, ("ridge",)
    ),
    "hyperbolic": Method(
        "Hyperbolic", "w = sinh z leads to the ℓ1 margin.", lambda *_: Rule(Hyperbolic()), p=1.0
    ),
    "cosh": Method(
        "Cosh", "w = asinh z leads to the ℓ∞ margin.", lambda *_: Rule(Cosh()), p=math.inf
    ),
}
METHODS = BASIC | OPTIMIZERS | POTENTIALS
