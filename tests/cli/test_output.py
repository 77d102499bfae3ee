"""What each command may replace, and that none reads its results back."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import scanpath as sp

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")

AOI = "aoi p1.csv p2.csv p3.csv --image-size 96x64 --max-aois 2 -q"
QUICK = "--image-size 96x64 --n-permutations 9 -q"
PREDICT = "predict -m flat.npz --n-scanpaths 1 --n-fixations 2 -q"
EVALUATE = "evaluate p?.csv --images . --n-samples 0 --allow-seen -q"
DRAWN = "aoi,left,top,right,bottom\nleft,0,0,48,64\n"


@pytest.fixture
def do(run, rng):
    """Run a line in a folder with three observers' files, two images and a model."""
    for subject in "p1", "p2", "p3":
        frame = pd.DataFrame(rng.uniform(5, 60, (12, 2)), columns=["x", "y"])
        frame.assign(stimulus=["a.png", "b.png"] * 6).sort_values("stimulus").to_csv(
            f"{subject}.csv", index=False
        )
    for name in "a.png", "b.png":
        Image.fromarray(rng.integers(256, size=(64, 96, 3), dtype=np.uint8)).save(name)
    sp.CenterBias().fit(sp.read("p?.csv", images=".")).save("flat.npz")
    return lambda line, **options: run(*line.split(), **options)


@pytest.fixture
def refused(do, monkeypatch):
    """Check that a line is refused before any work, and that nothing changes."""

    def refused(line, message):
        before = contents()
        with monkeypatch.context() as patch:
            for work in (
                "io.steps.recognise",
                "models._load.read_model",
                "behavior.BehaviorLearner.fit",
            ):
                patch.setattr(f"scanpath.{work}", None)
            patch.setattr(sp.planning, "read_pomdp", None)
            error = do(line, status=2).err
        assert message in error
        assert error.endswith("or pass --overwrite.\n")
        assert error.count("\n") == 1
        assert contents() == before

    return refused


def contents(folder="."):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
    }


def subjects(source):
    return sp.read(source, image_size=(96, 64)).subjects


def test_inputs_are_not_replaced(do, refused):
    Path("assignments.csv").write_text("subject,task\np1,a\np2,a\np3,b\n")
    refused(f"{AOI} --design assignments.csv -o .", "assignments.csv is an input")
    Path("assignments.csv").unlink()
    Path("data").mkdir()
    shutil.copy("p1.csv", "data/aois.csv")
    Path("link.csv").symlink_to("data/aois.csv")
    for source in "data/aois.csv", "data", "data/*.csv", "link.csv":
        refused(f"aoi {source} -o data", "aois.csv is an input")
    refused("info p1.csv --images . --overlay a.png", "a.png is an input")
    refused("train p1.csv --init flat.npz -o flat.npz", "flat.npz is an input")
    shutil.copy("p1.csv", "scores.csv")
    refused(f"{EVALUATE} -m scores.csv -o .", "scores.csv is an input")


def test_an_earlier_result_that_is_an_input_is_kept(do, refused):
    do(f"{AOI} -o out")
    saved = Path("out/aois.npz").read_bytes()
    refused(f"{AOI} --aois out/aois.npz -o out", "aois.npz is an input")
    do(f"{AOI} --aois out/aois.npz -o out --overwrite")
    assert Path("out/aois.npz").read_bytes() == saved
    assert not Path("out/aois.csv").exists()


def test_maps_that_are_scored_outlast_overwrite(do, refused):
    do(f"{PREDICT} . --maps --no-pictures -o maps")
    refused(f"{EVALUATE} -m maps -o maps", "result of scanpath predict")
    do(f"{EVALUATE} -m maps -o maps --overwrite")
    assert {"a_saliency.npy", "scores.csv"} <= contents("maps").keys()
    assert "predicted_scanpaths.csv" not in contents("maps")


def test_drawn_aois_in_the_output_folder(do, refused):
    Path("aois.csv").write_text(DRAWN)
    refused(f"{AOI} -o .", "aois.csv exists, and scanpath has no record")
    refused("analyze p1.csv --aois aois.csv -o .", "aois.csv is an input")
    for _ in range(2):
        do(f"{AOI} --aois aois.csv -o .")
    assert Path("aois.csv").read_text() == DRAWN
    do(f"{AOI} -o . --overwrite")
    assert "major_radius" in Path("aois.csv").read_text()


def test_a_second_run_replaces_the_first_whole(do):
    mine = contents()
    files = json.loads(do(f"{AOI} -o . --json").out)["files"]
    assert contents().keys() - mine.keys() == {*files, "pictures", ".scanpath.json"}
    Path("drawn.csv").write_text(DRAWN)
    do(f"{AOI} -o . --aois drawn.csv")
    tables = {"assignments.csv", "aoi_table.csv", "transition_table.csv"}
    assert contents().keys() - mine.keys() == {*tables, "drawn.csv", ".scanpath.json"}
    assert mine.items() <= contents().items()


