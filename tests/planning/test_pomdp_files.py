import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from scanpath import InputError
from scanpath.planning import POMDP, read_alpha, read_pomdp, solve, write_alpha, write_pomdp

MODELS = Path(__file__).parent / "models"
DOORS = (MODELS / "doors.pomdp").read_text()


def survives_a_round_trip(model):
    with tempfile.TemporaryDirectory() as folder:
        write_pomdp(model, path := Path(folder, "a.pomdp"))
        assert not re.search(r"\de[-+]\d|\s\.\d", path.read_text())
        again = read_pomdp(path)
    for name, value in vars(model).items():
        if hasattr(value, "toarray"):
            assert not (value != vars(again)[name]).nnz
        elif not isinstance(value, tuple):
            assert_array_equal(vars(again)[name], value)
    return again


def test_every_form_of_statement():
    model = read_pomdp(MODELS / "forms.pomdp")
    assert (model.states, model.observations, model.discount) == (("a", "b", "c"), (0, 1), 0.5)
    assert model.start.tolist() == [0.5, 0.5, 0]
    go, stay = [[0, 1, 0], [0.5, 0.5, 0], [1 / 3] * 3], [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert_allclose(model.transitions.toarray(), go + stay)
    assert_allclose(model.emissions.toarray()[:, 1], [0, 0.75, 0, 0, 0, 0])
    assert_allclose(-model.rewards, [[0.25 * 4 + 0.75 * 8, 1], [0.5 * 0.75 * 16, 2], [0, 1]])
    assert survives_a_round_trip(model).actions == ("go", "stay")


def test_without_observations_it_is_an_mdp():
    model = survives_a_round_trip(read_pomdp(MODELS / "chain.pomdp"))
    assert not isinstance(model, POMDP)
    assert (model.start.tolist(), model.rewards.tolist()) == ([0, 1], [[0, 1], [3, 5]])
    assert solve(model, horizon=2).lower == 8


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("start: right", 1),
        ("start: left right", 0.5),
        ("start include: 0", 0),
        ("start: 0.3 .7", 0.7),
    ],
)
def test_starts_and_saved_forms(tmp_path, start, expected):
    text = DOORS.replace("T: * uniform", f"{start} T: * uniform").replace("\n", "\r\n")
    (tmp_path / "a").write_text(text, "utf-16", newline="")
    assert read_pomdp(tmp_path / "a").start[1] == pytest.approx(expected)


@given(
    st.integers(0, 10**6),
    st.lists(st.text(max_size=3) | st.just("start"), min_size=1, max_size=4, unique=True),
)
def test_round_trip(seed, names):
    rng, n = np.random.default_rng(seed), len(names)
    moves, signs = rng.dirichlet(np.full(n, 0.1), (2, n)), rng.dirichlet(np.ones(3), (2, n))
    rewards = rng.normal(size=(n, 2)) * 10.0 ** rng.integers(-9, 20)
    survives_a_round_trip(POMDP(moves, signs, rewards, discount=rng.random(), states=names))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.15 0.85", "0.15 0.8", "line 12: O for action 'listen' and state 'right'.*0.95"),
        ("0.15 0.85", "0.15", "line 13: expected a probability"),
        ("0.15 0.85", "0.15 0.85 0", "line 12: expected a statement"),
        ("0.85 0.15", "0,85 0,15", "line 11: expected a probability.*'0,85'"),
        ("T: listen", "T: wait", "line 8: expected one of the 3 actions; got 'wait'"),
        ("T: * uniform", "", "ends without T for action 'open-left'"),
        ("discount: 0.95", "", "ends without 'discount:'"),
        ("0.95", "1.5", "line 2: expected a discount"),
        ("left right", "left left", "line 4: two states"),
        ("left right", "99999999999", "line 4: states must number"),
        ("left right", "900000", "line 7: the model needs more than"),
        ("states: left right", "", "line 7: 'states:' must be declared first"),
        ("reward", "reward values: cost", "declared twice"),
        (" : * : * -1", " : * : *", "line 15: expected a number"),
    ],
)
def test_faults_name_their_line(tmp_path, old, new, message):
    (tmp_path / "a").write_text(DOORS.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        read_pomdp(tmp_path / "a")


def test_alpha_files(tmp_path):
    model = read_pomdp(MODELS / "doors.pomdp")
    policy = read_alpha(MODELS / "doors.alpha", model)
    assert [policy.act([1, 0]), policy.act([0, 1])] == ["listen", "open-right"]
    write_alpha(solved := solve(model), tmp_path / "a")
    assert_array_equal(read_alpha(tmp_path / "a", model).vectors, solved.vectors)
    (tmp_path / "a").write_text("0\n1 2 0 4 5\n")
    with pytest.raises(InputError, match="line 2: expected a value for each of the 2 states"):
        read_alpha(tmp_path / "a", model)


def test_standard_files(real_data):
    paths = sorted((real_data / "pomdp").glob("*.pomdp"))
    assert len(paths) >= 14
    for path in paths:
        model = read_pomdp(path)
        assert survives_a_round_trip(model).states == model.states
        if (solution := path.parent / "solutions" / f"{path.stem}.alpha").exists():
            value = read_alpha(solution, model).value(model.start)
            assert value == pytest.approx(solve(model).lower, abs=1.1e-3)


def test_a_misspelled_statement_is_named(tmp_path):
    (path := tmp_path / "a.pomdp").write_text("actions: 2\nobservation: 2\n")
    with pytest.raises(InputError, match="line 2: 'observation' is not a known statement"):
        read_pomdp(path)


def test_a_sign_may_stand_apart_from_its_number(tmp_path):
    text = """discount: + 0.9 states: a b actions: go observations: o start: + 0.25 + 0.75
        T: go identity O: go uniform R: go : a : * : * - 1 R: go : b : * : * +
        2"""
    (path := tmp_path / "a.pomdp").write_text(text)
    model = read_pomdp(path)
    assert (model.rewards.tolist(), model.start.tolist()) == ([[-1], [2]], [0.25, 0.75])
    path.write_text(text.replace("- 1", "- -1"))
    with pytest.raises(InputError, match="line 2: expected a number"):
        read_pomdp(path)
