import numpy as np
import pytest
from numpy.testing import assert_allclose

import scanpath as sp
from scanpath._reference import zernike as reference


def test_the_reference_is_orthogonal_with_the_known_norms():
    functions = reference.basis(400, 400, 4).reshape(15, -1)
    integrals = functions @ functions.T * (2 / 400) ** 2
    orders = [(n, m) for n in range(5) for m in range(n % 2, n + 1, 2) for _ in range(1 + (m > 0))]
    assert_allclose(
        integrals, np.diag([np.pi / (n + 1) / (1 + (m > 0)) for n, m in orders]), atol=2e-3
    )


@pytest.mark.parametrize(
    ("shape", "order"), [((32, 32), 8), ((21, 40), 5), ((15, 9), 3), ((1, 1), 0)]
)
def test_kernel_equals_reference(rng, n_jobs, shape, order):
    images = rng.normal(size=(2, 3, *shape))
    expected = [[reference.project(image, order) for image in row] for row in images]
    assert_allclose(sp.features.zernike(images, order, n_jobs=n_jobs), expected, atol=1e-5)
    assert_allclose(
        sp.features.zernike_basis(shape, order), reference.basis(*shape, order), atol=1e-9
    )


@pytest.mark.parametrize(
    ("image", "order", "message"),
    [(np.ones((3, 3)), 6, "too few"), (np.full((9, 9), np.nan), 1, "finite"), ([1, 2], 1, "shape")],
)
def test_bad_input(image, order, message):
    with pytest.raises(sp.InputError, match=message):
        sp.features.zernike(image, order)
