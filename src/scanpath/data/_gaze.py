"""The container for scanpaths."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._checks import as_text, check_array, check_choice, listing
from .._errors import InputError
from .._ragged import ragged_range, split_by
from ._labels import Labels
from ._sequences import Sequences, cut
from ._stimulus import Stimulus, on_image

KEYS = ("stimulus", "subject", "task", "trial")
MEASURES = ("index", "x", "y", "duration_ms")
GAP = "after_gap"
MISSING_AT_END = "missing_at_end"
ONSET = "onset_ms"
NO_POSITION = "without a position"
DEFAULT_TASK = "default"
FIRST_FIXATIONS = ("free", "imposed")


class Reading(NamedTuple):
    """How a study was read. Selections carry their study's record.

    Attributes
    ----------
    format : str
    columns : mapping
        From our names to the file's.
    rules : mapping
        The conversions and cleaning rules that were applied.
    left_out : mapping
        The number of rows that were left out, by reason.
    stimuli_without_fixations : tuple of str
    """

    format: str = "arrays"
    columns: Mapping[str, str] = {}
    rules: Mapping[str, Any] = {}
    left_out: Mapping[str, int] = {}
    stimuli_without_fixations: tuple[str, ...] = ()


class GazeData:
    """An immutable, non-empty set of scanpaths with their stimuli.

    Make one with `scanpath.read`, `from_paths` or `concat`. Positions are stimulus pixels from
    the top left, durations are milliseconds, and `len` counts scanpaths.

    Examples
    --------
    >>> data = GazeData.from_paths([[[10, 20], [30, 40]], [[5, 5]]], Stimulus("a", 64, 48, 2))
    >>> len(data), data.n_fixations, data.subjects
    (2, 3, ['1', '2'])
    """

    def __init__(
        self,
        labels: dict[str, Labels],
        columns: dict[str, NDArray[Any]],
        lengths: NDArray[np.intp],
        stimuli: Mapping[str, Stimulus],
        first_fixation: str,
        reading: Reading,
    ) -> None:
        self._labels = labels  # a value per scanpath
        self._columns = columns  # a value per fixation
        self._lengths = lengths
        self._offsets = np.concatenate([[0], np.cumsum(lengths)])
        self._stimuli = {name: stimuli[name] for name in labels["stimulus"].values}
        self._first_fixation = first_fixation
        self._reading = reading
        self._splits: Labels | None = None

    @classmethod
    def from_paths(
        cls,
        paths: Iterable[ArrayLike],
        stimulus: Stimulus,
        *,
        subjects: Iterable[Any] | None = None,
        task: str = DEFAULT_TASK,
        first_fixation: str = "free",
    ) -> "GazeData":
        """Gather scanpaths on one stimulus, in the order given.

        Parameters
        ----------
        paths : iterable of array_like, each of shape (n, 2) or (n, 3)
            x, y and optionally duration_ms.
        stimulus : Stimulus
        subjects : iterable, optional
            A name for each path; a repeated name is a further trial. By default they are numbered.
        task : str
        first_fixation : {"free", "imposed"}
        """
        check_choice("first_fixation", first_fixation, FIRST_FIXATIONS)
        if not isinstance(stimulus, Stimulus):
            raise InputError(f"stimulus must be a Stimulus; got {stimulus!r}.")
        arrays = [_checked_path(f"paths[{i}]", path) for i, path in enumerate(paths)]
        n = len(arrays)
        if not n:
            raise InputError("paths must hold at least one scanpath; got none.")
        if subjects is None:
            subjects = (f"{i + 1:0{len(str(n))}}" for i in range(n))
        names = [as_text(subject) for subject in subjects]
        if len(names) != n:
            raise InputError(f"subjects must name each of the {n} paths; got {len(names)} names.")

        keys = [stimulus.name] * n, names, [as_text(task)] * n, _occurrences(names)
        labels = dict(zip(KEYS, map(Labels.of, keys), strict=True))
        lengths = np.array([len(array) for array in arrays])
        index = ragged_range(np.zeros(n, dtype=np.intp), lengths)
        columns = dict(zip(MEASURES, [index, *np.concatenate(arrays).T], strict=True))
        columns[GAP] = np.zeros(len(index), dtype=bool)
        return cls(labels, columns, lengths, {stimulus.name: stimulus}, first_fixation, Reading())

    @classmethod
    def concat(cls, parts: Iterable["GazeData"]) -> "GazeData":
        """Join sets of scanpaths in order. If two have the same labels, trials are renumbered."""
        parts = list(parts)
        if not parts or not all(isinstance(part, GazeData) for part in parts):
            raise InputError(f"parts must be one or more GazeData; got [{listing(parts)}].")
        if len({part.first_fixation for part in parts}) > 1:
            raise InputError("parts must agree on first_fixation; got 'free' and 'imposed'.")
        stimuli: dict[str, Stimulus] = {}
        for part in parts:
            for name, stimulus in part.stimuli.items():
                if stimuli.setdefault(name, stimulus) != stimulus:
                    raise InputError(
                        f"parts must agree on each stimulus; got {stimuli[name]} and {stimulus}."
                    )

        frame = pd.concat([part._frame() for part in parts], ignore_index=True)
        lengths = np.concatenate([part._lengths for part in parts])
        keys = frame[list(KEYS)].iloc[np.cumsum(lengths) - 1]
        if keys.duplicated().any():
            keys = keys.assign(trial=_occurrences(map(tuple, keys.to_numpy()[:, :3])))
        # Selections of one study share its record, which must count once.
        records = {id(part._reading): part._reading for part in parts}.values()
        unseen = {name for record in records for name in record.stimuli_without_fixations}
        reading = Reading(
            ", ".join(dict.fromkeys(record.format for record in records)),
            parts[0].reading.columns,
            {name: rule for record in records for name, rule in record.rules.items()},
            dict(sum((Counter(record.left_out) for record in records), Counter())),
            tuple(sorted(unseen - stimuli.keys())),
        )
        columns = {name: frame[name].to_numpy() for name in frame.columns if name not in KEYS}
        return Scanpaths(keys, columns, lengths).wrap(stimuli, parts[0].first_fixation, reading)

    def __len__(self) -> int:
        return len(self._lengths)

    def __getitem__(self, indices: Any) -> "GazeData":
        """As `take`, or a slice. This lets scikit-learn cut the data into folds."""
        if isinstance(indices, tuple) and len(indices) == 2 and indices[1] is ...:
            indices = indices[0]  # scikit-learn asks for data[indices, ...]
        return self.take(np.arange(len(self))[indices] if isinstance(indices, slice) else indices)

    def __fingerprint__(self) -> Any:
        """What a checkpoint must find unchanged."""
        frame = self.to_frame()
        hashes = pd.util.hash_pandas_object(frame, index=False, categorize=False).to_numpy()
        return list(frame), hashes, list(self.stimuli.values()), self.first_fixation

    def __repr__(self) -> str:
        return (
            f"GazeData(scanpaths={len(self)}, fixations={self.n_fixations}, "
            f"stimuli={len(self._stimuli)}, subjects={len(self.subjects)}, "
            f"tasks=[{listing(self.tasks)}], first_fixation={self.first_fixation!r})"
        )

    @property
    def shape(self) -> tuple[int]:
        """`(len(data),)`. Without it, scikit-learn would cut the data into a list."""
        return (len(self),)

    @property
    def n_fixations(self) -> int:
        """The number of fixations, those off the image included."""
        return int(self._offsets[-1])

    @property
    def lengths(self) -> NDArray[np.intp]:
        """The number of fixations in each scanpath."""
        return self._lengths.copy()

    @property
    def n_off_image(self) -> int:
        """The number of fixations that are off their image."""
        return int((~self._inside()).sum())

    @property
    def stimuli(self) -> Mapping[str, Stimulus]:
        """The stimuli that have scanpaths here, by name, in sorted order."""
        return MappingProxyType(self._stimuli)

    @property
    def subjects(self) -> list[str]:
        """The observers' names, sorted."""
        return self._labels["subject"].values.tolist()

    @property
    def tasks(self) -> list[str]:
        """The tasks' names, sorted."""
        return self._labels["task"].values.tolist()

    @property
    def splits(self) -> list[str]:
        """The splits' names, from the stimuli or from a column of the fixations. May be empty."""
        if "split" in self._labels:
            values = self._labels["split"].values.tolist()
        else:
            values = list({stimulus.split for stimulus in self._stimuli.values()})
        return sorted(as_text(value) for value in values if not pd.isna(value) and value != "")

    @property
    def first_fixation(self) -> str:
        """Whether each scanpath's first fixation was "free" or "imposed" by the experiment."""
        return self._first_fixation

    @property
    def reading(self) -> Reading:
        """The format, the rules and what was left out when the study was read."""
        return self._reading

    @property
    def scanpaths(self) -> pd.DataFrame:
        """A row per scanpath: its labels, and the extra columns that are constant within each."""
        return pd.DataFrame({name: labels.column() for name, labels in self._labels.items()})

    def to_frame(self) -> pd.DataFrame:
        """A row per fixation, in the order of the scanpaths.

        Returns
        -------
        DataFrame
            stimulus, subject, task, trial, index, x, y, duration_ms, then any extra columns. If
            fixations are missing from a scanpath, `after_gap` marks the rows that follow them.
        """
        frame = self._frame()
        return frame if self._columns[GAP].any() else frame.drop(columns=GAP)

    def rows(self, scanpaths: NDArray[np.intp]) -> NDArray[np.intp]:
        """The rows of `to_frame` that belong to the scanpaths at these positions."""
        return ragged_range(self._offsets[:-1][scanpaths], self._lengths[scanpaths])

    def paths(self, *, durations: bool = False, gaps: bool = False) -> list[NDArray[np.float64]]:
        """Each scanpath as recorded: (n, 2) arrays of x, y, or (n, 3) with `durations`.

        With `gaps`, a row of NaN stands wherever fixations are missing.
        """
        names = MEASURES[1 : 4 if durations else 3]
        table, offsets = np.column_stack([self._columns[name] for name in names]), self._offsets
        if gaps:
            holes = np.flatnonzero(self._columns[GAP])
            table = np.insert(table, holes, np.nan, axis=0)
            offsets = offsets + holes.searchsorted(offsets)
        return [table[start:stop] for start, stop in pairwise(offsets.tolist())]

    def sequences(self) -> Sequences:
        """The fixations that analyses and models score, in unbroken runs."""
        return cut(
            np.column_stack([self._columns["x"], self._columns["y"]]),
            self._columns["duration_ms"],
            offsets=self._offsets,
            inside=self._inside(),
            after_gap=self._columns[GAP],
            centers=self._sizes() / 2,
            imposed=self.first_fixation == "imposed",
        )

    def count_missing(self) -> NDArray[np.intp]:
        """For each row of `to_frame`, how many fixations are known to be missing just before it."""
        index, gaps, starts = self._columns["index"], self._columns[GAP], self._offsets[:-1]
        steps = np.diff(index, prepend=index[0])
        within = np.ones(len(index), bool)
        within[starts] = False
        if (steps[within & ~gaps] != 1).any():  # the index gives an order, but not a count
            return (gaps & within).astype(np.intp)
        base = index[starts].min()
        steps[starts] = index[starts] - base + 1 if base in (0, 1) else 1
        return np.where(gaps, np.maximum(steps - 1, within), 0)

    def count_lost(self) -> NDArray[np.intp]:
        """For each scanpath, the fixations that are off the image or known to be missing."""
        lost = np.add.reduceat(self.count_missing() + ~self._inside(), self._offsets[:-1])
        if MISSING_AT_END in self._labels:
            at_end = pd.to_numeric(self._labels[MISSING_AT_END].column(), errors="coerce")
            lost += at_end.fillna(0).to_numpy(np.intp)
        return lost

    def without_first(self) -> "GazeData":
        """The scanpaths from their second free fixation on. Those that have none are dropped."""
        n_dropped = 1 + (self.first_fixation == "imposed")
        longer = np.flatnonzero(self._lengths > n_dropped)
        if not len(longer):
            raise InputError("No scanpath has a second free fixation.")
        lengths = self._lengths[longer] - n_dropped
        rows = ragged_range(self._offsets[longer] + n_dropped, lengths)
        columns = {name: column[rows] for name, column in self._columns.items()}
        columns[GAP][np.cumsum(lengths) - lengths] = True
        labels = {name: labels.take(longer) for name, labels in self._labels.items()}
        return GazeData(labels, columns, lengths, self._stimuli, "free", self.reading)

    def take(self, indices: ArrayLike) -> "GazeData":
        """The scanpaths at `indices`, in that order, or those that a boolean mask marks."""
        chosen = np.atleast_1d(indices)
        if chosen.dtype == bool:
            chosen = np.flatnonzero(check_array("indices", chosen, (len(self),), bool))
        chosen = check_array("indices", chosen, ("n",), np.intp)
        if not len(chosen) or chosen.min() < -len(self) or chosen.max() >= len(self):
            raise InputError(
                f"indices must pick one or more of the {len(self):,} scanpaths; "
                f"got [{listing(chosen.tolist())}]."
            )
        return self._take(chosen)

    def select(self, **conditions: Any) -> "GazeData":
        """The scanpaths that meet every condition.

        Parameters
        ----------
        **conditions
            `split`, `stimulus`, `subject`, `task` or another column of `scanpaths`, each with
            one value or a list. Values are compared as text, and None sets no condition.
        """
        conditions = {name: value for name, value in conditions.items() if value is not None}
        chosen = None
        for name, wanted in conditions.items():
            found = self._label(name).find(name, wanted)
            both = found if chosen is None else np.intersect1d(chosen, found, assume_unique=True)
            if not len(both):
                assert chosen is not None
                others = self._label(name).take(chosen).values
                raise InputError(
                    f"No scanpath matches {conditions}. Those that meet the conditions before "
                    f"{name} have {name} {listing(others)}."
                )
            chosen = both
        return self if chosen is None else self._take(chosen)

    def codes(self, column: str) -> NDArray[np.intp]:
        """For each scanpath, the position of its value among the column's sorted values."""
        return self._label(column).codes.astype(np.intp)

    def groupby(self, *columns: str) -> list[tuple[tuple[Any, ...], "GazeData"]]:
        """Split by columns of `scanpaths`, or by `split`, into (key, data) in sorted order."""
        return [(key, self._take(indices)) for key, indices in self.groups(*columns)]

    def groups(self, *columns: str) -> list[tuple[tuple[Any, ...], NDArray[np.intp]]]:
        """As `groupby`, with the positions of each group's scanpaths in place of the data."""
        if not columns:
            return [((), np.arange(len(self)))]
        labels = [self._label(name) for name in columns]
        groups = split_by(*(label.codes for label in labels))
        return [
            (tuple(label.values[label.codes[group[0]]] for label in labels), group)
            for group in groups
        ]

    def summary(self) -> dict[str, Any]:
        """Counts and settings that describe the data, as values that JSON can hold."""
        stimuli = self._stimuli.values()
        geometries = [stimulus.pixels_per_degree for stimulus in stimuli]
        found = sum(stimulus.image is not None for stimulus in stimuli)
        counts = np.bincount(self._labels["task"].codes).tolist()
        return {
            "format": self.reading.format,
            "columns": dict(self.reading.columns),
            "rules": dict(self.reading.rules),
            "left_out": dict(self.reading.left_out),
            "n_scanpaths": len(self),
            "n_fixations": self.n_fixations,
            "n_stimuli": len(stimuli),
            "n_subjects": len(self.subjects),
            "tasks": dict(zip(self.tasks, counts, strict=True)),
            "splits": {name: len(self.select(split=name).stimuli) for name in self.splits},
            "sizes": dict(Counter(f"{s.width}x{s.height}" for s in stimuli).most_common()),
            "n_sizes_assumed": sum(stimulus.size_assumed for stimulus in stimuli),
            "pixels_per_degree": {"min": min(geometries), "max": max(geometries)},
            "n_geometries_assumed": sum(stimulus.geometry_assumed for stimulus in stimuli),
            "n_images_found": found,
            "n_images_missing": len(stimuli) - found,
            "first_fixation": self.first_fixation,
            "has_durations": not np.isnan(self._columns["duration_ms"]).all(),
            "n_off_image": self.n_off_image,
            "n_rows_without_position": self.reading.left_out.get(NO_POSITION, 0),
            "n_gaps": int(self._columns[GAP].sum()),
            "n_stimuli_without_fixations": len(self.reading.stimuli_without_fixations),
            "scanpath_length": {
                "min": int(self._lengths.min()),
                "median": float(np.median(self._lengths)),
                "mean": float(self._lengths.mean()),
                "max": int(self._lengths.max()),
            },
            "n_single_fixation_scanpaths": int((self._lengths == 1).sum()),
            "extra_columns": self._extra_columns(),
        }

    def _sizes(self) -> NDArray[np.int32]:
        """The (width, height) of each scanpath's stimulus."""
        sizes = np.array([stimulus.size for stimulus in self._stimuli.values()], dtype=np.int32)
        return sizes[self._labels["stimulus"].codes]

    def _inside(self) -> NDArray[np.bool_]:
        width, height = np.repeat(self._sizes().T, self._lengths, axis=1)
        return on_image(self._columns["x"], self._columns["y"], width, height)

    def _extra_columns(self) -> list[str]:
        return [n for n in (*self._labels, *self._columns) if n not in (*KEYS, *MEASURES, GAP)]

    def _frame(self) -> pd.DataFrame:
        labels = {name: label.column(self._lengths) for name, label in self._labels.items()}
        columns: dict[str, Any] = {**labels, **self._columns}
        names = *KEYS, *MEASURES, *self._extra_columns(), GAP
        return pd.DataFrame({name: columns[name] for name in names})

    def _take(self, chosen: NDArray[np.intp]) -> "GazeData":
        lengths, rows = self._lengths[chosen], self.rows(chosen)
        labels = {name: labels.take(chosen) for name, labels in self._labels.items()}
        columns = {name: column[rows] for name, column in self._columns.items()}
        return GazeData(labels, columns, lengths, self._stimuli, self.first_fixation, self.reading)

    def _label(self, name: str) -> Labels:
        if name not in self._labels:  # extra columns keep their header's letter case
            name = next((n for n in self._labels if n.lower() == str(name).lower()), name)
        if name == "split" and name not in self._labels:
            if self._splits is None:
                splits = Labels.of([stimulus.split for stimulus in self._stimuli.values()])
                if pd.isna(splits.values).all():
                    raise InputError(
                        "These data have no splits. Add a split column to stimuli.csv, or "
                        "select by stimulus."
                    )
                self._splits = splits.take(self._labels["stimulus"].codes)
            return self._splits
        if name not in self._labels:
            raise InputError(
                "Scanpaths are chosen by a column that is constant within each, one of "
                f"{listing([*self._labels, 'split'], most=20)}; got {name!r}."
            )
        return self._labels[name]


