"""The one entry point for reading gaze data."""

import codecs
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_choice, check_float, check_int, listing
from .._errors import InputError, ScanpathWarning
from ..data import GazeData, LeftOut
from ..data._gaze import DEFAULT_TASK, FIRST_FIXATIONS, KEYS, from_sorted_frame
from ..data._geometry import warn_assumed_geometry
from ..data._stimulus import MAX_SIDE
from . import _study
from ._delimited import read_table
from ._files import PathLike
from ._fixations import tidy
from ._header import FIXATIONS, STIMULI, check_columns
from ._scanpaths import arrange
from ._stimuli import Images, Sheet, extent, list_images, match_names, read_sheet, settle
from ._table import Table


def read(
    source: PathLike | Iterable[PathLike] | pd.DataFrame | GazeData,
    *,
    images: Images | None = None,
    pixels_per_degree: float | None = None,
    image_size: tuple[int, int] | None = None,
    columns: Mapping[str, str] | None = None,
    first_fixation: str | None = None,
    encoding: str | None = None,
) -> GazeData:
    """Read fixations from a study folder, delimited text or a DataFrame.

    The table has a row per fixation. Only `x` and `y`, in stimulus pixels, are required;
    `stimulus`, `subject`, `task`, `trial`, `index` and `duration_ms` are used if present, and
    other columns are kept. Arguments take precedence over what a study folder states.

    Parameters
    ----------
    source : path, list of paths, DataFrame or GazeData
        Among several files, one without a subject column is a subject named after the file.
        A GazeData is returned as it is, or with the given options applied.
    images : path or mapping, optional
        A folder of images, or a path or array for each stimulus name.
    pixels_per_degree : float, optional
        Without it, or a value in stimuli.csv, an image's longer side is taken as 30 degrees.
    image_size : (width, height), optional
        Of every stimulus, in pixels. By default from stimuli.csv, then from the image, and
        failing those the extent of the fixations.
    columns : mapping, optional
        From our names to the table's, such as ``{"subject": "pid", "duration_s": "len"}``.
    first_fixation : {"free", "imposed"}, optional
        "imposed" if each scanpath lists the fixation on which the experiment made it start.
        By default from study.json, or "free".
    encoding : str, optional
        Needed for text that is not in UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    GazeData
        Scanpaths in the order of stimulus, subject, task and trial.

    Warns
    -----
    ScanpathWarning
        Once for each kind of assumption made or of row left out.

    Examples
    --------
    >>> table = pd.DataFrame({"subject": ["a", "a", "b"], "x": [10, 50, 30], "y": [20, 20, 40]})
    >>> len(read(table, image_size=(64, 48), pixels_per_degree=2))
    2
    """
    options = images, pixels_per_degree, image_size, columns, first_fixation
    if isinstance(source, GazeData) and all(option is None for option in options):
        return source
    size = _check_size(image_size)
    if pixels_per_degree is not None:
        pixels_per_degree = check_float("pixels_per_degree", pixels_per_degree)
    if first_fixation is not None:
        check_choice("first_fixation", first_fixation, FIRST_FIXATIONS)
    renames, unit = check_columns(columns)

    tables, sheet, settings, own_images = _open(source, renames, _check_encoding(encoding))
    images = own_images if images is None else images
    offered, looked_in = ({}, None) if images is None else list_images(images)

    notes: list[str] = []
    only = offered or sheet  # a table that names no stimulus can only mean the only one
    frame, lengths = _scanpaths(tables, next(iter(only)) if len(only) == 1 else None, unit, notes)
    n_unplaced = sum(map(len, tables)) - len(frame)
    if n_unplaced:
        notes.append(f"Rows without a position are left out, as gaps: {n_unplaced:,} in all.")

    names = frame["stimulus"].unique().tolist()
    listed = match_names(names, sheet)
    known = {name: sheet[listed[name]] if name in listed else {} for name in names}
    if sheet and (unlisted := [name for name in names if name not in listed]):
        notes.append(f"{_study.STIMULI_FILE} does not list {listing(unlisted)}.")
    unseen = sheet.keys() - listed.values()
    if looked_in:
        spare = _attach_images(known, offered, looked_in)
        unseen |= spare - set(match_names(unseen, spare).values())
    unseen |= set(settings.left_out.stimuli_without_fixations) - known.keys()
    for column, values in pd.DataFrame([row.get("extras", {}) for row in known.values()]).items():
        if column not in frame:
            frame[column] = values.to_numpy()[pd.Index(names).get_indexer(frame["stimulus"])]

    fallback = extent(frame)
    stimuli = {
        name: settle(name, row, size=size, geometry=pixels_per_degree, fallback_size=fallback)
        for name, row in known.items()
    }
    left_out = LeftOut(settings.left_out.rows_without_position + n_unplaced, tuple(sorted(unseen)))
    first_fixation = first_fixation or settings.first_fixation
    data = from_sorted_frame(frame, lengths, stimuli, first_fixation, left_out)
    _check_coordinates(data, frame)
    if not isinstance(source, GazeData):
        _warn(data, notes)
    return data


def _check_size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    if not isinstance(size, tuple | list | np.ndarray) or len(size) != 2:
        raise InputError(f"image_size must be (width, height) in pixels; got {size!r}.")
    width, height = (check_int("Each side of image_size", side, high=MAX_SIDE) for side in size)
    return width, height


def _check_encoding(encoding: str | None) -> str | None:
    try:
        return None if encoding is None else codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, TypeError):
        raise InputError(f"encoding must be a name such as 'cp1251'; got {encoding!r}.") from None


