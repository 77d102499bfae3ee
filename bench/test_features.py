import numpy as np
import pytest
from skimage import feature
from sklearn.kernel_approximation import AdditiveChi2Sampler

from scanpath.features import Chi2Map, hog

CHI2 = "χ² map: 100,000×500 float32, three terms"
N_BLOCK_VALUES = 74 * 99 * 36


@pytest.fixture(scope="module")
def photo(osie):
    return osie.stimuli["1001.jpg"].load_image()


@pytest.fixture(params=["colour", "grey"])
def picture(request, photo):
    image = photo if request.param == "colour" else photo.mean(axis=2).astype(np.uint8)
    return f"HoG: 800×600 {request.param}, 8 px cells, 9 bins, 2×2 blocks", image


def test_hog(race, picture):
    row, image = picture
    assert race(row, "scanpath", lambda: hog(image, n_jobs=1), rounds=200).size == N_BLOCK_VALUES


def test_hog_opencv(race, picture):
    row, image = picture
    cv2 = pytest.importorskip("cv2")
    cv2.setNumThreads(1)
    descriptor = cv2.HOGDescriptor((800, 600), (16, 16), (8, 8), (8, 8), 9)
    blocks = race(row, "OpenCV", lambda: descriptor.compute(image), target=2, rounds=100)
    assert blocks.size == N_BLOCK_VALUES


def test_hog_scikit_image(race, picture):
    row, image = picture
    options = {"cells_per_block": (2, 2), "channel_axis": -1 if image.ndim == 3 else None}
    blocks = race(row, "scikit-image", lambda: feature.hog(image, **options), rounds=5)
    assert blocks.size == N_BLOCK_VALUES


@pytest.fixture(scope="module")
def histograms(photo):
    """Real HoG values, repeated to fill the matrix, in rows that sum to 1."""
    X = np.resize(hog(photo), (100_000, 500))
    return X / X.sum(axis=1, keepdims=True)


def kernel_error(X, mapped):
    X, mapped = X[:100].astype(float), mapped[:100].astype(float)
    exact = (2 * X[:, None] * X / (X[:, None] + X + 1e-300)).sum(axis=2)
    return np.abs(mapped @ mapped.T - exact).mean() / exact.mean()


def test_chi2(race, histograms):
    mapped = race(
        CHI2, "scanpath", lambda: Chi2Map(3, n_jobs=1).fit_transform(histograms), rounds=7
    )
    theirs = AdditiveChi2Sampler(sample_steps=2).fit_transform(histograms[:100])
    assert kernel_error(histograms, mapped) < kernel_error(histograms, theirs) / 5


def test_chi2_scikit_learn(race, histograms):
    sampler = AdditiveChi2Sampler(sample_steps=2)
    mapped = race(
        CHI2, "scikit-learn", lambda: sampler.fit_transform(histograms), target=6, rounds=3
    )
    assert mapped.shape == (100_000, 1500)
