"""The one entry point for reading gaze data."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import listing
from .._errors import InputError, warn
from .._tables import read_table
from ..data import (
    DEFAULT_TASK,
    GAP,
    KEYS,
    MEASURES,
    NO_POSITION,
    GazeData,
    Reading,
    Scanpaths,
    match_names,
    warn_assumed_geometry,
)
from . import _study
from ._cleaning import clean
from ._columns import STIMULI
from ._design import join_design
from ._fixations import Rows, gather
from ._options import Options
from ._placement import place
from ._scanpaths import arrange
from ._sources import find_sources
from ._stimuli import (
    Images,
    Sheet,
    attach_images,
    extent,
    list_images,
    read_sheet,
    settle,
    stated_size,
)


def read(
    source: Any,
    *,
    images: Images | None = None,
    pixels_per_degree: float | None = None,
    image_size: tuple[int, int] | None = None,
    screen_size: tuple[int, int] | None = None,
    placement: str | Sequence[float] | None = None,
    units: str | None = None,
    origin: str | None = None,
    screen_width_cm: float | None = None,
    distance_cm: float | None = None,
    columns: Mapping[str, str] | None = None,
    design: Any = None,
    sheet: str | None = None,
    samples: bool | None = None,
    eye: str | None = None,
    min_duration_ms: float | None = None,
    at_onset: str | None = None,
    keep_unshown: bool = False,
    first_fixation: str | None = None,
    encoding: str | None = None,
) -> GazeData:
    """Read fixations from an eye tracker's export, a table or a study folder.

    The format is recognised from the content. A table of your own has a row per fixation and
    needs only `x` and `y`; `stimulus`, `subject`, `task`, `trial`, `index` and `duration_ms` are
    used if present, and other columns are kept. Arguments take precedence over what files state.

    Parameters
    ----------
    source : path, pattern, list of paths, DataFrame or GazeData
        Also a polars DataFrame, or a pymovements Gaze or Events. A folder or a pattern such as
        ``"data/*.asc"`` is one study, in which a file that names no subject is a subject.
    images : path or mapping, optional
        A folder of images, or a path or array for each stimulus name.
    pixels_per_degree : float, optional
        In pixels of the stimulus. If nothing gives it, an image's longer side spans 30 degrees.
    image_size : (width, height), optional
        Of every stimulus, in pixels. By default from stimuli.csv, the image or the export.
    screen_size : (width, height), optional
        In pixels. For a table of your own, it also says that positions are on the screen.
    placement : {"center", "fit", "fill"}, (left, top) or (left, top, width, height), optional
        Where each stimulus was on the screen. By default as the export says or, given
        `screen_size`, centred at its own size.
    units : {"pixels", "fractions"}, optional
    origin : {"top-left", "bottom-left", "center", "center-y-down"}, optional
        Where positions count from. With "bottom-left" and "center", y points up.
    screen_width_cm, distance_cm : float, optional
        Together, they give the pixels per degree.
    columns : mapping, optional
        From our names to the table's, such as ``{"subject": "pid", "duration_s": "len"}``.
    design : path or DataFrame, optional
        A sheet with a row per trial, subject or stimulus, whose other columns are added.
    sheet : str, optional
        The sheet of a workbook. By default, every one that holds fixations.
    samples : bool, optional
        Whether rows are raw samples, in which to find fixations. By default the rows tell.
    eye : {"right", "left"}, optional
        The eye to use where both were tracked. By default the right.
    min_duration_ms : float, optional
        Shorter fixations are left out.
    at_onset : {"keep", "cut", "drop"}, optional
        For a fixation that spans the image's onset. By default it is kept whole, as the imposed
        one; "cut" counts its duration from the onset.
    keep_unshown : bool
        Keep calibration and time with no stimulus shown, as the stimulus "(no stimulus)".
    first_fixation : {"free", "imposed"}, optional
        "imposed" if each scanpath lists the fixation on which the experiment made it start.
        By default as the study or the export shows, or "free".
    encoding : str, optional
        Needed for text that is not in UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    GazeData
        Scanpaths in the order of stimulus, subject, task and trial. Its `reading` says how.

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
    given = {name: value for name, value in locals().items() if value is not None}
    again = isinstance(source, GazeData)
    if again and given.keys() == {"source", "keep_unshown"}:
        return source
    options = Options(**{k: v for k, v in given.items() if k not in ("source", "images", "design")})

    notes: list[str] = []
    sources, parts = find_sources(source.to_frame() if again else source, options, notes)
    listed, settings = _study_facts(source, parts, options)
    images = parts.get(_study.IMAGES_FOLDER) if images is None else images
    offered, looked_in = ({}, None) if images is None else list_images(images)
    rows = gather(sources, options, notes, ours=bool(settings.reading))
    if settings.reading:  # we have converted these positions already
        rows.format = rows.format._replace(space="stimulus")
    if design is not None:
        join_design(rows, design, options.encoding)
    _fill_labels(rows, list(offered or listed), notes)

    known, unseen = _stimulus_facts(rows.frame, listed, offered, looked_in, notes)
    for row in known.values():
        row["size"] = stated_size(row, options.image_size)
    place(rows, known, options, notes)
    clean(rows, options)
    n_rows = len(rows.frame)
    paths = arrange(rows.frame, rows.details, rows.where, notes)
    first = options.first_fixation or settings.first_fixation or rows.format.first_fixation
    first = _settle_first_fixation(paths, first)

    x, y = paths.columns["x"], paths.columns["y"]
    names = paths.keys["stimulus"].unique().tolist()
    fallback = extent(x, y) if any(known[name]["size"] is None for name in names) else (1, 1)
    stimuli = {n: settle(n, known[n], options.pixels_per_degree, fallback) for n in names}
    rows.left_out[NO_POSITION] += n_rows - len(x) - rows.n_blanked
    reading = _record(rows, settings.reading, (unseen | known.keys()) - stimuli.keys(), known)
    data = paths.wrap(stimuli, first, reading)
    _check_coordinates(data)
    if not again:
        _warn(data, rows.left_out, notes)
    return data


