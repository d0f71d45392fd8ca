"""Gaussian features labelled by a planted teacher, where the test error is known exactly."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.data.tables.sheet import check_size
from mdcore.generalization.trials import KINDS, PS, Summary, Sweep, fit_every_p, rows_of
from mdcore.geometry.lp import divide, norm, unit


@dataclass(frozen=True)
class Setup:
    """The teacher has `nonzeros` weights of equal size. `noise` is the chance of a flipped label.

    A `spurious` above 0 adds a feature of ± that size. Its sign has that `correlation` with the
    true label in training, and none in testing. Test labels are never flipped.
    """

    n: int = 40
    d: int = 200
    nonzeros: int = 3
    noise: float = 0.0
    spurious: float = 0.0
    correlation: float = 0.9
    seeds: int = 10
    steps: int = 10_000  # of the finite run; 0 leaves it out

    def __post_init__(self) -> None:
        for name, least in (("n", 2), ("d", 1), ("nonzeros", 1), ("seeds", 1), ("steps", 0)):
            most = 10_000 if name == "seeds" else 10**9
            value = checks.count(name, getattr(self, name), least=least, most=most)
            object.__setattr__(self, name, value)
        check_size(self.n, self.d)
        if self.nonzeros > self.d:
            raise ValueError(f"The teacher's {self.nonzeros} nonzeros do not fit in d = {self.d}.")
        checks.number("noise", self.noise, least=0, most=0.5)
        checks.number("spurious", self.spurious, least=0, most=1e6)
        checks.number("correlation", self.correlation, least=0, most=1)

    @property
    def teacher(self) -> Array:
        return unit(np.arange(self.d) < self.nonzeros, 2)

    def sample(self, seed: int) -> tuple[Array, Array]:
        """A spurious feature comes last. One seed gives the same Gaussians at any other setting."""
        X = np.random.RandomState([seed, 0]).normal(size=(self.n, self.d))
        flips, agreement = np.random.RandomState([seed, 1]).uniform(size=(self.n, 2)).T
        y = np.where(X @ self.teacher < 0, -1.0, 1.0)
        if self.spurious:
            signs = np.where(agreement < (1 + self.correlation) / 2, y, -y)
            X = np.column_stack([X, self.spurious * signs])
        return X, np.where(flips < self.noise, -y, y)

    def test_error(self, weights: Array) -> Array:
        """Along the last axis. With no spurious feature, it is the angle to the teacher over π.

        The Gaussians' part of y·w·x is skew-normal, and the spurious feature shifts it either way.
        """
        from scipy.special import owens_t

        v = weights[..., : self.d]
        along = v @ self.teacher
        across = norm(v - along[..., None] * self.teacher, 2)
        shift = divide(self.spurious * weights[..., -1], norm(v, 2))
        return 0.5 - 2 * owens_t(shift, along / np.maximum(across, 1e-15 * np.abs(along) + 1e-300))


def _trial(setup: Setup, seed: int) -> Array:
    return setup.test_error(fit_every_p(*setup.sample(seed), setup.steps))


def error_sweep(setup: Setup) -> Sweep[Array]:
    """One trial for each seed from 0: its test errors as KINDS × PS."""
    return Sweep([partial(_trial, setup, seed) for seed in range(setup.seeds)], setup.n * setup.d)


def summaries(sweep: Sweep[Array]) -> list[Summary]:
    """One for each of KINDS."""
    errors = np.reshape(sweep.finished(), (-1, len(KINDS), len(PS)))
    return [Summary.of(errors[:, k]) for k in range(len(KINDS))]


def map_key(setup: Setup) -> Setup:
    """The setup without what the map ignores."""
    return replace(setup, nonzeros=1, steps=0)


def map_cells(setup: Setup) -> list[Setup]:
    """A quarter to twice the setup's n, by teachers from one nonzero to dense."""
    sizes = dict.fromkeys(max(2, round(setup.n * factor)) for factor in (0.25, 0.5, 1, 2))
    teachers = [k for k in (1, 3, 10, 30) if k < setup.d] + [setup.d]
    return [replace(setup, n=n, nonzeros=k, steps=0) for n in sizes for k in teachers]


def map_sweep(setup: Setup) -> Sweep[Array]:
    """Seeds vary last, so that the whole map appears early and then sharpens."""
    cells = map_cells(setup)
    trials = [partial(_trial, cell, seed) for seed in range(setup.seeds) for cell in cells]
    return Sweep(trials, cells[0].n * setup.d)


def map_summaries(setup: Setup, sweep: Sweep[Array]) -> dict[Setup, Summary]:
    cells, done = map_cells(setup), sorted(sweep.copy().items(), key=lambda item: item[0])
    errors = [[e[0] for i, e in done if i % len(cells) == k] for k in range(len(cells))]
    return {c: Summary.of(np.reshape(e, (-1, len(PS)))) for c, e in zip(cells, errors, strict=True)}


def map_rows(found: dict[Setup, Summary]) -> list[dict[str, object]]:
    return [
        {"n": cell.n, "nonzeros": cell.nonzeros, **row}
        for cell, summary in found.items()
        for row in rows_of([summary])
    ]
