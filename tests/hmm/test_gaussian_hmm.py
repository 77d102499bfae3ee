import pickle

import numpy as np
import pytest
from hmmlearn import hmm as hmmlearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from scanpath import InputError
from scanpath.hmm import GaussianHMM, HMMParameters, fit_many

TRUTH = HMMParameters(
    np.array([0.8, 0.2]),
    np.array([[0.9, 0.1], [0.3, 0.7]]),
    np.array([[0.0, 0.0], [6.0, 1.0]]),
    np.array([[[1.0, 0.6], [0.6, 1.0]], [[2.0, 0.0], [0.0, 0.5]]]),
)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-6, 0), (1e4, 1e12)])
def test_recovers_the_model_that_it_sampled_in_any_units(unit, origin):
    lengths = [10] * 3000
    x, _ = GaussianHMM.from_parameters(TRUTH).sample(lengths, random_state=0)
    hmm = GaussianHMM(2, random_state=0).fit(x * unit + origin, lengths)
    order = hmm.means_[:, 0].argsort()
    assert hmm.converged_
    assert_allclose(hmm.startprob_[order], TRUTH.startprob, atol=0.02)
    assert_allclose(hmm.transmat_[np.ix_(order, order)], TRUTH.transmat, atol=0.02)
    assert_allclose((hmm.means_[order] - origin) / unit, TRUTH.means, atol=0.05)
    assert_allclose(hmm.covariances_[order] / unit**2, TRUTH.covariances, atol=0.08)


def test_scores_and_decodes_as_hmmlearn(rng):
    x, lengths = rng.normal(size=(200, 2)) * 3, [150, 49, 1]
    ours, peer = GaussianHMM.from_parameters(TRUTH), hmmlearn.GaussianHMM(2, "full")
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = TRUTH
    assert_allclose(ours.score(x, lengths), peer.score(x, lengths), rtol=1e-12)
    assert_allclose(ours.predict_proba(x, lengths), peer.predict_proba(x, lengths), atol=1e-10)
    assert_array_equal(ours.predict(x, lengths), peer.predict(x, lengths))


@pytest.mark.parametrize("transition_prior", [0, 0.1])
def test_a_far_last_point_can_be_scored_and_decoded(rng, transition_prior):
    x = rng.normal(size=(12, 2)) + 20 * (np.arange(12) % 2)[:, None]
    x[-1] = 5000
    hmm = GaussianHMM(3, transition_prior=transition_prior, random_state=0).fit(x, [4, 4, 4])
    assert_allclose(hmm.transmat_.sum(axis=1), 1)
    assert np.isfinite(hmm.score(x[::-1]))
    states = hmm.predict(x, [4, 4, 4])
    assert states[-1] not in states[:-1]


@pytest.mark.parametrize("n_points", [1, 7])
def test_identical_points_give_positive_definite_covariances(n_points):
    hmm = GaussianHMM(3, random_state=0).fit(np.full((n_points, 2), 0.1))
    assert np.linalg.eigvalsh(hmm.covariances_).min() > 1e-6
    assert_allclose(hmm.means_, 0.1)


def test_running_out_of_iterations_is_not_convergence(rng):
    hmm = GaussianHMM(4, max_iter=3, tol=0).fit(rng.normal(size=(50, 2)))
    assert (hmm.n_iter_, hmm.converged_) == (3, False)


def test_clones_pickles_and_takes_any_array(rng):
    x = rng.normal(size=(40, 4)).astype(np.float32)[:, ::2]
    x.flags.writeable = False
    hmm = GaussianHMM(3, random_state=0).fit(x)
    assert_array_equal(clone(hmm).fit(x.tolist()).means_, hmm.means_)
    assert pickle.loads(pickle.dumps(hmm)).score(x) == hmm.score(x)


X = np.arange(12.0).reshape(6, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GaussianHMM().fit(X.ravel()), r"X must have shape"),
        (lambda: GaussianHMM().fit(X[:0]), "at least one row"),
        (lambda: GaussianHMM().fit(np.where(X == 3, np.nan, X)), r"got nan at \[1, 1\]"),
        (lambda: GaussianHMM().fit(X * 1e200), "Rescale X"),
        (lambda: GaussianHMM().fit(X, [2, 2]), "must sum to 6"),
        (lambda: GaussianHMM().fit(X, [7, -1]), "from 1"),
        (lambda: GaussianHMM().fit(X, [2.5, 3.5]), "whole numbers"),
        (lambda: GaussianHMM(0).fit(X), "n_states"),
        (lambda: GaussianHMM([1, 2]).fit(X), "one number"),
        (lambda: GaussianHMM(n_jobs=0).fit(X), "n_jobs"),
        (lambda: GaussianHMM(covariance_prior=-np.eye(2)).fit(X), "positive definite"),
        (lambda: GaussianHMM().fit(X).score(X[:, :1]), "2 columns"),
        (lambda: GaussianHMM().fit(X).score(X * 1e200), "too far"),
        (lambda: GaussianHMM.from_parameters(TRUTH._replace(transmat=X[:2])).score(X), "sum to 1"),
        (lambda: fit_many(X, [3, 3], subsets=[[2]], n_states=1), "from 0 to 1"),
        (lambda: fit_many(X, [3, 3], subsets=[[0], []], n_states=1), "non-empty"),
        (lambda: fit_many(X, [3, 3], subsets=[[True, False]], n_states=1), "sequence numbers"),
        (lambda: fit_many(X, n_states=1).score(X, None, [[0], [0]]), "1 entries"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_needs_a_fit():
    with pytest.raises(NotFittedError):
        GaussianHMM().score(X)


def test_a_grid_search_splits_a_list_of_sequences():
    x, _ = GaussianHMM.from_parameters(TRUTH).sample([10] * 30, random_state=0)
    sequences = np.split(x, 30)
    search = GridSearchCV(GaussianHMM(random_state=0), {"n_states": [1, 2]}, cv=3).fit(sequences)
    assert search.best_params_ == {"n_states": 2}
    by_hand = GaussianHMM(2, random_state=0).fit(x[100:], [10] * 20).score(x[:100], [10] * 10)
    assert search.cv_results_["split0_test_score"][1] == by_hand
