"""What the browser needs to draw each stimulus's heat maps and AOIs.

Ready-made pictures of thousands of stimuli would take minutes to draw and be slow to open.
"""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from .._checks import as_text, listing
from .._errors import InputError, collecting_notes, warn
from .._execution import Execution
from ..analysis import Analysis
from ..aoi import AOIModel, Regions
from ..data import GazeData, Names, Stimulus
from ..plot import ARROW_PROBABILITY, COLORS, heat_colors

# Thumbnails share this many pixels, which is about 10 MB of JPEG.
_PIXEL_BUDGET = 60e6
_THUMBNAIL_SIDES = (64, 400)


def gallery(analysis: Analysis, names: Names, run: Execution) -> dict[str, Any]:
    """Shared settings, and an entry per stimulus. Positions are in 256ths of the image."""
    data, aois, scale = analysis.data, analysis.group_aois, analysis.settings["scale"]
    drawn = analysis.shared_aois if isinstance(analysis.shared_aois, Regions) else None
    n_images = sum(stimulus.image is not None for stimulus in data.stimuli.values())
    side = int(np.clip(np.sqrt(_PIXEL_BUDGET / max(n_images, 1)), *_THUMBNAIL_SIDES))
    with collecting_notes(issue=False):  # the analysis has said what there is to say of them
        shapes_of = drawn.on_trials(data) if drawn else lambda part: []
    unreadable = []

    def entry(group: tuple[tuple[Any, ...], GazeData]) -> dict[str, Any]:
        (name,), viewings = group
        stimulus, panels = data.stimuli[name], []
        for levels, part in viewings.groupby(*aois.by):
            key = name, *map(as_text, levels)
            if len(cells := part.sequences().points * 256 // stimulus.size):
                regions = [[label, shape.vertices.tolist()] for label, shape in shapes_of(part)]
                panels.append(
                    {"title": ", ".join(key[1:]), "observers": len(part.subjects)}
                    | {"points": _base64(cells.astype(np.uint8).tobytes())}
                    | {"regions": regions, "aois": [], "arrows": []}
                    | (_ellipses(aois[key], scale) if key in aois else {})
                )
        try:
            image = _thumbnail(stimulus, side)
        except InputError:
            image = None
            unreadable.append(name)
        return {
            "size": stimulus.size,
            "sigma": analysis.settings["bandwidth"] * stimulus.pixels_per_degree,
            "image": image,
            "panels": panels,
        }

    order = {
        name: (s.image is None, names.label("stimulus", name)) for name, s in data.stimuli.items()
    }
    groups = sorted(data.groupby("stimulus"), key=lambda group: order[group[0][0]])
    entries = list(run.map(entry, groups, "Writing the report", local=True))
    if unreadable:
        warn(
            f"{len(unreadable):,} images are damaged or not of their stated size, and are shown as "
            f"grey: {listing(sorted(unreadable), most=3)}.",
            stacklevel=3,
        )
    heat = _base64((heat_colors() * 255).round().astype(np.uint8).tobytes())
    return {
        "shared": {
            "names": [names.label("stimulus", name) for (name,), _ in groups],
            "colors": COLORS,
            "heat": heat,
        },
        "entries": entries,
    }


def _ellipses(model: AOIModel, scale: float) -> dict[str, Any]:
    likely = (model.transmat_ >= ARROW_PROBABILITY) & ~np.eye(model.n_aois_, dtype=bool)
    return {
        "aois": np.column_stack(model.supports(scale=scale)).round().astype(int).tolist(),
        "arrows": [
            [i, j, round(model.transmat_[i, j], 2)] for i, j in np.argwhere(likely).tolist()
        ],
    }


def _thumbnail(stimulus: Stimulus, side: int) -> str | None:
    if stimulus.image is None:
        return None
    image, buffer = Image.fromarray(stimulus.load_image()), io.BytesIO()
    image.thumbnail((side, side))
    image.save(buffer, "JPEG", quality=65)
    return _base64(buffer.getvalue())


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
