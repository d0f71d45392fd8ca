import math

import mpmath
import numpy as np
import pytest

from mdcore import Potential
from mdcore._util import simd

EXPONENTS = [(1.1, None), (1.5, 3), (2, None), (2, 1.25), (3, None), (10, 2), (10, None)]


@pytest.fixture(params=EXPONENTS, ids=str)
def psi(request):
    return Potential(*request.param)


@pytest.fixture
def pair():
    return np.random.default_rng(0).normal(size=(2, 5))


def test_mirror_map_is_the_gradient_of_the_value(psi, pair):
    w = pair[0]

    def value(*w):
        return mpmath.fsum(abs(x) ** psi.p for x in w) ** (mpmath.mpf(psi.beta) / psi.p) / psi.p

    with mpmath.workdps(40):
        gradient = [float(mpmath.diff(value, w, order)) for order in np.eye(5, dtype=int).tolist()]
        assert psi.value(w) == pytest.approx(float(value(*map(mpmath.mpf, w))), rel=1e-13)
    np.testing.assert_allclose(psi.mirror(w), gradient, rtol=1e-11)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_inverse_undoes_the_mirror_map(psi, pair, scale):
    np.testing.assert_allclose(psi.inverse(psi.mirror(scale * pair)), scale * pair, rtol=1e-11)


def test_zero_maps_to_zero(psi):
    assert not psi.mirror(np.zeros(3)).any()
    assert not psi.inverse(np.zeros(3)).any()


def test_direction_divergence_is_bregman_on_the_unit_level_set(psi, pair):
    u, w = (v / psi.value(v) ** (1 / psi.beta) for v in pair)
    assert psi.direction_divergence(*pair) == pytest.approx(psi.bregman(u, w))
    assert psi.direction_divergence(u, 7 * u) == pytest.approx(0, abs=1e-14)


def test_euclidean_bregman_is_half_the_squared_distance(pair):
    assert Potential(2).bregman(*pair) == pytest.approx(np.sum((pair[0] - pair[1]) ** 2) / 2)


@pytest.mark.parametrize("bad", [1, 0.5, math.inf, math.nan, "3", True])
def test_bad_exponents_are_named(bad):
    with pytest.raises(ValueError, match=r"^p must"):
        Potential(bad)
    with pytest.raises(ValueError, match=r"^beta must"):
        Potential(2, bad)


def test_compiled_exp_and_log_match_the_c_library():
    random = np.random.default_rng(0)
    for x in np.concatenate([random.uniform(-700, 709, 2000), random.normal(size=2000)]):
        assert simd.exp(x) == pytest.approx(math.exp(x), rel=5e-16, abs=0)
        assert simd.log(math.exp(x)) == pytest.approx(math.log(math.exp(x)), rel=5e-16, abs=0)
        assert simd.log1p(math.exp(x)) == pytest.approx(math.log1p(math.exp(x)), rel=1e-15, abs=0)
    assert [simd.exp(x) for x in (-1e300, -math.inf, 710.0, math.inf)] == [0, 0, math.inf, math.inf]
    assert math.isnan(simd.exp(math.nan))
