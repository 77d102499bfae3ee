import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data as bundled, draw

import scanpath as sp
from scanpath.models import WinnerTakeAll
from scanpath.models.baselines._judd_features import channels

RIVALS = [sp.Uniform, sp.CenterDistance, sp.CenterBias, sp.IttiKoch, sp.Judd, sp.Renninger]


@pytest.fixture(scope="module")
def rivals(squares):
    data = squares.select(split=["validation", "test"], task="rings")
    return {rival: rival().fit(data) for rival in RIVALS}


def peak(saliency):
    return np.unravel_index(saliency.argmax(), saliency.shape)[::-1]


@pytest.mark.parametrize("rival", RIVALS)
def test_the_contract_on_any_image(rivals, rival, stimulus, rng, tmp_path):
    rivals[rival].save(tmp_path / "model.npz")
    loaded = sp.load_model(tmp_path / "model.npz")
    assert_array_equal(loaded.predict(stimulus).saliency, rivals[rival].predict(stimulus).saliency)
    for image in (rng.random((193, 16)), np.zeros((1, 1)), np.ones((50, 70, 3))):
        prediction = loaded.predict(image, pixels_per_degree=10)
        assert prediction.saliency.shape == image.shape[:2]
        assert_allclose(prediction.saliency.sum(), 1)
        samples = prediction.sample(2, 12, random_state=0)
        assert (samples.n_fixations, samples.n_off_image) == (24, 0)
        assert np.isfinite(prediction.log_likelihood(samples.paths()[0])).all()


@pytest.mark.parametrize("feature", ["color", "orientation", "intensity"])
def test_itti_koch_finds_the_odd_one_out(squares, feature):
    image = np.full((512, 512, 3), 40, np.uint8)
    for x in range(64, 512, 96):
        for y in range(64, 512, 96):
            odd = feature if (x, y) == (352, 160) else None
            radii = (5, 22) if odd == "orientation" else (22, 5)
            color = {"color": (180, 40, 40), "intensity": (140, 255, 140)}.get(odd, (60, 140, 60))
            image[draw.ellipse(y, x, *radii)] = color
    model = sp.IttiKoch().fit(squares.select(split="test", task="bars"))
    assert_allclose(
        peak(model.predict(image, pixels_per_degree=model.resolution).saliency), (352, 160), atol=25
    )


def test_winner_take_all_visits_peaks_in_order_and_returns_when_free():
    weights = np.full((100, 100), 1e-3)
    places = np.array([(20, 20), (80, 30), (50, 80)])
    weights[places[:, 1], places[:, 0]] = 3, 2, 1
    options = {"memory": 2, "proximity": 1e6}
    path = WinnerTakeAll(weights, sp.Stimulus("a", 100, 100, 4), **options).sample(1, 5).paths()[0]
    assert_array_equal(path, places[[0, 1, 2, 0, 1]] + 0.5)


def test_renninger_prefers_mixed_orientations_and_moves_on(rivals):
    y, x = np.indices((240, 720))
    image = np.zeros((240, 720))
    for center, pattern in [
        (120, np.hypot(x - 120, y - 120)),
        (360, x),
        (600, np.hypot(x - 600, y - 120)),
    ]:
        image += (np.hypot(x - center, y - 120) < 45) * (pattern // 9 % 2)
    path = rivals[sp.Renninger].predict(image, pixels_per_degree=24).sample(1, 2).paths()[0]
    assert_allclose(np.sort(path[:, 0]), [120, 600], atol=45)


def test_judd_sees_the_face_and_learns_the_task(squares):
    faces = channels(bundled.astronaut())[-2]
    assert faces[45, 88] == 1
    assert faces.mean() < 0.15
    model = sp.Judd().fit(squares.select(split="train"))
    for (name, task), data in squares.select(split="test").groupby("stimulus", "task"):
        found = peak(model.predict(data.stimuli[name], task=task).saliency)
        assert_allclose(found, data.sequences().points.mean(axis=0), atol=25)


def test_center_biases_need_no_images_and_scale_with_the_stimulus(rng):
    small, large = sp.Stimulus("a", 200, 100, 10), sp.Stimulus("b", 400, 400, 20)
    data = sp.GazeData.from_paths(rng.normal((50, 70), 4, (50, 20, 2)), small)
    assert_allclose(peak(sp.CenterBias().fit(data).predict(large).saliency), (100, 280), atol=4)
    model = sp.CenterDistance().fit(sp.GazeData.from_paths([[(100, 50), (104, 52)]], small))
    saliency, offset = model.predict(small).saliency, model.offsets_[0] * np.hypot(200, 100)
    assert_allclose(
        saliency[50, 110] / saliency[50, 190], (90.5 + offset) / (10.5 + offset), rtol=1e-2
    )


def test_other_observers_leave_one_out():
    stimulus = sp.Stimulus("a", 200, 100, 10)
    data = sp.GazeData.from_paths([[(20, 20)], [(20, 20)], [(150, 70)]], stimulus, subjects="aab")
    model = sp.OtherObservers().fit(data)
    assert peak(model.predict("a").saliency) == (20, 20)
    assert peak(model.predict(stimulus, without="a").saliency) == (150, 70)
