"""Mirror Lab: the implicit bias of mirror descent. docs/reference.md lists these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdcore.data.tables.reader import Table, read_table
    from mdcore.engines.descent import Descent, descend, descend_many
    from mdcore.engines.devices import available_devices
    from mdcore.engines.run import Run
    from mdcore.flow.forward import fast_forward
    from mdcore.geometry.cosh import Cosh
    from mdcore.geometry.custom import CustomPotential
    from mdcore.geometry.entropy import ExponentiatedGradient
    from mdcore.geometry.entrywise import Entrywise
    from mdcore.geometry.hyperbolic import Hyperbolic
    from mdcore.geometry.mahalanobis import Mahalanobis
    from mdcore.geometry.norm import Norm
    from mdcore.geometry.power import Potential
    from mdcore.geometry.schatten import Schatten
    from mdcore.models.diagonal import Diagonal
    from mdcore.models.linear import Linear
    from mdcore.models.model import Model
    from mdcore.models.multiclass import Multiclass
    from mdcore.models.two_layer import TwoLayer
    from mdcore.objectives.loss import Loss
    from mdcore.objectives.problem import Problem
    from mdcore.ranking import rank_features
    from mdcore.rules.adam import Adam
    from mdcore.rules.custom import CustomRule
    from mdcore.rules.mirror import Rule
    from mdcore.rules.momentum import DualMomentum
    from mdcore.rules.muon import Muon
    from mdcore.rules.schedules import Constant, CosineDecay, PowerDecay
    from mdcore.rules.steepest import SteepestDescent
    from mdcore.scenes.plugins import load_plugins
    from mdcore.scenes.scene import Scene
    from mdcore.scenes.simulation import simulate
    from mdcore.solvers.certificates import MaxMargin, NotSeparableError, Target, UncertifiedError
    from mdcore.solvers.fit import ClosestFit, NoExactFitError, closest_fit
    from mdcore.solvers.regularized import (
        RegularizationPath,
        regularization_path,
        regularized_direction,
    )
    from mdcore.solvers.targets import max_margin

__version__ = "0.1.0"

__all__ = [
    "Adam",
    "ClosestFit",
    "Constant",
    "Cosh",
    "CosineDecay",
    "CustomPotential",
    "CustomRule",
    "Descent",
    "Diagonal",
    "DualMomentum",
    "Entrywise",
    "ExponentiatedGradient",
    "Hyperbolic",
    "Linear",
    "Loss",
    "Mahalanobis",
    "MaxMargin",
    "Model",
    "Multiclass",
    "Muon",
    "NoExactFitError",
    "Norm",
    "NotSeparableError",
    "Potential",
    "PowerDecay",
    "Problem",
    "RegularizationPath",
    "Rule",
    "Run",
    "Scene",
    "Schatten",
    "SteepestDescent",
    "Table",
    "Target",
    "TwoLayer",
    "UncertifiedError",
    "available_devices",
    "closest_fit",
    "descend",
    "descend_many",
    "fast_forward",
    "load_plugins",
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
    "engines.run": ("Run",),
    "flow.forward": ("fast_forward",),
    "geometry.cosh": ("Cosh",),
    "geometry.custom": ("CustomPotential",),
    "geometry.entropy": ("ExponentiatedGradient",),
    "geometry.entrywise": ("Entrywise",),
    "geometry.hyperbolic": ("Hyperbolic",),
    "geometry.mahalanobis": ("Mahalanobis",),
    "geometry.norm": ("Norm",),
    "geometry.power": ("Potential",),
    "models.diagonal": ("Diagonal",),
    "models.two_layer": ("TwoLayer",),
    "models.linear": ("Linear",),
    "models.model": ("Model",),
    "objectives.loss": ("Loss",),
    "objectives.problem": ("Problem",),
    "ranking": ("rank_features",),
    "rules.adam": ("Adam",),
    "rules.custom": ("CustomRule",),
    "rules.mirror": ("Rule",),
    "rules.momentum": ("DualMomentum",),
    "rules.schedules": ("Constant", "CosineDecay", "PowerDecay"),
    "rules.steepest": ("SteepestDescent",),
    "scenes.plugins": ("load_plugins",),
    "scenes.scene": ("Scene",),
    "scenes.simulation": ("simulate",),
    "solvers.fit": ("ClosestFit", "NoExactFitError", "closest_fit"),
    "solvers.certificates": ("MaxMargin", "NotSeparableError", "Target", "UncertifiedError"),
    "solvers.targets": ("max_margin",),
    "geometry.schatten": ("Schatten",),
    "models.multiclass": ("Multiclass",),
    "rules.muon": ("Muon",),
    "solvers.regularized": ("RegularizationPath", "regularization_path", "regularized_direction"),
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.plot")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
