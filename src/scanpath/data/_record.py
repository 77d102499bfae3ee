"""Recognising images by their content."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ._stimulus import Stimulus

THUMBNAIL_SIDE = 16
# A copy that was resized or compressed again differs this little, in grey levels.
_MOST_DIFFERENCE = 3
_RELATIVE_DIFFERENCE = 0.03
# Thumbnails of fine textures and sparse displays are too flat to tell apart.
_LEAST_CONTRAST = 8


class Fingerprint(NamedTuple):
    """Digests of the name and the pixels, and a grey thumbnail.

    The name decides only where one side has no image, whose digest is then empty.
    """

    key: str  # "name:pixels"
    thumbnail: NDArray[np.uint8]

    @classmethod
    def of(cls, stimulus: Stimulus) -> "Fingerprint":
        name = hashlib.sha256(stimulus.name.encode(errors="replace")).hexdigest()[:16]
        if stimulus.image is None:
            return cls(f"{name}:", np.zeros(THUMBNAIL_SIDE**2, np.uint8))
        pixels = np.ascontiguousarray(stimulus.load_image())
        digest = hashlib.sha256(str(pixels.shape).encode())
        digest.update(pixels.data)
        grey = Image.fromarray(pixels).convert("L")
        small = grey.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR)
        return cls(f"{name}:{digest.hexdigest()[:32]}", np.asarray(small).ravel())


class ImageRecord:
    """A set of images, which also knows their resized and recompressed copies."""

    def __init__(self, fingerprints: Iterable[tuple[str, NDArray[np.uint8]]] = ()) -> None:
        known = dict(sorted(dict(fingerprints).items()))
        self.digests = list(known)
        self._positions: dict[str, int] = {}
        for position, key in reversed(list(enumerate(known))):
            name, _, pixels = key.partition(":")
            self._positions |= dict.fromkeys([name, f":{pixels}" if pixels else key], position)
        self.thumbnails = np.array(list(known.values()), np.uint8).reshape(-1, THUMBNAIL_SIDE**2)

    def __len__(self) -> int:
        return len(self.digests)

    def __repr__(self) -> str:
        return f"ImageRecord({len(self)} images)"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ImageRecord) and self.digests == other.digests

    def __or__(self, other: "ImageRecord") -> "ImageRecord":
        thumbnails = [*self.thumbnails, *other.thumbnails]
        return ImageRecord(zip(self.digests + other.digests, thumbnails, strict=True))

    def __contains__(self, image: Stimulus | Fingerprint) -> bool:
        return self.find(Fingerprint.of(image) if isinstance(image, Stimulus) else image) >= 0

    def find(self, image: Fingerprint) -> int:
        """The position of the first image that this is a copy of, or -1."""
        if (contrast := image.thumbnail.std()) >= _LEAST_CONTRAST:
            differences = np.abs(self.thumbnails.astype(np.int16) - image.thumbnail)
            for close in np.flatnonzero(differences.max(axis=1) <= _MOST_DIFFERENCE):
                if np.sqrt((differences[close] ** 2).mean()) < _RELATIVE_DIFFERENCE * contrast:
                    return int(close)
        name, _, pixels = image.key.partition(":")
        clues = [f":{pixels}", f"{name}:"] if pixels else [name]
        return next((self._positions[clue] for clue in clues if clue in self._positions), -1)