def _study_facts(
    source: Any, parts: Mapping[str, Path], options: Options
) -> tuple[Sheet, _study.Settings]:
    """What a study says of its stimuli, and its settings."""
    if isinstance(source, GazeData):
        sheet = {name: dict(vars(stimulus)) for name, stimulus in source.stimuli.items()}
        return sheet, _study.Settings(source.first_fixation, source.reading)
    stimuli, settings = parts.get(_study.STIMULI_FILE), parts.get(_study.SETTINGS_FILE)
    return (
        read_sheet(read_table(stimuli, STIMULI, encoding=options.encoding)) if stimuli else {},
        _study.read_settings(settings) if settings else _study.Settings(),
    )


def _fill_labels(rows: Rows, stimuli: list[str], notes: list[str]) -> None:
    """Supply the labels that no column gives."""
    frame = rows.frame
    # A table that names no stimulus can only mean the only one.
    only = stimuli[0] if len(stimuli) == 1 else None
    defaults = {"subject": "subject", "task": DEFAULT_TASK, "stimulus": only or "stimulus"}
    unnamed = "stimulus" not in frame and rows.format.trials_differ and only is None
    for name, default in defaults.items():
        if name not in frame:
            frame[name] = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [default])
    if unnamed and "trial" not in frame:
        notes.append(
            "The file names neither trials nor stimuli, so all fixations are taken to be on one "
            "stimulus. If a column tells them apart, pass columns={'stimulus': ...}."
        )
    elif unnamed and len(frame["trial"].cat.categories) > 1:
        trials = frame["subject"].astype(str) + " trial " + frame["trial"].astype(str)
        frame["stimulus"] = trials.astype("category")
        others = frame.drop(columns=[*KEYS, *MEASURES, GAP], errors="ignore").astype(str)
        steady = (others.groupby(trials.to_numpy()).nunique() <= 1).all()
        candidates = others.columns[steady & (others.nunique() > 1)].tolist()
        notes.append(
            "The file does not say which stimulus each trial showed, so every trial is kept apart "
            "as its own. Name the column with columns={'stimulus': ...}, or join a sheet with "
            f"design=. The candidates are: {listing(candidates, most=20) or 'none'}."
        )


