"""What follows from writing a subclass and importing it in `scanpath.models`."""

import json

import numpy as np
import pytest

import scanpath as sp
from scanpath.cli import main
from scanpath.models import KINDS, MapPrediction, Predictor
from scanpath.models._load import register


class Rows(Predictor):
    kind = "rows"

    def _fit(self, tasks, run):
        self.heights_ = np.array([views[0].sequences().points[0, 1] for views in tasks])

    def _predict(self, stimulus, task):
        y, _ = np.indices((stimulus.height, stimulus.width))
        return MapPrediction(1 / (9 + abs(y - self.heights_[task])), stimulus, self.tasks_[task])


@pytest.fixture
def package():
    names = {**vars(sp.models), "__all__": [*sp.models.__all__], "Rows": Rows}
    register(names)
    yield names
    del KINDS["rows"]


def test_it_is_exported_trained_opened_and_evaluated(
    package, squares, tmp_path, monkeypatch, capsys
):
    def run(line):
        with pytest.raises(SystemExit, match="0"):
            main([*line.split(), "--json", "--quiet"])
        return json.loads(capsys.readouterr().out)

    assert package["__all__"] == [*sp.models.__all__, "Rows"]
    monkeypatch.chdir(tmp_path)
    sp.io.write_study(squares, "study")
    fitted = Rows().fit(squares.select(split="train"))
    bits = run("train study -m rows")["validation_bits"]
    assert bits == pytest.approx(fitted.score(squares.select(split="validation")))
    assert sp.load_model("model.npz").heights_ == pytest.approx(fitted.heights_)
    scores = run("evaluate study -m rows --n-samples 0")["scores"]
    assert "rows" in {row["model"] for row in scores}


def test_what_cannot_be_saved_is_refused(squares, tmp_path):
    model = Rows().fit(squares)
    model.heights_ = np.zeros(3)
    with pytest.raises(
        sp.InputError, match=r"heights_, with a row per task, must have shape \(2,\)"
    ):
        model.save(tmp_path / "model.npz")


def test_a_file_sets_only_learned_arrays(package, squares, tmp_path):
    Rows().fit(squares).save(path := tmp_path / "model.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays, tasks_=[1, 2], predict=[1, 2])
    model = sp.load_model(path)
    assert model.tasks_ == ["bars", "rings"]
    assert callable(model.predict)


def test_two_predictors_cannot_share_a_kind():
    class Another(sp.CenterBias):
        pass

    with pytest.raises(TypeError, match="'center_bias' is taken"):
        register({"Another": Another, "__all__": []})
