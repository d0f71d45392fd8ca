"""Mirror Lab: the implicit bias of mirror descent. docs/library.md is the reference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdcore.data.tables import Table, read_table
    from mdcore.linear.descent import Descent, descend, descend_many
    from mdcore.linear.devices import available_devices
    from mdcore.linear.fit import ClosestFit, NoExactFitError, closest_fit
    from mdcore.linear.flow import fast_forward
    from mdcore.linear.margin import MaxMargin, NotSeparableError, UncertifiedError, max_margin
    from mdcore.linear.mirror_maps import Cosh, CustomPotential, Hyperbolic, Mahalanobis
    from mdcore.linear.optimizers import Adam, DualMomentum, SteepestDescent
    from mdcore.linear.potentials import Potential
    from mdcore.linear.problem import Problem
    from mdcore.linear.regularized import regularization_path, regularized_direction
    from mdcore.linear.rules import Rule
    from mdcore.linear.run import Run
    from mdcore.ranking import rank_features
    from mdcore.scenes.scene import Scene
    from mdcore.scenes.simulation import simulate

__version__ = "0.1.0"

__all__ = [
    "Adam",
    "ClosestFit",
    "Cosh",
    "CustomPotential",
    "Descent",
    "DualMomentum",
    "Hyperbolic",
    "Mahalanobis",
    "MaxMargin",
    "NoExactFitError",
    "NotSeparableError",
    "Potential",
    "Problem",
    "Rule",
    "Run",
    "Scene",
    "SteepestDescent",
    "Table",
    "UncertifiedError",
    "available_devices",
    "closest_fit",
    "descend",
    "descend_many",
    "fast_forward",
    "max_margin",
    "rank_features",
    "read_table",
    "regularization_path",
    "regularized_direction",
    "simulate",
]

# A name loads its module on first use, so that each needs only its own dependencies.
_MODULES = {
    "data.tables": ("Table", "read_table"),
    "linear.descent": ("Descent", "descend", "descend_many"),
    "linear.devices": ("available_devices",),
    "linear.fit": ("ClosestFit", "NoExactFitError", "closest_fit"),
    "linear.flow": ("fast_forward",),
    "linear.margin": ("MaxMargin", "NotSeparableError", "UncertifiedError", "max_margin"),
    "linear.mirror_maps": ("Cosh", "CustomPotential", "Hyperbolic", "Mahalanobis"),
    "linear.optimizers": ("Adam", "DualMomentum", "SteepestDescent"),
    "linear.potentials": ("Potential",),
    "linear.problem": ("Problem",),
    "linear.regularized": ("regularization_path", "regularized_direction"),
    "linear.rules": ("Rule",),
    "linear.run": ("Run",),
    "ranking": ("rank_features",),
    "scenes.scene": ("Scene",),
    "scenes.simulation": ("simulate",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