def _open(
    source: Any, columns: Mapping[str, str], encoding: str | None
) -> tuple[list[Table], Sheet, _study.Settings, Path | None]:
    """A source's tables of fixations, what it says of stimuli, its settings and its images."""
    sheet: Sheet = {}
    settings, images = _study.Settings(), None
    if isinstance(source, GazeData):
        sheet = {name: dict(vars(stimulus)) for name, stimulus in source.stimuli.items()}
        settings = _study.Settings(source.first_fixation, source.left_out)
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return [Table.from_frame(source, FIXATIONS, columns)], sheet, settings, images

    several = isinstance(source, Iterable) and not isinstance(source, str | Mapping)
    given = list(source) if several else [source]
    if not given or not all(isinstance(item, str | os.PathLike) for item in given):
        raise InputError(
            "source must be a study folder, a file, a list of files or a DataFrame; "
            f"got {repr(source)[:100]}."
        )
    paths = [Path(item).expanduser() for item in given]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"source must list each file once; got {listing(list(map(str, paths)))}.")
    if len(paths) == 1 and paths[0].is_dir():
        parts = _study.find_parts(paths[0])
        paths, images = [parts[_study.FIXATIONS_FILE]], parts.get(_study.IMAGES_FOLDER)
        if _study.STIMULI_FILE in parts:
            sheet = read_sheet(read_table(parts[_study.STIMULI_FILE], STIMULI, {}, encoding))
        if _study.SETTINGS_FILE in parts:
            settings = _study.read_settings(parts[_study.SETTINGS_FILE])
    tables = [read_table(path, FIXATIONS, columns, encoding) for path in paths]
    return tables, sheet, settings, images


def _scanpaths(
    tables: list[Table], stimulus: str | None, unit: float | None, notes: list[str]
) -> tuple[pd.DataFrame, Any]:
    """Join the tables and sort their rows into scanpaths."""
    defaults = {"stimulus": stimulus or "stimulus", "subject": "subject", "task": DEFAULT_TASK}
    ends = np.cumsum([len(table) for table in tables])

    def where(row: int) -> str:
        i = int(np.searchsorted(ends, row, side="right"))
        return tables[i].where(row - ends[i] + len(tables[i]))

    if len(tables) == 1:
        return arrange(tidy(tables[0], defaults, unit, notes), where, notes)

    for name in ("stimulus", "task", "trial", "index"):
        sources = {name in table: table.source for table in tables if len(table)}
        if len(sources) > 1:
            raise InputError(
                f"Files that are read together must have the same columns; {sources[True]} has "
                f"{name!r} and {sources[False]} does not."
            )
    paths = [Path(table.source).absolute() for table in tables]
    root = os.path.commonpath(paths)
    frames = []
    for table, path in zip(tables, paths, strict=True):
        subject = path.relative_to(root).with_suffix("").as_posix()
        part = tidy(table, defaults | {"subject": subject}, unit, notes)
        keys = [name for name in KEYS if name in part]
        if "index" not in part:  # so that a scanpath never runs on into the next file
            part["index"] = part.groupby(keys, observed=True).cumcount()
        frames.append(part)
    frame = pd.concat(frames, ignore_index=True).astype(dict.fromkeys(keys, "category"))
    return arrange(frame, where, notes)


def _attach_images(known: Sheet, offered: Mapping[str, Any], looked_in: str) -> set[str]:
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


def _check_coordinates(data: GazeData, frame: pd.DataFrame) -> None:
    """Refuse positions that plainly are not pixels of these images."""
    x, y = (frame[name].to_numpy() for name in "xy")
    n = len(frame)
    largest = max(data.stimuli.values(), key=lambda stimulus: stimulus.width * stimulus.height)
    small = (abs(x) <= 1.5) & (abs(y) <= 1.5)
    roomy = largest.size_assumed or max(largest.size) > 4
    if n > 1 and roomy and small.mean() >= 0.9 and (x[small] % 1).any():
        problem = "Positions look like fractions of the image or the screen, not pixels"
        remedy = "Multiply x by the width and y by the height."
    elif 2 * (off := data.n_off_image) > n and (n >= 10 or off == n):
        problem = (
            f"{off:,} of {n:,} fixations are off their images, the largest of which is "
            f"{largest.width}x{largest.height}"
        )
        remedy = (
            "Positions must be image pixels from the top left. These may be screen coordinates, "
            "measured from the centre, or meant for images of another size (see image_size=)."
        )
    else:
        return
    raise InputError(
        f"{problem}: x runs from {x.min():g} to {x.max():g} and y from {y.min():g} to "
        f"{y.max():g}. {remedy}"
    )


def _warn(data: GazeData, notes: list[str]) -> None:
    stimuli = data.stimuli.values()
    if sizeless := [stimulus for stimulus in stimuli if stimulus.size_assumed]:
        notes.append(
            f"No size or image is given for {len(sizeless):,} of {len(stimuli):,} stimuli, such "
            f"as {sizeless[0].name!r}, so the extent of the fixations is taken as the size, "
            f"{sizeless[0].width}x{sizeless[0].height}. Pass image_size= or images= to set it."
        )
    for note in dict.fromkeys(notes):
        warnings.warn(note, ScanpathWarning, stacklevel=3)
    if n := sum(stimulus.geometry_assumed for stimulus in stimuli):
        warn_assumed_geometry(f"{n:,} of {len(stimuli):,} stimuli", stacklevel=4)
