import numpy as np
import pandas as pd
import pytest

from scanpath import InputError, ScanpathWarning, read
from scanpath._tables import _delimited
from scanpath.io.steps import _order

CLEAN = """stimulus,subject,task,index,x,y,duration_ms
café,007,look,0,10.5,20.25,200
café,007,look,1,30.5,40,1250
café,NA,look,0,50,60.5,300
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **{"image_size": (800, 600), "pixels_per_degree": 24} | options)

    return load


FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "dots-for-thousands": SEMICOLONS.replace("1250", "1.250"),
    "commas-for-thousands": CLEAN.replace("1250", '"1,250"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "padding": CLEAN.replace(",", " , "),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "cr": CLEAN.replace("\n", "\r"),
    "no-last-line-end": CLEAN.rstrip(),
    "empty-rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "trailing-delimiters": HEADER + BODY.replace("\n", ",\n"),
    "title": "Study 2; x and y of each subject\n\n" + CLEAN,
    "synonyms": "Image,Participant ID,TASK,Fixation Index,X [px],Y [px],Duration (ms)\n" + BODY,
    "row-numbers": "".join(f"{i or ''},{row}" for i, row in enumerate([HEADER, *ROWS])),
    "units-row": HEADER + ",,,,,,ms\n" + BODY,
    "units-row-with-dashes": HEADER + ",,,-,-,-,ms\n" + BODY,
    "dashes-for-units": HEADER + ",,,-,-,-,-\n" + BODY,
    "unit-below-the-header": HEADER.replace("_ms", "")
    + ",,,,px,px,us\n"
    + BODY.replace("0\n", "0000\n"),
    "joined-with-spaces": (HEADER + ROWS[0] + HEADER + "".join(ROWS[1:])).replace(",", ", "),
    "joined-with-boms": "".join(f"\N{BOM}{HEADER}{row}" for row in ROWS),
    "late-trailing-delimiter": HEADER + "\n" * 150 + BODY.replace("300\n", "300,\n"),
    "trailing-delimiter-in-the-header": HEADER.replace("\n", ",\n") + BODY.rstrip(),
    "space-before-quotes": CLEAN.replace(",look", ', "look"'),
    "out-of-order": HEADER + "".join(ROWS[::-1]),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_files_as_people_save_them(load, content):
    assert load(content).to_frame().drop(columns="onset_ms").to_numpy().tolist() == [
        ["café", "007", "look", 0, 0, 10.5, 20.25, 200],
        ["café", "007", "look", 0, 1, 30.5, 40, 1250],
        ["café", "NA", "look", 0, 0, 50, 60.5, 300],
    ]


FAULTS = {
    "empty": ("", "is empty"),
    "no-rows": (HEADER, "no rows"),
    "binary": (b"PK\3\4\0\0\x81\x8d\xff", "not text"),
    "no-y": ("x,z\n1,2\n", "no column 'y'; its columns are 'x', 'z'"),
    "two-x": ("fix_x,gaze_x,y\n1,2,3\n", "several columns.*'fix_x', 'gaze_x'"),
    "word": (CLEAN.replace("30.5", "left"), r"table\.csv, line 3, column 'x'.*'left'"),
    "line-count": ('Title\n\nsubject,x,y\n"a\nb",5,5\n\nc,5,?\n', "line 7, column 'y'"),
    "infinite": (CLEAN.replace("60.5", "inf"), "line 4, column 'y'.*finite"),
    "truncated": (CLEAN[:-10], "line 4, column 'y': the row ends"),
    "cut-before-extra": ("x,y,note\n5,50,a\n6,60\n7,7", "line 4, column 'note'"),
    "long-row": (CLEAN.replace("30.5", "30,5"), "line 3: the row has 8 cells"),
    "late-long-row": ("x,y\n" + "5,5\n" * 200 + "5,5,5\n", "line 202: the row has 3 cells"),
    "open-quote": (CLEAN.replace("NA", '"NA'), "line 4"),
    "unclear-comma": ("x\ty\n1,234\t5\n", "line 2, column 'x'.*decimal or thousands"),
    "unclear-point": ("x,y\n500,5\n1.301,5\n", "line 3, column 'x'.*may mark thousands"),
    "blank-subject": (CLEAN.replace("NA", ""), "line 4, column 'subject'"),
    "half-index": ("index,x,y\n0.5,5,5\n", "column 'index'.*whole number"),
    "negative-duration": (CLEAN.replace("300", "-300"), "line 4, column 'duration_ms'"),
    "unclear-unit": ("x,y,duration\n5,5,250000\n", "state the unit"),
    "copied-row": (CLEAN + ROWS[1], "line 5: index 1 .* duplicate of .*line 3"),
    "interleaved": ("index,x,y\n0,5,5\n0,6,6\n1,7,7\n1,8,8\n", "trial column"),
    "repeat-in-trial": ("trial,index,x,y\n1,0,5,5\n1,1,6,6\n1,0,7,7\n", "duplicate"),
    "no-positions": ("subject,x,y\na,,\n", "both an x and a y"),
    "fractions": ("x,y\n0.2,0.4\n0.7,0.5\n", "fractions"),
    "off-image": ("x,y\n" + "900,700\n" * 9 + "5,5\n", "9 of 10 fixations are off"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image_size": 800}, "image_size must be"),
        ({"image_size": (800, 0)}, "image_size must be"),
        ({"pixels_per_degree": -1}, "pixels_per_degree must be"),
        ({"first_fixation": "first"}, "first_fixation must be"),
        ({"encoding": "klingon"}, "encoding must be"),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"columns": {"pid": "subject"}}, "our names"),
        ({"columns": {"subject": "pid"}}, "no column 'pid'"),
        ({"images": "absent"}, "images= must be"),
    ],
)
def test_bad_options(load, options, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN, **options)


@pytest.mark.parametrize("source", [None, [], {"x": [1]}, "absent.csv"])
def test_bad_source(source):
    with pytest.raises(InputError, match=r"source must|does not exist"):
        read(source)


def test_limits(load, monkeypatch):
    monkeypatch.setattr(_order, "MAX_SCANPATH", 1)
    with pytest.raises(InputError, match="at most 1 fixations; got 2"):
        load(CLEAN)
    monkeypatch.setattr(_delimited, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="at most 10 bytes"):
        load(CLEAN)


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-8-sig", "utf-16"])
def test_named_encoding(load, encoding):
    assert load("subject,x,y\nЮля,5,5\n".encode(encoding), encoding=encoding).subjects == ["Юля"]


def test_columns_and_extras(load):
    text = "who,gx,x,y,code,age\na,5,1,6,007,30\nb,7,2,8,010,41\n"
    frame = load(text, columns={"subject": "Who", "x": "gx"}).to_frame()
    expected = [["a", 5, 1, "007", 30], ["b", 7, 2, "010", 41]]
    assert frame[["subject", "x", "x_", "code", "age"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("header", "value", "columns"),
    [
        ("duration", 1001, None),
        ("duration_s", 1.001, None),
        ("Fixation duration [µs]", 1001000, None),
        ("len", 1.001, {"duration_s": "len"}),
        ("len (sec)", 1.001, {"duration_ms": "len (sec)"}),
    ],
)
def test_duration_units(load, header, value, columns):
    assert load(f"x,y,{header}\n5,5,{value}\n", columns=columns).to_frame().duration_ms[0] == 1001


def test_unlabelled_seconds(load):
    with pytest.warns(ScanpathWarning, match="read as seconds"):
        assert load("x,y,duration\n5,5,0.25\n").to_frame().duration_ms[0] == 250


def test_repeated_viewings(load):
    restarted = load("index,x,y\n1,5,5\n2,6,6\n1,7,7\n1,8,8\n2,9,9\n")
    assert restarted.to_frame().trial.tolist() == [0, 0, 1, 2, 2]
    named = load("trial,x,y\n10.0,5,5\n2.0,6,6\n10.0,7,7\n")
    assert named.to_frame()[["trial", "x"]].to_numpy().tolist() == [[2, 6], [10, 5], [10, 7]]
    with pytest.warns(ScanpathWarning, match="add a trial column"):
        assert len(load("stimulus,x,y\na,5,5\nb,6,6\na,7,7\n")) == 2


@pytest.mark.parametrize(
    ("index", "lengths"), [([0, 1, 3, 4], [2, 2]), ([10, 20, 30, 40], [4]), ([5, 6, 7, 8], [4])]
)
def test_skipped_index_is_a_gap_if_the_index_counts(load, index, lengths):
    runs = load("index,x,y\n" + "".join(f"{i},5,5\n" for i in index)).sequences()
    assert runs.lengths.tolist() == lengths
    assert runs.origins[0].tolist() == [400, 300]


def test_rows_without_a_position(load):
    with pytest.warns(ScanpathWarning, match="2 without a position"):
        data = load("subject,x,y\na,5,5\na,NA,6\na,7,7\nb,.,.\n")
    assert data.to_frame().after_gap.tolist() == [False, True]
    assert data.summary()["n_rows_without_position"] == 2


@pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")
def test_dataframe_is_left_alone_and_not_shared():
    frame = pd.DataFrame({"subject": [7.0, 7.0], "x": [5.0, 6.0], "y": ["5", "6,5"], "p": [1, 2]})
    data = read(frame.set_index("subject"))
    shared = read(frame)
    frame.loc[0, ["x", "p"]] = [99, 99]
    assert data.subjects == ["7"]
    assert shared.to_frame()[["x", "y", "p"]].to_numpy().tolist() == [[5, 5, 1], [6, 6.5, 2]]
    assert read(data) is data
    assert read(data, pixels_per_degree=3).stimuli["stimulus"].pixels_per_degree == 3
    with pytest.raises(InputError, match="row 1, column 'x'"):
        read(frame.assign(x=[1, np.inf]))


@pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")
def test_several_files(tmp_path):
    (tmp_path / "ann.csv").write_text("x,y\n5,5\n6,6\n")
    (tmp_path / "bob.tsv").write_text("y\tx\n7\t8\n")
    frame = read(tmp_path.glob("*")).to_frame()
    assert frame[["subject", "x"]].to_numpy().tolist() == [["ann", 5], ["ann", 6], ["bob", 8]]
    (tmp_path / "cy.csv").write_text("stimulus,x,y\na,7,8\n")
    with pytest.raises(InputError, match=r"cy\.csv has 'stimulus'"):
        read(tmp_path.glob("*"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Müller", "Zoë", "ÅÄÖ", "€5 – 10°", "Ñ"])
def test_accents(load, name, encoding):
    assert load(f"subject,x,y\n{name},5,5\n".encode(encoding)).subjects == [name]


def test_identifiers_that_all_look_like_numbers(load):
    assert load("subject,x,y\n007,5,5\n7,6,6\n1.10,7,7\n").subjects == ["007", "1.10", "7"]


def test_names_that_look_alike(load):
    assert len(load("subject,x,y\nZo\u00eb A,5,5\nZoe\u0308\u00a0A ,6,6\n")) == 1
    with pytest.warns(ScanpathWarning, match="only in letter case"):
        data = load("subject,x,y,Group\ns1,5,5,a\nS1,6,6,b\n")
    assert data.select(group="b").subjects == ["S1"]


def test_degrees_in_a_row_of_units_are_not_taken_for_pixels(load):
    with pytest.raises(InputError, match=r"no column 'x'.*'x \[deg\]'"):
        load("x,y\ndeg,deg\n3.5,4\n")


def test_an_overlong_row_where_pandas_starts_a_block(load):
    rows = [f"s{i // 10},a,1,2,300\n" for i in range(140_000)]
    rows[2**17] = "s0,a,1,5,2,300\n"
    with pytest.raises(InputError, match="line 131074: the row has 6 cells"):
        load("subject,stimulus,x,y,duration_ms\n" + "".join(rows))
