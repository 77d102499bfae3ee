"""Pages that are scrolled, and so span more degrees than an eye can see."""

import numpy as np
import pytest

import scanpath as sp
from scanpath.models._load import KINDS

QUICK = {"gaze": {"n_epochs": 1}, "irl": {"cell_size": 1, "n_actions": 5, "max_iter": 2}}


def page(rng, name):
    """As long as 8,000 pixels at 38 to the degree, and narrow to be quick."""
    image = np.full((1684, 32, 3), 255, np.uint8)
    image[1600:1640, 8:24] = rng.integers(256, size=(40, 16, 3))
    paths = rng.uniform((8, 1600), (24, 1640), (3, 6, 2))
    return sp.GazeData.from_paths(paths, sp.Stimulus(name, 32, 1684, 8, image=image))


@pytest.mark.parametrize("kind", KINDS)
def test_every_model_learns_from_a_long_page(kind, rng):
    model = KINDS[kind](**QUICK.get(kind, {})).fit(page(rng, "a"))
    other = page(rng, "b")
    prediction = model.predict(other.stimuli["b"])
    assert prediction.saliency.sum() == pytest.approx(1, abs=1e-4)
    assert other.stimuli["b"].contains(prediction.sample(2, 3).paths()).all()
    assert np.isfinite(model.score(other))


def test_a_full_page_is_predicted_to_its_end():
    image = np.full((8000, 1920, 3), 255, np.uint8)
    image[7000:7100, 900:1000] = np.random.default_rng(0).integers(256, size=(100, 100, 3))
    saliency = sp.load_model("default").predict(image, pixels_per_degree=38).saliency
    assert saliency[7000:7100, 900:1000].sum() > 5 * saliency[6000:6100, 900:1000].sum()


@pytest.mark.parametrize("shape", [(600, 800), (1100, 4)], ids=["area", "side"])
def test_an_absurd_geometry_is_refused(shape):
    with pytest.raises(sp.InputError, match=f"spans {shape[1]}° by {shape[0]:,}°"):
        sp.load_model("default").predict(np.zeros(shape), pixels_per_degree=1)
