import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data, feature

from scanpath import InputError
from scanpath._reference import chi2 as chi2_reference, hog as reference
from scanpath.features import Chi2Map, MultiGridHOG, hog

GRIDS = [(1, 12), (2, 6), (3, 6), (4, 24)]


def votes(image, n_orientations=9):
    return reference.votes(image, n_orientations) / (255 if image.dtype == np.uint8 else 1)


@pytest.mark.parametrize(
    ("degrees", "shares"),
    [(10, {0: 1}), (20, {0: 0.5, 1: 0.5}), (0, {0: 0.5, 8: 0.5}), (295, {5: 0.75, 6: 0.25})],
)
def test_reference_votes_on_a_ramp(degrees, shares):
    y, x = np.indices((5, 5))
    ramp = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    expected = [2 * shares.get(orientation, 0) for orientation in range(9)]
    assert_allclose(reference.votes(ramp, 9)[2, 2], expected, atol=1e-12)


def test_reference_equals_scikit_image_where_interpolation_is_idle():
    y, x = np.indices((48, 56))
    ramp = x * np.cos(np.radians(50)) + y * np.sin(np.radians(50))
    peer = feature.hog(ramp, cells_per_block=(2, 2), feature_vector=False)
    ours = reference.blocks(reference.votes(ramp, 9), 8, 2)
    assert_allclose(ours[1:-1, 1:-1], peer[1:-1, 1:-1], atol=1e-6)


def test_reference_pools_one_gradient_bilinearly():
    one_vote = np.zeros((8, 8, 2))
    one_vote[2, 3, 0] = 1e-6  # so faint that normalising and clipping leave ratios alone
    block = reference.blocks(one_vote, 4, 2)[0, 0, :, :, 0]
    assert_allclose(block / block.sum(), np.outer([7, 1], [5, 3]) / 64)


def test_resembles_scikit_image_on_a_photograph():
    image = data.astronaut()[:256, 100:356]
    peer = feature.hog(image, cells_per_block=(2, 2), feature_vector=False, channel_axis=-1)
    assert np.corrcoef(hog(image).ravel(), peer.ravel())[0, 1] > 0.8


@pytest.mark.parametrize(
    ("shape", "cell_size", "n_orientations", "block_size"),
    [
        ((64, 80, 3), 8, 9, 2),
        ((193, 16), 8, 9, 2),
        ((16, 193, 3), 5, 4, 3),
        ((37, 41), 1, 2, 1),
        ((70, 45, 1), 21, 18, 2),
        ((1, 1), 1, 9, 1),
    ],
)
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
def test_blocks_equal_the_reference(
    rng, n_jobs, shape, cell_size, n_orientations, block_size, dtype
):
    image = (rng.random(shape) * 256).astype(dtype)
    blocks = hog(
        image,
        cell_size=cell_size,
        n_orientations=n_orientations,
        block_size=block_size,
        n_jobs=n_jobs,
    )
    expected = reference.blocks(votes(image, n_orientations), cell_size, block_size)
    assert blocks.dtype == np.float32
    assert_allclose(blocks, expected, atol=1e-4)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 12), st.integers(2, 12))
def test_any_size_gives_the_reference_or_names_the_size(height, width, cell_size, n_orientations):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    options = {"cell_size": cell_size, "n_orientations": n_orientations}
    if 2 * cell_size > min(height, width):
        with pytest.raises(InputError, match=f"{width}×{height}"):
            hog(image, **options)
    else:
        expected = reference.blocks(votes(image, n_orientations), cell_size, 2)
        assert_allclose(hog(image, **options), expected, atol=1e-4)


def test_storage_and_threads_do_not_matter(build):
    image = data.camera()
    expected = hog(image, n_jobs=1)
    assert_array_equal(hog(image, n_jobs=2), expected)
    for same in (
        image / 255,
        image.astype(np.uint16) * 257,
        np.dstack([image] * 3),
        image.T.copy().T,
    ):
        assert_allclose(hog(same), expected, atol=1e-4)


@pytest.mark.parametrize(("step", "n_orientations"), [(1, 9), (3, 4), (6, 9)])
def test_descriptors_and_scores_equal_the_reference(rng, n_jobs, step, n_orientations):
    image = data.chelsea()[:131, :158]
    field = MultiGridHOG(image, GRIDS, step=step, n_orientations=n_orientations, n_jobs=n_jobs)
    points = np.vstack([rng.uniform(-20, 180, (30, 2)), [(0, 0), (158, 131), (-500, 40)]])
    pixel_votes = votes(image, n_orientations)
    expected = np.array([reference.descriptor(pixel_votes, p, GRIDS, step, 0.01) for p in points])
    assert_allclose(field.describe(points), expected, atol=1e-5)

    feature_map = Chi2Map().fit(expected)
    weights = rng.normal(size=(3, field.n_features))
    mapped = chi2_reference.rational(expected, feature_map.knots_)
    scores = field.score(points, feature_map, weights.ravel())
    assert_allclose(scores, np.einsum("tnd,td->n", mapped, weights), atol=1e-4)


def test_a_lattice_covers_the_image(rng):
    field = MultiGridHOG(rng.random((25, 40)), GRIDS)
    descriptors = field.describe(field.lattice(12))
    assert descriptors.shape == (3, 4, 270)
    assert_array_equal(descriptors[2, 1], field.describe((18, 30)))
    assert field.describe(np.empty((0, 2))).shape == (0, 270)


FLAT = np.zeros((32, 32))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hog(np.zeros((32, 32, 4))), r"got \(32, 32, 4\)"),
        (lambda: hog("photo.jpg"), "load_image"),
        (lambda: hog(FLAT + np.nan), "finite"),
        (lambda: hog(FLAT + 1e20), "within"),
        (lambda: hog(FLAT, cell_size=2.5), "cell_size"),
        (lambda: hog(FLAT, n_orientations=1), "n_orientations"),
        (lambda: MultiGridHOG(FLAT, [(33, 4)]), "cells per side"),
        (lambda: MultiGridHOG(FLAT, [(2, 5)], step=2), "multiples of step"),
        (lambda: MultiGridHOG(FLAT, GRIDS).describe([(1, np.nan)]), "finite"),
        (lambda: MultiGridHOG(FLAT, GRIDS).score([(1, 1)], Chi2Map(), [1]), "fitted"),
        (lambda: MultiGridHOG(FLAT, GRIDS).score([(1, 1)], Chi2Map().fit(FLAT), [1]), "810"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
