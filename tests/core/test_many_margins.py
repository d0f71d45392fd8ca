"""Max margins of many classes: against published figures, cvxpy, and their own certificates."""

import math

import numpy as np
import pytest

from mdcore import Entrywise, Multiclass, NotSeparableError, Schatten, max_margin, read_table
from mdcore.geometry.lp import conjugate
from mdcore.solvers import many_classes
from tests.examples import MANY, MANY_X, MANY_Y
from tests.needs import needs

MODEL = Multiclass()
NAMED = {"frobenius": 2, "entrywise_1": 1, "entrywise_3": 3, "entrywise_inf": math.inf}
NAMED |= {"nuclear": Schatten(1), "spectral": Schatten(math.inf)}
EXPONENTS = 1, 1.05, 1.5, 3, 10, 300, math.inf
NORMS = [kind(p) for kind in (Entrywise, Schatten) for p in EXPONENTS]


def planted(seed, n, d, k):
    random = np.random.RandomState(seed)
    X = random.randn(n, d)
    return X, (X @ random.randn(d, k)).argmax(axis=1)


def assert_certified(X, y, norm, k):
    best, own = max_margin(X, y, norm, model=Multiclass(k)), np.eye(k)[y]

    def size(M, p):
        return (
            np.linalg.norm(
                (v := np.linalg.svdvals(M) if norm.singular else M.ravel()) / (top := abs(v).max()),
                p,
            )
            * top
        )

    scores = X @ best.direction.T
    margins = np.where(own, np.inf, (scores * own).sum(axis=1, keepdims=True) - scores)
    assert size(best.direction, norm.p) == pytest.approx(1) == best.dual.sum()
    assert best.dual.min() >= 0 and not (best.dual * own).any()
    assert margins.min() == pytest.approx(best.margin)
    assert margins.min(axis=1).argmin() in best.support
    pull = (own * best.dual.sum(axis=1, keepdims=True) - best.dual).T @ X
    assert 1 - best.margin / size(pull, conjugate(norm.p)) <= best.gap + 1e-10 <= 1e-4
    return best


@pytest.mark.parametrize("name", NAMED)
def test_the_reference_margins(name):
    best = max_margin(MANY_X, MANY_Y, NAMED[name], model=MODEL)
    assert best.margin == pytest.approx(MANY["margins"][name], abs=1e-6)


@pytest.mark.parametrize("norm", NORMS, ids=repr)
@pytest.mark.parametrize(("n", "d", "k"), [(1, 3, 3), (12, 2, 5), (20, 30, 4), (400, 3, 3)])
def test_every_answer_has_a_true_certificate(norm, n, d, k):
    X, y = planted(n, n, d, k)
    assert_certified(X * 10.0 ** (k - 4), y, norm, k)


@pytest.mark.parametrize("p", [1, 1.5, 2, 6, math.inf])
def test_pairs_that_are_not_written_out_give_the_same_margin(monkeypatch, p):
    X, y = planted(0, 90, 20, 5)
    expected = max_margin(X, y, p, model=MODEL).margin
    monkeypatch.setattr(many_classes, "_WRITTEN_OUT", 0)
    assert assert_certified(X, y, Entrywise(p), 5).margin == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("p", [1, math.inf])
def test_the_two_ends_match_a_semidefinite_program(p):
    cp, (X, y) = needs("cvxpy"), planted(3, 14, 5, 3)
    W = cp.Variable((3, 5))
    apart = [
        (W[own] - W[c]) @ x >= 1 for x, own in zip(X, y, strict=True) for c in {0, 1, 2} - {own}
    ]
    least = cp.Problem(cp.Minimize(cp.normNuc(W) if p == 1 else cp.sigma_max(W)), apart).solve(
        "CLARABEL"
    )
    assert max_margin(X, y, Schatten(p), model=MODEL).margin == pytest.approx(1 / least, rel=1e-6)


@pytest.mark.parametrize("norm", [2, Schatten(math.inf)])
@pytest.mark.parametrize("written_out", [0, 10**6])
def test_inseparable_data_names_the_classes_that_overlap(monkeypatch, norm, written_out):
    monkeypatch.setattr(many_classes, "_WRITTEN_OUT", written_out)
    X, y = np.vstack([MANY_X, MANY_X[1]]), [*MANY_Y, 3]
    with pytest.raises(NotSeparableError, match="the classes 1 and 3 overlap") as error:
        max_margin(X, y, norm, model=MODEL)
    assert error.value.overlapping == ((1, 3),)


def test_classes_may_be_separable_in_pairs_and_not_all_at_once():
    """Three blades of a pinwheel: each begins beside the middle of the one before."""
    turns = np.exp(2j * np.pi * np.arange(3) / 3)
    points = np.outer(turns, [1 - 1.4j, 1 + 9j]).ravel()
    X = np.column_stack([points.real, points.imag, np.ones(6)])
    with pytest.raises(NotSeparableError, match="each two classes can be divided"):
        max_margin(X, np.arange(6) // 2, model=MODEL)


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(
        ValueError, match="up to 10,000 or k·d up to 2,000, and not 18,000 and 3,000"
    ):
        max_margin(np.ones((2000, 300)), np.arange(2000) % 10, model=MODEL)
    with pytest.raises(ValueError, match="up to 30 classes"):
        max_margin(np.eye(31), np.arange(31), Schatten(1), model=MODEL)


def test_the_penguins_margins(real_tables):
    features = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
    settings = {"intercept": True, "scaling": "standard"}
    table = read_table(real_tables / "penguins.csv", "species", "all", features, **settings)
    found = [max_margin(table.X, table.y, n, model=table.model) for n in (2, Schatten(math.inf))]
    assert [round(best.margin, 4) for best in found] == [0.0336, 0.0348]
