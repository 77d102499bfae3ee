import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from scanpath import InputError, ScanpathWarning, read
from scanpath._storage._files import atomic_path, safe_names
from scanpath._tables._write import write_csv
from scanpath.data._matching import match_names
from scanpath.io import write_study

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    (folder / "images").mkdir(parents=True)
    for name, size in {"a.png": (60, 30), "B.PNG": (20, 90), "spare.png": (9, 9)}.items():
        Image.new("RGB", size, "red").save(folder / "images" / name)
    (folder / "fixations.csv").write_text("stimulus,x,y\na.png,5,5\nb,6,6\nc,99.5,49\n")
    return folder


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), check_exact=True)
    assert found.stimuli == expected.stimuli
    assert found.summary() == expected.summary()


def test_assumptions_are_stated_once(study):
    with pytest.warns(ScanpathWarning) as caught:
        data = read(study)
    assert [str(warning.message)[:10] for warning in caught] == ["No size or", "No viewing"]
    assert {warning.filename for warning in caught} == {__file__}
    found = [(s.size, s.pixels_per_degree, s.size_assumed) for s in data.stimuli.values()]
    assert found == [((60, 30), 2, False), ((20, 90), 3, False), ((100, 50), 100 / 30, True)]
    assert data.reading.stimuli_without_fixations == ("spare.png",)
    with pytest.raises(InputError, match=r"'c' in .*images\. Pass images="):
        data.stimuli["c"].load_image()


def test_stimuli_sheet_and_settings(study):
    sheet = "Image;Width;Height;ppd;Split;kind\nA.png;60;30;2,5;train;face\nb;;;3;test;car\n"
    (study / "stimuli.csv").write_text(sheet + "c;200;100;4;;car\nspare;9;9;1;;\n", "utf-16")
    (study / "study.json").write_text('{"first_fixation": "imposed"}')
    data = read(study)
    assert [s.pixels_per_degree for s in data.stimuli.values()] == [2.5, 3, 4]
    assert data.select(split="test").stimuli["b"].size == (20, 90)
    assert list(data.select(kind="car").stimuli) == ["b", "c"]
    assert (data.first_fixation, data.summary()["n_stimuli_without_fixations"]) == ("imposed", 1)
    data = read(study, pixels_per_degree=9, first_fixation="free")
    assert (data.first_fixation, data.stimuli["c"].pixels_per_degree) == ("free", 9)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("stimuli.csv", "stimulus,width,height\nb,20.5,9\n", "line 2, column 'width'"),
        ("stimuli.csv", "stimulus,width\nb,20\n", "accompanied by a height"),
        ("stimuli.csv", "stimulus,ppd\nb,0\n", "above 0"),
        ("stimuli.csv", "stimulus,split\nb,train\nb,test\n", "line 3.*listed once"),
        ("study.json", "{", "not valid JSON"),
        ("study.json", '{"format_version": 2}', "Upgrade"),
        ("study.json", '{"first_fixation": 1}', "first_fixation must be"),
        ("images/a.png", "text", "damaged"),
    ],
)
def test_faulty_parts(study, name, content, message):
    (study / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(study)


def test_folder_without_fixations(study):
    with pytest.raises(InputError, match=r"must hold fixations\.csv"):
        read(study / "images")


def test_images_are_found_only_in_their_folder(study):
    Image.new("RGB", (9, 9)).save(study / "outside.png")
    frame = pd.DataFrame({"stimulus": ["../outside.png", study / "outside.png"], "x": 5, "y": 5})
    assert read(frame, images=study / "images").summary()["n_images_found"] == 0


@pytest.mark.parametrize(
    ("wanted", "available", "pairs"),
    [
        (["a"], ["sub/A.JPG"], {"a": "sub/A.JPG"}),
        (["C:\\exp\\a.jpg"], ["a.jpg"], {"C:\\exp\\a.jpg": "a.jpg"}),
        (["a"], ["a.jpg", "a.png"], {}),
        (["cats/1.jpg", "dogs/1.jpg"], ["1.jpg"], {}),
        (["cats/1.jpg"], ["dogs/1.jpg"], {}),
        (["a.jpg", "A.jpg"], ["a.jpg"], {"a.jpg": "a.jpg"}),
    ],
)
def test_names_match_only_when_unambiguous(wanted, available, pairs):
    assert match_names(wanted, available) == pairs


def test_round_trip_with_images(study, tmp_path, rng):
    pixels = rng.integers(256, size=(20, 30, 3), dtype=np.uint8)
    frame = pd.DataFrame({"stimulus": ["../a", "A", "a"], "x": 5, "y": 5})
    images = {"../a": pixels, "A": study / "images" / "a.png"}
    for i, data in enumerate([read(study), read(frame, images=images)]):
        write_study(data, tmp_path / str(i))
        assert_same(again := read(tmp_path / str(i)), data)
    np.testing.assert_array_equal(again.stimuli["../a"].load_image(), pixels)
    with pytest.raises(InputError, match="overwrite=True"):
        write_study(data, study)


NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=4).filter(
    str.strip
) | st.sampled_from(["007", "NA", "=1+1", "'=x", "-5", 'a,"b";\nc', "Zoë"])
POSITIONS = st.floats(2, 99)
ROWS = st.tuples(
    NAMES, NAMES, st.integers(0, 2), POSITIONS | st.none(), POSITIONS, st.floats(0, 1e4) | st.none()
)


@given(
    st.lists(st.tuples(ROWS, st.integers(1, 3)), max_size=8), st.sampled_from(["free", "imposed"])
)
def test_round_trip(rows, first_fixation):
    rows = [("a", "s", 0, 5, 5, 200), *(row for row, n in rows for _ in range(n))]
    frame = pd.DataFrame(rows, columns=["stimulus", "subject", "trial", "x", "y", "duration_ms"])
    frame = frame.assign(group="g" + frame.subject.str.strip(), pupil=np.arange(len(frame)) / 7)
    data = read(frame.sort_values(["stimulus", "subject"]), first_fixation=first_fixation)
    with tempfile.TemporaryDirectory() as folder:
        write_study(data, Path(folder, "study"))
        assert_same(read(Path(folder, "study")), data)


def test_formulas_stay_text(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "@b", "-5", None], "n": [-1.5, 2, 3, 4]})
    write_csv(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "'=a,n\n'=1+1,-1.5\n'@b,2.0\n-5,3.0\n,4.0\n"
    assert frame.iloc[0, 0] == "=1+1"


def test_atomic_path(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    mode = path.stat().st_mode

    def write(fail):
        with atomic_path(path) as temporary:
            temporary.write_text("new")
            if fail:
                raise KeyError

    with pytest.raises(KeyError):
        write(fail=True)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    write(fail=False)
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(pd.DataFrame(), path / "b.csv")


def test_safe_names():
    names = ["a", "A", "a-2", "../a", "", "..", "nul.txt"]
    assert safe_names(names) == ["a", "A-2", "a-2-2", "a-3", "unnamed", "unnamed-2", "_nul.txt"]


@pytest.mark.parametrize(
    ("name", "n_stimuli", "n_fixations"), [("osie", 600, 84_264), ("koehler", 800, 314_421)]
)
def test_real_studies(real_data, name, n_stimuli, n_fixations):
    data = read(real_data / name)
    assert (len(data.stimuli), len(data.sequences().points)) == (n_stimuli, n_fixations)
