import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import mahalanobis
from scipy.stats import multivariate_normal
from sklearn.model_selection import GridSearchCV, GroupKFold

import scanpath as sp
from scanpath.aoi import _selection

IMAGE = sp.Stimulus("a.jpg", 800, 600, 24)
CENTERS = np.array([(200, 150), (600, 200), (400, 450)])
ROUTE = [0, 1, 0, 2, 0, 1, 0, 2, 0, 1]


def viewing(rng, n_observers=12, **options):
    paths = rng.normal(CENTERS[ROUTE], 25, (n_observers, len(ROUTE), 2))
    return sp.GazeData.from_paths(paths, IMAGE, **options)


def test_finds_the_planted_aois_in_order_of_use(rng):
    aois = sp.AOIModel().fit(viewing(rng))
    assert (aois.n_aois_, aois.selection_) == (3, "cross-validation")
    assert_allclose(aois.means_, CENTERS, atol=12)
    assert_allclose(aois.counts_, [60, 36, 24], atol=0.01)
    assert_allclose(aois.transmat_[0], np.array([0.5, 36.5, 24.5]) / 61.5, atol=1e-6)
    assert_allclose(aois.startprob_, np.array([12.5, 0.5, 0.5]) / 13.5, atol=1e-6)
    table = aois.transitions().set_index(["from_aoi", "to_aoi"])["probability"]
    assert table[2, 0] == aois.transmat_[2, 0]


def test_the_same_data_give_the_same_aois(rng):
    data = viewing(rng)
    first = sp.AOIModel(n_jobs=1).fit(data)
    assert_array_equal(sp.AOIModel(n_jobs=2).fit(data).means_, first.means_)
    assert_allclose(sp.AOIModel(random_state=7).fit(data).means_, first.means_, atol=1e-6)
    assert pickle.loads(pickle.dumps(first)).score(data) == first.score(data)


def test_works_in_degrees(rng):
    data = viewing(rng)
    doubled = sp.GazeData.from_paths(2 * np.array(data.paths()), sp.Stimulus("a", 1600, 1200, 48))
    small, large = sp.AOIModel().fit(data), sp.AOIModel().fit(doubled)
    assert_allclose(large.covariances_, 4 * small.covariances_)
    assert_allclose(large.score(doubled), small.score(data) - 120 * np.log(4))


def test_one_aoi_is_a_gaussian_with_the_prior(rng):
    data = viewing(rng)
    aois, points = sp.AOIModel(1, prior_radius=2, prior_weight=3).fit(data), data.sequences().points
    covariance = (np.cov(points.T) * 119 + 3 * 48**2 * np.eye(2)) / 123
    assert_allclose(aois.covariances_[0], covariance)
    expected = multivariate_normal(points.mean(axis=0), covariance).logpdf(points).sum()
    assert_allclose(aois.score(data), expected)


@pytest.mark.parametrize("observer_offset", [0, 25])
def test_center_errors_match_the_spread_over_repeated_studies(rng, observer_offset):
    def fit():
        offsets = rng.normal(0, observer_offset, (15, 1, 2))
        paths = rng.normal((400, 300), 25, (15, 8, 2)) + offsets
        return sp.AOIModel(1).fit(sp.GazeData.from_paths(paths, IMAGE))

    fits = [fit() for _ in range(150)]
    claimed = np.mean([aois.center_errors_ for aois in fits])
    assert 0.85 < claimed / np.std([aois.means_ for aois in fits], axis=0).mean() < 1.25


def test_supports_and_assignment(rng):
    tilt = np.array([[np.cos(0.5), np.sin(0.5)], [-np.sin(0.5), np.cos(0.5)]])
    paths = rng.normal(0, (60, 20), (10, 300, 2)) @ tilt + (400, 300)
    aois = sp.AOIModel(1).fit(sp.GazeData.from_paths(paths, IMAGE))
    row = aois.to_frame(scale=2).iloc[0]
    assert_allclose(row[["major_radius", "minor_radius", "angle"]], [120, 40, 28.6], rtol=0.05)
    assert_array_equal(
        aois.assign([(110, 0), (130, 0), (0, 35), (0, 45)] @ tilt + (400, 300)), [0, -1, 0, -1]
    )


@given(st.floats(0.5, 6), st.integers(0, 100))
def test_assignment_is_to_the_likeliest_aoi_within_reach(scale, seed):
    rng = np.random.default_rng(seed)
    aois = sp.AOIModel(4).fit(viewing(rng, 4))
    points = rng.uniform(0, (800, 600), (20, 2))
    gaussians = list(zip(aois.means_, np.linalg.inv(aois.covariances_), strict=True))
    distances = np.array([[mahalanobis(point, *g) for g in gaussians] for point in points])
    parts = zip(aois.counts_, aois.means_, aois.covariances_, strict=True)
    logs = np.array([np.log(n) + multivariate_normal.logpdf(points, m, c) for n, m, c in parts]).T
    likeliest = np.where(distances <= scale, logs, -np.inf).argmax(axis=1)
    expected = np.where(distances.min(axis=1) <= scale, likeliest, -1)
    assert_array_equal(aois.assign(points, scale=scale), expected)


def test_a_tight_aoi_keeps_its_fixations_inside_a_broad_one(rng):
    paths = rng.normal((400, 300), np.where(rng.random((20, 100, 1)) < 0.4, 12, 90), (20, 100, 2))
    data = sp.GazeData.from_paths(paths, IMAGE)
    aois = sp.AOIModel(2).fit(data)
    tight = np.linalg.det(aois.covariances_).argmin()
    assert_allclose([aois.counts_[tight], (aois.assign(data) == tight).sum()], 800, rtol=0.12)


