import json

import numpy as np
import pandas as pd
import pytest
from exports import ASC, DATA_VIEWER, GAZEPOINT, PRO_LAB, PUPIL_CAMERA, SAMPLES, SMI_EVENTS
from PIL import Image

from scanpath import InputError, ScanpathWarning, read
from scanpath._tables import _delimited
from scanpath.io import write_study

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")

SCREEN = {"screen_size": (800, 400)}
# The options, then rows of stimulus, subject, x, y and duration_ms, with 0 for no duration.
EXPECTED = {
    "p1.asc": (
        {},
        [
            ["old barn.png", "p1", 200, 150, 302],
            ["old barn.png", "p1", 10, 20, 202],
            ["pier.png", "p1", 100, 50, 192],
            ["pier.png", "p1", 200, 60, 72],
        ],
    ),
    "report.xls": (
        {},
        [
            ["café.png", "007", 512.5, 384, 200],
            ["café.png", "007", 300, 200.25, 1310],
            ["park.png", "007", 400, 100, 150],
        ],
    ),
    "pro-lab.tsv": ({}, [["dog.jpg", "P1", 200, 150, 300], ["dog.jpg", "P1", 100, 50, 210]]),
    "fractions.tsv": ({}, [["dog.jpg", "fractions", 100, 150, 0]]),
    "studio-3.tsv": (
        {},
        [
            ["http://example.org/a", "P1", 10, 1900, 200],
            ["http://example.org/a", "P1", 20, 2900, 300],
        ],
    ),
    "studio-2.tsv": ({}, [["stimulus", "P7", 50, 60, 200], ["stimulus", "P7", 70, 80, 100]]),
    "events.txt": ({}, [["cat.jpg", "S2", 11.5, 21, 200.5], ["cat.jpg", "S2", 50, 60, 100]]),
    "smi-table.txt": ({}, [["cat.jpg", "P1", 11.5, 21, 200.5]]),
    "User 3_all_gaze.csv": (
        SCREEN,
        [["shelf", "User 3", 200, 200, 200], ["street", "User 3", 400, 300, 100]],
    ),
    "fixations_on_surface_Wall.csv": (
        SCREEN,
        [["Wall", "data", 200, 300, 200], ["Wall", "data", 400, 100, 300]],
    ),
    "cloud.csv": ({"image_size": (800, 400)}, [["stimulus", "r", 200, 300, 140]]),
    "reference.csv": ({}, [["stimulus", "r", 80, 60, 140]]),
    "emhmm.csv": ({}, [["stimulus", "1", 10, 20, 200], ["stimulus", "1", 30, 40, 100]]),
    "sub-01.tsv": ({}, [["stimulus", "sub-01", 10, 20, 250], ["stimulus", "sub-01", 30, 40, 12e3]]),
    "coco.json": (
        {},
        [
            ["1.jpg", "2", 840, 525, 250],
            ["1.jpg", "2", 10.5, 20, 100],
            ["1.jpg", "2", 1700, 30, 0],
            ["2.jpg", "2", 840, 525, 90],
        ],
    ),
    "015_2010_006088.jpg.txt": (
        {"image_size": (640, 384)},  # shown at twice its size, 128 pixels from the top
        [["2010_006088.jpg", "015", 320.5, 192.5, 4], ["2010_006088.jpg", "015", 64, 0, 2]],
    ),
}


@pytest.fixture
def save(tmp_path):
    def save(name, content=None, encoding="utf-8"):
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((SAMPLES[name] if content is None else content).encode(encoding))
        return path

    return save


def rows(data):
    frame = data.to_frame()[["stimulus", "subject", "x", "y", "duration_ms"]]
    return frame.fillna(0).to_numpy().tolist()


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "cp1252")]
)
@pytest.mark.parametrize("name", SAMPLES)
def test_each_format(save, name, line_end, encoding):
    options, expected = EXPECTED[name]
    path = save(name, SAMPLES[name].replace("\n", line_end), encoding)
    assert rows(read(path, **options)) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_converting_loses_nothing(save, tmp_path, name):
    data = read(save(name), **EXPECTED[name][0])
    write_study(data, tmp_path / "study")
    again = read(tmp_path / "study")
    pd.testing.assert_frame_equal(again.to_frame(), data.to_frame(), check_dtype=False)
    assert (again.stimuli, again.summary()) == (data.stimuli, data.summary())


