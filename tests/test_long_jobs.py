"""Checkpoints, features on disk, and a real dask cluster on the loopback interface."""

import os
import pickle
import subprocess
import sys
import time

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import scanpath as sp
from scanpath._execution import Execution, _checkpoint, _execution, interruptible
from scanpath.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")

MODELS = {
    "irl": (
        lambda **more: sp.MaxEntIRL(cell_size=1, n_actions=40, max_iter=4, **more),
        "Fitting rewards",
    ),
    "gaze": (lambda **more: sp.GazePredictor(init=None, n_epochs=4, **more), "Training"),
    "detector": (lambda **more: sp.HOGDetector(n_terms=1, **more), "Describing fixations"),
}


@pytest.fixture(scope="module")
def train(squares):
    return squares.select(split="train", task="bars")


@pytest.fixture(scope="module")
def expected(train):
    return {name: make(n_jobs=1).fit(train) for name, (make, _) in MODELS.items()}


def assert_same(model, other):
    for name, array in other._arrays().items():
        assert_array_equal(model._arrays()[name], array, err_msg=name)


def stop_at(step):
    def progress(description, done, total):
        if (description, done) == (step, 2):
            raise KeyboardInterrupt

    return progress


def stored(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_resumes_to_the_same_weights(name, train, expected, tmp_path):
    make, step = MODELS[name]
    with pytest.raises(KeyboardInterrupt):
        make(progress=stop_at(step), n_jobs=1).fit(train, checkpoint=tmp_path / "kept")
    before, untouched = stored(tmp_path), []

    def watch(*_):
        untouched.append(before.items() <= stored(tmp_path).items())

    assert_same(make(progress=watch).fit(train, checkpoint=tmp_path / "kept"), expected[name])
    assert len(before) >= 2
    assert all(untouched)
    assert not any((tmp_path / "kept").iterdir())


@pytest.mark.parametrize("name", ["irl", "gaze"])
def test_features_that_do_not_fit_go_to_disk(name, train, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(_execution, "MOST_BYTES_IN_MEMORY", 30_000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    counts = []
    model = MODELS[name][0](progress=lambda *_: counts.append(len(stored(tmp_path)))).fit(train)
    assert_same(model, expected[name])
    assert max(counts) >= 8
    assert not any(tmp_path.iterdir())


def test_a_checkpoint_serves_no_other_data_or_settings(train, tmp_path):
    sp.io.write_study(train, study := tmp_path / "study")

    def n_jobs_kept(data, **settings):
        with pytest.raises(KeyboardInterrupt):
            sp.HOGDetector(progress=stop_at("Describing fixations"), **settings).fit(
                data, checkpoint=tmp_path / "kept"
            )
        return len(list((tmp_path / "kept").iterdir()))

    data = sp.read(study)
    assert [n_jobs_kept(data), n_jobs_kept(sp.read(study), n_jobs=1)] == [1, 1]
    assert n_jobs_kept(data, C=1) == 2
    assert n_jobs_kept(data.take(range(1, len(data)))) == 3
    assert n_jobs_kept(sp.read(study, pixels_per_degree=20)) == 4
    assert [n_jobs_kept(data, random_state=None) for _ in "12"] == [5, 6]
    (study / "images" / "00.png").write_bytes((study / "images" / "01.png").read_bytes())
    assert n_jobs_kept(data) == 7


@pytest.mark.parametrize("changed", ["image", "backbone"])
def test_a_checkpoint_notices_changed_files(changed, tmp_path):
    (tmp_path / "backbone").mkdir()
    files = {"image": tmp_path / "a.png", "backbone": tmp_path / "backbone" / "model.safetensors"}
    for path in files.values():
        Image.new("RGB", (64, 48)).save(path, "PNG")
    stimulus = sp.Stimulus("progress", 64, 48, 2, image=files["image"])  # also a setting's name
    data = sp.GazeData.from_paths([[[10, 20], [30, 40]]], stimulus)
    folders = []

    class Watched(sp.GazePredictor):
        def _fit(self, tasks, run):
            folders.append(run.folder)

    model = Watched(features=sp.models.DeepFeatures(str(tmp_path / "backbone")), init=None)
    for _ in range(2):
        model.fit(data, checkpoint=tmp_path)
    Image.new("RGB", (64, 48), "red").save(files[changed], "PNG")
    model.fit(data, checkpoint=tmp_path)
    assert folders[0] == folders[1] != folders[2]


def test_an_evaluation_keeps_its_training_until_it_ends(train, squares, tmp_path):
    model, test = MODELS["detector"][0](), squares.select(split="test", task="bars")
    options = {"train": train, "n_samples": 0, "checkpoint": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        sp.evaluate(model, test, progress=stop_at("Scoring"), **options)
    steps = []
    table = sp.evaluate(model, test, progress=lambda step, *_: steps.append(step), **options)
    assert "Scoring" in steps
    assert "Describing fixations" not in steps
    pd.testing.assert_frame_equal(table, sp.evaluate(model, test, train=train, n_samples=0))
    assert not any(tmp_path.iterdir())


def test_an_analysis_is_kept_until_its_report_is_written(train, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise sp.InputError("No space left.")

    sp.io.write_study(train, tmp_path / "study")
    monkeypatch.setattr("scanpath.report._write.write_csv", full_disk)
    with pytest.raises(SystemExit, match="2"):
        main(["analyze", str(tmp_path / "study"), "-q", "-o", str(tmp_path / "out")])
    assert len(stored(tmp_path / "out" / "checkpoint")) >= len(train.stimuli)
    monkeypatch.undo()
    command("analyze", tmp_path / "study", "-q", "-o", tmp_path / "out")
    assert not (tmp_path / "out" / "checkpoint").exists()


def test_commands_remove_only_their_own_checkpoint_folder(train, tmp_path):
    sp.io.write_study(train, tmp_path / "study")
    (tmp_path / "mine").mkdir()
    for more in [], ["--checkpoint", tmp_path / "mine"]:
        command("aoi", tmp_path / "study", "-q", "--pictures", 0, "-o", tmp_path / "out", *more)
        assert not (tmp_path / "out" / "checkpoint").exists()
    assert not any((tmp_path / "mine").iterdir())


def test_a_checkpoint_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (tmp_path / "step").write_bytes(pickle.dumps(Trap()))
    assert _checkpoint.load_or_compute(tmp_path / "step", lambda: 5) == 5
    assert not (tmp_path / "sprung").exists()


def test_an_analysis_resumes(squares, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        sp.analyze(squares, progress=stop_at("Measuring agreement"), n_jobs=1, checkpoint=tmp_path)
    before, untouched = stored(tmp_path), []
    resumed = sp.analyze(
        squares,
        checkpoint=tmp_path,
        progress=lambda *_: untouched.append(before.items() <= stored(tmp_path).items()),
    )
    assert len(before) > 16
    assert all(untouched)
    for name, table in sp.analyze(squares).tables().items():
        pd.testing.assert_frame_equal(resumed.tables()[name], table, check_exact=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 0


@pytest.mark.slow
def test_a_killed_training_run_resumes(train, tmp_path):
    sp.io.write_study(train, tmp_path / "study")
    arguments = ["train", tmp_path / "study", "-q", "--init", "none", "-o"]
    with subprocess.Popen(
        [sys.executable, "-m", "scanpath", *arguments, tmp_path / "a.npz"]
    ) as run:
        wait_for(lambda: list(tmp_path.glob("a.checkpoint/*/epoch-2")) or run.poll() is not None)
        run.kill()
    assert not (tmp_path / "a.npz").exists()
    assert len(stored(tmp_path / "a.checkpoint")) > 20
    for name in "a.npz", "b.npz":
        command(*arguments, tmp_path / name)
    assert_same(sp.load_model(tmp_path / "a.npz"), sp.load_model(tmp_path / "b.npz"))
    assert not (tmp_path / "a.checkpoint").exists()


@pytest.fixture
def cluster(tmp_path):
    """A client, and the processes of two workers."""
    distributed = pytest.importorskip("distributed")
    shared = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *role, *shared]) for role in roles]
    try:
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_and_survives_a_worker(
    cluster, squares, train, expected, tmp_path
):
    client, workers = cluster
    test, killed = squares.select(split="test", task="bars"), []

    def kill_a_worker(description, done, total):
        if description == "Extracting features" and not killed:
            killed.append(workers[0].kill())

    def results(n_jobs):
        scores = sp.evaluate(expected["detector"], test, n_jobs=n_jobs)
        return sp.analyze(squares, n_jobs=n_jobs).tables() | {"evaluation": scores}

    with joblib.parallel_config(backend="dask"):
        found = results(None)
        loaded = client.run(lambda: "scanpath.analysis" in __import__("sys").modules)
        assert list(loaded.values()) == [True, True]
        for name, (make, _) in MODELS.items():
            assert_same(make(progress=kill_a_worker).fit(train), expected[name])
        with pytest.raises(sp.InputError, match="max_aois"):
            sp.discover_aois(train, max_aois=0)
    assert workers[0].poll() is not None
    for name, table in results(1).items():
        pd.testing.assert_frame_equal(found[name], table, check_exact=True)

    sp.io.write_study(train, tmp_path / "study")
    for name, more in ("here", []), ("there", ["--scheduler", client.scheduler.address]):
        command("aoi", tmp_path / "study", "-q", "-o", tmp_path / name, *more)
    assert (tmp_path / "here/aois.csv").read_text() == (tmp_path / "there/aois.csv").read_text()


def test_the_first_items_error_is_raised_whichever_thread_fails_first():
    def fail(delay):
        time.sleep(delay)
        raise ValueError(delay)

    with pytest.raises(ValueError, match=r"0\.2"):
        list(Execution(2).map(fail, [0.2, 0]))


def test_a_failed_map_stops_its_items_and_waits_for_them():
    started, running = [], set()

    def work(number):
        started.append(number)
        running.add(number)
        try:
            for _ in interruptible(range(5 if number == 0 else 10_000)):
                time.sleep(0.01)
            raise SystemExit
        finally:
            running.remove(number)

    with pytest.raises(SystemExit):
        list(Execution(2).map(work, range(1000)))
    assert not running
    assert len(started) <= 16


def test_steps_are_found_by_name_in_any_order(tmp_path):
    def job(order, fail=False):
        with Execution().job(tmp_path, "job") as run:
            results = {
                name: run.once(name, lambda name=name: f"{name} of {order}") for name in order
            }
            assert not fail
        return results

    with pytest.raises(AssertionError):
        job("ab", fail=True)
    assert job("cba") == {"a": "a of ab", "b": "b of ab", "c": "c of cba"}
    with pytest.raises(AssertionError, match="two steps are named 'a'"):
        job("aa")
