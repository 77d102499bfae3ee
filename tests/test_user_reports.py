"""Inputs that users of similar tools have reported as failing there."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import scanpath as sp

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")

STIMULUS = sp.Stimulus("a", 200, 100, 10)


def gaze(paths, **options):
    return sp.GazeData.from_paths(paths, STIMULUS, **options)


def test_fixations_on_the_edge_or_off_the_image_are_left_out_and_counted(rng):
    paths = [rng.uniform(10, 90, (5, 2)) for _ in range(4)]
    edged = gaze([np.vstack([path, [[200, 50], [-0.5, 50]]]) for path in paths])
    assert edged.summary()["n_off_image"] == 8
    aois = sp.AOIModel(random_state=0).fit(gaze(paths))
    assert aois.score(edged) == aois.score(gaze(paths))
    prediction = sp.CenterBias().fit(edged).predict(np.zeros((100, 200)), pixels_per_degree=10)
    assert np.isnan(prediction.log_likelihood([[5, 5], [200, 50]])).tolist() == [False, True]


def test_an_image_without_fixations_is_skipped_and_counted():
    images = dict.fromkeys("ab", np.zeros((100, 200)))
    data = sp.read(pd.DataFrame({"stimulus": "a", "x": [5, 90], "y": [5, 50]}), images=images)
    assert data.summary()["n_stimuli_without_fixations"] == 1
    assert len(sp.discover_aois(data)) == 1


def test_scanpaths_of_one_or_two_fixations(rng):
    paths = [rng.uniform(0, 99, (n, 2)) for n in (1, 2, 3, 4)]
    assert np.isfinite(sp.AOIModel(random_state=0).fit(gaze(paths[:2])).score(gaze(paths)))
    with pytest.warns(sp.ScanpathWarning, match="12 of the 16 pairs"):
        scores = sp.metrics.pairwise(paths, metric="multimatch", screen_size=(200, 100))
    assert np.isnan(scores[..., 0]).sum() == 12


def test_multimatch_on_long_scanpaths(rng):
    path = rng.uniform(0, 99, (100, 3))
    scores = sp.metrics.pairwise(
        [path, np.add(path, [9, 0, 0])], metric="multimatch", screen_size=(200, 100)
    )
    assert_allclose(scores[0, 1], [1, 1, 1, 1 - 9 / np.hypot(200, 100), 1], atol=1e-6)


def test_a_far_last_point_in_its_own_state(rng):
    points = np.vstack([rng.normal(np.tile([[0, 0], [20, 20]], (4, 1))), [[900, 900]]])
    model = sp.hmm.GaussianHMM(n_states=3, random_state=0).fit(points, [3, 3, 3])
    assert np.isfinite(model.score(points, [3, 3, 3]))
    assert len(set(model.predict(points, [3, 3, 3]))) == 3


@pytest.mark.parametrize("paths", [[[[50, 50]]], [[[50, 50]] * 4] * 3])
def test_identical_points_have_a_positive_definite_covariance(paths):
    covariances = sp.AOIModel(random_state=0).fit(gaze(paths)).covariances_
    assert np.linalg.eigvalsh(covariances).min() > 0


def test_fitting_twice_gives_the_same_aois(rng):
    data = gaze(rng.uniform(0, 99, (8, 9, 2)))
    assert_array_equal(sp.AOIModel().fit(data).means_, sp.AOIModel().fit(data).means_)


def test_an_observer_is_never_compared_with_their_own_repeats(rng):
    places = [[20, 20], [180, 20], [20, 80], [180, 80]]
    paths = [rng.normal(place, 1, (6, 2)) for place in places for _ in range(3)]
    table = sp.consistency(gaze(paths, subjects=np.repeat(list("abcd"), 3)))
    assert table.query("condition == 'agreement' and metric == 'aoip'").value.item() == 0


@pytest.mark.parametrize(("shape", "cell_size"), [((193, 16), 8), ((16, 193), 5), ((90, 40), 7)])
def test_narrow_images_and_odd_cells(rng, shape, cell_size):
    found = sp.features.hog(rng.random(shape), cell_size=cell_size).shape
    assert found[:2] == tuple(side // cell_size - 1 for side in shape)
    with pytest.raises(sp.InputError, match=str(min(shape))):
        sp.features.hog(rng.random(shape), cell_size=50)


def test_any_kind_of_image_gives_what_a_viewer_shows(rng, tmp_path):
    grey = rng.integers(256, size=(64, 96), dtype=np.uint8)
    image, sideways = Image.fromarray(grey), Image.Exif()
    sideways[0x0112] = 6
    for mode in "L", "RGBA", "P":
        image.convert(mode).save(tmp_path / f"{mode}.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    image.rotate(90, expand=True).save(tmp_path / "turned.png", exif=sideways)
    model = sp.load_model("default")
    expected = model.predict(grey, pixels_per_degree=8).saliency
    for path in tmp_path.iterdir():
        assert_array_equal(model.predict(path, pixels_per_degree=8).saliency, expected)


def test_a_new_jpeg_and_nothing_else(rng, tmp_path):
    Image.fromarray(rng.integers(256, size=(60, 80, 3), dtype=np.uint8)).save(tmp_path / "a.jpg")
    scanpaths = sp.load_model("default").predict(tmp_path / "a.jpg").sample()
    assert (len(scanpaths), scanpaths.n_off_image) == (10, 0)
