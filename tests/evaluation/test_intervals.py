"""Intervals that cover, and scores that leave nothing out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import scanpath as sp
from scanpath import metrics
from scanpath.evaluation import assess
from scanpath.stats._intervals import distance_interval, mean_interval


def jackknifed(values):
    return np.array([values.mean(axis=0), *((values.sum(axis=0) - values) / (len(values) - 1))])


def study(rng, n_images, n_observers=3, length=4, size=(64, 48), **options):
    parts = []
    for number in range(n_images):
        center = rng.uniform(0.2, 0.8, 2) * size
        paths = rng.normal(center, 5, (n_observers, length, 2)).clip(0, np.subtract(size, 1))
        parts.append(sp.GazeData.from_paths(paths, sp.Stimulus(f"{number}", *size, 4), **options))
    return sp.GazeData.concat(parts)


@pytest.fixture
def central(rng):
    return sp.CenterDistance().fit(
        sp.GazeData.from_paths([[(30, 20)] * 3], sp.Stimulus("seen", 64, 48, 4))
    )


def row(table, metric, model="model"):
    return table.set_index(["model", "metric"]).loc[model, metric]


@pytest.mark.parametrize("n", [3, 5, 10])
@pytest.mark.parametrize("shape", [2, 100], ids=["skewed", "normal"])
def test_means_are_covered(rng, n, shape):
    _, low, high = np.array(
        [mean_interval(jackknifed(rng.gamma(shape, size=n))) for _ in range(2000)]
    ).T
    assert 0.92 <= ((low <= shape) & (shape <= high)).mean() <= 0.98


@pytest.mark.parametrize("n", [3, 10])
@pytest.mark.parametrize("gap", [0.02, 1])
def test_distances_are_covered(rng, n, gap):
    found = [distance_interval(jackknifed(rng.normal(gap, 1, (n, 24)))) for _ in range(500)]
    _, low, high = np.transpose(found)
    assert ((low <= 24 * gap) & (24 * gap <= high)).mean() >= 0.92


def test_the_tables_interval_is_students(rng, central):
    result = assess(central, study(rng, 6), n_samples=0)
    by_image = result.images.query("model == 'model' and metric == 'auc'")["value"]
    students = stats.ttest_1samp(by_image, 0).confidence_interval(0.95)
    _, low, high = row(result.table, "auc")
    assert min(abs(low - students.low), abs(high - students.high)) < 1e-9
    assert 1 <= (high - low) / (students.high - students.low) < 1.5
    difference = result.difference("model", "uniform").set_index("metric").loc["auc"]
    assert_allclose(difference[["ci_low", "ci_high"]], [low - 0.5, high - 0.5])


def test_two_images_have_no_interval(rng, central):
    result = assess(central, study(rng, 2))
    assert result.table[["ci_low", "ci_high"]].isna().all(axis=None)
    assert "no confidence intervals" in sp.report.to_html(result)


def test_aoi_scores_are_at_a_radius_of_two(rng, central):
    result = assess(central, study(rng, 3, n_observers=12, length=40))
    # A Gaussian holds 86% within a radius of 2, and 99% within 3.
    assert 0.82 < row(result.table, "aoip", "other_observers")["value"] < 0.93
    curves = result.curves.query("scale == 2").set_index(["model", "metric"])["value"]
    for metric in "aoip", "aoit", "aois":
        assert_allclose(row(result.table, metric)["value"], curves["model", metric])


def test_any_number_of_tasks(rng, central):
    data = sp.GazeData.concat(study(rng, 3, task=f"task {number}") for number in range(21))
    assert assess(central, data).tasks["task"].nunique() == 21


def test_the_center_bias_does_not_fade_when_each_image_has_its_own_task(rng, central):
    frame = study(rng, 16).to_frame()
    one, many = (
        sp.evaluate(
            central, sp.read(labeled, image_size=(64, 48), pixels_per_degree=4), n_samples=0
        )
        for labeled in (frame, frame.assign(task=frame["stimulus"]))
    )
    assert_allclose(*(row(table, "information_gain")["value"] for table in (one, many)))
    assert row(one, "information_gain").isna().tolist() == [False, True, True]
    assert row(one, "spatial_bits").notna().all()


def test_shuffled_auc_uses_every_other_fixation(rng, central):
    data = study(rng, 3, length=4000)
    found = assess(central, data, n_samples=0).images.query("metric == 'shuffled_auc'")
    own, others = (data.select(stimulus=names).sequences().points for names in ("0", ["1", "2"]))
    expected = metrics.shuffled_auc(central.predict(data.stimuli["0"]).saliency, own, others)
    assert_allclose(found["value"].iloc[0], expected)


def test_each_of_many_observers_is_scored_against_all_the_others(rng, central):
    data = study(rng, 1, n_observers=30)
    found = assess(central, data, n_samples=0).fixations.query("model == 'other_observers'")
    own, *others = data.paths()
    density = 0.88 * metrics.fixation_map(np.vstack(others), (64, 48), 0.67 * 4) + 0.12 / 64 / 48
    expected = metrics.auc(density, own), metrics.information_gain(density, own)
    assert_allclose(found[["auc", "spatial_bits"]][:4].mean(), expected)


def test_long_saccades_are_told_apart():
    page = sp.Stimulus("page", 40, 400, 2)
    data, given = (
        sp.GazeData.from_paths([[(20, 10), (20, 10 + 2 * degrees)]] * 3, page)
        for degrees in (50, 150)
    )
    assert_allclose(row(sp.evaluate(given, data), "amplitude_distance")["value"], 100)