def _stimulus_facts(
    frame: pd.DataFrame,
    listed: Sheet,
    offered: Mapping[str, Any],
    looked_in: str | None,
    notes: list[str],
) -> tuple[Sheet, set[str]]:
    """What is known of the frame's stimuli, and the names of others. Adds the sheet's columns."""
    names = frame["stimulus"].cat.categories.tolist()
    pairs = match_names(names, listed)
    known = {name: listed[pairs[name]] if name in pairs else {} for name in names}
    if listed and (unlisted := [name for name in names if name not in pairs]):
        notes.append(f"{_study.STIMULI_FILE} does not list {listing(unlisted)}.")
    unseen = listed.keys() - pairs.values()
    if looked_in:
        spare = attach_images(known, offered, looked_in)
        unseen |= spare - set(match_names(unseen, spare).values())
    for column, values in pd.DataFrame([row.get("extras", {}) for row in known.values()]).items():
        if column not in frame:
            frame[column] = values.to_numpy()[frame["stimulus"].cat.codes]
    return known, unseen


def _settle_first_fixation(paths: Scanpaths, stated: str | None) -> str:
    """Where an export shows which scanpaths began on a fixation, only those have an imposed one."""
    spans = paths.columns.pop("@spans", None)
    if stated or spans is None or not spans[paths.starts].any():
        return stated or "free"
    paths.columns[GAP][paths.starts] = ~spans[paths.starts]  # behind a gap, a first one is scored
    return "imposed"


def _record(rows: Rows, earlier: Reading | None, unseen: set[str], known: Sheet) -> Reading:
    earlier = earlier or Reading(rows.format.layout.name, rows.columns)
    unseen |= set(earlier.stimuli_without_fixations) - known.keys()
    return earlier._replace(
        rules={**earlier.rules, **json.loads(json.dumps(rows.rules))},  # as study.json holds them
        left_out=dict(Counter(earlier.left_out) + rows.left_out),
        stimuli_without_fixations=tuple(sorted(unseen)),
    )


def _check_coordinates(data: GazeData) -> None:
    """Refuse positions that plainly are not pixels of these images."""
    if (step := len(data) // 10_000) > 1:
        data = data.take(np.arange(0, len(data), step))
    x, y = np.concatenate(data.paths()).T
    n = len(x)
    largest = max(data.stimuli.values(), key=lambda stimulus: stimulus.width * stimulus.height)
    small = (abs(x) <= 1.5) & (abs(y) <= 1.5)
    roomy = largest.size_assumed or max(largest.size) > 4
    if n > 1 and roomy and small.mean() >= 0.9 and (x[small] % 1).any():
        problem = "Positions look like fractions of the image or the screen, not pixels"
        remedy = "Pass units='fractions'."
    elif 2 * (off := data.n_off_image) > n and (n >= 10 or off == n):
        problem = (
            f"{off:,} of {n:,} fixations{' checked' * (step > 1)} are off their images, "
            f"the largest of which is {largest.width}x{largest.height}"
        )
        remedy = (
            "They may be on a larger screen (see screen_size= and placement=), measured from the "
            "centre (origin=), in a camera's frame, or meant for another size (image_size=)."
        )
    else:
        return
    raise InputError(
        f"{problem}: x runs from {x.min():g} to {x.max():g} and y from {y.min():g} to "
        f"{y.max():g}. {remedy}"
    )


def _warn(data: GazeData, left_out: Mapping[str, int], notes: list[str]) -> None:
    if counts := [f"{count:,} {reason}" for reason, count in left_out.items() if count]:
        notes.append(f"Rows left out: {'; '.join(counts)}.")
    stimuli = data.stimuli.values()
    if sizeless := [stimulus for stimulus in stimuli if stimulus.size_assumed]:
        notes.append(
            f"No size or image is given for {len(sizeless):,} of {len(stimuli):,} stimuli, such "
            f"as {sizeless[0].name!r}, so the extent of the fixations is taken as the size, "
            f"{sizeless[0].width}x{sizeless[0].height}. Pass image_size= or images= to set it."
        )
    for note in dict.fromkeys(notes):
        warn(note, stacklevel=3)
    if n := sum(stimulus.geometry_assumed for stimulus in stimuli):
        warn_assumed_geometry(f"{n:,} of {len(stimuli):,} stimuli", stacklevel=4)