def test_a_folder_holds_one_command(do, refused):
    result = sp.analyze(sp.read("p?.csv", images="."), n_permutations=9)
    assert sp.report.write(result, "out")[0] == Path("out/report.html")
    do(f"analyze p?.csv {QUICK} -o out")
    Path("out/notes.txt").write_text("mine")
    refused(f"{AOI} -o out", "result of scanpath analyze")
    do(f"{AOI} -o out --overwrite")
    do(f"{AOI} -o fresh")
    assert contents("out").keys() == contents("fresh").keys() | {"notes.txt"}
    with pytest.raises(sp.InputError, match=r"scanpath aoi.*overwrite=True"):
        sp.report.write(result, "out")
    sp.report.write(result, "out", overwrite=True)
    assert "pictures" not in contents("out")


def test_report_write_of_an_evaluation_is_evaluate(do):
    do(f"{EVALUATE} -m flat.npz -o out")
    data = sp.read("p?.csv", images=".")
    result = sp.evaluation.assess({"second": "flat.npz"}, data, n_samples=0, allow_seen=True)
    sp.report.write(result, "out")
    assert "second" in Path("out/scores.csv").read_text()


def test_an_edited_result_is_the_users(do, refused):
    do(f"{AOI} -o out")
    Path("out/transitions.csv").write_text("mine")
    refused(f"{AOI} -o out", "transitions.csv has changed")
    do(f"{EVALUATE} -m flat.npz -o out --overwrite")
    assert Path("out/transitions.csv").read_text() == "mine"
    assert not Path("out/aois.csv").exists()


def test_results_without_a_record_are_not_mixed_with_new_ones(do, refused):
    do(f"{PREDICT} a.png -o out")
    for name in ".scanpath.json", "predicted_scanpaths.csv":
        Path("out", name).unlink()
    refused(f"{PREDICT} b.png -o out", "a_saliency.png exists")
    printed = do(f"{PREDICT} b.png -o out --overwrite")
    assert "not from this run: 'a_saliency.png', 'a_scanpaths.png'" in printed.err
    assert Path("out/a_saliency.png").exists()


@pytest.mark.parametrize("output", ["out", "new/folder"])
def test_a_failed_run_changes_nothing(do, monkeypatch, output):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    do(f"{PREDICT} a.png -o out")
    before = contents()
    monkeypatch.setattr(pd.DataFrame, "to_csv", fail)
    error = do(f"{PREDICT} a.png b.png --seed 1 -o {output}", status=2).err
    assert f"Cannot write {Path(output, 'predicted_scanpaths.csv')}: No space" in error
    assert contents() == before


def test_a_model_is_replaced_only_when_told(do, refused):
    train = "train p?.csv --images . -q"
    do(f"{train} --init none --no-mirror")
    refused(train, "model.npz exists already")
    do(f"{train} -m center_bias --overwrite")
    assert sp.load_model("model.npz").kind == "center_bias"
    assert not Path("model_learned.png").exists()  # it showed the other model
    shutil.copy("a.png", "other_learned.png")
    refused(f"{train} -o other.npz", "other_learned.png")


def test_an_overlay_replaces_only_an_overlay(do, refused):
    do("info p1.csv --overlay check.png")
    first = Path("check.png").read_bytes()
    do("info p2.csv --overlay check.png")
    assert Path("check.png").read_bytes() != first
    refused("info p1.csv --overlay a.png", "a.png exists already")
    with Image.open("check.png") as image:
        image.verify()
    Path("check.png").write_bytes(first[:100] + b"edited" + first[100:])
    refused("info p1.csv --overlay check.png", "check.png exists already")
    do("info p1.csv --overlay check.png --overwrite")
    assert Path("check.png").read_bytes() == first


def test_a_study_is_replaced_only_when_told(do, refused):
    do("convert p?.csv --images . -o study")
    refused("convert p1.csv -o study", "belongs to a study")
    do("aoi study -q --pictures 0 -o study --overwrite")  # results may lie beside it
    assert len(sp.read("study")) == 6
    do("convert p?.csv --images . --stimulus a.png -o study --overwrite")
    assert list(contents("study/images")) == ["a.png"]
    assert Path("study/aois.csv").exists()


def test_a_solved_policy_is_replaced_only_when_told(do, refused):
    shutil.copy(Path(__file__).parents[1] / "planning/models/chain.pomdp", "m.pomdp")
    do("solve m.pomdp --horizon 1 -o policy.csv")
    refused("solve m.pomdp --horizon 2 -o policy.csv", "policy.csv exists already")
    refused("solve m.pomdp --horizon 2 -o m.pomdp", "m.pomdp is an input")
    do("solve m.pomdp --horizon 2 -o policy.csv --overwrite")
    assert pd.read_csv("policy.csv").value.tolist() == [2, 8]


