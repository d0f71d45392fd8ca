import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import linprog

from mdcore import Diagonal, Hyperbolic, Potential, closest_fit, descend, fast_forward

REFERENCE = json.loads((Path(__file__).parents[1] / "samples/networks.json").read_text())[
    "diagonal"
]
X, Y = np.array(REFERENCE["X"]), np.array(REFERENCE["y"])


def train(alpha, steps=10**4, **settings):
    return descend(
        X, Y, Potential(2), loss="square", model=Diagonal(alpha), steps=steps, **settings
    )


def off(w, goal):
    return np.linalg.norm(w - goal) / np.linalg.norm(goal)


@pytest.mark.parametrize("alpha", REFERENCE["fits"])
def test_the_network_and_its_potential_end_at_the_reference(alpha):
    expected, psi = REFERENCE["fits"][alpha], Hyperbolic(2 * float(alpha) ** 2)
    assert closest_fit(X, Y, psi).weights == pytest.approx(expected, abs=1e-6)
    mirror = fast_forward(descend(X, Y, psi, loss="square", steps=1000), math.inf)
    assert mirror.status == "finished" and mirror.weights == pytest.approx(expected, abs=1e-5)
    network = fast_forward(train(float(alpha), 1000), math.inf)
    assert network.target == pytest.approx(expected, abs=1e-6)
    assert off(network.weights, expected) < 0.02


def test_the_scale_moves_the_answer_from_l2_to_l1():
    small, large = (fast_forward(train(alpha), math.inf).weights for alpha in (1e-30, 100))
    least = linprog(np.ones(40), A_eq=np.hstack([X, -X]), b_eq=Y).fun
    assert np.abs(small).sum() == pytest.approx(least, rel=0.01)
    assert off(large, np.linalg.pinv(X) @ Y) < 1e-3


def test_steps_miss_in_proportion_to_their_size_and_still_fit():
    runs = [train(0.1, 10**6, step_size=step) for step in (0.001, 0.01, 0.15)]
    misses = [off(run.weights, run.target) for run in runs]
    assert misses[1] == pytest.approx(10 * misses[0], rel=0.2) and misses[2] > 0.05
    for run in runs:
        assert run.scores(X) == pytest.approx(Y, abs=1e-6)


def test_the_fast_forward_is_the_gradient_flow_of_u_and_v():
    run = train(1e-3, 1000, step_size=1e-5)
    far = fast_forward(run, 6)

    def velocity(t, theta):
        u, v = np.split(theta, 2)
        gradient = 2 * X.T @ (X @ (u**2 - v**2) - Y) / len(Y)
        return 1e-5 * np.concatenate([-2 * u * gradient, 2 * v * gradient])

    times = far.trace.step[far.trace.step > far.steps]
    start = far.trace.weights[far.trace.step == far.steps][0]
    u, v = np.split(
        solve_ivp(velocity, (far.steps, 1e6), start, t_eval=times, rtol=1e-10, atol=1e-14).y.T, 2, 1
    )
    assert far.path[-len(times) :] == pytest.approx(u**2 - v**2, abs=1e-4)


@pytest.mark.parametrize("p", [1.2, 2, 3])
def test_lp_regression_is_fast_forwarded_to_its_closest_fit(p):
    run = descend(X, Y, Potential(p), loss="square", steps=100, w0=np.linspace(-1, 1, 20))
    far = fast_forward(run, math.inf)
    assert far.status == "finished" and off(far.weights, far.target) < 1e-4


def test_data_with_no_exact_fit_ends_at_least_squares():
    run = descend(X[:, :3], Y, Potential(2), loss="square", model=Diagonal(1e-4), steps=10)
    expected = np.linalg.lstsq(X[:, :3], Y)[0]
    assert fast_forward(run, math.inf).weights == pytest.approx(expected, abs=1e-6)
