from fractions import Fraction

import numpy as np

from mdcore.solvers.compensated import product


def test_sums_that_cancel_thirteen_digits_are_right_to_the_last():
    chance = np.random.default_rng(0)
    A, x = chance.normal(size=(20, 50)), chance.normal(size=50)
    A -= np.outer(A @ x / (x @ x), x) * (1 - 1e-13)
    exact = [float(sum(Fraction(a) * Fraction(b) for a, b in zip(r, x, strict=True))) for r in A]
    assert abs(A @ x / exact - 1).max() > 1e-4
    np.testing.assert_allclose(product(A, x), exact, rtol=1e-13)
    np.testing.assert_allclose(product(A.T.copy().T, x), exact, rtol=1e-13)