def test_behavior_learn(do, refused, rng):
    for i in range(8):
        image = rng.integers(256, size=(32, 32), dtype=np.uint8)
        np.save(f"{i}.npy", [np.roll(image, i % 2 * step, axis=1) for step in range(4)])
    rows = [(f"{i}.npy", action, int(i % 2 == action)) for i in range(8) for action in (0, 1)]
    pd.DataFrame(rows, columns=["clip", "action", "reward"]).to_csv("log.csv", index=False)
    learn = "behavior learn log.csv --n-behaviors 2 --no-adapt -q"
    for name in "log.csv", "3.npy":
        refused(f"{learn} -o {name}", f"{name} is an input")
    shutil.copy("a.png", "policy.png")
    refused(f"{learn} -o new/policy.npz --plots .", "policy.png exists")
    do(f"{learn} -o out/policy.npz --plots out")
    refused(f"{learn} -o out/policy.npz", "policy.npz exists already")
    do(f"{learn} -o out/second.npz --plots out")
    do(f"{learn} -o out/policy.npz --plots . --overwrite")
    assert Path("policy.png").read_bytes() != Path("a.png").read_bytes()


@pytest.mark.parametrize("output", ["", "-o ."])
def test_analyze_twice(do, output):
    first, second = (do(f"analyze . {QUICK} {output} --json").out for _ in range(2))
    assert first == second


@pytest.mark.parametrize("recorded", [True, False], ids=["with a record", "without"])
@pytest.mark.parametrize("place", [".", "out"])
def test_results_are_never_observers(do, place, recorded):
    for line in AOI, f"analyze p?.csv {QUICK}", f"{EVALUATE} -m flat.npz", f"{PREDICT} a.png":
        do(f"{line} -o exports/{place}")
        for name in "p1.csv", "p2.csv":
            shutil.copy(name, "exports")
        if not recorded:
            Path("exports", place, ".scanpath.json").unlink()
        sources = ["exports", "exports/**/*.csv", list(Path("exports").rglob("*.csv"))]
        if recorded or place == "out":
            sources.append(list(Path("exports").glob("[!.]*")))
        assert [subjects(source) for source in sources] == [["p1", "p2"]] * len(sources)
        shutil.rmtree("exports")


def test_a_result_is_read_only_by_its_name(do):
    do(f"{PREDICT} a.png -o one")
    do(f"{PREDICT} b.png -o two")
    assert len(sp.read("one/predicted_scanpaths.csv")) == 1
    assert len(sp.read("*/predicted_scanpaths.csv")) == 2
    for source in "one", "one/*.csv":
        assert "name it on its own" in do(f"info {source}", status=2).err


def test_recordings_may_have_a_results_name(do):
    shutil.copy("p1.csv", "assignments.csv")
    assert subjects(".") == ["assignments", "p1", "p2", "p3"]


@pytest.mark.parametrize("place", ["exports", "exports/day1"])
def test_a_study_is_not_mixed_with_its_exports(do, place):
    Path("lab", place).mkdir(parents=True)
    shutil.copytree(".", "lab/pictures", ignore=lambda _, names: set(names) - {"a.png", "b.png"})
    do("convert p3.csv --images lab/pictures -o lab/study")
    assert len(sp.read("lab")) == 2
    for name in "p1.csv", "p2.csv":
        shutil.copy(name, Path("lab", place))
    for source in "lab", "lab/**/*.csv", ["lab/exports", "lab/study"]:
        assert subjects(source) == ["p1", "p2"]
    assert "not read with the recordings" in do("info lab/exports lab/study").err
    assert sp.read("lab", images="lab").stimuli["a.png"].image.parent.name == "pictures"


def test_our_pictures_are_never_stimuli(do):
    do("info p1.csv --overlay check.png")
    for _ in range(2):
        assert json.loads(do(f"{PREDICT} . -o . --json").out)["n_images"] == 2
    listed = " ".join(map(str, Path().glob("*.png")))
    assert json.loads(do(f"{PREDICT} {listed} -o . --json").out)["n_images"] == 2
    Path(".scanpath.json").unlink()
    assert json.loads(do(f"{PREDICT} . -o out --json").out)["n_images"] == 2
    assert json.loads(do(f"{PREDICT} check.png -o out --json").out)["n_images"] == 1
    do(f"{AOI} -o aois")
    assert sp.read("p1.csv", images=".").reading.stimuli_without_fixations == ()


def test_predicted_names_hold_no_more_of_a_path_than_needed(do, tmp_path):
    for folder in "private/cats", "private/dogs":
        Path(folder).mkdir(parents=True)
        shutil.copy("a.png", folder)
    do(f"{PREDICT} --no-pictures {tmp_path}/private/cats private/dogs {tmp_path} ./a.png -o out")
    names = pd.read_csv("out/predicted_scanpaths.csv")["stimulus"].unique().tolist()
    assert names == ["cats/a.png", "dogs/a.png", "a.png", "b.png"]
