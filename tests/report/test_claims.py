"""What a report says, and what it gives away."""

import html
import re
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scanpath as sp
from scanpath.cli import main
from scanpath.datasets import simulated_groups

NAMES = ["Anna Berg", "bo", "carla_m", "dmitri", "Eun-ji", "femi", "gus", "hana"]


def read(frame):
    return sp.read(frame, image_size=(800, 600), pixels_per_degree=24)


def text_of(analysis):
    page = re.sub(r"<(script|style).*?</\1>", "", sp.report.to_html(analysis), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<.*?>", "", page)).split())


def test_a_number_is_one_place_in_every_group():
    frame = simulated_groups((8, 8), n_stimuli=2, within=True, reorder=1).to_frame()
    frame["group"] = frame["subject"].str[-1].astype(int) % 2
    for by in "task", "group":
        analysis = sp.analyze(read(frame), by)
        tables = analysis.tables()
        places = pd.concat([tables["aois"], tables["shared_aois"]]).groupby(["stimulus", "aoi"])
        assert (places[["x", "y"]].nunique() == 1).all(axis=None)
        counted = tables["aoi_table"].groupby(["stimulus", by, "aoi"])["count"].sum()
        assert_allclose(counted, tables["aois"]["n_fixations"], rtol=0.2, atol=3)
    # The arrows are each group's own: one tours clockwise, and the other the other way.
    own = sp.discover_aois(read(frame), by=(), n_aois=5).per_group(read(frame), "task")
    a, b = (own["1", task].transmat_ for task in "ab")
    assert_array_equal(a.argmax(axis=1)[b.argmax(axis=1)], np.arange(5))


def test_claims_have_their_baselines_and_methods_say_what_ran(rng):
    places = np.mgrid[60:800:140, 100:600:200].reshape(2, -1).T
    paths = rng.normal(places[rng.integers(18, size=(10, 40))], 8)
    analysis = sp.analyze(sp.GazeData.from_paths(paths, sp.Stimulus("a", 800, 600, 10)))
    text = text_of(analysis)
    floor = analysis.agreement.table.query("condition == 'random' and metric == 'aoip'")["value"]
    assert f"against {floor.item():.1%} for random points" in text
    assert "stopped at its limit of 10" in text
    for absent in "another image", "halvings", "relabellings", "decoded":
        assert absent not in text.lower()

    text = text_of(sp.analyze(simulated_groups((5, 5), n_stimuli=3), metrics=["scanmatch"]))
    for present in (
        "another image",
        "None of the 3 images reached",
        "252 relabellings",
        "ScanMatch used",
    ):
        assert present in text
    for absent in "exp(", "Holm", "flipped":
        assert absent not in text


def test_verdicts_and_aois_do_not_follow_the_seed():
    data = simulated_groups((6, 6), n_stimuli=4, shift=0.3)
    first, second = (sp.analyze(data, random_state=seed) for seed in (0, 5))
    for name in "aoi_table", "comparison", "decoding":
        pd.testing.assert_frame_equal(first.tables()[name], second.tables()[name])
    assert first.clustering.p_value == second.clustering.p_value


def test_drawn_aois_that_differ_by_task_are_counted_but_not_compared():
    left, right = sp.aoi.Rectangle(0, 0, 400, 600), sp.aoi.Rectangle(400, 0, 800, 600)
    regions = sp.aoi.Regions({"goal": left}, {"task": "a"}) | sp.aoi.Regions(
        {"goal": right}, {"task": "b"}
    )
    data = simulated_groups((4, 4), n_stimuli=1)
    with pytest.warns(sp.ScanpathWarning, match="AOIT and AOIS are not compared"):
        analysis = sp.analyze(data, aois=regions)
    assert analysis.comparison["metric"].tolist() == ["spatial", "saccades"]
    frame = data.to_frame()
    assert analysis.aoi_table["count"].sum() == ((frame["x"] < 400) == (frame["task"] == "a")).sum()
    assert sp.report.to_html(analysis).count('"regions":[["goal",') == 2


def test_overlapping_analyses_keep_their_own_notes_and_silence_nothing():
    frame = simulated_groups((4, 4), n_stimuli=1).to_frame()
    studies = [
        read(frame.assign(group=frame["task"].mask(frame["subject"] <= f"simulated-{n}")))
        for n in (1, 2)
    ]
    begun, first_done, notes = threading.Barrier(2), threading.Event(), {}

    def run(number):
        waited = []

        def overlap(*_):
            if not waited:
                waited.append(begun.wait(60))
                assert not number or first_done.wait(60)

        notes[number] = sp.analyze(studies[number], "group", n_jobs=1, progress=overlap).notes
        first_done.set()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        threads = [threading.Thread(target=run, args=(number,)) for number in (0, 1)]
        for step in threading.Thread.start, threading.Thread.join:
            list(map(step, threads))
        warnings.warn("later", stacklevel=1)
    expected = [f"Left out {n} scanpaths whose group is blank." for n in (1, 2)]
    assert [notes[0], notes[1]] == [[note] for note in expected]
    assert [str(warning.message) for warning in caught] == [*expected, "later"]


@pytest.fixture
def named(tmp_path, monkeypatch):
    """Names that also hide in other columns, in a stimulus, and in the file's name."""
    monkeypatch.chdir(tmp_path)
    frame = simulated_groups((4, 4), n_stimuli=3).to_frame()
    number = frame["subject"].str[-1].astype(int) - 1
    frame["subject"] = np.array(NAMES)[number]
    own = (number == 3) & (frame["stimulus"] == "3")
    frame = frame.assign(
        stimulus=frame["stimulus"].mask(own, "dmitri trial 3"),
        email="secret" + number.astype(str) + "@lab",
        patient=70_001_234 + number,
        partner=np.array(NAMES)[(number + frame["stimulus"].astype(int)) % 8],
        trial=frame["subject"].str.upper() + "01",
        person="secret" + (number // 2).astype(str),
        age=20 + number // 3,
    )
    frame.to_csv("femi.csv", index=False)
    return ["femi.csv", "--image-size", "800x600", "--pixels-per-degree", "24", "-q"]


@pytest.mark.parametrize("command", ["analyze", "aoi", "evaluate -m uniform --cv 2"])
def test_anonymized_results_hold_no_name(named, command, tmp_path):
    for options in ["-o", "plain"], ["-o", "hidden", "--anonymize"]:
        with pytest.raises(SystemExit, match="0"):
            main([*command.split(), *named, *options])
    tables = 0
    for path in (tmp_path / "hidden").rglob("*.*"):
        content = path.name
        if path.suffix == ".npz":
            content += str(list(sp.load_aois(path)))
        elif path.suffix != ".png":
            content += re.sub(r"[\w+/=]{200,}", "", path.read_text(encoding="utf-8"))
        assert not re.search(rf"\b({'|'.join(NAMES)})\b|dmitri|DMITRI|secret|7000123", content), (
            path
        )
        if path.suffix == ".csv" and "subject" in (hidden := pd.read_csv(path)):
            tables += 1
            plain = pd.read_csv(tmp_path / "plain" / path.name)
            assert set(plain) - set(hidden) <= {"email", "patient", "person"}
            numbers = hidden.select_dtypes("number").columns.drop("stimulus", errors="ignore")
            sums = [
                t.groupby("subject", sort=False)[numbers].sum().round(6) for t in (hidden, plain)
            ]
            assert sorted(sums[0].to_numpy().tolist()) == sorted(sums[1].to_numpy().tolist())
            assert not np.array_equal(*sums)  # the order of the names would give them away
    assert tables


def test_groups_named_after_observers_cannot_be_hidden():
    frame = simulated_groups((2, 2), n_stimuli=1).to_frame()
    analysis = sp.analyze(read(frame.assign(task=frame["subject"] + " reads")))
    with pytest.raises(sp.InputError, match="Cannot hide the names: task 'simulated-1 reads'"):
        sp.report.to_html(analysis, anonymize=True)


def test_a_guess_that_quotes_the_file_is_hidden(tmp_path):
    frame = simulated_groups((2, 2), n_stimuli=1).to_frame()
    frame.assign(nurse="Müller").to_csv(tmp_path / "okafor.csv", index=False, encoding="cp1252")
    analysis = sp.analyze(read(tmp_path / "okafor.csv"))
    assert len(set(re.findall("okafor|Müller", sp.report.to_html(analysis)))) == 2
    assert not re.search("okafor|Müller", sp.report.to_html(analysis, anonymize=True))
