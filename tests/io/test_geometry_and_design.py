import numpy as np
import openpyxl
import pandas as pd
import pytest
from exports import DATA_VIEWER
from hypothesis import given, strategies as st

from scanpath import InputError, ScanpathWarning, read

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")


def points(x, y, **options):
    data = read(pd.DataFrame({"x": x, "y": y}), **{"image_size": (400, 200)} | options)
    return data.paths()[0].tolist()


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        (300, 350, {"screen_size": (800, 800)}),
        (200, 300, {"screen_size": (800, 800), "placement": "fit"}),
        (200, 200, {"screen_size": (800, 800), "placement": "fill"}),
        (110, 70, {"placement": (10, 20)}),
        (60, 45, {"placement": (10, 20, 200, 100)}),
        (0.25, 0.25, {"units": "fractions"}),
        (0.375, 0.4375, {"units": "fractions", "screen_size": (800, 800)}),
        (100, 150, {"origin": "bottom-left"}),
        (-100, 50, {"origin": "center"}),
        (-100, -50, {"origin": "center-y-down", "screen_size": (800, 800)}),
    ],
)
def test_each_frame_reaches_the_same_pixel(x, y, options):
    assert points([x], [y], **options) == [[100, 50]]


@given(st.tuples(*[st.integers(10, 3000)] * 4), st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_a_fitted_image_keeps_its_proportions(sizes, across, down):
    image, screen = np.reshape(sizes, (2, 2))
    shown = image * min(screen / image)
    x, y = (screen - shown) / 2 + shown * (across, down)
    found = points([x], [y], image_size=sizes[:2], screen_size=sizes[2:], placement="fit")
    np.testing.assert_allclose(found[0], image * (across, down), atol=1e-6)


def test_geometry_from_the_distance_counts_stimulus_pixels():
    options = {"screen_size": (1920, 1080), "screen_width_cm": 53, "distance_cm": 60}
    frame = pd.DataFrame({"x": [900], "y": [500]})
    data = read(frame, image_size=(960, 540), placement="fit", **options)
    assert data.stimuli["stimulus"].pixels_per_degree == pytest.approx(37.94 / 2, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"screen_size": (300, 300)}, "screen of 300x300.* is 400x200.*placement="),
        ({"screen_size": (1000, 1000)}, "image pixels already"),
        ({"placement": "fit"}, "screen_size="),
        ({"placement": "fit", "screen_size": (9, 9), "image_size": None}, "needs the size"),
        ({"placement": (1, 2, 3)}, "placement must be"),
        ({"units": "fractions", "image_size": None}, "size is not known"),
        ({"distance_cm": 60}, "together"),
        ({"distance_cm": 60, "screen_width_cm": 50}, "screen_size="),
        ({"at_onset": "cut"}, "when each image appeared"),
        ({"min_duration_ms": 50}, "needs durations"),
        ({"eye": "both"}, "eye must be"),
    ],
)
def test_what_cannot_be_told_is_asked_for(options, message):
    with pytest.raises(InputError, match=message):
        points(range(50, 70), range(50, 70), **options)


def test_screen_positions_beyond_smaller_images_are_refused():
    frame = pd.DataFrame({"start_x": np.linspace(112, 911, 40), "start_y": 300, "duration": 0.2})
    with pytest.raises(InputError, match=r"lie beyond their images.*screen_size="):
        read(frame, image_size=(800, 600))
    assert read(frame, image_size=(800, 600), screen_size=(1024, 768)).n_off_image == 0


@pytest.fixture
def report(tmp_path):
    (tmp_path / "report.txt").write_text(DATA_VIEWER.replace(".png", ""), encoding="utf-8")
    return tmp_path / "report.txt"


def test_design_by_trial_and_by_subject(report, tmp_path):
    (tmp_path / "design.csv").write_text("Participant;Trial;Image;Task\n7;2;b;find\n7;1;a;look\n")
    labels = read(report, design=tmp_path / "design.csv").scanpaths
    assert labels[["stimulus", "task"]].to_numpy().tolist() == [["a", "look"], ["b", "find"]]
    groups = pd.DataFrame({"subject": ["008", "007"], "group": ["young", "old"]})
    assert len(read(report, design=groups).select(group="old")) == 2


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"trial": [1], "image": ["a"]}, r"no row for trial '2', of .*line 5"),
        ({"trial": [1, 1, 2], "image": list("abc")}, "listed once for each trial"),
        ({"group": ["old"]}, "must have a column that the fixations have too"),
    ],
)
def test_design_faults(report, design, message):
    with pytest.raises(InputError, match=message):
        read(report, design=pd.DataFrame(design))


def test_rows_follow_their_time():
    frame = pd.DataFrame({"Start (s)": [0.5, 0, 0.25], "x": [3, 1, 2], "y": 5, "duration": 200})
    assert read(frame).to_frame().x.tolist() == [1, 2, 3]
    twice = pd.concat([frame, frame.assign(**{"Start (s)": [0.51, 0.02, 0.27]})])
    with pytest.raises(InputError, match=r"overlaps in time.*trial column"):
        read(twice)


def test_a_table_of_both_eyes_and_all_events():
    kinds = ["Fixation", "Fixation", "Saccade"]
    frame = pd.DataFrame({"Eye": list("LRR"), "Event type": kinds, "x": [1, 2, 3], "y": 5})
    assert read(frame).to_frame().x.tolist() == [2]
    assert read(frame, eye="left").to_frame().x.tolist() == [1]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_workbooks(tmp_path):
    path, header = tmp_path / "book.xlsx", ["subject", "x", "y"]
    workbook(path, ann=[["x", "y"], [1, 2]], bob=[["Title"], [], ["y", "x"], [3, 4]])
    with pytest.warns(ScanpathWarning, match="is taken for a subject.*'ann', 'bob'"):
        frame = read(path).to_frame()
    assert frame[["subject", "x"]].to_numpy().tolist() == [["ann", 1], ["bob", 4]]
    book = workbook(
        path, raw=[header, ["007", 1, 2], [None, 3, 4]], clean=[header, ["007", 5, "?"]]
    )
    book["raw"].merge_cells("A2:A3")
    book.save(path)
    with pytest.raises(InputError, match=r"'raw' and 'clean' both hold.*sheet="):
        read(path)
    assert read(path, sheet="raw").to_frame().subject.tolist() == ["007", "007"]
    with pytest.raises(InputError, match="sheet 'clean', row 2, column 'y'"):
        read(path, sheet="clean")
    book["raw"]["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        read(path)
