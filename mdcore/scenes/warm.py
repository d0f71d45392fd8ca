"""Compiles, or loads from the disk's cache, all that a page may run."""

import numpy as np

from mdcore.engines.descent import descend
from mdcore.geometry.power import Potential
from mdcore.objectives.losses import LOSSES
from mdcore.scenes import presets
from mdcore.scenes.methods import MATRICES, METHODS, PLUGINS
from mdcore.scenes.simulation import simulate


def warm_up() -> None:
    plane, equation = presets.opening(), presets.one_equation().edit(start={}, steps=10)
    for name, method in METHODS.items():
        if name not in PLUGINS:
            scene = plane.edit(regularization_path=True) if method.classification else equation
            simulate(scene.edit(runs=[{"method": name}]))
    simulate(equation)
    simulate(presets.network().edit(steps=10))
    simulate(presets.three_classes().edit(runs=[{"method": m} for m in MATRICES], steps=10))
    simulate(presets.three_classes().edit(runs=[{"method": "muon", "newton_schulz": 1}], steps=10))
    descend(np.ones((800, 800)), np.ones(800), Potential(2), steps=1)  # It takes several threads.
    for loss in (name for name, loss in LOSSES.items() if loss.decreasing):
        simulate(plane.edit(loss=loss, runs=[{}], steps=10, log10_horizon=2))


if __name__ == "__main__":
    warm_up()
