"""Clips from video files, folders of frames and arrays, as pairs of small grey frames."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .._checks import check_array
from .._errors import InputError
from .._tables import Layout, natural_key, read_table
from .._types import Bytes, Floats
from ..data import IMAGE_SUFFIXES, load_image, to_bytes
from ._video import video_frames

MAX_FRAMES = 10_000
_LONGEST_SIDE, _BOX_SIDE, _SHORTEST_SIDE = 160, 64, 32
_SIDES = {"left": "x|xmin", "top": "y|ymin", "width": "w", "height": "h"}
_BOXES = Layout(_SIDES, required=tuple(_SIDES), numeric=tuple(_SIDES))


@dataclass(frozen=True, eq=False)
class Clip:
    """Frames, with the region of each in which the behaviour shows.

    Attributes
    ----------
    frames : path or array
        A video file, a folder of images, or (n, height, width) or (n, height, width, channels)
        in an array or a `.npy` file.
    boxes : array of shape (n, 4) or (4,), or the path of a table, optional
        The left, top, width and height in pixels, for each frame or for all.
    """

    frames: Any
    boxes: Any = None

    @property
    def name(self) -> str:
        """What messages call the clip."""
        return f"Clip {self.frames}" if isinstance(self.frames, str | os.PathLike) else "The clip"

    def pairs(self) -> tuple[Bytes, Bytes]:
        """Read the frames as small grey pairs, each cut to the box of its earlier frame.

        Returns
        -------
        earlier, later : (n_frames - 1, height, width) uint8 arrays
            Each frame but the last, and the frame after it.
        """
        boxes = self._boxes()
        earlier: list[Bytes] = []
        later: list[Bytes] = []
        for number, frame in enumerate(self._images()):
            if number == 0:
                size = frame.size
            elif frame.size != size:
                raise InputError(
                    f"{self.name}: frame {number + 1} has another size than the first."
                )
            if number == MAX_FRAMES:
                raise InputError(f"{self.name} must have at most {MAX_FRAMES:,} frames. Cut it up.")
            if boxes is None:
                earlier.append(_shrunk(frame))
                later.append(earlier[-1])
            else:
                earlier.append(_cut(frame, boxes[min(number, len(boxes) - 1)], self.name))
                later.append(_cut(frame, boxes[min(max(number - 1, 0), len(boxes) - 1)], self.name))
        if len(earlier) < 2:
            raise InputError(
                f"{self.name} must have 2 frames or more to show motion; got {len(earlier)}."
            )
        if boxes is not None and len(boxes) not in (1, len(earlier)):
            raise InputError(f"{self.name} has {len(earlier):,} frames but {len(boxes):,} boxes.")
        return np.array(earlier[:-1]), np.array(later[1:])

    def _boxes(self) -> Floats | None:
        boxes = self.boxes
        if boxes is None:
            return None
        if isinstance(boxes, str | os.PathLike) or hasattr(boxes, "columns"):
            table = read_table(boxes, _BOXES)
            boxes = np.column_stack([table.numbers(name) for name in _SIDES])
        boxes = check_array("boxes", np.atleast_2d(boxes), ("n_frames", 4))
        if not len(boxes) or boxes[:, 2:].min() < 1:
            raise InputError(f"{self.name}: each box must be at least 1 pixel wide and high.")
        return boxes

    def _images(self) -> Iterator[Image.Image]:
        if not isinstance(source := unpacked(self.frames), str | os.PathLike):
            frames = np.asarray(source)
            if frames.ndim not in (3, 4) or frames.dtype.kind not in "biuf":
                raise InputError(
                    "A clip must be a path, or numbers of shape (frames, height, width) or "
                    f"(frames, height, width, channels); got {frames.dtype} {frames.shape}."
                )
            # One scale for all of the frames, however dark some are.
            yield from map(_grey, to_bytes(frames) if frames.size else frames)
        elif (path := Path(source).expanduser()).is_dir():
            files = [p for p in path.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES]
            files.sort(key=lambda p: natural_key(p.name))
            yield from (_grey(file) for file in files if not file.name.startswith("."))
        elif path.is_file():
            yield from video_frames(path)
        else:
            raise InputError(f"{self.name} does not exist.")


def unpacked(source: Any) -> Any:
    """The array in a `.npy` file, and anything else as it is."""
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() != ".npy":
        return source
    try:
        return np.lib.format.open_memmap(Path(source).expanduser(), mode="r")
    except Exception as error:  # NumPy has many ways to fail on damaged bytes
        raise InputError(f"Clip {source} cannot be read as an array: {error}") from None


def _grey(source: Any) -> Image.Image:
    return Image.fromarray(load_image(source)).convert("L")


def _shrunk(frame: Image.Image) -> Bytes:
    scale = np.clip(max(frame.size), _BOX_SIDE, _LONGEST_SIDE) / max(frame.size)
    width, height = (max(round(side * scale), _SHORTEST_SIDE) for side in frame.size)
    return np.asarray(frame.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2))


def _cut(frame: Image.Image, box: Floats, name: str) -> Bytes:
    corners = np.append(box[:2], box[:2] + box[2:])
    if (
        (corners[:2] >= frame.size).any()
        or (corners[2:] <= 0).any()
        or max(box[2:]) > 4 * max(frame.size)
    ):
        raise InputError(f"{name}: the box {box.tolist()} does not fit a frame of {frame.size}.")
    outer = np.append(np.floor(corners[:2]), np.ceil(corners[2:]))
    inner: Any = tuple(corners - np.tile(outer[:2], 2))
    part = frame.crop(tuple(outer))
    return np.asarray(part.resize((_BOX_SIDE, _BOX_SIDE), Image.Resampling.BILINEAR, inner))
