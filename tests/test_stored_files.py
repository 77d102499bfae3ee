"""Files that format version 1 wrote, from simulated data. Every later release must open them."""

import json
from pathlib import Path

import numpy as np
import pytest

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


@pytest.mark.parametrize("name", [*KINDS, "aois", "behavior", "study"])
def test_a_stored_file_means_what_it_did(name):
    expected = json.loads((STORED / "expected.json").read_text())[name]
    tolerance = 1e-2 if name == "judd" else 1e-5  # its features move with the libraries' versions
    assert reading_of(name) == pytest.approx(expected, rel=tolerance)