def check_data(data: Any) -> GazeData:
    """Return `data` if it is GazeData."""
    if not isinstance(data, GazeData):
        raise InputError(f"data must be a GazeData; got {type(data).__name__}. Call read() first.")
    return data


def only_stimulus(data: GazeData) -> Stimulus:
    """The one stimulus that all of the scanpaths are on."""
    stimuli = check_data(data).stimuli
    if len(stimuli) > 1:
        raise InputError(
            f"data must hold one stimulus; got {len(stimuli):,}: {listing(stimuli, most=3)}. "
            "Choose one with data.select(stimulus=...)."
        )
    return next(iter(stimuli.values()))


class Scanpaths(NamedTuple):
    """A row of labels for each scanpath, and columns that hold scanpath after scanpath."""

    keys: pd.DataFrame
    columns: dict[str, NDArray[Any]]
    lengths: NDArray[np.intp]

    @property
    def starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.lengths) - self.lengths

    def wrap(
        self, stimuli: Mapping[str, Stimulus], first_fixation: str, reading: Reading
    ) -> GazeData:
        """The columns become the data's own. Those that are constant become labels."""
        labels, columns = {name: Labels.of(self.keys[name]) for name in KEYS}, {}
        for name, column in self.columns.items():
            if name not in (*MEASURES, GAP) and _is_constant(column, self.starts, self.lengths):
                labels[name] = Labels.of(pd.Series(column[self.starts]))
            else:
                columns[name] = column
        return GazeData(labels, columns, self.lengths, stimuli, first_fixation, reading)


def _is_constant(column: NDArray[Any], starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> bool:
    try:
        codes, _ = pd.factorize(column)
    except TypeError:  # cells that hold lists cannot be labels
        return False
    return np.array_equal(codes, np.repeat(codes[starts], lengths))


def _occurrences(keys: Iterable[Any]) -> Sequence[int]:
    """How often each key has come before."""
    seen: Counter[Any] = Counter()
    counts = []
    for key in keys:
        counts.append(seen[key])
        seen[key] += 1
    return counts


def _checked_path(name: str, path: ArrayLike) -> NDArray[np.float64]:
    """Return a path as (n, 3). Only its durations may be NaN."""
    try:
        array = np.asarray(path, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.ndim != 2 or array.shape[1] not in (2, 3) or not len(array):
        raise InputError(f"{name} must have shape (n, 2) or (n, 3), n >= 1; got {array.shape}.")
    check_array(name, array[:, :2], ("n", 2))
    return array if array.shape[1] == 3 else np.column_stack([array, np.full(len(array), np.nan)])
