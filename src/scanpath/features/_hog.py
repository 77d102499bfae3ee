"""Dense histograms of oriented gradients."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _ext
from .._checks import check_array, check_int
from .._errors import InputError
from .._execution import Execution
from .._types import Singles

MAX_ORIENTATIONS = 180
_PIXELS_PER_THREAD = 50_000
_LARGEST_INTENSITY = 1e9


def hog(
    image: ArrayLike,
    *,
    cell_size: int = 8,
    n_orientations: int = 9,
    block_size: int = 2,
    n_jobs: int | None = None,
) -> Singles:
    """Describe an image by histograms of oriented gradients (HoG).

    Each pixel takes the centred gradient of its strongest channel, and shares its magnitude between
    the two nearest unsigned orientations and the four nearest cells. Blocks are one cell apart and
    normalised by L2-Hys. The paper's Gaussian block window and gamma are not applied.

    Parameters
    ----------
    image : (height, width) or (height, width, 3) array
        uint8 and uint16 are scaled to [0, 1]; other numbers are taken as they are.
    cell_size : int
        Pixels per side of a cell. Leftover rows and columns get no cell.
    n_orientations : int
        Bin b is centred on (b + 0.5) * 180° / n_orientations, turning from +x to +y (down).
    block_size : int
        Cells per side of a block.
    n_jobs : int, optional
        Threads; by default every usable core.

    Returns
    -------
    (block_rows, block_columns, block_size, block_size, n_orientations) float32 array
        Laid out as scikit-image's `hog(..., feature_vector=False)`.

    References
    ----------
    Dalal & Triggs (2005). Histograms of oriented gradients for human detection. CVPR.

    Examples
    --------
    >>> hog(np.zeros((64, 48))).shape
    (7, 5, 2, 2, 9)
    """
    pixels = check_image(image)
    cell_size = check_int("cell_size", cell_size)
    block_size = check_int("block_size", block_size)
    n_orientations = check_int("n_orientations", n_orientations, low=2, high=MAX_ORIENTATIONS)
    height, width = pixels.shape[:2]
    if cell_size * block_size > min(height, width):
        raise InputError(
            f"cell_size × block_size must be at most {min(height, width)}, the shorter side of "
            f"this {width}×{height} image; got {cell_size} × {block_size}."
        )
    n_threads = count_pixel_threads(pixels, n_jobs)
    length = 2 * cell_size - cell_size % 2
    triangle = 1 - np.abs(np.arange(length) - (length - 1) / 2) / cell_size
    shape = (height // cell_size, width // cell_size, n_orientations)
    cells = cell_histograms(pixels, cell_size, triangle / cell_size, shape, n_threads)

    rows, columns = shape[0] - block_size + 1, shape[1] - block_size + 1
    blocks = np.empty((rows, columns, block_size**2 * n_orientations), np.float32)
    scratch = np.zeros((n_threads, columns, padded(blocks.shape[2])), np.float32)
    _ext.hog.normalize_blocks(cells, block_size, scratch, blocks, n_threads)
    return blocks.reshape(rows, columns, block_size, block_size, n_orientations)


def check_image(image: ArrayLike) -> NDArray[Any]:
    """Return a contiguous uint8 or float32 array of shape (height, width, 1 or 3)."""
    array = np.asarray(image)
    shape = array.shape
    if array.ndim == 2:
        array = array[:, :, None]
    if array.ndim != 3 or array.shape[2] not in (1, 3) or not array.size:
        raise InputError(
            f"image must have shape (height, width) or (height, width, 3); got {shape}. "
            "scanpath.data.load_image converts files and other layouts."
        )
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    pixels = check_array("image", array, array.shape, np.float32)
    if array.dtype == np.uint16:
        return pixels / np.float32(np.iinfo(array.dtype).max)
    if (largest := max(pixels.max(), -pixels.min())) > _LARGEST_INTENSITY:
        raise InputError(f"image must lie within ±{_LARGEST_INTENSITY:g}; got {largest:g}.")
    return pixels


def count_pixel_threads(pixels: NDArray[Any], n_jobs: int | None) -> int:
    return Execution(n_jobs).threads(pixels.shape[0] * pixels.shape[1] / _PIXELS_PER_THREAD)


def cell_histograms(
    pixels: NDArray[Any],
    cell_size: int,
    window: NDArray[Any],
    shape: tuple[int, int, int],
    n_threads: int,
) -> Singles:
    cells = np.empty(shape, np.float32)
    gain = 1 / 255 if pixels.dtype == np.uint8 else 1.0
    _ext.hog.cell_histograms(pixels, cell_size, window.astype(np.float32), gain, cells, n_threads)
    return cells


def padded(length: int) -> int:
    return length + -length % _ext.hog.PADDING