@pytest.mark.parametrize("name", ["report.xls", "pro-lab.tsv", "studio-3.tsv"])
def test_exports_as_workbooks_frames_and_in_reverse(save, tmp_path, name):
    frame = pd.read_csv(save(name), sep="\t", dtype={0: str})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, startrow=2, index=False)
    frame[::-1].rename(columns=str.lower).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    for source in frame, tmp_path / "book.xlsx", tmp_path / "a.csv":
        assert rows(read(source)) == EXPECTED[name][1]


def test_asc_trials(save):
    data = read(save("p1.asc"))
    assert data.scanpaths[["task", "trial", "group"]].to_numpy().tolist() == [
        ["search", 1, "A"],
        ["memory", 2, "B"],
    ]
    barn = data.stimuli["old barn.png"]
    assert (barn.size, barn.pixels_per_degree) == ((400, 300), 40)
    assert data.stimuli["pier.png"].size == (1024, 768)
    assert data.reading.left_out == {
        "of the other eye": 1,
        "from calibration or with no stimulus shown": 1,
        "without a position": 1,
    }
    assert data.reading.rules == {"eye": "right", "at_onset": "keep"}
    # Only the fixation that spans an onset is imposed.
    assert data.first_fixation == "imposed"
    assert data.sequences().points.tolist() == [[10, 20], [100, 50], [200, 60]]
    assert data.to_frame().onset_ms.tolist() == [-200, 140, 10, 330]


@pytest.mark.parametrize(
    ("options", "durations", "first"),
    [
        ({"eye": "left"}, [298, 192, 72], "imposed"),
        ({"at_onset": "cut"}, [102, 202, 192, 72], "imposed"),
        ({"at_onset": "drop"}, [202, 192, 72], "free"),
        ({"min_duration_ms": 80}, [302, 202, 192], "imposed"),
        ({"first_fixation": "free"}, [302, 202, 192, 72], "free"),
    ],
)
def test_cleaning_rules(save, options, durations, first):
    data = read(save("p1.asc"), **options)
    assert (data.to_frame().duration_ms.tolist(), data.first_fixation) == (durations, first)
    assert options.items() <= (data.reading.rules | {"first_fixation": first}).items()


FIX = "EFIX R {0}10 {0}90 82 {1} 50 900\n"
ASC_FORMS = {
    "image-logged-after-the-trial": (
        f"START 100\n{FIX.format(1, 5)}END 200\nMSG 210 !V IMGLOAD FILL a.png\n"
        f"START 300\n{FIX.format(3, 6)}END 400\nMSG 410 !V IMGLOAD FILL b.png\n"
    ),
    "image-announced-before-the-trial": (
        f"MSG 90 !V IMGLOAD FILL a.png\nSTART 100\n{FIX.format(1, 5)}END 200\n"
        f"MSG 290 !V IMGLOAD FILL b.png\nSTART 300\n{FIX.format(3, 6)}END 400\n"
    ),
    "one-recording": (
        f"START 100\nMSG 101 TRIALID x\nMSG 102 !V TRIAL_VAR image a.png\n{FIX.format(1, 5)}"
        f"MSG 300 TRIALID y\n{FIX.format(3, 6)}MSG 399 !V TRIAL_VAR image b.png\n"
    ),
    "two-images-in-a-trial": (
        f"START 100\nMSG 100 !V IMGLOAD FILL a.png\n{FIX.format(1, 5)}MSG 200 !V CLEAR 0 0 0\n"
        f"{FIX.format(2, 9)}MSG 300 !V IMGLOAD TOP_LEFT b.png 4 0\n{FIX.format(3, 10)}"
    ),
}


@pytest.mark.parametrize("content", ASC_FORMS.values(), ids=ASC_FORMS)
def test_asc_message_orders(save, content):
    frame = read(save("a.asc", content)).to_frame()
    assert frame[["stimulus", "x"]].to_numpy().tolist() == [["a.png", 5], ["b.png", 6]]


@pytest.mark.parametrize(
    ("corners", "position", "options"),
    [
        ("0 0 1023 767", "412 284", {}),
        ("-512 -384 511 383", "-100 -100", {}),
        ("-512 384 512 -384", "-100 100", {}),
        ("-512 384 512 -384", "-100 100", {"origin": "center"}),
    ],
)
def test_asc_coordinates_that_do_not_start_at_the_top_left(save, corners, position, options):
    content = (
        f"MSG 1 DISPLAY_COORDS 0 0 1023 767\nMSG 2 GAZE_COORDS {corners}\nSTART 5 RIGHT\n"
        f"MSG 6 !V IMGLOAD CENTER a.png 512 384 400 300\nEFIX R 10 200 192 {position} 900\n"
    )
    frame = read(save("a.asc", content), **options).to_frame()
    assert frame[["x", "y"]].to_numpy().tolist() == [[100, 50]]


