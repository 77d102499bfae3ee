"""The channels of Judd et al.'s saliency model."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy import fft, ndimage

from ..._types import Bytes, Singles
from .._grid import stretch
from ._itti_koch import conspicuities

SIDE = 200
N_CHANNELS = 31
_SHAPE = (SIDE, SIDE)
_FACE_SEARCH_SIDE = 512
_local = threading.local()


def channels(pixels: Bytes) -> Singles:
    """(N_CHANNELS, SIDE, SIDE). All but the faces and the centre are standardised per image."""
    image = Image.fromarray(pixels)
    small = image.resize(_SHAPE, Image.Resampling.BILINEAR)
    rgb = np.moveaxis(np.asarray(small), 2, 0)
    energies = _subband_energies(rgb.mean(axis=0, dtype=np.float32))
    bottom_up = conspicuities(np.asarray(image.resize((512, 512), Image.Resampling.BILINEAR)))
    planes = np.array(
        [
            *energies,
            _rarity(energies),
            *(stretch(plane, _SHAPE) for plane in bottom_up),
            *rgb,
            *(_surprise(channel // 3) for channel in rgb),
            *(_color_surprise(small, side) for side in (200, 100, 50, 25, 12)),
            _horizon(energies),
        ],
        np.float32,
    )
    planes -= planes.mean(axis=(1, 2), keepdims=True)
    planes /= planes.std(axis=(1, 2), keepdims=True) + 1e-6
    center = np.hypot(*(np.indices(_SHAPE) + 0.5 - SIDE / 2)) / (SIDE / 4)
    return np.concatenate([planes, [_faces(image), center]], dtype=np.float32)


def _subband_energies(grey: Singles) -> Singles:
    """A steerable pyramid's local energy: four orientations at three scales, and the high pass."""
    padded = np.pad(grey, 20, "reflect")
    fy, fx = np.meshgrid(*[fft.fftfreq(len(padded))] * 2, indexing="ij")
    octave, angle = np.log2(np.maximum(np.hypot(fx, fy), 1e-9) * 2), np.arctan2(fy, fx)
    bands = [np.cos(np.pi / 2 * np.clip(octave + scale, -1, 1)) for scale in (1, 2, 3)]
    # One-sided filters give the response and its quadrature pair at once.
    fans = [np.maximum(np.cos(angle - k * np.pi / 4), 0) ** 3 for k in range(4)]
    filters = [band * fan for band in bands for fan in fans]
    filters.append(np.cos(np.pi / 2 * np.clip(octave, -1, 0)))
    responses = fft.ifft2(fft.fft2(padded) * np.array(filters, np.float32))
    return np.sqrt(ndimage.uniform_filter(np.abs(responses[:, 20:-20, 20:-20]), (1, 5, 5)).clip(0))


def _rarity(energies: Singles) -> Singles:
    """After Torralba: how unlikely the energies are under a Gaussian fitted to the image."""
    rows = energies.reshape(len(energies), -1).astype(np.float64)
    rows -= rows.mean(axis=1, keepdims=True)
    precision = np.linalg.inv(np.cov(rows) + 1e-6 * np.eye(len(rows)))
    return np.sqrt((precision @ rows * rows).sum(axis=0).clip(0)).reshape(_SHAPE)


def _surprise(codes: NDArray[Any]) -> NDArray[Any]:
    return -np.log(np.bincount(codes.ravel())[codes])


def _color_surprise(image: Image.Image, side: int) -> Singles:
    """From a 3-D histogram. A median of fixed size on a smaller image stands for a wider one."""
    smaller = image.resize((side, side), Image.Resampling.BOX)
    colors = np.asarray(smaller if side == SIDE else smaller.filter(ImageFilter.MedianFilter(3)))
    return stretch(_surprise(colors // 26 @ np.array([100, 10, 1])), _SHAPE)


def _horizon(energies: Singles) -> NDArray[Any]:
    """A band around the row with the most horizontal structure, with a pull to the middle."""
    rows = np.arange(SIDE) - SIDE / 2
    strength = ndimage.gaussian_filter1d(energies[[2, 6, 10]].mean(axis=(0, 2)), SIDE / 20)
    horizon = rows[(strength * np.exp(-0.5 * (rows / (SIDE / 3)) ** 2)).argmax()]
    return np.broadcast_to(np.exp(-0.5 * ((rows - horizon) / (SIDE / 6)) ** 2)[:, None], _SHAPE)


def _faces(image: Image.Image) -> Singles:
    """1 inside the boxes that scikit-image's frontal-face cascade finds."""
    from skimage import data, feature

    if not hasattr(_local, "cascade"):
        _local.cascade = feature.Cascade(data.lbp_frontal_face_cascade_filename())
    grey = image.convert("L")
    grey.thumbnail((_FACE_SEARCH_SIDE,) * 2)
    mask = np.zeros(grey.size[::-1], np.float32)
    if min(grey.size) > 30:
        for box in _local.cascade.detect_multi_scale(
            np.asarray(grey), 1.2, 1, (24, 24), (min(grey.size),) * 2, min_neighbor_number=2
        ):
            mask[box["r"] : box["r"] + box["height"], box["c"] : box["c"] + box["width"]] = 1
    return stretch(mask, _SHAPE)
