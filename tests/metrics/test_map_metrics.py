import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage, stats
from sklearn.metrics import roc_auc_score

import scanpath as sp
from scanpath import metrics
from scanpath._reference import maps as reference
from scanpath.metrics._maps import ranks

MAP, HUMAN = np.array([[0, 1], [1, 2]]), np.array([[0, 0], [1, 3]])
FIXATIONS = [(1.9, 0.2), (1, 1)]


def test_values_worked_by_hand():
    assert metrics.auc(MAP, FIXATIONS) == (2 / 4 + 3.5 / 4) / 2
    assert metrics.shuffled_auc(MAP, FIXATIONS, [(0, 1), (1, 1)]) == (0.5 / 2 + 1.5 / 2) / 2
    assert_allclose(metrics.nss(MAP, FIXATIONS), (0 + np.sqrt(2)) / 2)
    assert_allclose(metrics.information_gain(MAP, FIXATIONS), (0 + 1) / 2)
    assert_allclose(metrics.information_gain(MAP, [(1, 1)], HUMAN), np.log2(0.5 / 0.75))
    assert_allclose(metrics.cc(MAP, HUMAN), 3 / np.sqrt(2 * 6))
    assert_allclose(metrics.sim(MAP, HUMAN), 0.25 + 0.5)
    assert_allclose(metrics.kl(MAP, HUMAN), 0.75 * np.log(1.5))


@pytest.mark.parametrize("level", [0, 0.1, -3])
def test_a_constant_map_is_chance(level):
    flat, human, points = np.full((37, 41), level), np.eye(37, 41), [(3, 4), (40, 36)]
    assert (metrics.auc(flat, points), metrics.nss(flat, points)) == (0.5, 0)
    assert metrics.cc(flat, human) == 0
    assert_allclose(metrics.information_gain(flat, points), 0, atol=1e-12)


def test_the_reference_equals_other_libraries(rng):
    a, b = rng.integers(0, 6, (2, 9, 11)).astype(float)
    labels = np.arange(5 + a.size) < 5
    assert_allclose(
        reference.ranks(a[0, :5], a).mean(), roc_auc_score(labels, np.append(a[0, :5], a))
    )
    assert_allclose(reference.kl(a + 1, b), stats.entropy(b.ravel(), a.ravel() + 1))
    counts = np.zeros((9, 11))
    counts[2, 3], counts[8, 10] = 2, 1
    blurred = ndimage.gaussian_filter(counts, 1.3, mode="constant")
    pixels = np.array([(3, 2), (3, 2), (10, 8)])
    assert_allclose(reference.fixation_map(pixels, (9, 11), 1.3), blurred / blurred.sum())


@pytest.mark.parametrize("shape", [(1, 3), (7, 5), (60, 83)])
@pytest.mark.parametrize("offset", [0, -0.5, 1e6])
def test_kernels_equal_the_reference(rng, build, shape, offset):
    saliency, pixels = rng.random(shape) ** 8 + offset, rng.integers(shape[::-1], size=(40, 2))
    values, human = (
        saliency[pixels[:, 1], pixels[:, 0]],
        metrics.fixation_map(pixels, shape[::-1], 2.2),
    )
    assert_allclose(human, reference.fixation_map(pixels, shape, 2.2), rtol=1e-9)
    assert_allclose(metrics.auc(saliency, pixels), reference.ranks(values, saliency).mean())
    assert_allclose(
        metrics.nss(saliency, pixels), reference.nss(saliency, values).mean(), atol=1e-7
    )
    for name in ("cc", "sim", "kl"):
        ours, expected = (getattr(module, name)(saliency, human) for module in (metrics, reference))
        assert_allclose(ours, expected, rtol=1e-9, atol=1e-12)


VALUES = st.lists(
    st.floats(-1e90, 1e90) | st.sampled_from([0.0, 1.0, 5e-324]), min_size=1, max_size=40
)


@given(VALUES, VALUES)
def test_ranks_of_any_numbers_with_ties(positives, negatives):
    positives, negatives = np.array(positives), np.array(negatives + positives[::2])
    assert_allclose(ranks(positives, negatives), reference.ranks(positives, negatives), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.auc(MAP, [(2, 0)]), r"2x2 map; got \[2.0, 0.0\]"),
        (lambda: metrics.auc(MAP, np.empty((0, 2))), "got none"),
        (lambda: metrics.nss(MAP * np.nan, FIXATIONS), "finite"),
        (lambda: metrics.auc([[1, np.inf]], [(0, 0)]), "finite"),
        (lambda: metrics.cc(MAP, np.ones((2, 3))), "one shape"),
        (lambda: metrics.kl(MAP[0], HUMAN), "must have shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sp.InputError, match=message):
        call()
