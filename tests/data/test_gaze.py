import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from scanpath import GazeData, InputError, Stimulus, read

STIMULUS = Stimulus("a", 100, 80, 4)


@pytest.fixture
def data():
    rows = [
        ("a", 7, "look", "young", 10, 11, 3.5),
        ("a", 7, "look", "young", 12, 13, 3.6),
        ("a", 10, "find", "old", 20, 21, 3.7),
        ("b", 7, "look", "young", 30, 31, 3.8),
        ("b", 7, "look", "young", 100, 33, 3.9),
    ]
    frame = pd.DataFrame(rows, columns=["stimulus", "subject", "task", "group", "x", "y", "pupil"])
    return read(frame, image_size=(100, 80), pixels_per_degree=4)


def test_views(data):
    assert (len(data), data.n_fixations, data.n_off_image) == (3, 5, 1)
    assert (data.subjects, data.tasks) == (["10", "7"], ["find", "look"])
    assert list(data.scanpaths) == ["stimulus", "subject", "task", "trial", "group"]
    assert list(data.to_frame())[4:] == [
        "index",
        "x",
        "y",
        "duration_ms",
        "onset_ms",
        "group",
        "pupil",
    ]
    assert data.paths()[2].tolist() == [[30, 31], [100, 33]]
    assert data.paths(durations=True)[1].shape == (1, 3)
    assert "scanpaths=3" in repr(data)
    summary = json.loads(json.dumps(data.summary()))
    assert (summary["tasks"], summary["n_images_missing"]) == ({"find": 1, "look": 2}, 2)


def test_views_cannot_change_the_data(data):
    before = data.to_frame()
    data.paths()[0][:] = 0
    data.sequences().points[:] = 0
    frame = data.to_frame()
    frame.loc[0, "x"] = 0
    pd.testing.assert_frame_equal(data.to_frame(), before)


def test_select_take_and_groupby(data):
    assert len(data.select(subject=7)) == len(data.select(group=["young"], task=None)) == 2
    assert list(data.select(subject="7", stimulus="b").stimuli) == ["b"]
    assert data.take([-1, 0]).to_frame().x.tolist() == [30, 100, 10, 12]
    assert data.take([False, True, False]).subjects == ["10"]
    groups = [(key, part.n_fixations) for key, part in data.groupby("stimulus", "task")]
    assert groups == [(("a", "find"), 1), (("a", "look"), 2), (("b", "look"), 2)]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"task": "read"}, "'find', 'look'; got 'read'"),
        ({"task": []}, "an empty list"),
        ({"stimulus": "b", "task": "find"}, "No scanpath matches.*have task 'look'"),
        ({"pupil": 3.5}, "constant within each.*'group'"),
        ({"split": "train"}, "no splits"),
    ],
)
def test_bad_selection(data, conditions, message):
    with pytest.raises(InputError, match=message):
        data.select(**conditions)


@pytest.mark.parametrize("indices", [[], [3], [0.5], [True]])
def test_bad_indices(data, indices):
    with pytest.raises(InputError, match="indices must"):
        data.take(indices)


def test_pickle_and_concat(data):
    parts = [pickle.loads(pickle.dumps(part)) for _, part in data.groupby("stimulus")]
    pd.testing.assert_frame_equal(GazeData.concat(parts).to_frame(), data.to_frame())
    assert GazeData.concat([data, data]).scanpaths.trial.tolist() == [0, 0, 0, 1, 1, 1]
    with pytest.raises(InputError, match="agree on each stimulus"):
        GazeData.concat([data, GazeData.from_paths([[[1, 2]]], Stimulus("a", 9, 9, 1))])


def test_from_paths():
    data = GazeData.from_paths([[[1, 2, 90]], [[3, 4], [5, 6]]], STIMULUS, subjects="ss", task="t")
    assert data.scanpaths.to_numpy().tolist() == [["a", "s", "t", 0], ["a", "s", "t", 1]]
    np.testing.assert_array_equal(data.to_frame().duration_ms, [90, np.nan, np.nan])
    for paths in [], [np.zeros((0, 2))], [[[1, np.nan]]], [[1, 2]]:
        with pytest.raises(InputError, match="paths"):
            GazeData.from_paths(paths, STIMULUS)


@given(
    st.lists(st.lists(st.sampled_from(["on", "off", "blank"]), min_size=1), max_size=5),
    st.sampled_from(["free", "imposed"]),
)
@pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")
def test_sequences_match_a_walk_along_each_path(paths, first_fixation):
    paths = [["on"] * (1 + sum(map(len, paths))), *paths]  # keeps most fixations on the image
    rows, runs = [], []
    for subject, kinds in enumerate(paths):
        previous, run = (500, 40), None
        for i, kind in enumerate(kinds):
            point = {"on": len(rows), "off": 1000, "blank": np.nan}[kind], 7
            rows.append((subject, *point))
            if kind != "on":
                previous, run = (np.nan, np.nan), None
            elif i == 0 and first_fixation == "imposed":
                previous = point
            elif run is None:
                runs.append((str(subject), previous, run := [point]))
            else:
                run.append(point)
    frame = pd.DataFrame(rows, columns=["subject", "x", "y"])
    options = {"image_size": (1000, 80), "first_fixation": first_fixation}
    data = read(frame, **options)

    for found in data.sequences(), read(data.to_frame(), **options).sequences():
        assert data.scanpaths.subject[found.scanpath].tolist() == [run[0] for run in runs]
        np.testing.assert_array_equal(found.origins, np.reshape([run[1] for run in runs], (-1, 2)))
        assert found.lengths.tolist() == [len(run[2]) for run in runs]
        assert found.points.tolist() == [list(point) for run in runs for point in run[2]]
        np.testing.assert_array_equal(data.to_frame()[["x", "y"]].iloc[found.rows], found.points)
        assert found.n_off_image == (frame.x == 1000).sum()
