import numpy as np
import pytest
from numpy.testing import assert_allclose

import scanpath as sp

pytest.importorskip("pysaliency")


def test_pysaliency_scores_our_model_as_we_do(squares):
    data, model = squares.select(split="test", task="bars"), sp.load_model("default")
    stimuli, fixations = sp.interop.to_pysaliency(data)
    adapted = sp.interop.pysaliency_model(model, pixels_per_degree=24)
    assert adapted.information_gain(stimuli, fixations) == pytest.approx(
        model.score(data), abs=1e-4
    )
    spatial = sp.interop.pysaliency_model(model, pixels_per_degree=24, history=False)
    expected = model.predict(data.stimuli["14.png"]).saliency
    assert_allclose(np.exp(spatial.log_density(stimuli[0])), expected)


def test_a_study_goes_there_and_back(tmp_path):
    sp.io.write_study(sp.datasets.simulated_study(2).select(split="test"), tmp_path / "study")
    data = sp.read(tmp_path / "study")
    back = sp.interop.from_pysaliency(*sp.interop.to_pysaliency(data), pixels_per_degree=20)
    assert (list(back.stimuli), back.tasks) == (list(data.stimuli), data.tasks)
    for name in "points", "durations", "lengths":
        assert_allclose(getattr(data.sequences(), name), getattr(back.sequences(), name))
