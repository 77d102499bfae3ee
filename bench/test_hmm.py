"""Gaussian-HMM EM in float64. Peers are handed a start; our times include finding one."""

import functools

import numpy as np
import pytest

from scanpath.hmm import GaussianHMM, HMMParameters, fit_many

FIT = "HMM fit: one OSIE image, 8 states, 20 iterations"
SELECTION = "AOI selection: 150 such fits, 1 to 10 states"
SIZES = range(1, 11)
OPTIONS = {"max_iter": 20, "tol": 0, "n_init": 1, "random_state": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def paths(osie):
    """(15, 9, 2) in degrees. dynamax needs equal lengths, so every entrant gets them."""
    recorded = osie.select(stimulus="1001.jpg").sequences().points
    return np.resize(recorded, (15, 9, 2)) / 24


def flat(paths):
    return paths.reshape(-1, 2), np.full(len(paths), paths.shape[1])


def folds(paths):
    return [np.delete(np.arange(len(paths)), left_out) for left_out in range(len(paths))]


def start(paths, n_states):
    return fit_many(*flat(paths), n_states=n_states, **OPTIONS | {"max_iter": 0}).parameters(0)


def hmmlearn_fit(paths, parameters, n_iter):
    hmm = pytest.importorskip("hmmlearn.hmm").GaussianHMM(
        len(parameters.means),
        "full",
        n_iter=n_iter,
        tol=-np.inf,
        init_params="",
        implementation="scaling",
        transmat_prior=1.1,
    )
    hmm.startprob_, hmm.transmat_, hmm.means_, hmm.covars_ = parameters
    return hmm.fit(*flat(paths))


def dynamax_fit(batches, parameters, n_iter):
    """The whole EM loop compiled, and mapped over `batches` if there are several."""
    models = pytest.importorskip("dynamax.hidden_markov_model")
    import jax
    import jax.numpy as jnp

    hmm = models.GaussianHMM(len(parameters.means), 2)
    first, properties = hmm.initialize(
        initial_probs=jnp.array(parameters.startprob),
        transition_matrix=jnp.array(parameters.transmat),
        emission_means=jnp.array(parameters.means),
        emission_covariances=jnp.array(parameters.covariances),
    )

    def fit(paths):
        def step(carry, _):
            stats, likelihoods = jax.vmap(functools.partial(hmm.e_step, carry[0]))(paths, None)
            return hmm.m_step(carry[0], properties, stats, carry[1]), likelihoods.sum()

        state = (first, hmm.initialize_m_step_state(first, properties))
        return jax.lax.scan(step, state, length=n_iter)

    data = jnp.array(batches)
    compiled = jax.jit(jax.vmap(fit) if data.ndim == 4 else fit).lower(data).compile()
    return lambda: jax.block_until_ready(compiled(data))


def test_fit(race, paths):
    X, lengths = flat(paths)
    hmm = race(FIT, "scanpath", lambda: GaussianHMM(8, **OPTIONS).fit(X, lengths), rounds=500)
    assert hmm.n_iter_ == 20


def test_fit_dynamax(race, paths):
    _, likelihoods = race(
        FIT, "dynamax", dynamax_fit(paths, start(paths, 8), 20), target=8, rounds=200
    )
    assert likelihoods[-1] > likelihoods[0]


def test_fit_hmmlearn(race, paths):
    first = start(paths, 8)
    assert (
        race(FIT, "hmmlearn", lambda: hmmlearn_fit(paths, first, 20), rounds=5).monitor_.iter == 20
    )


def test_selection(race, paths):
    X, lengths = flat(paths)
    run = functools.partial(fit_many, X, lengths, subsets=folds(paths), n_states=SIZES, **OPTIONS)
    assert race(SELECTION, "scanpath", run, rounds=50).n_iter.sum() == 150 * 20


def test_selection_dynamax(race, paths):
    # It cannot fit one state, so it is spared those 15 fits.
    runs = [dynamax_fit(paths[np.array(folds(paths))], start(paths, n), 20) for n in SIZES[1:]]
    results = race(SELECTION, "dynamax, vmap", lambda: [run() for run in runs], target=10)
    assert all(np.isfinite(likelihoods).all() for _, likelihoods in results)


def test_selection_hmmlearn(race, paths):
    starts = [start(paths[1:], n_states) for n_states in SIZES]

    def one_fold():
        return [hmmlearn_fit(paths[1:], first, 20) for first in starts]

    fits = race(SELECTION, "hmmlearn", one_fold, target=1500, share=1 / 15, rounds=3)
    assert all(fit.monitor_.iter == 20 for fit in fits)


@pytest.fixture(scope="module", params=[(100_000, 10), (1000, 1000)], ids=["short", "long"])
def large(request):
    """A million simulated points, the model that they come from, and the row's name."""
    rng = np.random.default_rng(0)
    rows = rng.dirichlet(np.ones(8), 9)
    truth = HMMParameters(rows[0], rows[1:], rng.normal(0, 5, (8, 2)), np.array([np.eye(2)] * 8))
    n_paths, length = request.param
    X, _ = GaussianHMM.from_parameters(truth).sample([length] * n_paths, random_state=0)
    return (
        X.reshape(n_paths, length, 2),
        truth,
        f"HMM iteration: {n_paths:,} sequences of {length:,}",
    )


def iterate(paths, truth, max_iter, n_jobs):
    hmm = GaussianHMM.from_parameters(truth, n_jobs=n_jobs)
    return hmm.set_params(warm_start=True, max_iter=max_iter, tol=0).fit(*flat(paths))


def test_iteration(race, large):
    paths, truth, row = large
    hmm = race(row, "scanpath", lambda: iterate(paths, truth, 1, 1))
    np.testing.assert_allclose(hmm.means_, truth.means, atol=0.05)


def test_iteration_dynamax(race, large):
    paths, truth, row = large
    (fitted, _), _ = race(row, "dynamax", dynamax_fit(paths, truth, 1), target=8, rounds=3)
    np.testing.assert_allclose(fitted.emissions.means, truth.means, atol=0.05)
