import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from skimage import data
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.utils.estimator_checks import parametrize_with_checks

from scanpath import InputError
from scanpath._reference import chi2 as reference
from scanpath.features import Chi2Map, hog


def kernel(X):
    X = X.astype(np.float64)
    return (2 * X[:, None] * X / np.maximum(X[:, None] + X, 1e-300)).sum(axis=2)


def kernel_error(mapped, X):
    mapped = mapped.astype(np.float64)
    return np.abs(mapped @ mapped.T - kernel(X)).mean() / kernel(X).mean()


def test_reference_series_converge_to_the_kernel():
    x = np.array([0, 0.05, 0.3, 1, 2.5])
    rational = reference.rational(x, np.geomspace(0.05, 2.5, 12))
    assert_allclose(rational.T @ rational, kernel(x[:, None]), atol=1e-9)
    chebyshev = reference.chebyshev(x, 20_000)
    assert_allclose(chebyshev.T @ chebyshev, kernel(x[:, None]), atol=1e-3)


@pytest.mark.parametrize("method", ["rational", "chebyshev"])
@pytest.mark.parametrize(("n_features", "n_terms"), [(1, 1), (3, 2), (8, 3), (37, 7)])
def test_kernel_equals_the_reference(rng, n_jobs, method, n_features, n_terms):
    X = rng.random((21, n_features)) ** 6 * (rng.random((21, n_features)) > 0.2) * 3
    feature_map = Chi2Map(n_terms, method=method, n_jobs=n_jobs)
    mapped = feature_map.fit_transform(X)
    if method == "rational":
        terms = reference.rational(X, feature_map.knots_)
    else:
        terms = reference.chebyshev(X, n_terms)
    assert_allclose(mapped, np.hstack(terms), atol=1e-5)
    assert_allclose(feature_map.transform(X), mapped)


@given(st.sampled_from([0.3, 1, 5]), st.integers(20, 400), st.integers(-6, 6))
def test_three_rational_terms_are_accurate_at_any_scale(concentration, n_bins, exponent):
    X = np.random.default_rng(0).dirichlet(np.full(n_bins, concentration), 20) * 10.0**exponent
    assert kernel_error(Chi2Map(3).fit_transform(X), X) < 0.01


def test_error_on_hog_blocks_is_a_fifth_of_scikit_learns():
    X = hog(data.astronaut()).reshape(-1, 36)[::20]
    theirs = kernel_error(AdditiveChi2Sampler(sample_steps=2).fit_transform(X), X)
    assert kernel_error(Chi2Map(3).fit_transform(X), X) < theirs / 5


def test_zeros_map_to_zeros():
    assert not Chi2Map().fit_transform(np.array([[0.0, -0.0]])).any()


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, 1e200])
def test_bad_values_are_located(value):
    with pytest.raises(InputError, match=r"at \[1, 0\]"):
        Chi2Map().fit([[1, 2], [value, 3]])


@parametrize_with_checks([Chi2Map(), Chi2Map(method="chebyshev")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
