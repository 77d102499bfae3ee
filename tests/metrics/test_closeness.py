import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from scanpath._reference import closeness as reference
from scanpath.metrics import _closeness


@pytest.fixture(params=["pairs", "lattice"])
def tolerance(request, build, monkeypatch):
    monkeypatch.setattr(_closeness, "_pairs_are_quicker", lambda *_: request.param == "pairs")
    return {"rtol": 1e-9} if request.param == "pairs" else {"rtol": 6e-4, "atol": 2e-5}


def test_the_reference_by_hand():
    points, groups = np.array([[0.0, 0], [1, 0], [1, 2]]), np.array([0, 1, 1])
    sums = reference.between_groups(points, np.array([1, 2, 3]), groups, 2)
    assert_allclose(sums[0], [1, 2 * np.exp(-1) + 3 * np.exp(-5)])
    assert_allclose(reference.to_others(points, np.array([0, 0, 1]), groups, 2)[1], [0, np.exp(-4)])


@pytest.mark.parametrize("n_axes", [2, 3, 4])
@pytest.mark.parametrize("spread", [0, 0.3, 2])
def test_sums_equal_the_reference(rng, tolerance, n_axes, spread):
    points = rng.normal(-7.25, spread, (60, n_axes))
    groups, weights = np.sort(rng.choice([0, 1, 3], 60)), rng.random(60)
    arguments = points, weights, groups, 5
    assert_allclose(
        _closeness.between_groups(*arguments), reference.between_groups(*arguments), **tolerance
    )
    arguments = points, rng.integers(4, size=60), rng.permutation(groups), 5
    assert_allclose(_closeness.to_others(*arguments), reference.to_others(*arguments), **tolerance)


@given(st.lists(st.floats(-30, 30), min_size=2, max_size=2), st.floats(0, 3), st.floats(0, 7))
def test_two_bumps_multiply_to_their_closeness(place, distance, angle):
    points = place + distance * np.array([[0, 0], [np.cos(angle), np.sin(angle)]])
    found = _closeness._to_all(points, np.arange(2), 2)[0, 1]
    assert_allclose(found, np.exp(-(distance**2)), rtol=3e-4, atol=1e-5)


def test_many_points_are_not_taken_pair_by_pair(rng):
    assert _closeness._pairs_are_quicker(rng.uniform(0, 15, (150, 4)), 15)
    assert not _closeness._pairs_are_quicker(rng.uniform(0, 15, (20_000, 4)), 30)
