import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.model_selection import GridSearchCV

import scanpath as sp
from scanpath._reference import chain as reference
from scanpath.behavior import CoupledHMM, Motion, MotionFeatures, _chains, _flow, _gaussians
from scanpath.behavior._chains import Corpus, Inference, Shape


def motions(rng, lengths, *, configuration=True, noisy=False):
    def one(n):
        dynamics = rng.normal(np.linspace(0, 3, n)[:, None], size=(n, 2)) + 50
        noise = rng.random((n, 1, 1)) * [[1, 0.3], [0.3, 2]] if noisy else None
        return Motion(dynamics, rng.normal(size=(n, 3)) if configuration else None, noise)

    return [MotionFeatures()(one(n)) for n in lengths]


def log_emissions(points, gaussians):
    pairs = zip(*gaussians[:2], strict=True)
    return np.column_stack([stats.multivariate_normal(*pair).logpdf(points) for pair in pairs])


def test_likelihood_equals_reference_and_enumeration(rng, build):
    model = CoupledHMM(3, 2, max_iter=3).fit(motions(rng, rng.integers(1, 12, 40)))
    start, to_w, to_x = (table[0] for table in model.chains_[:3])
    clips = motions(rng, [3, 1, 30, *[2] * 20])
    emissions = [list(map(log_emissions, clip[:2], model.chains_[3:])) for clip in clips]
    expected = [reference.coupled_log_likelihood(start, to_w, to_x, *pair) for pair in emissions]
    assert_allclose(model.score_samples(clips), expected, rtol=1e-9)
    total = 0
    by_x, by_w = map(np.exp, emissions[0])
    for x, w in itertools.product(*(itertools.product(range(n), repeat=3) for n in (3, 2))):
        moves = [to_w[x[t - 1], w[t - 1], w[t]] * to_x[x[t - 1], w[t], x[t]] for t in (1, 2)]
        total += start[x[0], w[0]] * np.prod([*moves, *by_x[range(3), x], *by_w[range(3), w]])
    assert np.log(total) == pytest.approx(expected[0], rel=1e-12)


def test_one_configuration_is_the_plain_hmm(rng, build):
    clips = motions(rng, lengths := rng.integers(2, 20, 25), configuration=False)
    options = {"prior_frames": 2, "feature_weighting": False}
    before, after = (CoupledHMM(3, 1, max_iter=n, tol=0, **options).fit(clips) for n in (1, 5))
    plain = sp.hmm.GaussianHMM(
        3,
        max_iter=4,
        tol=0,
        warm_start=True,
        covariance_prior=Corpus.of(clips).dynamics.covariance,
        covariance_prior_weight=2,
        transition_prior=_chains._TRANSITION_PRIOR,
    )
    chains = before.chains_
    plain.startprob_, plain.transmat_ = chains.start.ravel(), chains.transitions().reshape(3, 3)
    plain.means_, plain.covariances_ = chains.dynamics[:2]
    plain.fit(points := np.vstack([clip.dynamics for clip in clips]), lengths)
    assert_allclose(after.chains_.dynamics.covariances, plain.covariances_, rtol=1e-9)
    assert after.score(clips) == pytest.approx(plain.score(points, lengths), rel=1e-10)


def test_a_weight_of_two_is_a_clip_twice(rng, build):
    clips, shape = motions(rng, [5, 9, 7]), Shape(2, 2, 1e-9, False)
    chains = Corpus.of(clips).seed(np.ones((3, 1)), shape)
    weighted = Inference(Corpus.of(clips), chains).maximize(np.array([[0.0], [2], [1]]), shape)
    repeated = Inference(Corpus.of([clips[1], *clips[1:]]), chains).maximize(np.ones((3, 1)), shape)
    assert_allclose(weighted.transitions(), repeated.transitions(), rtol=1e-9)
    assert_allclose(weighted.dynamics.means, repeated.dynamics.means, rtol=1e-9)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("weighting", [False, True])
def test_the_posterior_never_falls(rng, noisy, weighting, monkeypatch):
    monkeypatch.setattr(_gaussians, "_MOST_PRODUCTS", 200)
    model = CoupledHMM(3, 2, prior_frames=1, feature_weighting=weighting, tol=0)
    trace = model.fit(motions(rng, [15] * 10, noisy=noisy)).log_posteriors_
    assert np.diff(trace).min() > -1e-9
    assert trace[-1] > trace[0] + 1


def test_a_feature_that_tells_nothing_gets_little_weight(rng):
    clips = [rng.normal(np.outer(np.arange(20) > 9, [3, 0]), [1, 2]) for _ in range(10)]
    useful, useless = CoupledHMM(2).fit(clips).chains_.dynamics.weights
    assert useful > 20 * useless


def test_noisy_kernel_equals_reference(rng, build):
    (clip,), weights = motions(rng, [9], noisy=True), rng.random((9, 2))
    stream = Corpus.of([clip]).dynamics
    model = stream.maximize(stream.moments(weights, None), None, 1, False)
    found = stream.log_densities(model), *stream.moments(weights, model)[1:]
    for k in range(2):
        frames = zip(clip.dynamics, clip.noise, strict=True)
        results = [
            reference.noisy_gaussian(*f, model.means[k], model.covariances[k]) for f in frames
        ]
        densities, means, covariances = map(np.array, zip(*results, strict=True))
        means -= stream.center
        second = np.tensordot(weights[:, k], covariances + means[:, :, None] * means[:, None], 1)
        assert_allclose(found[0][:, k], densities, rtol=1e-9)
        assert_allclose(found[1][k], weights[:, k] @ means, atol=1e-9)
        assert_allclose(found[2][k], second, atol=1e-9)


def test_the_probabilistic_projection_equals_numerical_integration(rng):
    gradients, change = rng.normal(0, 0.1, (1, 2, 6)), rng.normal(0, 0.03, (1, 6))
    (J,), (h,) = _flow.information(gradients, change, np.ones((1, 6)))
    grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 301)] * 2), axis=-1).reshape(-1, 2)
    variances = _flow.FLOW_NOISE * (gradients[0] ** 2).sum(axis=0) + _flow.SENSOR_NOISE
    likelihood = stats.norm(-grid @ gradients[0], np.sqrt(variances)).pdf(change).prod(axis=1)
    gaps = []
    for state in ([0.2, -0.1], np.diag([0.1, 0.2])), ([-0.4, 0.3], np.eye(2) * 0.05 + 0.02):
        joint = likelihood * stats.multivariate_normal(*state).pdf(grid)
        density, mean, _ = reference.noisy_gaussian(np.linalg.solve(J, h), np.linalg.inv(J), *state)
        assert_allclose(joint @ grid / joint.sum(), mean, atol=1e-6)
        gaps.append(np.log(joint.sum()) - density)
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-6)  # the same constant for every state


def test_a_grid_search_finds_that_rising_clips_need_several_states(rng):
    search = GridSearchCV(CoupledHMM(), {"n_dynamics": [1, 3]}, cv=2, error_score="raise")
    search.fit(motions(rng, [20] * 12, configuration=False), np.zeros(12))
    assert search.best_params_ == {"n_dynamics": 3}
