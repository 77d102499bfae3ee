"""Which of a table's columns mean what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .._checks import check_choice, listing
from .._errors import InputError


@lru_cache(maxsize=4096)
def squash(header: str) -> str:
    """A header without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", header.casefold())


@dataclass(frozen=True)
class Layout:
    """The columns that a kind of table can have.

    Attributes
    ----------
    synonyms : mapping
        For each of our names, a pattern for the squashed headers that also mean it.
    required, numeric : tuple of str
        The names that must be there, and those that hold numbers.
    extras : tuple of str
        Columns that are kept as they are, but which some analysis looks up by name.
    """

    synonyms: Mapping[str, str]
    required: tuple[str, ...]
    numeric: tuple[str, ...]
    extras: tuple[str, ...] = ()

    def respell(self, header: str) -> str:
        """The name under which a column that is none of ours is kept."""
        return next((name for name in self.extras if squash(name) == squash(header)), header)

    def candidates(self, name: str, header: Sequence[str], theirs: str | None) -> list[int]:
        """The positions that can be column `name`, which the user says is called `theirs`."""
        wanted = name if theirs is None else theirs
        found = [i for i, cell in enumerate(header) if cell == wanted]
        found = found or [i for i, cell in enumerate(header) if squash(cell) == squash(wanted)]
        if found or theirs is not None:
            return found
        pattern = self.synonyms[name]
        return [i for i, cell in enumerate(header) if cell and re.fullmatch(pattern, squash(cell))]

    def score(self, row: Sequence[str], columns: Mapping[str, str]) -> int:
        """How many of our columns `row` would name if it were the header."""
        return sum(bool(self.candidates(name, row, columns.get(name))) for name in self.synonyms)

    def match(
        self, header: Sequence[str], columns: Mapping[str, str], source: str
    ) -> dict[int, str]:
        """Give our name to each position in `header` that has one."""
        ours: dict[int, str] = {}
        for name in dict.fromkeys([*columns, *self.synonyms]):  # the user's choices come first
            found = [i for i in self.candidates(name, header, columns.get(name)) if i not in ours]
            remedy = f"Rename it, or name it with columns={{{name!r}: ...}}."
            if len(found) > 1:
                raise InputError(
                    f"{source} has several columns that could be {name!r}: "
                    f"{listing([header[i] for i in found])}. Choose one. {remedy}"
                )
            if found:
                ours[found[0]] = name
            elif name in columns or name in self.required:
                raise InputError(
                    f"{source} has no column {columns.get(name, name)!r}; its columns are "
                    f"{listing([cell[:40] for cell in header], most=30)}. {remedy}"
                )
        return ours


# Milliseconds in each unit, by the way it is spelled in a header.
_UNITS = {
    "ms|msec|millis|milliseconds?": 1.0,
    "s|secs?|seconds?": 1000.0,
    "us|μs|usec|microseconds?": 0.001,
}
_STIMULUS = r"(stimulus|stimuli|stim|image|img|picture|scene|media)(id|name|file|filename)?"
_FIXATION = "(fix|fixation)"
_PLACE = "(pos|position|coord|coordinate|location)?"
_PIXELS = "(px|pix|pixels?)?"


def _axis(axis: str) -> str:
    return f"(fix|fixation|gaze)?{_PLACE}{axis}{_PLACE}{_PIXELS}"


FIXATIONS = Layout(
    synonyms={
        "stimulus": _STIMULUS,
        "subject": "(subject|subj|sub|participant|observer|viewer)(id|name|nr|no|number)?",
        "task": "task(id|name)",
        "trial": "trial(id|index|nr|no|num|number)",
        "index": f"{_FIXATION}(index|idx|id|nr|no|num|number|order)?",
        "x": _axis("x"),
        "y": _axis("y"),
        "duration_ms": f"{_FIXATION}?(dur|duration)(in)?({'|'.join(_UNITS)})?",
        "after_gap": "aftergap",
    },
    required=("x", "y"),
    numeric=("index", "x", "y", "duration_ms"),
    extras=("split", "onset_ms"),
)

STIMULI = Layout(
    synonyms={
        "image_file": "imagefile",
        "stimulus": f"{_STIMULUS}|name|file|filename",
        "width": f"(image|img|stimulus)?(width|w){_PIXELS}",
        "height": f"(image|img|stimulus)?(height|h){_PIXELS}",
        "pixels_per_degree": "ppd|(px|pix|pixels?)(per)?(deg|degree|dva)",
        "split": "split",
        "size_assumed": "sizeassumed",
        "geometry_assumed": "geometryassumed",
    },
    required=("stimulus",),
    numeric=("width", "height", "pixels_per_degree"),
)


def duration_unit(header: str) -> float | None:
    """Milliseconds in the unit that a header ends with, if it names one."""
    for spelling, factor in _UNITS.items():
        # "durations" is a plural, so a bare s counts only where it stands apart.
        pattern = rf"([\W_]|(dur|duration)(?!s$))({spelling})\W*$"
        if re.search(pattern, header.casefold()):
            return factor
    return None


def check_columns(columns: Mapping[str, Any] | None) -> tuple[dict[str, str], float | None]:
    """Return the `columns` argument under our names, and the unit that its duration key states."""
    if columns is None:
        return {}, None
    if not isinstance(columns, Mapping):
        raise InputError(f"columns must be a mapping such as {{'x': 'gaze_x'}}; got {columns!r}.")
    choices = [*FIXATIONS.synonyms, "duration", "duration_s", "duration_us"]
    checked, unit = {}, None
    for name, theirs in columns.items():
        check_choice("Each key of columns, which maps our names to the table's,", name, choices)
        if name.startswith("duration"):
            name, unit = "duration_ms", duration_unit(name)
        checked[name] = str(theirs).strip()
    if len(set(checked.values())) < len(columns):
        raise InputError(f"columns must give each column one meaning; got {columns!r}.")
    return checked, unit
