"""The kernels against the reference, in each build and at each thread count."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from scanpath._reference import hmm as reference
from scanpath.hmm import GaussianHMM, HMMParameters, _jobs, fit_many

SHAPES = [(k, 2) for k in range(1, 13)] + [(1, 1), (3, 1), (5, 3), (19, 2), (21, 13)]


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def split(x, lengths):
    return np.split(x, np.cumsum(lengths)[:-1])


def estimator(model, **options):
    return GaussianHMM.from_parameters(HMMParameters(*model)).set_params(**options)


def parameters(hmm):
    return hmm.startprob_, hmm.transmat_, hmm.means_, hmm.covariances_


def check_inference(model, x, lengths, n_jobs=1):
    hmm = estimator(model, n_jobs=n_jobs)
    posteriors = [reference.smooth(model, sequence) for sequence in split(x, lengths)]
    log_densities = np.concatenate([posterior.log_densities for posterior in posteriors])
    close(hmm.score(x, lengths), log_densities.sum())
    close(hmm.log_densities(x, lengths), log_densities)
    close(hmm.predict_proba(x, lengths), np.concatenate([p.states for p in posteriors]))
    scores, paths = zip(*(reference.viterbi(model, s) for s in split(x, lengths)), strict=True)
    decoding = hmm.decode(x, lengths)
    close(decoding.log_probability, sum(scores))
    assert_array_equal(decoding.states, np.concatenate(paths))


@pytest.mark.parametrize(("n_states", "n_features"), SHAPES)
def test_inference_and_em(random_hmm, rng, n_jobs, n_states, n_features):
    model = random_hmm(n_states, n_features)
    lengths = [1, 120, *rng.integers(1, 40, 26)]  # more than one batch
    x, _ = estimator(model).sample(lengths, random_state=rng)
    check_inference(model, x, lengths, n_jobs)

    prior = reference.Prior(model.covariances[0], 2.0, 0.5)
    hmm = estimator(
        model,
        warm_start=True,
        max_iter=2,
        tol=0,
        covariance_prior=prior.covariance,
        covariance_prior_weight=2,
        transition_prior=0.5,
        n_jobs=n_jobs,
    ).fit(x, lengths)
    for _ in range(2):
        model = reference.em_step(model, split(x, lengths), prior)
    for ours, expected in zip(parameters(hmm), model, strict=True):
        close(ours, expected)
    close(hmm.log_likelihood_, hmm.score(x, lengths))


@given(
    lengths=st.lists(st.integers(1, 12), min_size=1, max_size=9),
    n_states=st.integers(1, 5),
    n_features=st.integers(1, 3),
    spread=st.sampled_from([0.1, 3, 30]),
    seed=st.integers(0, 1000),
)
def test_any_ragged_data_and_sparse_model(lengths, n_states, n_features, spread, seed):
    rng = np.random.default_rng(seed)
    rows = rng.random((n_states + 1, n_states))
    rows *= rows >= np.median(rows, axis=1, keepdims=True)
    rows /= rows.sum(axis=1, keepdims=True)
    means = rng.normal(size=(n_states, n_features)) * spread
    model = reference.Model(rows[0], rows[1:], means, np.array([np.eye(n_features)] * n_states))
    check_inference(model, rng.normal(size=(sum(lengths), n_features)) * spread, lengths)


@pytest.mark.parametrize("n_features", [2, 3])
def test_many_fits_with_restarts_and_convergence(rng, n_jobs, n_features):
    lengths, sizes, subsets = [7, 9, 4, 11], [1, 3], [[1, 2, 3], [3, 0]]
    x = rng.normal(size=(31, n_features)) + 4 * rng.integers(0, 2, (31, n_features))
    prior = reference.Prior(np.eye(n_features), 2.0, 0.5)
    fits = fit_many(
        x,
        lengths,
        subsets=subsets,
        n_states=sizes,
        n_init=2,
        tol=1e-3,
        covariance_prior=1,
        covariance_prior_weight=2,
        transition_prior=0.5,
        random_state=5,
        n_jobs=n_jobs,
    )
    held_out = fits.score(x, lengths, [[0], [1]], n_jobs=n_jobs)

    def fit_reference(sequences, uniforms):
        points = np.concatenate(sequences)
        model, previous = reference.seed(points, uniforms, prior.covariance), -np.inf
        for n_iter in range(100):  # noqa: B007
            value = reference.log_posterior(model, sequences, prior)
            if value - previous < 1e-3 * len(points):
                break
            model, previous = reference.em_step(model, sequences, prior), value
        return value, n_iter, model

    uniforms = np.random.default_rng(5).random((2, 2, 2, 3))
    for i, j in np.ndindex(2, 2):
        sequences = [split(x, lengths)[member] for member in subsets[i]]
        restarts = [fit_reference(sequences, draws[: sizes[j]]) for draws in uniforms[i, j]]
        _, n_iter, model = max(restarts, key=lambda restart: restart[0])
        assert fits.n_iter[i, j] == n_iter
        assert fits.converged[i, j]
        for ours, expected in zip(fits.parameters(i, j), model, strict=True):
            close(ours, expected)
        close(held_out[i, j], reference.smooth(model, split(x, lengths)[i]).log_densities.sum())


def test_sampled_states(random_hmm, n_jobs):
    model, lengths = random_hmm(4, 2), [5, 1, 30]
    states = estimator(model, n_jobs=n_jobs).sample(lengths, random_state=3).states
    uniforms = split(np.random.default_rng(3).random(36), lengths)
    assert_array_equal(
        states, np.concatenate([reference.sample_states(model, u) for u in uniforms])
    )


def test_threads_and_slicing_change_no_bit(rng, build, monkeypatch):
    x = rng.normal(size=(60_000, 2))

    def fit(n_jobs):
        hmm = GaussianHMM(3, max_iter=12, tol=0, n_init=2, random_state=0, n_jobs=n_jobs)
        hmm.fit(x, [10] * 6000)
        assert hmm.n_iter_ == 12
        return np.concatenate([part.ravel() for part in parameters(hmm)])

    expected = fit(1)
    assert_array_equal(fit(2), expected)
    monkeypatch.setattr(_jobs, "_SLICE_WORK", 1e3)
    assert_array_equal(fit(2), expected)
