from dataclasses import replace

import numpy as np
import pytest

import scanpath as sp
from scanpath.data import split_for_scoring, split_for_training


def study(*splits):
    """An image for each split, named by its position."""
    stimuli = (sp.Stimulus(str(n), 8, 8, 1, split) for n, split in enumerate(splits))
    return sp.GazeData.concat(sp.GazeData.from_paths([[(1, 1)]], s) for s in stimuli)


def names(parts):
    return [part and "".join(part.stimuli) for part in parts]


@pytest.mark.parametrize(
    ("splits", "options", "expected"),
    [
        ((None, None), {}, ["01", None]),
        (("Training", "dev", "test"), {}, ["0", "1"]),
        (("train", "test"), {}, ["0", None]),
        (("train", "val", "test"), {"split": ["train", "test"]}, ["02", None]),
    ],
)
def test_what_trains_and_validates(splits, options, expected):
    assert names(split_for_training(study(*splits), **options)) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"split": "val"}, ["1", "0"]),
        ({"stimulus": "2"}, ["2", "0"]),
        ({"split": ["train", "val"]}, ["01", None]),
        ({"cv": 2}, ["012", None]),
    ],
)
def test_what_is_scored(options, expected):
    assert names(split_for_scoring(study("train", "val", "test"), **options)) == expected


def test_the_test_split_is_scored_by_default():
    with pytest.warns(sp.ScanpathWarning, match="Scoring the test split"):
        assert names(split_for_scoring(study("train", "val", "TEST"))) == ["2", "0"]


@pytest.mark.parametrize("choose", [split_for_training, split_for_scoring])
def test_unknown_splits_are_not_guessed(choose):
    with pytest.raises(sp.InputError, match="'a', 'b'") as error:
        choose(study("a", "b"))
    assert error.value.option == "split"


@pytest.mark.parametrize(
    ("folds", "column"), [(sp.FoldsByImage(4), "stimulus"), (sp.FoldsByObserver(4), "subject")]
)
def test_each_scanpath_is_held_out_once_with_its_group(folds, column, squares):
    parts, labels = list(folds.split(squares)), squares.scanpaths[column]
    assert len(parts) == folds.get_n_splits() == 4
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(len(squares)))
    for train, test in parts:
        assert len(train) + len(test) == len(squares)
        assert not set(labels[train]) & set(labels[test])
    other = replace(folds, random_state=1).split(squares)
    assert [list(test) for _, test in other] != [list(test) for _, test in parts]


def test_copies_of_an_image_stay_together(squares):
    originals = [squares.stimuli[f"0{n}.png"] for n in range(4)]
    stimuli = *originals, *(replace(s, name=f"copy of {s.name}") for s in originals)
    data = sp.GazeData.concat(sp.GazeData.from_paths([[(1, 1)]], s) for s in stimuli)
    for _, test in sp.FoldsByImage(4).split(data):
        original, copy = data[test].stimuli
        assert copy == f"copy of {original}"
    with pytest.raises(sp.InputError, match="from 2 to 4, the number of different images"):
        list(sp.FoldsByImage(5).split(data))


def test_evaluate_trains_on_the_same_folds(squares):
    trained_on = []

    class Spy:
        def fit(self, data):
            trained_on.append(list(data.stimuli))

        def predict(self, image):
            return np.ones(image.shape[:2])

    data = squares.select(split="train", task="bars")
    sp.evaluate(Spy(), data, cv=3, n_samples=0, random_state=5)
    folds = sp.FoldsByImage(3, random_state=5).split(data)
    assert trained_on == [list(data[train].stimuli) for train, _ in folds]


@pytest.mark.parametrize("seed", range(5))
def test_each_task_is_spread_over_the_folds(seed):
    data = sp.datasets.simulated_groups((3, 6), n_stimuli=1)
    for _, test in sp.FoldsByObserver(3, random_state=seed).split(data):
        assert sorted(data[test].scanpaths["task"]) == ["a", "b", "b"]


@pytest.mark.parametrize("n_splits", [1, 7, 2.5])
def test_impossible_numbers_of_folds(n_splits, squares):
    with pytest.raises(sp.InputError, match="n_splits must be"):
        list(sp.FoldsByObserver(n_splits).split(squares))
