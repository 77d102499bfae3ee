"""Images of any mode, as the RGB pixels that a viewer shows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin

from .._errors import InputError
from .._types import Bytes, PathLike

MAX_PIXELS = 80_000_000
IMAGE_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")

ImageSource = PathLike | Image.Image | NDArray[Any]


def load_image(source: ImageSource) -> Bytes:
    """Return an image as a viewer shows it: upright, in RGB, with transparency over white.

    Parameters
    ----------
    source : path, PIL image or array
        An array has shape (height, width) or (height, width, channels), with 1 to 4 channels,
        and holds bool, uint16, floats from 0 to 1, or numbers from 0 to 255.

    Returns
    -------
    ndarray of uint8, shape (height, width, 3)
        `source` itself if it already has that form.

    Examples
    --------
    >>> load_image(np.ones((2, 4))).shape
    (2, 4, 3)
    """
    if isinstance(source, str | os.PathLike | Image.Image):
        with open_image(source) as image:
            source = _decode(image)
    _array_size(source)
    pixels = to_bytes(source if source.ndim == 3 else source[..., None])
    if pixels.shape[2] in (2, 4):
        ink = (255 - pixels[..., :-1]) * pixels[..., -1:].astype(np.uint16)
        pixels = (255 - (ink + 127) // 255).astype(np.uint8)
    return pixels if pixels.shape[2] == 3 else np.repeat(pixels, 3, axis=2)


def image_size(source: ImageSource) -> tuple[int, int]:
    """The (width, height) that `load_image` would give, from the header alone."""
    if not isinstance(source, str | os.PathLike | Image.Image):
        return _array_size(source)
    with open_image(source) as image:
        width, height = image.size
        if isinstance(image, TiffImagePlugin.TiffImageFile):
            # Whether a TIFF's size is already rotated depends on the version of Pillow.
            width, height = image.tag_v2[256], image.tag_v2[257]
        # PNG overrides getexif with a method that decodes the pixels.
        sideways = Image.Image.getexif(image).get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (height, width) if sideways else (width, height)


@contextmanager
def open_image(source: PathLike | Image.Image) -> Iterator[Image.Image]:
    """Open an image of a permitted size, and turn a decoder's failure into a message."""
    name = "The image" if isinstance(source, Image.Image) else f"Image {source}"
    try:
        if isinstance(source, Image.Image):
            _check_size(name, *source.size)
            yield source
            return
        with Image.open(source) as image:
            _check_size(name, *image.size)
            yield image
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{name} does not exist.") from None
    # Pillow warns only above our own limit, and the caller's filters may make that an error.
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{name} has over {MAX_PIXELS:,} pixels; scale it down.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{name} is damaged or is not an image file: {error}") from None


def _decode(image: Image.Image) -> NDArray[Any]:
    upright = ImageOps.exif_transpose(image) or image
    if upright.mode.startswith("I"):  # convert() would clip 16-bit grey at 255
        grey = np.array(upright)
        # Pillow opens some 16-bit formats as 32 bits. True 32-bit numbers have no usual white.
        wide = image.mode == "I" and image.format not in ("PNG", "PPM")
        if wide and not 255 < grey.max() <= 65535:
            return grey
        return grey.clip(0, 65535).astype(np.uint16)
    if upright.mode == "F":
        return np.array(upright)
    return np.array(upright.convert("RGBA" if upright.has_transparency_data else "RGB"))


def _check_size(name: str, width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"{name} must have 1 to {MAX_PIXELS:,} pixels; got {width}x{height}.")


def _array_size(array: Any) -> tuple[int, int]:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        found = f"dtype {array.dtype}" if isinstance(array, np.ndarray) else type(array).__name__
        raise InputError(f"image must be a path, a PIL image or an array of numbers; got {found}.")
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise InputError(
            "image must have shape (height, width) or (height, width, channels), with 1 to 4 "
            f"channels; got {array.shape}."
        )
    height, width = array.shape[:2]
    _check_size("image", width, height)
    return width, height


def to_bytes(array: NDArray[Any]) -> Bytes:
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise InputError("image must hold finite values; got NaN or infinity.")
    if array.dtype.kind == "u" and array.itemsize == 2:
        white = 65535
    else:
        # Resampling overshoots a little, which must not turn a 0..1 image into a black 0..255 one.
        white = 1 if array.dtype.kind in "bf" and high < 8 else 255
    if low < -0.05 * white or high > 1.05 * white:
        raise InputError(
            "image must hold floats from 0 to 1 or numbers from 0 to 255; "
            f"got {array.dtype} values from {low:g} to {high:g}. Rescale it."
        )
    pixels, step = np.empty(array.shape, np.uint8), 1 + 2**15 // array[0].size
    for first in range(0, len(array), step):  # a few rows at a time stay in the cache
        rows = array[first : first + step] * np.float32(255 / white)
        pixels[first : first + step] = np.rint(rows, out=rows).clip(0, 255, out=rows)
    return pixels
