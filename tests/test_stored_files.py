"""Files that each format version wrote, from simulated data. Every later release must open them."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scanpath as sp
from scanpath.models._load import KINDS

STORED = Path(__file__).parent / "stored"


def reading_of(name):
    """A few numbers that depend on what the file holds."""
    if name == "study":
        data = sp.read(STORED / name)
        stimulus = data.stimuli["a.png"]
        facts = (
            stimulus.pixels_per_degree,
            stimulus.load_image().mean(),
            len(data.sequences().points),
        )
        return [*data.to_frame().x, *facts, *data.reading.left_out.values()]
    path = STORED / f"{name}.npz"
    if name == "aois":
        return sp.load_aois(path)["00.png", "bars"].means_.ravel().tolist()
    if name == "behavior":
        policy = sp.behavior.load_policy(path)
        return [*policy.predict_proba(np.full((3, 2), 0.1)), policy.act(np.ones((3, 2)))]
    y, x = np.indices((96, 128))
    image = np.where(np.hypot(x - 40, y - 50) < 20, x // 4 % 2 * 255, 128).astype(np.uint8)
    prediction = sp.load_model(path).predict(image, pixels_per_degree=24)
    return prediction.log_likelihood([[40, 50], [100, 20]]).tolist()


@pytest.mark.parametrize("name", [*KINDS, "gaze_v2", "aois", "behavior", "study"])
def test_a_stored_file_means_what_it_did(name):
    numbers = "expected_v2.json" if name.endswith("_v2") else "expected.json"
    expected = json.loads((STORED / numbers).read_text())[name]
    tolerance = 1e-2 if name == "judd" else 1e-5  # its features move with the libraries' versions
    assert reading_of(name) == pytest.approx(expected, rel=tolerance)


def waves(period, size=(128, 96)):
    """The image that gaze_v2 was trained on has a period of 40."""
    y, x = np.indices((96, 128))
    image = Image.fromarray((128 + 100 * np.cos(2 * np.pi * np.hypot(x, y) / period)).astype("u1"))
    return sp.Stimulus("waves", *size, 24, image=np.asarray(image.resize(size)))


def test_stored_files_know_their_images(squares):
    first = sp.load_model(STORED / "gaze.npz").training_images_
    assert [stimulus in first for stimulus in squares.stimuli.values()] == [True] * 6 + [False] * 10
    second = sp.load_model(STORED / "gaze_v2.npz").training_images_
    assert waves(40, (200, 150)) in second
    assert waves(41, (200, 150)) not in second


def test_thumbnails_of_version_1_recognise_copies_and_are_not_passed_on(squares, tmp_path):
    with np.load(STORED / "gaze.npz") as file:
        arrays = dict(file)
    # The stored files' own images are too flat to be recognised at another size.
    thumbnail = Image.fromarray(waves(40).image).resize((16, 16), Image.Resampling.BILINEAR)
    arrays["thumbnails"][0] = np.ravel(thumbnail)
    np.savez(old := tmp_path / "old.npz", **arrays)
    child = sp.GazePredictor(init=old, n_epochs=1).fit(squares.select(stimulus="15.png"))
    for model in sp.load_model(old), child:
        model.save(new := tmp_path / "new.npz")
        for record in model.training_images_, sp.load_model(new).training_images_:
            assert waves(40, (200, 150)) in record
            assert waves(41, (200, 150)) not in record
        with np.load(new) as file:
            assert set(file.files) == {"header", "image_codes", *model._arrays()}
            assert json.loads(file["header"].tobytes())["version"] == 2
            assert b"old.npz" not in file["header"].tobytes()


@pytest.mark.parametrize("name", ["default", "deep"])
def test_the_shipped_files_hold_no_thumbnails(name):
    with np.load(Path(sp.models.__file__).with_name("weights") / f"{name}.npz") as file:
        assert "thumbnails" not in file
