"""The contract that every predictor keeps."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import scanpath as sp


def center_of_mass(saliency):
    weights = np.where(saliency > saliency.max() / 2, saliency, 0)
    return (np.indices(saliency.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum()


@pytest.mark.parametrize("task", ["bars", "rings"])
def test_each_task_finds_its_own_target_on_new_images(model, squares, task):
    for (name,), data in squares.select(split="test", task=task).groupby("stimulus"):
        saliency = model.predict(data.stimuli[name], task=task).saliency
        assert_allclose(center_of_mass(saliency), data.sequences().points.mean(axis=0), atol=15)


def test_densities_are_normalised_and_agree_with_likelihoods(model, stimulus):
    prediction = model.predict(stimulus, task="bars")
    assert prediction.saliency.shape == (192, 288)
    assert_allclose(prediction.saliency.sum(), 1)
    assert prediction.saliency.min() > 0

    path = np.array([(0, 0), (287.9, 191.9), (288, 50), (100.5, 20.2), *[(150, 100)] * 8])
    for start in (None, (10, 180)):
        likelihoods = prediction.log_likelihood(path, start=start)
        assert np.isnan(likelihoods).tolist() == [False, False, True] + [False] * 9
        for step in (0, 1, 3, 11):
            density = prediction.log_density(path[:step], start=start)
            assert_allclose(logsumexp(density), 0, atol=1e-5)
            x, y = path[step].astype(int)
            assert_allclose(likelihoods[step], density[y, x], atol=1e-4)


def test_a_likelihood_does_not_know_the_paths_length(model, stimulus, rng):
    prediction, path = model.predict(stimulus, task="bars"), rng.uniform(0, 190, (30, 2))
    assert_allclose(
        prediction.log_likelihood(path[:2]), prediction.log_likelihood(path)[:2], atol=1e-4
    )
    assert prediction.log_likelihood([]).shape == (0,)


def test_samples_follow_the_density(model, stimulus):
    prediction = model.predict(stimulus, task="rings")
    samples = prediction.sample(20_000, 1, start=(30, 30), random_state=0)
    assert (len(samples), samples.n_off_image, samples.tasks) == (20_000, 0, ["rings"])
    x, y = samples.sequences().points.T
    seen = np.histogram2d(y, x, (24, 36), [(0, 192), (0, 288)])[0] / 20_000
    density = np.exp(prediction.log_density(start=(30, 30))).reshape(24, 8, 36, 8).sum(axis=(1, 3))
    assert np.abs(seen - density).sum() < 0.12


def test_samples_have_any_length_and_follow_the_seed(model, stimulus):
    prediction = model.predict(stimulus, task="rings")
    first, again, other = (prediction.sample(2, 60, random_state=s).paths() for s in (0, 0, 1))
    assert np.shape(first) == (2, 60, 2)
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_predictions_carry_over_between_image_sizes(model, stimulus):
    doubled = stimulus.load_image().repeat(2, axis=0).repeat(2, axis=1)
    large = model.predict(doubled, pixels_per_degree=48, task="bars").saliency
    small = model.predict(stimulus, task="bars").saliency
    assert_allclose(center_of_mass(large) / 2, center_of_mass(small), atol=6)


@pytest.mark.parametrize("shape", [(193, 16), (16, 193, 4), (1, 1), (301, 97, 3)])
def test_any_image_shape(model, rng, shape):
    with pytest.warns(sp.ScanpathWarning, match="30 degrees"):
        prediction = model.predict(rng.random(shape), task="bars")
    assert prediction.saliency.shape == shape[:2]
    assert_allclose(logsumexp(prediction.log_density([(0, 0)])), 0, atol=1e-5)
    assert prediction.sample().n_off_image == 0


def test_score_is_bits_per_fixation_without_the_imposed_one(model, stimulus):
    path = np.array([(20, 20), (100, 50), (-3, 0), (200, 90)])
    data = sp.GazeData.from_paths([path], stimulus, task="bars", first_fixation="imposed")
    likelihoods = model.predict(stimulus, task="bars").log_likelihood(path[1:], start=path[0])
    bits = np.log2(np.exp(likelihoods[[0, 2]]) * 288 * 192).mean()
    assert_allclose(model.score(data), bits, rtol=1e-6)  # float32 rounds by the size of the batch


@pytest.mark.filterwarnings("ignore:Rows left out")
@pytest.mark.parametrize("first_fixation", ["free", "imposed"])
def test_a_gap_is_not_a_saccade(model, stimulus, first_fixation):
    x, y = [np.nan, 20, 100, np.nan, 200, 300, 60], [np.nan, 20, 50, np.nan, 90, 90, 30]
    data = sp.read(
        pd.DataFrame({"stimulus": "a", "task": "bars", "x": x, "y": y}),
        images={"a": stimulus.image},
        pixels_per_degree=24,
        first_fixation=first_fixation,
    )
    prediction = model.predict(stimulus, task="bars")
    alone = np.log(prediction.saliency[[20, 90, 30], [20, 200, 60]])
    gap = (np.nan, np.nan)
    before = (
        {"history": [gap, (20, 20)]}
        if first_fixation == "free"
        else {"history": [(20, 20)], "start": gap}
    )
    reached = prediction.log_density(**before)
    expected = np.mean([*alone, reached[50, 100]]) / np.log(2) + np.log2(288 * 192)
    assert_allclose(model.score(data), expected, atol=1e-4)


def test_a_failed_fit_leaves_the_model_whole(model, squares, stimulus):
    def interrupt(description, done, total):
        if description.startswith("Training"):
            raise KeyboardInterrupt

    copy = pickle.loads(pickle.dumps(model))
    with pytest.raises(KeyboardInterrupt):
        copy.set_params(progress=interrupt).fit(squares.select(split="test", task="bars"))
    first, second = (m.predict(stimulus, task="rings").saliency for m in (model, copy))
    assert_array_equal(first, second)


def test_saving_and_pickling_change_nothing(model, stimulus, tmp_path):
    model.save(tmp_path / "model")
    expected = model.predict(stimulus, task="rings").log_density([(50, 60)])
    for copy in (sp.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert (copy.tasks_, copy.get_params()) == (model.tasks_, model.get_params())
        assert copy.training_images_ == model.training_images_
        assert_array_equal(copy.predict(stimulus, task="rings").log_density([(50, 60)]), expected)
    assert len(model.training_images_) == 12


def test_training_does_not_depend_on_threads(model, squares):
    data = squares.select(split=["validation", "test"], task="bars")
    one, two = (clone(model).set_params(n_jobs=n_jobs).fit(data) for n_jobs in (1, 2))
    np.testing.assert_equal(one.weights_, two.weights_)


def test_one_scanpath_of_one_fixation_is_enough(model, stimulus):
    data = sp.GazeData.from_paths([[(60, 70)]], stimulus)
    assert clone(model).fit(data).score(data) > 0


def test_missing_images_are_counted_or_named(model, stimulus):
    lost = dataclasses.replace(stimulus, name="lost.png", image=None)
    without, found = (sp.GazeData.from_paths([[(9, 9)]], s, task="bars") for s in (lost, stimulus))
    with pytest.warns(sp.ScanpathWarning, match=r"1 stimuli without an image \('lost.png'"):
        assert model.score(sp.GazeData.concat([without, found])) == model.score(found)
    with pytest.raises(sp.InputError, match=r"lost\.png"):
        clone(model).fit(without)


def test_bad_input(model, stimulus):
    with pytest.raises(sp.InputError, match="'bars', 'rings'"):
        model.predict(stimulus)
    with pytest.raises(sp.InputError, match="got 'other'"):
        model.predict(stimulus, task="other")
    with pytest.raises(sp.InputError, match="spans 288°"):
        model.predict(stimulus, task="bars", pixels_per_degree=1)
    with pytest.raises(NotFittedError):
        clone(model).predict(stimulus)
    prediction = model.predict(stimulus, task="bars")
    with pytest.raises(sp.InputError, match="array of numbers"):
        prediction.log_likelihood([[(1, 2)], [(1, 2), (3, 4)]])
    with pytest.raises(sp.InputError, match="n_fixations"):
        prediction.sample(n_fixations=0)
