"""The NumPy reference against enumeration and hmmlearn."""

import itertools

import numpy as np
import pytest
from hmmlearn import hmm as hmmlearn
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from scanpath._reference import hmm as reference


def test_recursions_equal_enumeration(random_hmm, rng):
    model, x = random_hmm(3, 2), rng.normal(size=(5, 2))
    emissions = np.array(
        [multivariate_normal(*state).pdf(x) for state in zip(*model[2:], strict=True)]
    )
    paths = np.array(list(itertools.product(range(3), repeat=5)))
    joint = (
        model.startprob[paths[:, 0]]
        * model.transmat[paths[:, :-1], paths[:, 1:]].prod(axis=1)
        * emissions[paths, np.arange(5)].prod(axis=1)
    )
    one_hot, share = np.eye(3)[paths], joint / joint.sum()

    posterior = reference.smooth(model, x)
    assert_allclose(posterior.log_densities.sum(), np.log(joint.sum()))
    assert_allclose(posterior.states, np.einsum("p,ptk->tk", share, one_hot))
    pairs = np.einsum("p,pti,ptj->ij", share, one_hot[:, :-1], one_hot[:, 1:])
    assert_allclose(posterior.transitions, pairs)
    log_probability, path = reference.viterbi(model, x)
    assert path == paths[joint.argmax()].tolist()
    assert_allclose(log_probability, np.log(joint.max()))


@pytest.mark.parametrize("n_features", [1, 2, 4])
def test_em_equals_hmmlearn(random_hmm, rng, n_features):
    model, lengths = random_hmm(3, n_features), [30, 1, 12, 25]
    x = rng.normal(size=(sum(lengths), n_features)) * 2
    prior = reference.Prior(0.7 * np.eye(n_features), 2.0, 0.5)
    peer = hmmlearn.GaussianHMM(
        3,
        "full",
        startprob_prior=1.5,
        transmat_prior=1.5,
        covars_prior=2 * prior.covariance,
        covars_weight=n_features + 2,
        n_iter=6,
        tol=-np.inf,
        init_params="",
    )
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = model
    peer.fit(x, lengths)

    sequences = np.split(x, np.cumsum(lengths)[:-1])
    for _ in range(6):
        model = reference.em_step(model, sequences, prior)
    expected = (peer.startprob_, peer.transmat_, peer.means_, peer.covars_)
    for ours, theirs in zip(model, expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11)


def test_em_raises_the_log_posterior(random_hmm, rng):
    model, prior = random_hmm(4, 2), reference.Prior(np.eye(2), 2.0, 0.5)
    sequences = list(rng.normal(size=(5, 8, 2)))
    values = []
    for _ in range(25):
        values.append(reference.log_posterior(model, sequences, prior))
        model = reference.em_step(model, sequences, prior)
    assert np.diff(values).min() > -1e-9
    assert values[-1] > values[0] + 1
