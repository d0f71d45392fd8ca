"""Compiles, or loads from the disk's cache, all that a page may run."""

from mdcore.scenes import presets
from mdcore.scenes.methods import METHODS
from mdcore.scenes.simulation import simulate


def warm_up() -> None:
    for method in METHODS:
        simulate(presets.opening().edit(runs=[{"method": method}], regularization_path=True))
    simulate(presets.one_equation())


if __name__ == "__main__":
    warm_up()