def test_asc_variables_listed_under_labels(save):
    content = "MSG 1 DISPLAY_COORDS 0 0 99 99\nMSG 2 TRIAL_VAR_LABELS task image\n" + "".join(
        f"MSG {t}0 TRIALID {t}\nMSG {t}1 !V TRIAL_VAR_DATA {values}\nSTART {t}2 RIGHT\n"
        f"EFIX R {t}3 {t}8 100 5 5 900\nEND {t}9\n"
        for t, values in [(1, "search a.png"), (2, 'memory "b c.png"')]
    )
    table = read(save("a.asc", content)).scanpaths[["task", "stimulus"]]
    assert table.to_numpy().tolist() == [["search", "a.png"], ["memory", "b c.png"]]
    with pytest.warns(ScanpathWarning, match="do not have one value for each"):
        read(save("a.asc", content.replace('"', "")))


def test_asc_screens_that_disagree(save):
    path = save("p1.asc", ASC.replace("MSG 990", "MSG 950 GAZE_COORDS 0 0 799 599\nMSG 990"))
    with pytest.raises(InputError, match=r"800x600 and DISPLAY_COORDS one of 1024x768.*placement="):
        read(path)


def test_an_image_of_another_size_than_it_was_shown(save):
    images = {"old barn.png": np.zeros((150, 200)), "pier.png": np.zeros((384, 512))}
    data = read(save("p1.asc"), images=images)
    assert data.to_frame().x.tolist() == [100, 5, 50, 100]
    assert data.stimuli["old barn.png"].pixels_per_degree == 20


def test_tobii_accounting(save, monkeypatch):
    monkeypatch.setattr(_delimited, "_CELLS_AT_A_TIME", 60)
    data = read(save("pro-lab.tsv"), at_onset="cut")
    frame = data.to_frame()
    assert frame[["duration_ms", "onset_ms"]].to_numpy().tolist() == [[200, 0], [210, 230]]
    assert (data.first_fixation, data.summary()["extra_columns"]) == (
        "imposed",
        ["Group"],
    )
    assert data.reading.columns["x"] == "Fixation point X"
    calibration = save("early.tsv", "".join(PRO_LAB.splitlines(True)[:3]))
    with pytest.raises(InputError, match=r"only from calibration.*keep_unshown"):
        read(calibration)
    assert read(calibration, keep_unshown=True).lengths.tolist() == [2]


def test_unnamed_stimuli_are_never_pooled(save):
    path = save("report.xls", DATA_VIEWER.replace(".png", ""))
    with pytest.warns(ScanpathWarning, match="candidates are: 'pic', 'set'"):
        assert list(read(path).stimuli) == ["007 trial 1", "007 trial 2"]
    assert list(read(path, columns={"stimulus": "set"}).stimuli) == ["a", "b"]


def test_a_second_header_of_descriptions(save):
    header, *body = DATA_VIEWER.splitlines(True)
    described = header + "\t".join(f"The {name}" for name in header.split()) + "\n"
    path = save("report.xls", described + "".join(body) + header)
    assert rows(read(path)) == EXPECTED["report.xls"][1]