def test_a_gap_is_not_a_saccade(rng):
    paths = rng.normal([(100, 100), (800, 100), (500, 500)], 5, (6, 3, 2))
    paths[:, 1, 0] = 800  # x = width is off the image
    data = sp.GazeData.from_paths(paths, IMAGE)
    aois = sp.AOIModel(2).fit(data)
    assert aois.n_off_image_ == 6
    assert_allclose(aois.transmat_, 0.5)
    assert_array_equal(aois.assign(data, scale=1000)[1::3], -1)


def test_an_imposed_fixation_is_neither_fitted_nor_scored(rng):
    free = viewing(rng)
    listed = [np.vstack([IMAGE.center, path]) for path in free.paths()]
    imposed = sp.GazeData.from_paths(listed, IMAGE, first_fixation="imposed")
    assert sp.AOIModel().fit(imposed).score(imposed) == sp.AOIModel().fit(free).score(free)


@pytest.mark.parametrize(("n_observers", "n_folds"), [(5, 5), (24, 24), (25, 12)])
def test_a_fold_holds_all_of_an_observers_trials(rng, monkeypatch, n_observers, n_folds):
    seen, fit = [], _selection.fit

    def spy(runs, keep, *arguments):
        seen.append((runs.observers, keep))
        return fit(runs, keep, *arguments)

    monkeypatch.setattr(_selection, "fit", spy)
    data = viewing(rng, 2 * n_observers, subjects=list(range(n_observers)) * 2)
    sp.AOIModel(max_aois=2).fit(data)
    observers, keep = seen[0]
    assert len(keep) == n_folds
    assert_array_equal((~keep).sum(axis=0), 1)
    assert not any(set(observers[row]) & set(observers[~row]) for row in keep)


def test_two_observers_get_a_penalised_choice(rng):
    with pytest.warns(sp.ScanpathWarning, match="BIC"):
        aois = sp.AOIModel().fit(viewing(rng, 6, subjects="aaabbb"))
    assert (aois.n_aois_, aois.selection_) == (3, "bic")


@pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")
@pytest.mark.parametrize("n_observers", [1, 5])
def test_identical_single_fixations(n_observers):
    data = sp.GazeData.from_paths([[(10, 20)]] * n_observers, IMAGE)
    aois = sp.AOIModel().fit(data)
    assert aois.n_aois_ == 1
    assert np.linalg.eigvalsh(aois.covariances_).min() > 100
    assert np.isfinite(aois.to_frame()).all(axis=None)


def test_discovery_equals_fitting_each_selection(squares):
    data = squares.select(split="test")
    found = sp.discover_aois(data, max_aois=3, n_jobs=2)
    assert list(found) == [(name, task) for name in data.stimuli for task in data.tasks]
    table, assignments = found.to_frame(), found.assign(data)
    for (stimulus, task), model in found.items():
        part = data.select(stimulus=stimulus, task=task)
        alone = sp.AOIModel(max_aois=3).fit(part)
        assert_array_equal(model.means_, alone.means_)
        where = f"stimulus == {stimulus!r} and task == {task!r}"
        assert_array_equal(table.query(where)[["x", "y"]], alone.means_)
        assert_array_equal(assignments.query(where)["aoi"], alone.assign(part))


def test_discovery_skips_and_counts_a_stimulus_without_fixations(rng):
    missed = sp.GazeData.from_paths([[(-5, 10)]], sp.Stimulus("b.jpg", 800, 600, 24))
    data = sp.GazeData.concat([viewing(rng), missed])
    with pytest.warns(sp.ScanpathWarning, match="Skipped 1 of 2"):
        found = sp.discover_aois(data)
    assert (len(found), found.skipped) == (1, [("b.jpg", "default")])
    assert found.assign(data)["aoi"].iloc[-1] == -1
    with pytest.raises(sp.InputError, match="no fixation to fit"):
        sp.AOIModel().fit(missed)


def test_bad_input(squares, rng):
    with pytest.raises(sp.InputError, match="one stimulus; got 16"):
        sp.AOIModel().fit(squares)
    with pytest.raises(sp.InputError, match="read"):
        sp.discover_aois(pd.DataFrame())
    with pytest.raises(sp.InputError, match="prior_weight"):
        sp.AOIModel(prior_weight=0).fit(viewing(rng))


def test_a_left_out_osie_observer_is_well_predicted(real_data):
    total = count = 0
    for _, data in sp.read(real_data / "osie").select(split="validation").groupby("stimulus"):
        for observer in (0, 7, 14):
            aois = sp.AOIModel().fit(data.take(np.arange(15) != observer))
            total += aois.score(data.take(observer))
            count += len(data.take(observer).sequences().points)
    assert total / count / np.log(2) + np.log2(800 * 600) > 2.75


def test_a_grid_search_finds_the_number_of_aois(rng):
    data = viewing(rng)
    groups = data.scanpaths["subject"]
    search = GridSearchCV(sp.AOIModel(), {"n_aois": [1, 3]}, cv=GroupKFold(3)).fit(
        data, groups=groups
    )
    train, test = next(GroupKFold(3).split(groups, groups=groups))
    expected = sp.AOIModel(3).fit(data.take(train)).score(data.take(test))
    assert search.best_params_ == {"n_aois": 3}
    assert_allclose(search.cv_results_["split0_test_score"][1], expected)


def test_settings_have_one_default_wherever_they_are_listed():
    defaults = sp.AOIModel().get_params().items()
    for function in sp.discover_aois, sp.analysis.Clustering.aois:
        assert defaults <= {n: p.default for n, p in signature(function).parameters.items()}.items()
