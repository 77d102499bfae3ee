"""Image features that need only the core dependencies. Saved weights depend on all of this."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..._types import Singles
from ...data import Stimulus
from ...features import Chi2Map, MultiGridHOG
from .._descriptors import N_FEATURES, Descriptors
from .._grid import resample
from .._predictor import as_stimulus
from ._operators import apply, blur_matrix, grid_shape

_RESOLUTION = 8  # pixels per degree for colour: four to a cell
_SURROUNDS = (0.5, 1.5, 4.0)  # degrees
_CHI2 = Chi2Map.from_knots([0.01], N_FEATURES).set_params(n_jobs=1)


def classic_features(image: NDArray[Any], pixels_per_degree: float) -> list[Singles]:
    """Two grids of features: shape at every degree, and colour and contrast at every half.

    The first is the detector's seven HoG grids under a one-term χ² map. The second has brightness
    and colour, their contrast with three surrounds, their rarity in the image, and fine edges.

    Parameters
    ----------
    image : (height, width, 3) array
        The picture, in RGB.
    pixels_per_degree : float
        The viewing geometry.

    Returns
    -------
    list of two (rows, columns, channels) arrays
        Each covers the image, in float32.

    Examples
    --------
    >>> [grid.shape[:2] for grid in classic_features(np.zeros((60, 80, 3)), 10)]
    [(6, 8), (12, 16)]
    """
    stimulus = as_stimulus(image, pixels_per_degree, True)
    rows, columns = grid_shape(stimulus, 1.0)
    centers = (np.indices((rows, columns))[::-1].transpose(1, 2, 0) + 0.5) / (columns, rows)
    descriptors = Descriptors(stimulus, 1).at(centers * stimulus.size).reshape(-1, N_FEATURES)
    shape = _CHI2.transform(descriptors).reshape(rows, columns, -1)
    return [shape, _appearance(stimulus)]


def _appearance(stimulus: Stimulus) -> Singles:
    """(rows, columns, channels) colour, contrast and fine edges."""
    rows, columns = grid_shape(stimulus)
    photo = Image.fromarray(resample(stimulus, 2 * _RESOLUTION))
    sharp = photo.resize((8 * columns, 8 * rows), Image.Resampling.BILINEAR)
    r, g, b = np.asarray(sharp.reduce(2)).transpose(2, 0, 1).astype(np.float32, order="C") / 255
    opponents = np.array([(r + g + b) / 3, r - g, (r + g) / 2 - b])
    redness = np.array([r - g, g - b]) / (r + g + b + 0.1)
    skin = np.exp(-(((redness[0] - 0.11) / 0.06) ** 2) - ((redness[1] - 0.06) / 0.06) ** 2)
    saturation = np.hypot(*opponents[1:])
    codes = ((opponents + np.array([0, 1, 1], np.float32)[:, None, None]) * 6.99).astype(np.intp)
    codes = (codes[0] * 14 + codes[1]) * 14 + codes[2]
    rarity = -np.log(np.bincount(codes.ravel()) / codes.size + 1e-4).astype(np.float32)[codes]

    def pool(planes: Singles) -> Singles:
        return apply(
            planes, *(np.repeat(np.eye(n) / 4, 4, 1).astype(np.float32) for n in (rows, columns))
        )

    means = pool(np.array([*opponents, saturation, skin, rarity, *redness]))
    spreads = np.sqrt(np.maximum(pool(opponents**2) - means[:3] ** 2, 0))
    field = MultiGridHOG(
        np.asarray(sharp), [(1, 8)], step=4, n_orientations=6, noise_floor=0.05, n_jobs=1
    )
    edges = np.sqrt(np.moveaxis(field.describe(field.lattice(8)), 2, 0))
    texture = np.concatenate([np.sqrt(spreads), edges.mean(axis=0, keepdims=True)])
    local = np.concatenate([means[:5], texture])

    planes = [means, texture, edges, local - local.mean(axis=(1, 2), keepdims=True)]
    planes.append(np.abs(planes[-1][:3]))
    for degrees in _SURROUNDS:
        contrast = local - apply(local, blur_matrix(rows, degrees), blur_matrix(columns, degrees))
        planes += [contrast, np.sqrt(np.abs(contrast[:3]))]
    return np.moveaxis(np.concatenate(planes, dtype=np.float32), 0, 2)
