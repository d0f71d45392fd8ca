"""Rules in NumPy, schedules, batches, weights and recording, against loops written out here."""

import math

import numpy as np
import pytest
from scipy.stats import chisquare

import mdcore
from mdcore import (
    Adam,
    Constant,
    CosineDecay,
    CustomRule,
    Entrywise,
    Potential,
    PowerDecay,
    descend,
)
from tests.examples import distance, separable

X, Y = separable(0, 7, 5)
ROWS = Y[:, None] * X


def gradient(w):
    return -np.exp(-ROWS @ w) @ ROWS / len(X)


@pytest.mark.parametrize("normalized", [False, True])
def test_a_custom_step_gets_the_gradient_its_state_and_the_time(normalized):
    def step(w, grad, state, t):
        w -= 0.1 * (state := 0.5 * state + grad) / (1 + t)
        return w, state

    w, state = np.zeros(5), np.ones(5)
    for t in range(20):
        w, state = step(w, gradient(w) / (np.exp(-ROWS @ w).mean() if normalized else 1), state, t)
    run = descend(X, Y, CustomRule(step, np.ones_like, normalized), steps=20)
    assert run.weights == pytest.approx(w, rel=1e-12)
    assert run.target is None and "names no norm" in run.prediction.note


def test_a_custom_rule_takes_the_square_loss_and_claims_no_fit():
    run = descend(
        X[:3], Y[:3], CustomRule(lambda w, g, s, t: (w - 0.05 * g, s)), loss="square", steps=3000
    )
    assert run.scores(X[:3]) == pytest.approx(Y[:3]) and run.target is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CustomRule(3), "step must be a function"),
        (lambda: CustomRule(print, norm=0.5), "p must be at least 1"),
        (
            lambda: descend(X, Y, CustomRule(lambda w, *_: w)),
            r"must return \(w, state\).* 5 numbers",
        ),
        (lambda: descend(X, Y, CustomRule(lambda w, *_: (w[1:], 0))), "must return"),
        (lambda: descend(X, Y, Adam(), "nmd"), "method is a setting of mirror descent"),
        (lambda: descend(X, Y, Adam(), order="sorted"), "order must be one of"),
        (lambda: descend(X, Y, Adam(), schedule=0.5), "schedule must be a function"),
        (lambda: descend(X, Y, Adam(), schedule=lambda t: 5 - t), "gives -1 at t = 6"),
        (lambda: descend(X, Y, Adam(), sample_weight=[1, 2]), "7 rows but sample_weight has 2"),
        (lambda: descend(X, Y, Adam(), sample_weight=-Y), "no negative weight"),
        (lambda: descend(X, Y, Adam(), record_every=1, steps=10**9), "too much memory"),
        (lambda: descend(X, Y, Adam(), model="linear"), "model must be"),
        (lambda: descend(X, Y, 3), "must be a mdcore.Potential"),
        (lambda: mdcore.descend_many(X, Y, [Potential(3)]), "is no rule"),
        (lambda: descend(X, Y, Adam(), steps=1).scores(X[:, :2]), "2 columns"),
        (lambda: descend(X, Y, mdcore.ExponentiatedGradient(), w0=-(ROWS[0] ** 2)), "positive"),
        (
            lambda: mdcore.fast_forward(descend(X, Y, Potential(2), steps=9, schedule=Constant())),
            "schedule",
        ),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("schedule", "factor"),
    [
        (Constant(), lambda t: 1),
        (PowerDecay(0.7, 2), lambda t: (2 + t) ** -0.7),
        (CosineDecay(20, 0.1), lambda t: 0.1 + 0.9 * np.cos(np.pi * min(t, 20) / 40) ** 2),
        (lambda t: t % 2, lambda t: t % 2),
    ],
)
def test_a_schedule_takes_the_place_of_the_decay(schedule, factor):
    w = np.zeros(5)
    for t in range(30):
        w = w - 0.1 * factor(t) * gradient(w) / np.exp(-ROWS @ w).mean()
    run = descend(X, Y, Potential(2), "nmd", step_size=0.1, steps=30, schedule=schedule)
    assert run.weights == pytest.approx(w, rel=1e-12) and not run.prediction.proved


