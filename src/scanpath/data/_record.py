"""Recognising images by their content, without keeping a picture of them.

An image's code is 64 sums of its 16x16 thumbnail under fixed random signs, of which only the
remainders are kept. A copy moves each remainder a little, and any other
image moves it anywhere. A remainder spans 8 grey levels, so the picture is in the part that is
thrown away.
"""

import functools
import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from .._types import Bytes, Floats
from ._stimulus import Stimulus

# Saved codes depend on all of these.
THUMBNAIL_SIDE, CODE_LENGTH = 16, 64
_STEP, _N_STEPS = 0.25, 32  # a remainder's unit in grey levels, and its number of values
_BITS = hashlib.shake_256(b"scanpath").digest(CODE_LENGTH * THUMBNAIL_SIDE**2 // 8)
_SIGNS = np.unpackbits(np.frombuffer(_BITS, np.uint8)).reshape(CODE_LENGTH, -1) * 2.0 - 1
# Powers of two keep the sums exact, and so the same on every machine.
_SUMS = (_SIGNS - _SIGNS.mean(axis=1, keepdims=True)) / THUMBNAIL_SIDE

# A copy that was resized or compressed again differs this little: root mean square grey levels.
_MOST_DIFFERENCE, _RELATIVE_DIFFERENCE = 1.25, 0.05
# Thumbnails of fine textures and sparse displays are too flat to tell apart.
_LEAST_CONTRAST = 8
# An added or moved object changes one spot by this many grey levels, and chance never puts
# this share of a difference in one spot.
_SPOT_DIFFERENCE, _SPOT_SHARE = 3, 0.4


class Fingerprint(NamedTuple):
    """Digests of the name and the pixels, and a code that copies nearly share.

    The name decides only where one side has no image, whose digest is then empty.
    """

    key: str  # "name:pixels"
    code: Bytes
    contrast: float

    @classmethod
    def of(cls, stimulus: Stimulus) -> "Fingerprint":
        name = hashlib.sha256(stimulus.name.encode(errors="replace")).hexdigest()[:16]
        if stimulus.image is None:
            return cls(f"{name}:", np.zeros(CODE_LENGTH, np.uint8), 0)
        pixels = np.ascontiguousarray(stimulus.load_image())
        digest = hashlib.sha256(str(pixels.shape).encode())
        digest.update(pixels.data)
        grey = Image.fromarray(pixels).convert("L")
        small = np.asarray(grey.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR)).ravel()
        return cls(f"{name}:{digest.hexdigest()[:32]}", code_of(small), float(small.std()))


def code_of(thumbnail: Bytes) -> Bytes:
    """The code of a flattened thumbnail."""
    if thumbnail.std() < _LEAST_CONTRAST - _MOST_DIFFERENCE:
        return np.zeros(CODE_LENGTH, np.uint8)  # never looked up, and too faint to stay hidden
    return (_SUMS @ thumbnail // _STEP % _N_STEPS).astype(np.uint8)


@functools.cache
def _spots() -> Floats:
    """(n, CODE_LENGTH): how the sums move as a spot of up to 2x2 cells gains one grey level."""
    spans = np.abs(np.arange(2 * THUMBNAIL_SIDE - 1)[:, None] / 2 - np.arange(THUMBNAIL_SIDE)) < 1
    return np.kron(spans, spans) @ _SUMS.T


def _is_one_spot(difference: Floats) -> bool:
    """Whether a change in one place explains a difference between codes, as noise would not."""
    products = _spots() @ difference
    levels = products / (_spots() ** 2).sum(axis=1)
    explains = levels * products > _SPOT_SHARE * difference @ difference
    return bool((explains & (np.abs(levels) > _SPOT_DIFFERENCE)).any())


class ImageRecord:
    """A set of images, which also knows their resized and recompressed copies."""

    def __init__(self, fingerprints: Iterable[Fingerprint | tuple[str, Bytes]] = ()) -> None:
        known = dict(sorted(dict(image[:2] for image in fingerprints).items()))
        self.digests = list(known)
        self._positions: dict[str, int] = {}
        for position, key in reversed(list(enumerate(known))):
            name, _, pixels = key.partition(":")
            self._positions |= dict.fromkeys([name, f":{pixels}" if pixels else key], position)
        self.codes = np.array(list(known.values()), np.uint8).reshape(-1, CODE_LENGTH)

    def __len__(self) -> int:
        return len(self.digests)

    def __repr__(self) -> str:
        return f"ImageRecord({len(self)} images)"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ImageRecord) and self.digests == other.digests

    def __or__(self, other: "ImageRecord") -> "ImageRecord":
        codes = [*self.codes, *other.codes]
        return ImageRecord(zip(self.digests + other.digests, codes, strict=True))

    def __contains__(self, image: Stimulus | Fingerprint) -> bool:
        return self.find(Fingerprint.of(image) if isinstance(image, Stimulus) else image) >= 0

    def find(self, image: Fingerprint) -> int:
        """The position of the first image that this is a copy of, or -1."""
        if image.contrast >= _LEAST_CONTRAST:
            half = _N_STEPS // 2
            steps = (self.codes.astype(np.int16) - image.code + half) % _N_STEPS - half
            distances = np.sqrt((steps**2).mean(axis=1)) * _STEP
            most = min(_MOST_DIFFERENCE, _RELATIVE_DIFFERENCE * image.contrast)
            for close in np.flatnonzero(distances < most):
                if not _is_one_spot(steps[close] * _STEP):
                    return int(close)
        name, _, pixels = image.key.partition(":")
        clues = [f":{pixels}", f"{name}:"] if pixels else [name]
        return next((self._positions[clue] for clue in clues if clue in self._positions), -1)
