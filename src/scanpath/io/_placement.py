"""From the coordinates of a file to pixels of the stimulus."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import InputError
from .._types import Floats
from ..data import MAX_SIDE, on_image
from ._fixations import Rows
from ._formats._format import DISPLAY
from ._options import Options
from ._stimuli import Sheet

_ASK_PLACEMENT = (
    "Say how it was shown with placement=: 'center' at its own size, 'fit' as large as fits, "
    "'fill' stretched over the screen, or its left and top edges, and perhaps width and height."
)


def place(rows: Rows, known: Sheet, options: Options, notes: list[str]) -> None:
    """Convert the positions, and add to `known` the sizes and geometry that the screen gives."""
    format = rows.format
    units, origin = options.units or format.units, options.origin or format.origin
    told = options.screen_size or options.placement
    on_screen = format.space == "screen" or (format.space == "unstated" and bool(told))
    plain = (units, origin) == ("pixels", "top-left") and not options.distance_cm
    if plain and not on_screen and rows.details.columns.intersection(DISPLAY).empty:
        return

    scene = _Scene(rows, known, options)
    original = rows.frame[["x", "y"]].to_numpy()
    points = original.clip(-1e12, 1e12)  # trackers' codes for no data must not overflow
    span = scene.screen if on_screen else np.where(scene.size > 0, scene.size, scene.given_screen)
    if (units, origin) != ("pixels", "top-left"):
        points = _from_top_left(points, units, origin, scene.need_span(span, on_screen, units))
    if on_screen:
        corner, shown = scene.box(points, notes)
        scale = np.nan_to_num(scene.size / shown, nan=1)
        points = (points - corner) * scale
    else:
        scale = np.nan_to_num(scene.size / scene.shown, nan=1)
        points *= scale if units == "pixels" else 1
        scene.size = np.where(scene.size > 0, scene.size, span if units == "fractions" else np.nan)
    rows.frame["x"], rows.frame["y"] = np.where(points == original, points, points.round(9)).T
    scene.record(scale[:, 0])
    given = {"units": units, "origin": origin, "placement": options.placement or scene.assumed}
    usual = (None, "pixels", "top-left")
    rows.rules |= {name: value for name, value in given.items() if value not in usual}
    rows.rules |= {"screen_size": options.screen_size} if options.screen_size else {}


def _from_top_left(points: Floats, units: str, origin: str, span: Floats) -> Floats:
    points = points * span if units == "fractions" else points
    if origin in ("bottom-left", "center"):
        points = points * (1, -1)
    return points + span * {"top-left": (0, 0), "bottom-left": (0, 1)}.get(origin, (0.5, 0.5))


class _Scene:
    """Each row's screen and stimulus, as (n, 2) arrays of pixels with NaN where unknown."""

    def __init__(self, rows: Rows, known: Sheet, options: Options) -> None:
        self.rows, self.known, self.options = rows, known, options
        self.assumed: str | None = None
        self.names = rows.frame["stimulus"].cat.categories
        self.codes = rows.frame["stimulus"].cat.codes.to_numpy()
        self.given_screen = self.constant(options.screen_size)
        stated = self.sides("@screen_width", "@screen_height")
        self.screen = self.given_screen if options.screen_size else stated
        self.shown = self.sides("@shown_width", "@shown_height")
        if isinstance(options.placement, tuple) and options.placement[2:]:
            self.shown = self.constant(options.placement[2:])
        sizes = [known[name].get("size") or (np.nan, np.nan) for name in self.names]
        self.size = np.array(sizes, float)[self.codes]
        for fallback in self.sides("@width", "@height"), self.shown:
            self.size = np.where(self.size > 0, self.size, self.largest(fallback)[self.codes])

    def constant(self, pair: Any) -> Floats:
        return np.broadcast_to(np.array(pair or np.nan, float), (len(self.codes), 2))

    def column(self, name: str) -> Floats:
        details = self.rows.details
        return details[name].to_numpy(float) if name in details else self.constant(None)[:, 0]

    def sides(self, width: str, height: str) -> Floats:
        sides = np.column_stack([self.column(width), self.column(height)])
        return np.where(((sides >= 1) & (sides <= MAX_SIDE)).all(1, keepdims=True), sides, np.nan)

    def largest(self, values: Floats) -> Floats:
        """For each stimulus."""
        groups = pd.DataFrame(values).groupby(self.codes).max()
        return groups.reindex(range(len(self.names))).to_numpy()

    def describe(self, rows: NDArray[np.bool_]) -> str:
        return f"stimulus {self.names[self.codes[rows.argmax()]]!r}"

    def need_span(self, span: Floats, on_screen: bool, units: str) -> Floats:
        if (unknown := np.isnan(span[:, 0])).any():
            what = "the screen" if on_screen else self.describe(unknown)
            how = "fractions of" if units == "fractions" else "not measured from the top left of"
            remedy = "screen_size=" if on_screen else "screen_size=, image_size= or images="
            raise InputError(
                f"{self.rows.where(int(unknown.argmax()))}: positions are {how} {what}, whose size "
                f"is not known. Pass {remedy} to give it."
            )
        return span

    def box(self, points: Floats, notes: list[str]) -> tuple[Floats, Floats]:
        """The top left corner and the size of each stimulus on the screen."""
        placement = self.options.placement
        shown = np.where(self.shown > 0, self.shown, self.size)
        if isinstance(placement, tuple):
            return self.constant(placement[:2]), shown
        anchor = np.nan_to_num(self.column("@anchor"))[:, None]
        corner = np.column_stack([self.column("@left"), self.column("@top")])
        corner = corner - np.where(anchor > 0, anchor * shown, 0)
        open_ = np.isnan(corner).any(axis=1) | bool(placement)

        if placement and (sizeless := np.isnan(self.size[:, 0])).any() and placement != "fill":
            raise InputError(
                f"placement= needs the size of {self.describe(sizeless)}. Pass images= or "
                "image_size= to give it."
            )
        # With nothing to place, the screen itself is the stimulus.
        whole = open_ & np.isnan(self.size[:, 0])
        self.size = np.where(whole[:, None], self.screen, self.size)
        blind = open_ & ~whole & np.isnan(self.screen[:, 0])
        if blind.any():
            self.check_fills(points[blind], self.size[blind], notes)
        loose = open_ & ~blind & ~whole
        corner[open_ & ~loose], shown[open_ & ~loose] = 0, self.size[open_ & ~loose]
        if loose.any():
            size, screen = shown[loose], self.screen[loose]
            how = placement or self.default_placement(points[loose], size, screen, loose, notes)
            scale = {"center": 1, "fill": screen / size}.get(how)
            shown[loose] = size * (
                np.min(screen / size, 1, keepdims=True) if how == "fit" else scale
            )
            corner[loose] = (screen - shown[loose]) / 2
        return corner, shown

    def check_fills(self, points: Floats, size: Floats, notes: list[str]) -> None:
        """Without the screen's size, a stimulus can only be taken to fill it."""
        beyond = (points >= size).any(axis=1)
        if self.options.placement or (beyond.sum() > 2 and beyond.mean() > 0.1):
            cause = f"{beyond.sum():,} of {len(points):,} fixations lie beyond their images, and "
            raise InputError(
                f"Positions are on the screen, {cause * (not self.options.placement)}the file "
                "does not say how large that was. Pass screen_size= to give it."
            )
        notes.append(
            "Positions are on the screen, whose size is not given, so each image is taken to have "
            "filled it at its own size. If it did not, pass screen_size=."
        )

    def default_placement(
        self, points: Floats, size: Floats, screen: Floats, rows: Any, notes: list[str]
    ) -> str:
        differs = (size != screen).any(axis=1)
        if self.rows.format.placement or not differs.any():
            self.assumed = self.rows.format.placement
            return self.assumed or "center"
        # Only a screen size that was given for this purpose asks for the usual placement.
        asked = self.options.screen_size and self.rows.format.units == "pixels"
        if not asked or (size > screen).any():
            first = ((size > screen).any(axis=1) if asked else differs).argmax()
            name = self.names[self.codes[rows][first]]
            screen_text, size_text = ("{:g}x{:g}".format(*sides[first]) for sides in (screen, size))
            raise InputError(
                f"Positions are on a screen of {screen_text}, and stimulus {name!r} is "
                f"{size_text}. {_ASK_PLACEMENT}"
            )
        before, after = (
            on_image(*(points - shift).T, *size.T).mean() for shift in (0, (screen - size) / 2)
        )
        if before > after + 0.1 and len(points) >= 10:
            raise InputError(
                f"{before:.0%} of the fixations are on their images as they stand, but {after:.0%} "
                "if the images were centred on the screen. If positions are image pixels already, "
                "pass placement=(0, 0)."
            )
        notes.append(f"Images are taken to be centred on the screen. {_ASK_PLACEMENT}")
        self.assumed = "center"
        return "center"

    def record(self, scale: Floats) -> None:
        geometry = self.options.screen_pixels_per_degree(self.screen[:, 0])
        if geometry is None:
            geometry = self.column("@screen_pixels_per_degree")
        elif np.isnan(geometry).any():
            raise InputError("distance_cm= needs the screen's size in pixels. Pass screen_size=.")
        typical = pd.Series(geometry * scale).groupby(self.codes).median()
        sizes = np.rint(self.largest(self.size))
        for code, value in typical.items():
            row = self.known[self.names[code]]
            if sizes[code, 0] > 0:
                row["size"] = tuple(sizes[code].astype(int).tolist())
            stated = "pixels_per_degree" in row and not row.get("geometry_assumed")
            if value > 0 and (self.options.distance_cm or not stated):
                row.update(pixels_per_degree=value, geometry_assumed=False)
