import json

import numpy as np
import pytest

import scanpath as sp


@pytest.fixture
def saved(trained, tmp_path):
    trained["irl"].save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, header=None, **changes):
    with np.load(path) as file:
        arrays = dict(file) | changes
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    arrays["header"] = np.frombuffer(text.encode(), np.uint8)
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


def test_cut_or_corrupted_bytes_are_refused(saved):
    whole = saved.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for content in (b"", b"stimulus,x,y\n", whole[:100], whole[:-30], flipped):
        saved.write_bytes(content)
        with pytest.raises(sp.InputError, match=r"model\.npz is damaged"):
            sp.load_model(saved)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"version": 99}}, "version 99.*Upgrade"),
        ({"header": {"kind": "other"}}, "got 'other'"),
        ({"header": {"tasks": ["one"]}}, "shape"),
        ({"header": {"tasks": [1, 2]}}, "lists of names"),
        ({"header": {"settings": {"unknown": 1}}}, "unknown"),
        ({"actions": None}, "lacks 'actions'"),
        ({"actions": np.array([print], object)}, "pickle"),
        ({"horizons": np.array([4, 10**9])}, "horizon"),
        ({"cell_size": np.array([1e-9])}, "cell_size"),
        ({"chi2_knots": np.zeros((2, 3))}, "positive"),
        ({"blurs": np.array([1, np.nan])}, "finite"),
        ({"projection": np.zeros((514, 3))}, "reward_weights"),
    ],
)
def test_wrong_contents_are_refused(saved, changes, message):
    rewrite(saved, **changes)
    with pytest.raises(sp.InputError, match=message):
        sp.load_model(saved)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(sp.InputError, match=r"no model file at .*nothing\.npz"):
        sp.load_model(tmp_path / "nothing.npz")


def test_a_failed_save_leaves_the_old_file(saved, trained, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(sp.InputError, match="No space"):
        trained["detector"].save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
