import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from scanpath import InputError, irl
from scanpath._reference import irl as reference
from scanpath.irl import _passes, _problem


def problem(rng, height, width, n_actions, n_features, scale=0.5):
    """Weights, features and actions that float32 holds exactly. Staying put is an action."""
    weights = rng.normal(size=(n_actions, n_features)) * scale
    features = rng.normal(size=(height, width, n_features))
    actions = rng.integers([-width, -height], [width + 1, height + 1], (n_actions, 2))
    actions[0] = 0
    return weights.astype("f4").astype("f8"), features.astype("f4").astype("f8"), actions


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def check_against_reference(model, start, horizon, n_jobs=1):
    values = reference.log_partition(*model, horizon)
    visits, counts = reference.expectations(*model, start, horizon)
    close(irl.log_partition(*model, horizon, n_jobs=n_jobs), values)
    close(irl.expected_visits(*model, start, horizon, n_jobs=n_jobs), visits)
    result = irl.expected_features(*model, start=start, horizon=horizon, n_jobs=n_jobs)
    close(result.log_partition, values[horizon, start[1], start[0]])
    close(result.counts, counts)


def test_reference_equals_enumeration(rng):
    weights, features, _ = problem(rng, 3, 4, 5, 2)
    actions = np.array([(0, 0), (1, 0), (-2, 1), (0, -1), (1, 2)])
    total, counts, visits = 0, np.zeros((5, 2)), np.zeros((5, 3, 4))
    for taken in map(list, itertools.product(range(5), repeat=4)):
        x, y = np.cumsum([(2, 1), *actions[taken]], axis=0).T
        if x.min() >= 0 and y.min() >= 0 and x.max() < 4 and y.max() < 3:
            seen = features[y[:-1], x[:-1]]
            mass = np.exp((weights[taken] * seen).sum())
            total += mass
            np.add.at(counts, taken, mass * seen)
            visits[np.arange(5), y, x] += mass
    assert_allclose(reference.log_partition(weights, features, actions, 4)[4, 1, 2], np.log(total))
    ours = reference.expectations(weights, features, actions, (2, 1), 4)
    assert_allclose(ours[0], visits / total)
    assert_allclose(ours[1], counts / total)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1, 1), (5, 7, 10, 3), (16, 8, 31, 33), (3, 41, 20, 70), (37, 45, 500, 4)]
)
def test_scaled_kernels_equal_the_reference(rng, n_jobs, shape):
    model = problem(rng, *shape, scale=1 / np.sqrt(shape[3]))
    passes = _passes.run_backward(_problem.Problem(*model, n_jobs), 3)
    assert isinstance(passes, _passes.ScaledPasses)
    check_against_reference(model, (shape[1] // 2, shape[0] // 3), 3, n_jobs)


def test_huge_rewards_equal_the_reference(rng, n_jobs):
    check_against_reference(problem(rng, 9, 11, 40, 3, scale=300), (4, 4), 6, n_jobs)


def test_a_long_horizon_does_not_overflow(rng):
    weights, features, actions = problem(rng, 6, 6, 30, 2)
    features[..., 0], weights[:, 0] = 1, 50
    check_against_reference((weights, features, actions), (1, 2), 100)


def test_dead_ends(rng, n_jobs):
    weights, features, _ = problem(rng, 4, 6, 2, 2)
    model = weights, features, np.array([(1, 0), (2, 1)])
    check_against_reference(model, (0, 0), 4, n_jobs)
    with pytest.raises(InputError, match=r"No path of 6 steps from \(0, 0\)"):
        irl.expected_features(*model, (0, 0), 6)


@given(
    st.tuples(st.integers(1, 10), st.integers(1, 18), st.integers(1, 14), st.integers(1, 4)),
    st.sampled_from([0, 0.5, 3, 8, 40]),
    st.integers(1, 5),
    st.integers(0, 1000),
)
def test_any_problem_equals_the_reference(shape, scale, horizon, seed):
    model = problem(np.random.default_rng(seed), *shape, scale=scale)
    check_against_reference(model, (shape[1] - 1, 0), horizon)


def test_gradient_of_unequal_paths_equals_finite_differences(rng, n_jobs):
    weights, features, actions = problem(rng, 6, 9, 12, 3)
    starts, horizons = np.array([(4, 3), (4, 3), (0, 5), (4, 3)]), np.array([5, 2, 1, 5])

    def log_z(weights):
        values = reference.log_partition(weights, features, actions, 5)
        return values[horizons, starts[:, 1], starts[:, 0]].sum()

    result = irl.expected_features(weights, features, actions, starts, horizons, n_jobs=n_jobs)
    close(result.log_partition, log_z(weights))
    nudges = 1e-5 * np.eye(weights.size).reshape(-1, *weights.shape)
    differences = [(log_z(weights + nudge) - log_z(weights - nudge)) / 2e-5 for nudge in nudges]
    close(result.counts.ravel(), differences)


def test_threads_change_no_bit(rng, build):
    model = problem(rng, 50, 67, 700, 8, scale=0.2)
    one, two = (irl.expected_features(*model, (30, 20), 4, n_jobs=n) for n in (1, 2))
    assert one.log_partition == two.log_partition
    assert_array_equal(one.counts, two.counts)


def test_policy_and_draws_equal_the_reference(rng, n_jobs):
    model = problem(rng, 7, 9, 23, 3)
    policy = irl.Policy(*model, 4, n_jobs=n_jobs)
    cells = rng.integers([9, 7], size=(50, 2))
    expected = reference.policy(*model, reference.log_partition(*model, 2)[2])
    expected = expected[:, cells[:, 1], cells[:, 0]].T
    close(policy.probabilities(cells, 3), expected)
    uniforms = np.random.default_rng(1).random(50)
    assert_array_equal(policy.draw(cells, 3, random_state=1), reference.draw(expected, uniforms))


def test_samples_follow_the_expected_visits(rng):
    model = problem(rng, 4, 5, 15, 2)
    paths = irl.Policy(*model, 3).sample((2, 1), 40_000, random_state=0)
    assert_array_equal(np.diff(paths.cells, axis=1), model[2][paths.actions])
    seen = np.zeros((4, 4, 5))
    np.add.at(seen, (np.arange(4), paths.cells[..., 1], paths.cells[..., 0]), 1 / 40_000)
    assert_allclose(seen, irl.expected_visits(*model, (2, 1), 3), atol=0.01)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": (5, 0)}, r"width 5 and height 4; got \(5, 0\)"),
        ({"start": (0.5, 0)}, "whole numbers"),
        ({"horizon": 0}, "horizon"),
        ({"start": [(0, 0)] * 3, "horizon": [1, 2]}, "got 3 and 2"),
        ({"actions": np.zeros((2, 2))}, r"actions must have shape \(3, 2\)"),
        ({"features": np.zeros((4, 5, 1))}, "features must have shape"),
        ({"features": np.zeros((0, 5, 2))}, "empty"),
        ({"weights": np.full((3, 2), np.nan)}, "finite"),
        ({"weights": np.full((3, 2), 1e35)}, "must stay below"),
        ({"actions": np.full((3, 2), 2**62)}, "No path"),
    ],
)
def test_bad_input(changes, message):
    arguments = {
        "weights": np.ones((3, 2)),
        "features": np.ones((4, 5, 2)),
        "actions": np.zeros((3, 2), int),
        "start": (0, 0),
        "horizon": 2,
    }
    with pytest.raises(InputError, match=message):
        irl.expected_features(**arguments | changes)
