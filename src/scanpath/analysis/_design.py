"""Who saw what under which condition."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._checks import listing
from .._errors import InputError, ScanpathWarning
from ..data import GazeData, Stimulus, check_data
from ._fixations import Fixations, Indices

MAX_LEVELS = 20


class DesignError(InputError):
    """The study's design does not allow this analysis."""


class Design:
    """The scanpaths that have something to score, coded by observer, level of `by`, and scene.

    A scene is what scanpaths must share to be compared: the stimulus, and also the task if `by`
    varies within tasks.
    """

    def __init__(self, data: GazeData, by: str) -> None:
        if not isinstance(by, str) or by in ("stimulus", "subject"):
            raise InputError(f"by must name one column of conditions or groups; got {by!r}.")
        groups = check_data(data).groups(by)
        blank = [indices for (value,), indices in groups if pd.isna(value) or value == ""]
        if blank:
            if len(blank) == len(groups):
                raise InputError(f"The column {by!r} is blank for every scanpath.")
            message = f"Left out {sum(map(len, blank)):,} scanpaths whose {by} is blank."
            warnings.warn(message, ScanpathWarning, stacklevel=3)
            data = data.take(np.delete(np.arange(len(data)), np.concatenate(blank)))
        self.data, self.by = data, by
        self.levels: list[Any] = [_tidy(value) for (value,), _ in data.groups(by)]
        if len(self.levels) > MAX_LEVELS:
            raise InputError(
                f"{by} must have at most {MAX_LEVELS} values; got {len(self.levels):,}: "
                f"{listing(self.levels, most=4)}. Group them, or select some."
            )

        sequences = data.sequences()
        if not len(sequences.points):
            raise InputError("data has no fixation to analyse: all are off the image or imposed.")
        self.scanpaths, starts = np.unique(
            sequences.scanpath.repeat(sequences.lengths), return_index=True
        )
        offsets = np.append(starts, len(sequences.points))
        self.fixations = Fixations(sequences.points, sequences.follows(), sequences.rows, offsets)
        self.stimuli: list[Stimulus] = list(data.stimuli.values())
        self.stimulus, self.subject, self.task, self.level = (
            data.codes(name)[self.scanpaths] for name in ("stimulus", "subject", "task", by)
        )
        within_tasks = split_by(self.stimulus, self.task)
        crossed = len(data.tasks) > 1 and any(map(self._is_mixed, within_tasks))
        self.scene_columns = ("task",) if crossed else ()
        self.scenes = within_tasks if crossed else split_by(self.stimulus)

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


def _tidy(value: Any) -> Any:
    """A column of whole numbers becomes floats when it has blanks."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def split_by(*codes: Indices) -> list[Indices]:
    """The positions that share each combination of codes, in sorted order."""
    order = np.lexsort(codes[::-1])
    return np.split(order, np.flatnonzero(np.diff(np.array(codes)[:, order]).any(axis=0)) + 1)
