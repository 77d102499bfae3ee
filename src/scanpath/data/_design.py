"""Who saw what under which condition."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._checks import listing
from .._errors import InputError, warn
from .._ragged import Ragged, split_by
from .._types import Indices
from ._gaze import GazeData, check_data
from ._stimulus import Stimulus

MAX_LEVELS = 20


class DesignError(InputError):
    """The study's design does not allow this analysis."""


class Design:
    """The scanpaths that have something to score, coded by observer, level of `by`, and scene.

    A scene is what scanpaths must share to be compared: the stimulus, and also the task if `by`
    varies within tasks. Work on every pair of levels limits their number to `max_levels`.

    `fixations` has a part per scanpath. Each fixation has its place in `points`, whether a saccade
    from the one before led there in `moved`, and its row of the data's table in `rows`.
    """

    def __init__(
        self, data: GazeData, by: str, *, max_levels: float = MAX_LEVELS, skip_first: bool = False
    ) -> None:
        if not isinstance(by, str) or by in ("stimulus", "subject"):
            raise InputError(f"by must name one column of conditions or groups; got {by!r}.")
        groups = check_data(data).groups(by)
        blank = [indices for (value,), indices in groups if pd.isna(value) or value == ""]
        if blank:
            if len(blank) == len(groups):
                raise InputError(f"The column {by!r} is blank for every scanpath.")
            warn(f"Left out {sum(map(len, blank)):,} scanpaths whose {by} is blank.", stacklevel=3)
            data = data.take(np.delete(np.arange(len(data)), np.concatenate(blank)))
        self.data, self.by, self._skip_first = data, by, skip_first
        self.levels: list[Any] = [_tidy(value) for (value,), _ in data.groups(by)]
        if len(self.levels) > max_levels:
            raise InputError(
                f"{by} must have at most {max_levels} values; got {len(self.levels):,}: "
                f"{listing(self.levels, most=4)}. Group them, or select some."
            )

        sequences = data.sequences()
        if not len(sequences.points):
            raise InputError("data has no fixation to analyse: all are off the image or imposed.")
        kept = (
            _positions(data)[sequences.rows] > 0
            if skip_first
            else np.ones(len(sequences.rows), bool)
        )
        if not kept.any():
            raise DesignError("No scanpath has a second free fixation.")
        self.scanpaths, lengths = np.unique(
            sequences.spread(sequences.scanpath)[kept], return_counts=True
        )
        moved = sequences.follows() & np.roll(kept, 1)
        columns = {"points": sequences.points, "moved": moved, "rows": sequences.rows}
        self.fixations = Ragged(lengths, {name: column[kept] for name, column in columns.items()})
        self.lengths = self.fixations.lengths
        self.stimuli: list[Stimulus] = list(data.stimuli.values())
        self.stimulus, self.subject, self.task, self.level = (
            data.codes(name)[self.scanpaths] for name in ("stimulus", "subject", "task", by)
        )
        within_tasks = split_by(self.stimulus, self.task)
        crossed = len(data.tasks) > 1 and any(map(self._is_mixed, within_tasks))
        self.scene_columns = ("task",) if crossed else ()
        self.scenes = within_tasks if crossed else split_by(self.stimulus)

    @cached_property
    def positions(self) -> Indices:
        """Each fixation's number in its scanpath, from 0. Lost fixations are counted."""
        return _positions(self.data)[self.fixations.rows] - self._skip_first

    def stimulus_of(self, scene: Indices) -> Stimulus:
        return self.stimuli[self.stimulus[scene[0]]]

    def _is_mixed(self, scene: Indices) -> bool:
        return bool((self.level[scene] != self.level[scene[0]]).any())

    def mixed_scenes(self) -> list[Indices]:
        """The scenes on which levels can be compared."""
        if len(self.levels) < 2:
            raise DesignError(f"{self.by} has only the value {self.levels[0]!r}; two are needed.")
        if len(np.unique(self.level)) < 2:
            raise DesignError(f"Only one value of {self.by} has a free fixation on an image.")
        if not (scenes := list(filter(self._is_mixed, self.scenes))):
            raise DesignError(
                f"No stimulus was seen under two values of {self.by}, so its effect cannot be told "
                "from that of the images. Use the AOI table in a model with images as a factor."
            )
        return scenes


def _positions(data: GazeData) -> Indices:
    """Each row's number among its scanpath's free fixations, the missing ones included."""
    missing, starts = data.count_missing(), data.lengths.cumsum() - data.lengths
    positions = (missing + 1).cumsum()
    positions -= (positions - missing)[starts].repeat(data.lengths)
    if data.first_fixation == "imposed":  # but a scanpath that is scored from its start had none
        had_none = np.isin(starts, data.sequences().rows) & (missing[starts] == 0)
        positions -= ~had_none.repeat(data.lengths)
    return positions


def _tidy(value: Any) -> Any:
    """A column of whole numbers becomes floats when it has blanks."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
