"""Settling each stimulus's image, size and geometry."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from .._checks import as_text, listing
from .._errors import InputError
from .._storage import STAGING_PREFIX, find_results
from .._tables import Table
from .._types import PathLike
from ..data import (
    IMAGE_SUFFIXES,
    MAX_SIDE,
    ImageSource,
    Stimulus,
    assumed_pixels_per_degree,
    image_size,
    load_image,
    match_names,
)
from ._study import is_written_part

MAX_EXTENT = 16_384
IMAGE_NAME = rf".+({'|'.join(map(re.escape, IMAGE_SUFFIXES))})"

# What is known of each stimulus, by name: any fields of Stimulus, `image_file`, `extras`, and
# the `size` that is certain.
Sheet = dict[str, dict[str, Any]]
Images = PathLike | Mapping[str, ImageSource]


def read_sheet(table: Table) -> Sheet:
    """Check the rows of stimuli.csv."""
    names = table.names("stimulus")
    table.require("stimulus", np.asarray(names != ""), "filled in on every row")
    fields: dict[str, Any] = {}
    for name, other in ("width", "height"), ("height", "width"):
        side = table.numbers(name)
        good = np.isnan(side) | ((side == np.rint(side)) & (side >= 1) & (side <= MAX_SIDE))
        table.require(name, good, f"a whole number of pixels from 1 to {MAX_SIDE:,}")
        paired = np.isnan(side) | ~np.isnan(table.numbers(other))
        table.require(name, paired, f"accompanied by a {other}")
        fields[name] = np.nan_to_num(side).astype(int)
    geometry = table.numbers("pixels_per_degree")
    table.require("pixels_per_degree", ~(geometry <= 0), "above 0")
    fields["pixels_per_degree"] = np.nan_to_num(geometry)
    fields |= {name: table.names(name) for name in ("split", "image_file")}
    fields |= {name: table.flags(name) for name in ("size_assumed", "geometry_assumed")}

    frame = pd.DataFrame(fields | {"stimulus": names})
    conflicts = frame.duplicated("stimulus") & ~frame.duplicated()
    table.require("stimulus", ~conflicts.to_numpy(), "listed once")
    extras = {name: table.values(name).tolist() for name in table.extras}
    return {
        row["stimulus"]: {str(name): value for name, value in row.items() if value}
        | {"extras": {name: values[i] for name, values in extras.items()}}
        for i, row in enumerate(frame.to_dict("records"))
    }


def list_images(images: Images) -> tuple[dict[str, Any], str]:
    """The images on offer, by name, and what messages call their place.

    Names from a table are only ever looked up here, so none can lead outside the folder.
    """
    if isinstance(images, Mapping):
        found = {as_text(name): _kept(image) for name, image in images.items()}
        return found, f"the images= mapping, which has {listing(found) or 'no entries'}"
    if not isinstance(images, str | os.PathLike) or not os.path.isdir(images):
        raise InputError(
            "images must be an existing folder, or a mapping from stimulus names to paths or "
            f"arrays; got {str(images)[:200]!r}."
        )
    folder = Path(images).absolute()
    paths = [
        Path(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith("._")
        if STAGING_PREFIX not in parent.removeprefix(str(folder))
    ]
    results = find_results(paths)
    paths = [path for path in paths if path not in results] or paths
    # A study's copy of an image would make the original's name ambiguous.
    copies = set(filter(is_written_part, paths))
    originals = {path.name for path in paths if path not in copies}
    paths = [path for path in paths if path not in copies or path.name not in originals]
    return {path.relative_to(folder).as_posix(): path for path in paths}, str(folder)


def _kept(image: ImageSource) -> Any:
    if isinstance(image, str | os.PathLike):
        return Path(image).absolute()
    if isinstance(image, Image.Image):
        return load_image(image)
    image_size(image)  # refuses what is not an image now, not at first use
    return image


def extent(x: NDArray[np.float64], y: NDArray[np.float64]) -> tuple[int, int]:
    """The smallest size that holds the fixations, other than trackers' huge codes for no data."""
    plausible = (x < MAX_EXTENT) & (y < MAX_EXTENT)
    return int(x.max(where=plausible, initial=0)) + 1, int(y.max(where=plausible, initial=0)) + 1


def stated_size(known: Mapping[str, Any], size: tuple[int, int] | None) -> tuple[int, int] | None:
    """The argument first, then what the study states, then the image."""
    if size is None and "width" in known and not known.get("size_assumed"):
        size = known["width"], known["height"]
    if size is None and known.get("image") is not None:
        size = image_size(known["image"])
    return size


def attach_images(known: Sheet, offered: Mapping[str, Any], looked_in: str) -> set[str]:
    """Note each stimulus's image in `known`, and return the names of the spare ones."""
    wanted = {
        name: row["image_file"] if row.get("image_file") in offered else name
        for name, row in known.items()
    }
    found = match_names(set(wanted.values()), offered)
    for name, row in known.items():
        row["image"] = offered[found[wanted[name]]] if wanted[name] in found else None
        row["looked_in"] = looked_in
    return offered.keys() - found.values()


def settle(
    name: str, known: Mapping[str, Any], geometry: float | None, fallback_size: tuple[int, int]
) -> Stimulus:
    """Make a stimulus, with assumptions for what is still unknown."""
    if geometry is None and not known.get("geometry_assumed"):
        geometry = known.get("pixels_per_degree")
    listed_size = (known["width"], known["height"]) if "width" in known else None
    width, height = known["size"] or listed_size or fallback_size
    return Stimulus(
        name,
        width,
        height,
        pixels_per_degree=geometry or assumed_pixels_per_degree((width, height)),
        split=known.get("split"),
        image=known.get("image"),
        size_assumed=known["size"] is None,
        geometry_assumed=geometry is None,
        looked_in=known.get("looked_in"),
    )
