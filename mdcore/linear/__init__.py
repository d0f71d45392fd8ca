"""The modules of release 42a17cc, so that its programs still find what has moved."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_HOMES = {
    "descent": ["engines.descent"],
    "devices": ["engines.devices"],
    "fit": ["solvers.fit"],
    "flow": ["flow.forward"],
    "margin": ["solvers.certificates", "solvers.targets", "solvers.margin"],
    "mirror_maps": [f"geometry.{name}" for name in ("mahalanobis", "hyperbolic", "cosh", "custom")],
    "optimizers": ["rules.adam", "rules.steepest", "rules.momentum"],
    "potentials": ["geometry.power", "geometry.mirror_map"],
    "problem": ["objectives.problem"],
    "regularized": ["solvers.regularized"],
    "rules": ["rules.mirror"],
    "run": ["engines.run"],
}


def _moved(homes: list[str], name: str) -> Any:
    for home in [] if name.startswith("__") else homes:
        if hasattr(module := import_module(f"mdcore.{home}"), name):
            return getattr(module, name)
    raise AttributeError(name)


for _name, _homes in _HOMES.items():
    _module = ModuleType(f"{__name__}.{_name}")
    vars(_module)["__getattr__"] = partial(_moved, _homes)
    globals()[_name] = sys.modules[_module.__name__] = _module