def rows_seen(order, seed=0, size=1):
    seen = []

    def step(w, grad, state, t):
        seen.extend(np.flatnonzero(grad))
        return w, state

    descend(
        np.eye(4), np.ones(4), CustomRule(step), steps=2400, batch_size=size, order=order, seed=seed
    )
    return np.array(seen).reshape(-1, 4)


def test_the_orders_of_batches():
    assert (rows_seen("cyclic") == np.arange(4)).all()
    assert (rows_seen("cyclic", size=2) == np.arange(4)).all()
    rounds = rows_seen("shuffled")
    assert (np.sort(rounds) == np.arange(4)).all()
    counts = np.unique(rounds, axis=0, return_counts=True)[1]
    assert len(counts) == 24 and chisquare(counts).pvalue > 1e-3
    assert (rounds != rows_seen("shuffled", seed=1)).any()
    assert not (np.sort(rows_seen("random")) == np.arange(4)).all()


@pytest.mark.parametrize("seed", range(3))
def test_adam_on_single_rows_leaves_the_sign_margin_for_the_euclidean_one(seed):
    """Baek, Song and Yun (2025), on rows whose entries are equal in size."""
    random = np.random.RandomState(seed)
    A, ones = random.choice([-1.0, 1.0], (6, 15)) * random.uniform(0.5, 2, (6, 1)), np.ones(6)
    adam = Adam(0, 0.1, (0.9, 0.95), schedule=PowerDecay(0.5, 2))

    def share(run, p):
        return (A @ Entrywise(p).unit(run.weights)).min() / mdcore.max_margin(A, ones, p).margin

    whole = descend(A, ones, adam, steps=300_000)
    by_rows = descend(A, ones, adam, steps=300_000, batch_size=1, order="cyclic")
    assert share(whole, math.inf) > 0.99 and share(whole, 2) < 0.97
    assert share(by_rows, 2) > 0.99 and share(by_rows, math.inf) < 0.8
    assert by_rows.target is None


def test_recording_every_step_shows_the_oscillation_of_a_large_one():
    run = descend(
        [[1.0]], [1.0], Potential(2), loss="square", step_size=0.95, steps=200, record_every=1
    )
    assert run.path[:, 0] == pytest.approx(1 - (-0.9) ** np.arange(1, 201))
    thinned = descend(X, Y, Adam(), steps=25, record_every=10)
    assert thinned.history.step.tolist() == [10, 20, 25]


@pytest.mark.parametrize("psi", [Potential(1.5), Potential(3), mdcore.Cosh()])
@pytest.mark.parametrize("loss", ["exponential", "logistic", "polynomial"])
def test_the_flow_and_the_target_follow_the_weights(psi, loss):
    copies, settings = (
        np.array([9, 0, 1, 2, 1, 1, 4]),
        {"loss": loss, "step_size": 0.01, "steps": 3000},
    )
    weighted = descend(X, Y, psi, sample_weight=copies, **settings)
    repeated = descend(X.repeat(copies, axis=0), Y.repeat(copies), psi, **settings)
    assert distance(*(mdcore.fast_forward(run, 8).weights for run in (weighted, repeated))) < 1e-4
    if repeated.target is not None:
        assert distance(weighted.target, repeated.target) < 1e-5


def test_the_history_has_the_angle_and_the_margin_gap():
    run, best = descend(X, Y, Potential(3), steps=1000), mdcore.max_margin(X, Y, 3)
    cosines = (
        run.path
        @ best.direction
        / np.linalg.norm(run.path, axis=1)
        / np.linalg.norm(best.direction)
    )
    assert run.history.angle.tolist() == pytest.approx(np.degrees(np.arccos(cosines)))
    assert run.history.margin_gap.tolist() == pytest.approx(1 - run.history.margin / best.margin)
