"""The centre bias that an evaluation scores beside the models."""

import numpy as np

from .._types import Floats, Indices
from ..data import Design
from ..models import count_places, smooth_places

# A task with fewer other images is made up to so many from the other tasks.
_FEWEST_IMAGES = 20


class CenterBiases:
    """Each task's, from the training data or else from the other images of the study."""

    def __init__(self, design: Design, train: Design | None) -> None:
        self._design, self._leave_out = design, train is None
        source = design if train is None else train
        places, levels = shares_of(source), source.fixations.spread(source.level)
        views = np.unique([source.level, source.stimulus], axis=1)[0]
        self._all = count_places(places), len(views)
        self._own = [
            (count_places(places[levels == level]), int((views == level).sum()))
            for level in map(source.levels.index, design.levels)
        ]

    def of(self, scene: Indices, own: Indices) -> Floats:
        """The density on a scene's image, for the task of its scanpaths `own`."""
        design, stimulus = self._design, self._design.stimulus_of(scene)
        (counts, n), (all_counts, n_all) = self._own[design.level[own[0]]], self._all
        if self._leave_out:
            here = [
                count_places(design.fixations.take(s).points / stimulus.size) for s in (own, scene)
            ]
            counts, n = counts - here[0], n - 1
            all_counts, n_all = all_counts - here[1], n_all - len(set(design.level[scene]))
        if (n_lent := min(_FEWEST_IMAGES, n_all) - n) > 0:
            counts, n = counts + (all_counts - counts) * n_lent / (n_all - n), n + n_lent
        return smooth_places(counts, n, stimulus, 1)


def shares_of(design: Design) -> Floats:
    """Each fixation as shares of its image's width and height."""
    sizes = np.array([stimulus.size for stimulus in design.stimuli])
    return design.fixations.points / design.fixations.spread(sizes[design.stimulus])
