"""Predictors whose raw scores become probabilities as the detector's do."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._execution import Execution
from ..._types import Floats
from ...data import GazeData, Stimulus, only_stimulus
from .._calibration import CELL, calibrate, from_arrays, to_arrays
from .._grid import Grid
from .._predictor import Arrays, Predictor

_MOST_IMAGES = 100


class CalibratedPredictor(Predictor):
    """`fit` learns, for each task, a blur and a rising curve from scores to probabilities."""

    @abstractmethod
    def _scores(self, stimulus: Stimulus, task: int) -> NDArray[Any]:
        """A plane of any resolution that covers the image."""

    def _fit(self, tasks: list[list[GazeData]], run: Execution) -> None:
        def score(job: tuple[int, GazeData]) -> Floats:
            stimulus = only_stimulus(job[1])
            return Grid.over(stimulus, CELL).gather(self._scores(stimulus, job[0]))

        some = [views[:: -(-len(views) // _MOST_IMAGES)] for views in tasks]
        jobs = [[(task, view) for view in views] for task, views in enumerate(some)]
        self._calibrate(some, [list(run.map(score, own, "Calibrating")) for own in jobs])

    def _calibrate(self, tasks: list[list[GazeData]], scores: list[list[Floats]]) -> None:
        self.calibrations_ = [
            calibrate(
                grids,
                [Grid.over(only_stimulus(v), CELL).count(v.sequences().points) for v in views],
            )
            for views, grids in zip(tasks, scores, strict=True)
        ]

    def _weights(self, stimulus: Stimulus, task: int, scores: NDArray[Any]) -> Floats:
        """(height, width), in proportion to the probabilities."""
        grid = Grid.over(stimulus, CELL)
        return grid.to_pixels(np.exp(self.calibrations_[task].log_density(grid.gather(scores))))

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return to_arrays(self.calibrations_)

    def _restore(self, arrays: Arrays, n_tasks: int) -> None:
        self.calibrations_ = from_arrays(arrays, n_tasks)
