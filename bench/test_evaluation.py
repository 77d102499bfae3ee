"""Map scores on a real prediction, and a whole evaluation."""

import numpy as np
import pytest

import scanpath as sp
from scanpath import metrics
from scanpath.evaluation._map_scores import Target

AUC = "AUC of an 800×600 map"
ALL_SCORES = "All map scores of an image, its human density included"


@pytest.fixture(scope="module")
def detector(osie):
    return sp.HOGDetector().fit(osie.select(split="train"))


@pytest.fixture(scope="module")
def scene(osie, detector):
    """A stimulus, its map, its fixations, other images' fixations, and the centre bias."""
    test = osie.select(split="test")
    stimulus = next(iter(test.stimuli.values()))
    points = test.select(stimulus=stimulus.name).sequences().points
    center = sp.CenterBias().fit(osie.select(split="train")).predict(stimulus).saliency
    return stimulus, detector.predict(stimulus).saliency, points, test.sequences().points, center


@pytest.fixture(scope="module")
def pysaliency():
    np.trapz = np.trapezoid  # noqa: NPY201  (it still calls the old name)
    return pytest.importorskip("pysaliency")


def test_auc(race, scene):
    _, saliency, points, _, _ = scene
    assert race(AUC, "scanpath", lambda: metrics.auc(saliency, points), rounds=200) > 0.5


def test_auc_by_sorting(race, scene):
    _, saliency, points, _, _ = scene
    x, y = points.astype(int).T

    def run():
        ranked, values = np.sort(saliency, axis=None), saliency[y, x]
        return (ranked.searchsorted(values) + ranked.searchsorted(values, "right")).mean()

    total = race(AUC, "A NumPy sort", run, target=3, rounds=100)
    np.testing.assert_allclose(total / 2 / saliency.size, metrics.auc(saliency, points))


def test_auc_pysaliency(race, scene, pysaliency):
    _, saliency, points, _, _ = scene
    x, y = points.astype(int).T
    per_positive = pysaliency.roc.general_rocs_per_positive
    values = race(AUC, "pysaliency", lambda: per_positive(saliency[y, x], saliency.ravel()))
    np.testing.assert_allclose(values.mean(), metrics.auc(saliency, points))


@pytest.mark.filterwarnings("ignore:divide by zero")  # pysaliency takes the logarithm of zeros
def test_scores_equal_pysaliencys(osie, detector, scene, pysaliency):
    """Through its own models and data sets, on ten real maps."""
    from pysaliency import metrics as theirs

    test = osie.select(stimulus=list(osie.select(split="test").stimuli)[:10])
    maps = [detector.predict(stimulus).saliency for stimulus in test.stimuli.values()]
    points = [data.sequences().points for _, data in test.groupby("stimulus")]
    stimuli = pysaliency.Stimuli([stimulus.load_image() for stimulus in test.stimuli.values()])
    numbers = np.arange(10).repeat(list(map(len, points)))
    x, y = np.concatenate(points).astype(int).T
    fixations = pysaliency.Fixations.create_without_history(x, y, numbers)

    def model(densities):
        class Given(pysaliency.Model):
            def _log_density(self, stimulus):
                return np.log(
                    densities[
                        stimuli.stimulus_ids.index(pysaliency.datasets.get_image_hash(stimulus))
                    ]
                )

        return Given()

    def ours(score):
        return np.average([score(i) for i in range(10)], weights=np.bincount(numbers))

    center, given = scene[-1], pysaliency.DensitySaliencyMapModel(model(maps))
    everywhere = np.concatenate(points)
    pairs = [
        (ours(lambda i: metrics.auc(maps[i], points[i])), given.AUC(stimuli, fixations)),
        (
            ours(lambda i: metrics.shuffled_auc(maps[i], points[i], everywhere[numbers != i])),
            given.AUC(stimuli, fixations, nonfixations="shuffled"),
        ),
        (ours(lambda i: metrics.nss(maps[i], points[i])), given.NSS(stimuli, fixations)),
        (
            ours(lambda i: metrics.information_gain(maps[i], points[i], center)),
            model(maps).information_gain(stimuli, fixations, model([center] * 10)),
        ),
    ]
    for saliency, own in zip(maps, points, strict=True):
        human = metrics.fixation_map(own, (800, 600), 24)
        for score, peer in [("cc", theirs.CC), ("sim", theirs.SIM), ("kl", theirs.MIT_KLDiv)]:
            pairs.append((getattr(metrics, score)(saliency, human), peer(saliency, human)))
    np.testing.assert_allclose(*np.transpose(pairs), rtol=1e-9)


def test_all_scores(race, scene):
    stimulus, saliency, points, others, center = scene
    shares = others / stimulus.size

    def run():
        return Target(stimulus, points, shares, center).score(saliency)

    assert np.isfinite(race(ALL_SCORES, "scanpath", run, rounds=100).fixations).all()


def test_the_detectors_map(race, scene, detector):
    image, serial = scene[0].load_image(), detector._serial()

    def run():
        return serial.predict(image, pixels_per_degree=24).saliency

    assert race(ALL_SCORES, "The detector's map", run, target=1, rounds=100).shape == (600, 800)


@pytest.mark.parametrize("n_cores", [1, 2])
def test_whole_evaluation(race, osie, detector, n_cores):
    def run():
        return sp.evaluate(detector, osie.select(split="test"), n_jobs=n_cores)

    entrant, target = ("scanpath", None) if n_cores == 2 else ("Itself on one core", 1.8)
    row = "Evaluating the detector on OSIE `test`, on two cores"
    assert len(race(row, entrant, run, target=target, n_cores=n_cores, rounds=2)) > 70
