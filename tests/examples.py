"""Data and plain restatements of the formulas, shared by the tests."""

import json
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).parent / "samples"
REFERENCE = json.loads((SAMPLES / "reference.json").read_text())

MANY = json.loads((SAMPLES / "many-classes.json").read_text())
MANY_X, MANY_Y = np.array(MANY["X"]), np.array(MANY["y"])

_POSITIVES = [(0.5, 1.5), (1.3, 1.9), (0, 2.3), (2, 1.4)]
OPENING_X = np.array([*_POSITIVES, (-1.1, -1.6), (-0.2, -2.1), (-2.2, -1.2), (-1.5, -2.4)])
OPENING_Y = np.repeat([1.0, -1.0], 4)
OPENING_W0 = (0.4, -0.3)


def separable(seed, n, d, density=1.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, d)) * (random.random((n, d)) < density)
    X[:, 0] += 1e-3
    return X, np.sign(X @ random.normal(size=d))


def distance(found, expected):
    return np.linalg.norm(np.subtract(found, expected)) / np.linalg.norm(expected)


def drawn_points(seed):
    """Separable points on the board's grid, some with an intercept's column, and a start."""
    chance = np.random.default_rng(seed)
    X = chance.uniform(-3, 3, (chance.integers(1, 13), 2)).round(1) + 0.01
    X = np.column_stack([X, np.ones(len(X))]) if seed % 3 == 2 else X
    return X, np.sign(X @ chance.normal(size=X.shape[1])), chance.normal(size=X.shape[1])
