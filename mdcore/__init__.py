"""Mirror Lab: the implicit bias of mirror descent. docs/library.md is the reference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdcore.data.tables.reader import Table, read_table
    from mdcore.engines.descent import Descent, descend, descend_many
    from mdcore.engines.devices import available_devices
    from mdcore.engines.run import Run
    from mdcore.flow.forward import fast_forward
    from mdcore.geometry.mirror_maps import Cosh, CustomPotential, Hyperbolic, Mahalanobis
    from mdcore.geometry.potentials import Potential
    from mdcore.objectives.problem import Problem
    from mdcore.ranking import rank_features
    from mdcore.rules.mirror import Rule
    from mdcore.rules.optimizers import Adam, DualMomentum, SteepestDescent
    from mdcore.scenes.scene import Scene
    from mdcore.scenes.simulation import simulate
    from mdcore.solvers.fit import ClosestFit, NoExactFitError, closest_fit
    from mdcore.solvers.margin import MaxMargin, NotSeparableError, UncertifiedError, max_margin
    from mdcore.solvers.regularized import regularization_path, regularized_direction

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
    "data.tables.reader": ("Table", "read_table"),
    "engines.descent": ("Descent", "descend", "descend_many"),
    "engines.devices": ("available_devices",),
    "solvers.fit": ("ClosestFit", "NoExactFitError", "closest_fit"),
    "flow.forward": ("fast_forward",),
    "solvers.margin": ("MaxMargin", "NotSeparableError", "UncertifiedError", "max_margin"),
    "geometry.mirror_maps": ("Cosh", "CustomPotential", "Hyperbolic", "Mahalanobis"),
    "rules.optimizers": ("Adam", "DualMomentum", "SteepestDescent"),
    "geometry.potentials": ("Potential",),
    "objectives.problem": ("Problem",),
    "solvers.regularized": ("regularization_path", "regularized_direction"),
    "rules.mirror": ("Rule",),
    "engines.run": ("Run",),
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
