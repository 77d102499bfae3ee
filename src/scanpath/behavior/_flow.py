"""Flow on a Zernike basis, in half-axes of the region per frame, with y downwards."""

from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from .._types import Bytes, Floats
from ..features import zernike, zernike_basis
from ._dense_flow import DenseFlow

# Variances in Simoncelli's noise model: of the flow in pixels, and of a grey level from 0 to 1.
FLOW_NOISE, SENSOR_NOISE = 0.1, 1e-4
_SIDES = (16, 16, 32, 32, 64)
_INDEPENDENT = 0.02  # the share of the pixels that count as separate evidence
_VAGUE = 1.0  # the precision of a coefficient before any image is seen


def plain_projection(earlier: Bytes, later: Bytes, order: int) -> Floats:
    """The coefficients of the flow less the camera's, u's then v's, and last the camera's."""
    flow, half_axes = DenseFlow(), np.array(earlier.shape[:0:-1])[:, None] / 2
    return np.array([
        np.append(zernike(own, order, n_jobs=1) / half_axes, camera[:, 0] / half_axes)
        for own, camera in map(flow, earlier, later)
    ])  # fmt: skip


def information(gradients: Floats, change: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """What image derivatives say of the coefficients z: log p = h'z - z'Jz / 2 + constant.

    Parameters
    ----------
    gradients : (n, 2, pixels) array
        Along x and y.
    change : (n, pixels) array
        In time.
    basis : (K, pixels) array
        The flow, in pixels, of a unit coefficient.

    Returns
    -------
    J : (n, 2K, 2K) array
    h : (n, 2K) array
    """
    weights = 1 / np.sqrt(FLOW_NOISE * (gradients**2).sum(axis=1) + SENSOR_NOISE)
    design = ((gradients * weights[:, None])[:, :, None] * basis).reshape(
        len(change), -1, change.shape[1]
    )
    return design @ design.swapaxes(1, 2), -(design @ (weights * change)[..., None])[..., 0]


def probabilistic_projection(earlier: Bytes, later: Bytes, order: int) -> tuple[Floats, Floats]:
    """The coefficients, u's then v's, and the covariance of their error, from coarse to fine."""
    found = [
        _coarse_to_fine(earlier[first : first + 32], later[first : first + 32], order)
        for first in range(0, len(earlier), 32)
    ]
    return np.concatenate([z for z, _ in found]), np.concatenate([noise for _, noise in found])


def _coarse_to_fine(earlier: Bytes, later: Bytes, order: int) -> tuple[Floats, Floats]:
    n, size = len(earlier), (order + 1) * (order + 2)
    z = np.zeros((n, size))
    for side in _SIDES:
        basis = zernike_basis((side, side), order) * side / 2
        before, after = _resampled(earlier, side), _resampled(later, side)
        flow = np.tensordot(z.reshape(n, 2, -1), basis, 1)
        places = np.indices((side, side)) + flow[:, ::-1]
        after = np.array([
            ndimage.map_coordinates(image, place, order=1, mode="nearest")
            for image, place in zip(after, places, strict=True)
        ])  # fmt: skip
        gradients = np.stack(np.gradient((before + after) / 2, axis=(2, 1)), axis=1)
        inside = basis[0] > 0
        J, h = information(gradients[..., inside], (after - before)[:, inside], basis[:, inside])
        noise = np.linalg.inv(_INDEPENDENT * J + _VAGUE * np.eye(size))
        z = _INDEPENDENT * (noise @ (h[..., None] + J @ z[..., None]))[..., 0]
    return z, (noise + noise.swapaxes(1, 2)) / 2


def _resampled(frames: Bytes, side: int) -> Any:
    images = (Image.fromarray(frame.astype(np.float32) / 255) for frame in frames)
    return np.array([image.resize((side, side), Image.Resampling.BILINEAR) for image in images])
