"""Whole tasks, beside the same tasks put together from other libraries."""

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from skimage import color, feature
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.svm import LinearSVC

import scanpath as sp
from scanpath.models._descriptors import GRIDS, N_FEATURES


def select_with_hmmlearn(data):
    """Leave each observer out for each size, then refit the best, with 20 iterations at most."""
    runs = data.sequences()
    paths = np.split(runs.points, runs.lengths.cumsum()[:-1])

    def fit(paths, n_states):
        model = GaussianHMM(n_states, "full", n_iter=20, implementation="scaling", random_state=0)
        return model.fit(np.vstack(paths), list(map(len, paths)))

    def held_out(i, n_states):
        try:
            return fit(paths[:i] + paths[i + 1 :], n_states).score(paths[i])
        except ValueError:  # a state collapsed, or the score underflowed
            return -1e9

    scores = [sum(held_out(i, n) for i in range(len(paths))) for n in range(1, 11)]
    return fit(paths, 1 + np.argmax(scores))


@pytest.mark.parametrize("entrant", ["scanpath", "hmmlearn"])
def test_aois(race, osie, entrant):
    test, row = osie.select(split="test"), "The AOIs of OSIE `test`, end to end"
    if entrant == "scanpath":
        race(row, entrant, lambda: sp.discover_aois(test), rounds=3)
    else:
        some = [data for _, data in test.groupby("stimulus")[:1]]
        share = len(some) / len(test.stimuli)
        race(
            row,
            entrant,
            lambda: list(map(select_with_hmmlearn, some)),
            target=1000,
            share=share,
            rounds=1,
        )


def map_with_scikit(image, classifier):
    """HoG once for each cell size, windows gathered at steps of 12 pixels, a χ² map and an SVM."""
    grey = color.rgb2gray(image)
    y, x = np.mgrid[6 : len(grey) : 12, 6 : grey.shape[1] : 12].reshape(2, -1, 1)
    options = {"cells_per_block": (1, 1), "block_norm": "L1", "feature_vector": False}
    sizes = {round(24 * degrees) for _, degrees in GRIDS}
    cells = {n: feature.hog(grey, pixels_per_cell=(n, n), **options)[:, :, 0, 0] for n in sizes}
    parts = []
    for side, degrees in GRIDS:
        table = cells[size := round(24 * degrees)]
        down, across = np.indices((side, side)).reshape(2, -1) - side // 2
        rows, columns = y // size + down, x // size + across
        parts.append(table[rows.clip(0, len(table) - 1), columns.clip(0, table.shape[1] - 1)])
    descriptors = np.hstack(parts).reshape(len(x), -1).astype(np.float32)
    return classifier.decision_function(AdditiveChi2Sampler().fit_transform(descriptors))


@pytest.mark.parametrize("entrant", ["scanpath", "scikit-image, scikit-learn"])
def test_detector_map(race, osie, entrant):
    train = osie.select(stimulus=list(osie.stimuli)[:5])
    image = osie.select(split="test").stimuli["1009.jpg"].load_image()
    if entrant == "scanpath":
        model = sp.HOGDetector().fit(train)
        function = lambda: model.predict(image, pixels_per_degree=24).saliency  # noqa: E731
    else:
        classifier = LinearSVC().fit(np.eye(2, 3 * N_FEATURES), [0, 1])
        function = lambda: map_with_scikit(image, classifier)  # noqa: E731
    race("The detector's map of 800×600, end to end", entrant, function, target=30, rounds=5)
