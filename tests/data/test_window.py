"""Cutting scanpaths by time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from scanpath import GazeData, InputError, ScanpathWarning, read
from scanpath.io import write_study

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")


def study(first_fixation="free", **columns):
    """Subject a has four fixations with a saccade and a blink, and subject b has one."""
    table = pd.DataFrame(
        [
            ("a", "fixation", 10, -100, 300),
            ("a", "saccade", None, 200, 50),
            ("a", "fixation", 20, 250, 250),
            ("a", "blink", None, 500, 100),
            ("a", "fixation", 30, 600, 200),
            ("a", "fixation", 40, 900, 200),
            ("b", "fixation", 50, 0, 200),
        ],
        columns=["subject", "event", "x", "onset_ms", "duration_ms"],
    )
    table = table.assign(y=5, **columns).dropna(axis=1, how="all")
    return read(table, image_size=(100, 10), first_fixation=first_fixation)


def times(frame):
    return frame[["onset_ms", "duration_ms"]].to_numpy().tolist()


def test_fixations_and_events_are_clipped():
    part = study().window(0, 550)
    assert times(part.to_frame()) == [[0, 200], [250, 250], [0, 200]]
    assert times(part.events) == [[200, 50], [500, 50]]
    assert part.reading.left_out == {"outside the window": 2}
    assert part.sequences().origins.tolist() == [[50, 5], [50, 5]]  # the centre


@given(st.integers(-200, 1000), st.integers(150, 1000))
def test_against_counting_milliseconds(start, length):
    data = study()
    inside = set(range(start, start + length))
    rows = data.to_frame().astype({"onset_ms": int, "duration_ms": int})
    shared = [len(inside & set(range(t, t + d))) for t, d in times(rows)]
    if any(shared):
        part = data.window(start, start + length)
        assert part.to_frame().duration_ms.tolist() == [n for n in shared if n]
        assert not part.count_lost().any()


def test_a_late_window_invents_no_saccade_and_loses_nothing(tmp_path):
    with pytest.warns(ScanpathWarning, match="1 scanpaths with no fixation from 300 to inf"):
        part = study("imposed").window(300, np.inf)
    write_study(part, tmp_path)
    for data in part, read(tmp_path):
        runs = data.sequences()
        assert runs.points[:, 0].tolist() == [20, 30, 40]  # none of them was imposed
        assert np.isnan(runs.origins).all()
        assert (data.count_lost().tolist(), data.reading.n_outside_window) == ([0], 1)


def test_an_imposed_fixation_stays_the_origin():
    runs = study("imposed").window(100, 700).sequences()
    assert (runs.points[:, 0].tolist(), runs.origins.tolist()) == ([20, 30], [[10, 5]])


def test_only_losses_in_the_window_count():
    x = [1, None, 3, 4, None, 6, None]
    data = read(pd.DataFrame({"x": x, "y": 5, "onset_ms": np.arange(7) * 300, "duration": 250}))
    found = [data.window(*span).count_lost()[0] for span in [(0, 9000), (650, 1600), (650, 1000)]]
    assert found == [3, 1, 0]


def test_summed_durations():
    with pytest.warns(ScanpathWarning, match="summed durations"):
        part = study(onset_ms=None).select(subject="a").window(0, 600)
    assert times(part.to_frame()) == [[0, 300], [300, 250], [550, 50]]
    with pytest.raises(InputError, match="have neither"):
        study(onset_ms=None, duration_ms=None).window(0, 600)


@pytest.mark.parametrize("span", [(5, 5), (9, 1), (np.nan, 1), ("0", "1"), (5000, 6000)])
def test_useless_windows(span):
    with pytest.raises(InputError, match="window"):
        study().window(*span)


def test_events_follow_their_scanpaths():
    data = study()
    assert data.events.event.tolist() == ["saccade", "blink"]
    none = data.select(subject="b").events
    assert (len(none), list(none)) == (0, list(data.events))
    joined = GazeData.concat([data.take([1, 0]), data])
    assert (
        joined.events[["subject", "trial"]].to_numpy().tolist() == [["a", 0]] * 2 + [["a", 1]] * 2
    )
    pd.testing.assert_frame_equal(read(data, min_duration_ms=220).events, data.events)
