import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import scanpath as sp
from scanpath._reference import align
from scanpath.analysis import DesignError, agreement
from scanpath.aoi._leave_out import fit_without_each
from scanpath.aoi._scores import expected_best
from scanpath.aoi._selection import runs_of
from scanpath.datasets import simulated_groups

IMAGE = sp.Stimulus("a", 240, 180, 12)
ORDER = ["agreement", "random_order", "cross_stimulus", "random"]


def values(table):
    return table.set_index(list(table.columns[:3]))["value"]


@pytest.fixture(scope="module")
def result():
    return agreement(simulated_groups((8, 8), shift=2))


def test_scores_equal_a_direct_computation(rng):
    places = np.array([(40, 40), (200, 50), (120, 140)])
    paths = [rng.normal(places[rng.permutation(n) % 3], 9) for n in (5, 7, 6, 9, 4, 8)]
    subjects = np.array([*"aabcde"])
    data = sp.GazeData.from_paths(paths, IMAGE, subjects=subjects)
    scores = agreement(data, aoi_model=sp.AOIModel(3), scale=1.2, equal_candidates=False).scanpaths
    pixels = np.stack(np.meshgrid(np.arange(240) + 0.5, np.arange(180) + 0.5), -1).reshape(-1, 1, 2)
    for i, path in enumerate(paths):
        others = data.take(subjects != subjects[i])  # not even the observer's other trial
        aois = sp.AOIModel(3).fit(others)
        own, *rest = (aois.assign(p, scale=1.2).tolist() for p in [path, *others.paths()])
        row = scores.iloc[i]
        assert_allclose(row["aoip"], np.mean(np.array(own) >= 0))
        assert_allclose(row["aoit"], max(align.aoit(own, other) for other in rest))
        assert_allclose(row["aois"], max(align.aois(own, other) for other in rest))
        bits = aois.score(data.take(i)) / len(path) / np.log(2) + np.log2(240 * 180)
        assert_allclose(row["hmm_bits"], bits, atol=1e-4)

        def density(points, others=others):
            return np.exp(-((points - others.sequences().points) ** 2).sum(-1) / 288).sum(1)

        found = np.append(density(path[:, None]), density(pixels))
        assert_allclose(
            row["auc"], roc_auc_score(np.arange(len(found)) < len(path), found), atol=0.01
        )


@pytest.mark.parametrize("n_observers", [2, 3, 6, 15, 30])
def test_an_observers_own_fixations_cannot_shape_their_aois(rng, n_observers):
    paths = rng.normal([(40, 40), (200, 50)] * 4, 8, (n_observers, 8, 2)).clip(0, 179)

    def first_fold():
        runs = runs_of(sp.GazeData.from_paths(paths, IMAGE))
        hmm, counts = fit_without_each(sp.AOIModel(max_aois=4), runs, IMAGE)[0]
        return *hmm, counts

    before = first_fold()
    paths[0] = rng.normal((120, 160), 3, (8, 2))
    for part, expected in zip(first_fold(), before, strict=True):
        assert_array_equal(part, expected)


def test_conditions_come_in_order(result):
    table = values(result.table)
    assert list(result.table.columns) == ["task", "condition", "metric", "value", "sd"]
    for metric in ("aoit", "aois", "hmm_bits"):
        assert (np.diff([table["a", condition, metric] for condition in ORDER]) < 0).all()
    assert_allclose(table["a", "random_order", "aoip"], table["a", "agreement", "aoip"])
    assert_allclose(table["a", "random", "auc"], 0.5, atol=0.02)


def test_table_curves_and_roc_agree(result):
    by_observer = result.scanpaths.query("task == 'b'").groupby("subject")["aoit"].mean()
    where = "task == 'b' and condition == 'agreement'"
    row = result.table.query(where + " and metric == 'aoit'")
    assert_allclose(row[["value", "sd"]], [[by_observer.mean(), by_observer.std()]])
    curve = result.curves.query(where + " and metric == 'aoit'").set_index("scale")["value"]
    assert curve[2] == row["value"].item()
    assert curve.is_monotonic_increasing
    x, y = result.roc.query(where)[["false_alarm_rate", "detection_rate"]].to_numpy().T
    area = np.diff(x) @ (y[1:] + y[:-1]) / 2
    assert_allclose(area, values(result.table)["b", "agreement", "auc"], atol=0.005)


def test_influence_shows_a_shift_and_nothing_else(result):
    shifted = values(result.influence)
    alike = values(sp.task_influence(simulated_groups((16, 16), n_stimuli=12, within=True)))
    for metric in ("aoip", "aoit", "p_statistic"):
        assert shifted["b", "a", metric] < 0.6 * shifted["a", "a", metric]
        assert_allclose(alike["b", "a", metric], alike["a", "a", metric], atol=0.05)
    assert 0.5 < alike["a", "a", "p_statistic"] < 0.7  # smoothing widens the density


def test_a_larger_group_gets_no_better_match():
    data = simulated_groups((24, 6), n_stimuli=12)

    def lead(**options):
        table = values(sp.consistency(data, aoi_model=sp.AOIModel(5), scale=3, **options))
        return table["a", "agreement", "aois"] - table["b", "agreement", "aois"]

    assert abs(lead()) < 0.04 < lead(equal_candidates=False)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=7), st.integers(1, 7))
def test_expected_best_equals_enumeration(scores, size):
    subsets = itertools.combinations(scores, min(size, len(scores)))
    assert_allclose(
        expected_best(np.array(scores), size), np.mean([max(s) for s in subsets]), atol=1e-12
    )


def test_the_other_image_is_rescaled(rng):
    paths = rng.normal((60, 45), 5, (5, 6, 2))
    parts = [(paths, IMAGE), (paths * 3, sp.Stimulus("b", 720, 540, 36))]
    data = sp.GazeData.concat(sp.GazeData.from_paths(*part) for part in parts)
    table = values(sp.consistency(data, aoi_model=sp.AOIModel(1)))["default"]
    assert_allclose(table["cross_stimulus"], table["agreement"])


def test_threads_change_nothing():
    data = simulated_groups((5, 4), n_stimuli=3)
    pd.testing.assert_frame_equal(
        *(sp.consistency(data, n_jobs=n) for n in (1, 2)), check_exact=True
    )


def test_one_image_and_single_fixations_have_a_defined_result():
    data = sp.GazeData.from_paths([[(50, 50)], [(52, 50)], [(240, 0)]], IMAGE)
    result = agreement(data)
    table = values(result.table)["default"]
    assert table["agreement"][["aoip", "aoit", "aois"]].tolist() == [1, 0, 1]
    assert "cross_stimulus" not in table
    assert len(result.scanpaths) == 2
    with pytest.raises(DesignError, match="two observers"):
        sp.consistency(data.take(0))


def test_osie_conditions_come_in_the_papers_order(real_data):
    table = values(sp.consistency(sp.read(real_data / "osie").select(split="validation")))[
        "freeview"
    ]
    for metric in ("aoit", "aois"):
        assert (np.diff([table[condition, metric] for condition in ORDER]) < 0).all()
    assert_allclose(
        table["agreement"][["auc", "aoip", "aoit", "aois"]], [0.93, 0.81, 0.35, 0.55], atol=0.05
    )
