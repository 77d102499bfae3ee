"""AOIs that the user draws."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._checks import as_text, listing
from .._errors import InputError, warn
from .._tables import squash
from .._types import Floats, Indices
from ..data import GazeData, Stimulus, match_names
from ._areas import EVERY_STIMULUS, Areas, Finder, Key, Lookup
from ._shapes import Polygon

Shapes = dict[str, Polygon]

_BLANK = "NA"  # as R writes it, unless the data have such a value


class Regions(Areas):
    """Named rectangles and polygons. A fixation counts in every one that holds it.

    Parameters
    ----------
    shapes : mapping
        `{stimulus: {name: shape}}`. The stimulus "*" stands for every one, so `{name: shape}`
        alone is short for `{"*": {name: shape}}`.
    where : mapping, optional
        The trials that the shapes are for, such as `{"task": "search"}`. Join the AOIs of several
        kinds of trial with `|`.

    Examples
    --------
    >>> face, eye = sp.aoi.Rectangle(0, 0, 50, 50), sp.aoi.Rectangle(10, 10, 20, 20)
    >>> regions = Regions({"face": face, "eye": eye})
    >>> data = sp.GazeData.from_paths([[(15, 15), (40, 40)]], Stimulus("a", 64, 64, 8))
    >>> sp.aoi_table(data, regions)["count"].tolist()
    [2, 1]
    """

    _NONE = None

    def __init__(self, shapes: Mapping[str, Any], where: Mapping[str, Any] | None = None) -> None:
        if not isinstance(shapes, Mapping) or not shapes:
            raise InputError(f"shapes must map names to rectangles and polygons; got {shapes!r}.")
        if not isinstance(where, Mapping | None):
            raise InputError(f"where must map columns to values; got {where!r}.")
        if not all(isinstance(value, Mapping) for value in shapes.values()):
            shapes = {EVERY_STIMULUS: shapes}
        conditions = {str(column): as_text(value) for column, value in (where or {}).items()}
        self._sets: list[tuple[str, dict[str, str], Shapes]] = [
            (as_text(stimulus), conditions, {as_text(name): shape for name, shape in named.items()})
            for stimulus, named in shapes.items()
        ]
        listed = [item for *_, named in self._sets for item in named.items()]
        for name, shape in listed:
            if not isinstance(shape, Polygon):
                raise InputError(f"AOI {name!r} must be a Rectangle or Polygon; got {shape!r}.")
        if not listed or max(np.abs(shape.vertices).max() for _, shape in listed) <= 2:
            raise InputError(
                "AOIs must be given in pixels; got none, or only fractions of the image."
            )

    def __or__(self, other: "Regions") -> "Regions":
        if not isinstance(other, Regions):
            return NotImplemented
        both = copy.copy(self)
        both._sets = self._sets + other._sets
        return both

    @property
    def by(self) -> tuple[str, ...]:  # type: ignore[override]
        """The columns by which the shapes choose their trials."""
        return tuple(dict.fromkeys(column for _, where, _ in self._sets for column in where))

    @property
    def shapes(self) -> dict[str, Shapes]:
        """`{stimulus: {name: shape}}`. Of a name's shapes in different trials, it has the last."""
        shapes: dict[str, Shapes] = {}
        for stimulus, _, named in self._sets:
            shapes.setdefault(stimulus, {}).update(named)
        return shapes

    def of(self, stimulus: str) -> Shapes:
        """Look up a stimulus's shapes, those for every stimulus included.

        Parameters
        ----------
        stimulus : str
            Its name.

        Returns
        -------
        dict of Polygon
            By the AOI's name.
        """
        shapes = self.shapes
        return shapes.get(EVERY_STIMULUS, {}) | shapes.get(stimulus, {})

    def columns_in(self, data: GazeData) -> list[str]:
        return list(self._matched_columns(data).values())

    def _matched_columns(self, data: GazeData) -> dict[str, str]:
        theirs = {squash(column): column for column in data.scanpaths}
        return {column: theirs[squash(column)] for column in self.by if squash(column) in theirs}

    def _stimuli(self) -> set[str]:
        return {stimulus for stimulus, *_ in self._sets}

    def _chooser(self, data: GazeData) -> Callable[[Key], Shapes]:
        """A function from a key, as for `_finder`, to its shapes."""
        columns = self._matched_columns(data)
        if unknown := [column for column in self.by if column not in columns]:
            warn(
                f"The AOIs' columns {listing(unknown)} are not among the trials' labels, and are "
                f"ignored. The labels are {listing(list(data.scanpaths), most=20)}."
            )
        spellings = []
        blanks: list[set[str | None]] = [{EVERY_STIMULUS, *({_BLANK} - data.stimuli.keys())}]
        for ours, theirs in columns.items():
            named = {where[ours] for _, where, _ in self._sets if ours in where}
            present = {as_text(value) for (value,), _ in data.groups(theirs)}
            spellings.append(matched := match_names(present, named))
            blanks.append({None} if _BLANK in matched.values() else {None, _BLANK})
            if (unused := named - set(matched.values()) - blanks[-1]) and len(matched) < len(
                present
            ):
                # An observer who was left out is not named, since reports are passed on.
                which = (
                    f"({len(unused):,} of them)" if theirs == "subject" else listing(sorted(unused))
                )
                warn(f"AOIs are given for {ours} {which}, which the data lack.")
        # None stands for any value.
        sets: dict[tuple[str | None, ...], list[tuple[int, Shapes]]] = {}
        for position, (stimulus, where, shapes) in enumerate(self._sets):
            parts = zip((stimulus, *map(where.get, columns)), blanks, strict=True)
            key = tuple(None if part in blank else part for part, blank in parts)
            sets.setdefault(key, []).append((position, shapes))
        masks = {tuple(part is not None for part in key) for key in sets}

        def choose(key: Key) -> Shapes:
            ours = key[0], *(own.get(v, v) for own, v in zip(spellings, key[1:], strict=True))
            found = []
            for mask in masks:
                wanted = tuple(
                    part if used else None for part, used in zip(ours, mask, strict=True)
                )
                found += [(sum(mask), *entry) for entry in sets.get(wanted, ())]
            # A shape that is given for fewer trials replaces one of the same name.
            chosen: dict[str, tuple[int, Polygon]] = {}
            for depth, _, shapes in sorted(found):
                for name, shape in shapes.items():
                    rival_depth, rival = chosen.get(name, (-1, shape))
                    if rival_depth == depth and not np.array_equal(rival.vertices, shape.vertices):
                        raise InputError(
                            f"AOI {name!r} has two shapes for the trials {key}. Tell them apart by "
                            f"one of the trials' labels: {listing(list(data.scanpaths), most=20)}."
                        )
                    chosen[name] = depth, shape
            return {name: shape for name, (_, shape) in chosen.items()}

        return choose

    def on_trials(self, data: GazeData) -> Callable[[GazeData], list[tuple[str, Polygon]]]:
        """Prepare to look up the shapes of some trials, as for drawing them.

        Parameters
        ----------
        data : GazeData
            The study.

        Returns
        -------
        callable
            From a selection of `data` to the pairs of name and shape that any of its trials has.
        """
        choose, columns = self._chooser(data), self.columns_in(data)
        ours = match_names(data.stimuli, self._stimuli())

        def shapes(part: GazeData) -> list[tuple[str, Polygon]]:
            groups = part.groups("stimulus", *columns)
            keys = ((ours.get(name, name), *map(as_text, levels)) for (name, *levels), _ in groups)
            return list(dict.fromkeys(item for key in keys for item in choose(key).items()))

        return shapes

    def _finder(self, data: GazeData, scale: float) -> Finder:
        choose = self._chooser(data)

        def find(key: Key, stimulus: Stimulus) -> Lookup | None:
            named = choose(key)
            shapes = list(named.values())
            largest_first = np.argsort([shape.area for shape in shapes], kind="stable")[::-1]

            def locate(points: Floats) -> tuple[Indices, Indices]:
                held = [np.flatnonzero(shapes[code].contains(points)) for code in largest_first]
                return np.concatenate(held), largest_first.repeat(list(map(len, held)))

            return Lookup(list(named), locate) if named else None

        return find