FAULTS = {
    "no-positions": (DATA_VIEWER.replace("FIX_X", "FIX_A"), "CURRENT_FIX_X was not exported"),
    "camera": (PUPIL_CAMERA, "scene camera"),
    "core-camera": ("id,start_frame_index,norm_pos_x,norm_pos_y\n0,1,0.5,0.5\n", "scene camera"),
    "no-screen": (GAZEPOINT, "fractions of the screen.*screen_size="),
    "asc-cut": (ASC[: ASC.index("254.0") + 2], "line 10, column 'pupil'.*end of the line"),
    "asc-word": (ASC.replace("322.0", "abc"), "line 10, column 'x'.*'abc'"),
    "asc-empty": ("MSG 1 hello\n", "no EFIX lines"),
    "asc-href": (ASC + "EVENTS HREF LEFT\n", "head-referenced"),
    "edf": ("SR_RESEARCH_1000FILE\n", "edf2asc"),
    "tobii-word": (
        PRO_LAB.replace("\t300\t200\n", "\tx\t200\n"),
        "line 7, column 'Fixation point X'",
    ),
    "tobii-empty": (PRO_LAB.splitlines()[0], "no rows"),
    "tobii-cut": (PRO_LAB[:-5], "line 9, column 'Fixation point Y'"),
    "smi-cut": (SMI_EVENTS[:-6], "line 15, column 'Location Y'"),
    "coco": ('[{"X": [1, 2], "Y": [1]}]', "record 1: X and Y"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save("export", content))


def test_a_folder_or_pattern_is_one_study(save):
    folder = save("p1.asc").parent
    save("p2.asc", ASC)
    save("readme.txt", "Recorded in March.\n")
    (folder / "images").mkdir()
    Image.new("L", (400, 300)).save(folder / "images" / "old barn.png")
    with pytest.warns(ScanpathWarning, match="hold no fixations: 'readme.txt'"):
        data = read(folder)
    assert (data.subjects, data.summary()["n_images_found"]) == (["p1", "p2"], 1)
    assert rows(read(f"{folder}/*.asc")) == rows(data)
    save("p3.asc", "")
    with pytest.raises(InputError, match=r"p3\.asc is empty"):
        read(folder)
    save("p3.asc", DATA_VIEWER)
    with pytest.raises(InputError, match="one format"):
        read(folder)


def test_participants_in_subfolders_and_twice_written(save):
    for name in "ann/User 0_all_gaze", "ann/User 0_fixations", "bob/User 0_all_gaze":
        path = save(f"{name}.csv", GAZEPOINT)
    data = read(path.parent.parent, **SCREEN)
    assert (data.subjects, data.n_fixations) == (["ann", "bob"], 4)


def test_real_exports(real_data):
    folders = sorted((real_data / "exports").iterdir())
    assert len(folders) >= 19
    for folder in folders:
        expected = json.loads((folder / "expected.json").read_text())
        path, options = folder / expected["file"], {}
        if expected.get("should_fail") or "units-in-header" in folder.name:
            with pytest.raises(InputError, match=r"CURRENT_FIX_X and CURRENT_FIX_Y|calibration"):
                read(path)
            if expected.get("should_fail"):
                continue
            options = {"keep_unshown": True}
        scale = 1000 if "fraction" in expected["units"] else 1
        data = read(path, **options, screen_size=(scale, scale) if scale > 1 else None)
        frame = data.to_frame().sort_values(["subject", "trial"], key=_in_file_order, kind="stable")
        assert (len(data), len(frame)) == (expected["n_scanpaths"], expected["n_fixations"])
        for end, row in ("first", 0), ("last", -1):
            x, y, duration = (expected[end][name] for name in ("x", "y", "duration_ms"))
            found = frame[["x", "y", "duration_ms"]].iloc[row].fillna(0).tolist()
            assert found == pytest.approx([x * scale, y * scale, duration or 0]), folder.name
        if total := expected.get("sum_duration_ms"):
            assert frame.duration_ms.sum() == pytest.approx(total)


def _in_file_order(labels):
    return labels.astype(str).str.zfill(20)


def recording(number, before="", during=None, after=""):
    during = FIX.format(number, number) if during is None else during
    return f"{before}START {number}00\n{during}END {number}95\n{after}"


@pytest.mark.parametrize("opening", ["TRIAL_VAR session 1", "IMGLOAD FILL a.png"])
def test_an_early_message_does_not_shift_trial_variables(save, opening):
    content = f"MSG 1 !V {opening}\n" + "".join(
        recording(
            n,
            before=f"MSG {n}00 !V IMGLOAD FILL {n}.png\n" * ("IMG" in opening),
            after=f"MSG {n}96 !V TRIAL_VAR task t{n}\n",
        )
        for n in (1, 2, 3)
    )
    frame = read(save("a.asc", content)).to_frame()
    assert frame[["task", "x"]].to_numpy().tolist() == [["t1", 1], ["t2", 2], ["t3", 3]]


def test_a_recording_without_fixations_keeps_its_number(save):
    path = save("a.asc", recording(1) + recording(2, during="") + recording(3))
    design = pd.DataFrame({"trial": [1, 2, 3], "image": list("abc")})
    assert list(read(path, design=design).stimuli) == ["a", "c"]


def test_a_design_may_rename_stimuli_but_not_contradict_them(save):
    design = pd.DataFrame({"trial": [1, 2], "image": ["x", "y"]})
    assert list(read(save("report.xls"), design=design).stimuli) == ["x", "y"]
    with pytest.raises(InputError, match=r"stimulus 'park', but .*line 2 shows 'café.png'"):
        read(save("report.xls"), design=design.assign(image=["park", "café"]))
    path = save("a.asc", ASC_FORMS["two-images-in-a-trial"])
    with pytest.raises(InputError, match=r"shows 'a.png'. That trial shows several"):
        read(path, design=design.assign(image=["b.png", "c.png"]))


def test_what_a_folder_pools_or_passes_over_is_said(save):
    folder = save("p1.asc").parent
    save("p2.asc", ASC.replace("pics/", "blurred/"))
    save("late/p3.asc", ASC)
    with pytest.warns(ScanpathWarning) as caught:
        read(folder)
    said = " ".join(str(warning.message) for warning in caught)
    assert "not read: 'late/p3.asc'" in said
    assert "'blurred/old barn.png', 'pics/old barn.png'" in said


REPORT = pd.DataFrame({"CURRENT_FIX_X": [10, 20, 30], "CURRENT_FIX_Y": 5})


def test_added_columns_tell_subjects_and_trials_apart(save):
    data = read(REPORT.assign(Participant=["a", "a", "b"], trial=[1, 2, 1], image="a.png"))
    assert (data.subjects, len(data)) == (["a", "b"], 3)
    one = pd.read_csv(save("User 3_all_gaze.csv"))
    joined = pd.concat([one.assign(subject=name) for name in "ab"])
    assert read(joined, **SCREEN).n_fixations == 4
    with pytest.warns(ScanpathWarning, match="neither trials nor stimuli"):
        read(REPORT)


def test_a_report_of_both_eyes():
    data = read(REPORT.assign(TRIAL_INDEX=[1, 1, 2], EYE_USED=["LEFT", "RIGHT", "LEFT"]))
    assert data.to_frame().x.tolist() == [20, 30]


def test_an_interest_area_is_not_the_stimulus():
    labels = {"CURRENT_FIX_INTEREST_AREA_LABEL": ["cup.png", "pen.png", "pen.png"]}
    data = read(REPORT.assign(TRIAL_INDEX=[1, 1, 2], pic=["a.png", "a.png", "b.png"], **labels))
    assert list(data.stimuli) == ["a.png", "b.png"]


def test_an_smi_image_ends_with_other_media_or_its_trial(save):
    content = SMI_EVENTS + (
        "UserEvent,1,3,2000000,# Message: rest.rtf\n"
        "Fixation R,1,3,2010000,2110000,100000,1,1,-\n"
        "UserEvent,2,1,3000000,# Message: dog.jpg\n"
        "Fixation R,2,1,3010000,3110000,100000,2,2,-\n"
        "Fixation R,3,1,4010000,4110000,100000,3,3,-\n"
    )
    data = read(save("events.txt", content.replace(",", "\t")))
    assert data.to_frame().stimulus.tolist() == ["cat.jpg", "cat.jpg", "dog.jpg", "rest.rtf"]


def test_pro_lab_without_types_or_with_mouse_rows(save):
    frame = pd.read_csv(save("pro-lab.tsv"), sep="\t").assign(Sensor="Eye Tracker")
    mouse = frame[1:2].assign(Sensor="Mouse", **{"Recording timestamp": 250_000})
    untyped = frame.drop(columns="Eye movement type").replace({"Eye movement type index": {3: 4}})
    untyped.loc[4, "Eye movement type index"] = 4
    assert read(untyped).to_frame().onset_ms.tolist() == [-100, 230]
    for source in pd.concat([frame, mouse]), frame.filter(regex="^(?!Eye movement)"):
        data = read(source)
        assert (rows(data), len(data)) == (EXPECTED["pro-lab.tsv"][1], 1)
        assert "without a position" not in data.reading.left_out


def test_glasses_need_mapped_fixations():
    frame = pd.DataFrame({"Eye movement type": ["Fixation"], "Gaze point 3D X": 1})
    for axis in "XY":
        frame[[f"Fixation point {axis}", f"Mapped fixation {axis} [shelf]"]] = 900, 20
    with pytest.raises(InputError, match=r"scene camera.*Mapped fixation"):
        read(frame)
    columns = {axis: f"Mapped fixation {axis} [shelf]" for axis in "xy"}
    assert read(frame, columns=columns).to_frame().x.tolist() == [20]


def test_studio_event_rows_may_be_short(save):
    content = (
        "Timestamp,FixationIndex,Event,Descriptor,StimuliName,MappedFixationPointX,"
        "MappedFixationPointY\n1,,ImageStart,a.jpg\n2,1,,,a.jpg,5,6\n3,,KeyPress,Space\n"
        "4,1,,,a.jpg,5,6\n"
    )
    assert rows(read(save("all.csv", content))) == [["a.jpg", "all", 5, 6, 0]]


def test_our_own_decimal_points_are_not_doubted(tmp_path):
    write_study(read(pd.DataFrame({"x": [1.234, 500, 600], "y": 5})), tmp_path / "study")
    assert read(tmp_path / "study").to_frame().x.tolist() == [1.234, 500, 600]
