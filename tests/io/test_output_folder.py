"""The record of a results folder, and the swap of old files for new."""

import hashlib
import json
import shutil

import pytest

from scanpath import InputError
from scanpath._storage._output import RECORD_FILE, ResultsFolder


def write(folder, files, **options):
    with ResultsFolder(folder, "aoi", files, **options).staged() as staged:
        for name, text in files.items():
            (staged / name).parent.mkdir(exist_ok=True)
            (staged / name).write_text(text)


def contents(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_the_record_holds_only_names_and_digests(tmp_path):
    write(tmp_path, {"a.csv": "1", "pictures/b.png": "2"})
    files = {"a.csv": digest("1"), "pictures/b.png": digest("2")}
    assert json.loads((tmp_path / RECORD_FILE).read_text()) == {"command": "aoi", "files": files}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_record_cannot_reach_the_users_files(tmp_path, overwrite):
    out = tmp_path / "out"
    out.mkdir()
    for path in tmp_path / "mine.txt", out / "mine.txt", out / "changed.txt":
        path.write_text("mine")
    (out / "link.txt").symlink_to(tmp_path / "mine.txt")
    (out / "up").symlink_to(tmp_path)
    names = ["../mine.txt", "link.txt", "up/mine.txt", "../out/mine.txt", "", ".", "a\0b"]
    names += [str(tmp_path / "mine.txt"), str(out / "mine.txt")]
    files = dict.fromkeys(names, digest("mine")) | {"changed.txt": digest("ours"), "mine.txt": None}
    (out / RECORD_FILE).write_text(json.dumps({"command": "aoi", "files": files}))
    write(out, {"a.csv": "1"}, overwrite=overwrite)
    for name in "../mine.txt", "mine.txt", "changed.txt", "link.txt":
        assert (out / name).read_text() == "mine"


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"command": "aoi", "files": ["a.csv"]}', '{"command": 1}', "[" * 9999],
    ids=lambda text: text[:20],
)
def test_a_damaged_record_vouches_for_nothing(tmp_path, text):
    write(tmp_path, {"a.csv": "1", "b.csv": "1"})
    (tmp_path / RECORD_FILE).write_text(text)
    with pytest.raises(InputError, match=r"a\.csv exists"):
        write(tmp_path, {"a.csv": "2"})
    write(tmp_path, {"a.csv": "2"}, overwrite=True)
    assert [(tmp_path / name).read_text() for name in ("a.csv", "b.csv")] == ["2", "1"]


def test_overwrite_replaces_a_link_and_not_what_it_leads_to(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "a.csv").symlink_to(tmp_path / "mine.txt")
    with pytest.raises(InputError, match=r"a\.csv exists"):
        write(tmp_path, {"a.csv": "1"})
    write(tmp_path, {"a.csv": "1"}, overwrite=True)
    assert [(tmp_path / name).read_text() for name in ("a.csv", "mine.txt")] == ["1", "mine"]


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = ResultsFolder(tmp_path, "aoi", ["a.csv"])
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(InputError, match=r"a\.csv exists"), output.staged() as staged:
        (staged / "a.csv").write_text("ours")
    assert contents(tmp_path) == {tmp_path / "a.csv": "mine"}


@pytest.mark.parametrize("n_moves", range(1, 7))
def test_an_interruption_during_the_swap_is_undone(tmp_path, monkeypatch, n_moves):
    write(tmp_path, {"a.csv": "1", "pictures/b.png": "1"})
    before, move, done = contents(tmp_path), shutil.move, []

    def interrupted(source, target):
        done.append(move(source, target))
        if len(done) == n_moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, {"a.csv": "2", "c.csv": "2"})
    assert contents(tmp_path) == before
