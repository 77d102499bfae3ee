"""Adapters for pysaliency, which must be installed."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._errors import InputError
from .data import GazeData, check_data
from .io import read
from .models import Predictor

__all__ = ["from_pysaliency", "pysaliency_model", "to_pysaliency"]


def _pysaliency() -> Any:
    try:
        import pysaliency
    except ImportError as error:
        raise InputError(
            f"These adapters need pysaliency, which cannot be imported: {error}"
        ) from error
    return pysaliency


def to_pysaliency(data: GazeData) -> tuple[Any, Any]:
    """The stimuli and the `FixationTrains` of a study, which must have its images.

    pysaliency knows neither gaps nor places off the image, so each unbroken run on the image
    becomes a train. An imposed first fixation is left out. Times count the fixations, and subjects
    are positions in `data.subjects`.

    Parameters
    ----------
    data : GazeData
        The study.

    Returns
    -------
    stimuli : pysaliency.Stimuli
        The images, in the order of `data.stimuli`.
    fixations : pysaliency.FixationTrains
        Positions in pixels, with each fixation's `duration` in seconds.
    """
    pysaliency, runs = _pysaliency(), check_data(data).sequences()
    files = [stimulus.image for stimulus in data.stimuli.values()]
    if all(isinstance(file, Path) for file in files):
        stimuli = pysaliency.FileStimuli(list(map(str, files)))
    else:
        stimuli = pysaliency.Stimuli([stimulus.load_image() for stimulus in data.stimuli.values()])
    xs, ys, durations = (
        np.split(values, runs.lengths.cumsum()[:-1]) for values in (*runs.points.T, runs.durations)
    )
    return stimuli, pysaliency.FixationTrains.from_fixation_trains(
        xs,
        ys,
        [np.arange(length) for length in runs.lengths],
        data.codes("stimulus")[runs.scanpath],
        data.codes("subject")[runs.scanpath],
        scanpath_attributes={"task": data.scanpaths["task"].to_numpy(str)[runs.scanpath]},
        scanpath_fixation_attributes={"durations": [values / 1000 for values in durations]},
        scanpath_attribute_mapping={"durations": "duration"},
    )


def from_pysaliency(
    stimuli: Any,
    fixations: Any,
    *,
    images: Any = None,
    pixels_per_degree: float | None = None,
    image_size: tuple[int, int] | None = None,
    design: Any = None,
    min_duration_ms: float | None = None,
    first_fixation: str | None = None,
) -> GazeData:
    """A study from pysaliency's stimuli and fixations.

    For any other option of `scanpath.read`, pass the result to it.

    Parameters
    ----------
    stimuli : pysaliency.Stimuli
        The images. They are named after their files, or else numbered.
    fixations : pysaliency.Fixations
        Positions in pixels. Durations are taken from the attribute `duration`, in seconds.
    images : path or mapping, optional
        Images to use in place of those of `stimuli`.
    pixels_per_degree : float, optional
        By default, an image's longer side spans 30 degrees.
    image_size : (width, height), optional
        Of every stimulus, in pixels. By default, that of its image.
    design : path or DataFrame, optional
        A sheet with a row per trial, subject or stimulus, whose other columns are added.
    min_duration_ms : float, optional
        Fixations shorter than this many milliseconds are left out.
    first_fixation : {"free", "imposed"}, optional
        "imposed" if each scanpath lists the fixation on which it was made to start.

    Returns
    -------
    GazeData
        The scanpaths.
    """
    files = getattr(stimuli, "filenames", None)
    names = [Path(file).name for file in files or []]
    if len(set(names)) < len(stimuli):
        names = [str(number) for number in range(len(stimuli))]
    own_images = dict(zip(names, files or stimuli.stimuli, strict=True))
    index = np.isfinite(fixations.x_hist).sum(axis=1)
    columns = {
        "stimulus": np.array(names)[fixations.n],
        "subject": fixations.subjects,
        "trial": getattr(
            fixations, "scanpath_index", np.cumsum(np.diff(index, prepend=np.inf) <= 0)
        ),
        "index": index,
        "x": fixations.x,
        "y": fixations.y,
    }
    for ours, theirs in ("task", "task"), ("duration_s", "duration"):
        if theirs in fixations.__attributes__:
            columns[ours] = getattr(fixations, theirs)
    return read(
        pd.DataFrame(columns),
        images=own_images if images is None else images,
        pixels_per_degree=pixels_per_degree,
        image_size=image_size,
        design=design,
        min_duration_ms=min_duration_ms,
        first_fixation=first_fixation,
    )


def pysaliency_model(
    model: Predictor, *, pixels_per_degree: float, task: str | None = None, history: bool = True
) -> Any:
    """A predictor as a model that pysaliency can score.

    Parameters
    ----------
    model : Predictor
        Any of scanpath's predictors.
    pixels_per_degree : float
        The viewing geometry of the stimuli that it will be given.
    task : str, optional
        For a model that knows several.
    history : bool
        Whether each fixation is predicted from the ones before it.

    Returns
    -------
    pysaliency.ScanpathModel or pysaliency.Model
        The first with `history`, and the second without.
    """
    pysaliency = _pysaliency()
    last: dict[str, Any] = {}

    def predict(stimulus: Any) -> Any:
        stimulus = pysaliency.datasets.as_stimulus(stimulus)
        if stimulus.stimulus_id not in last:
            last.clear()
            last[stimulus.stimulus_id] = model.predict(
                stimulus.stimulus_data, pixels_per_degree=pixels_per_degree, task=task
            )
        return last[stimulus.stimulus_id]

    class Spatial(pysaliency.Model):  # type: ignore[name-defined]
        def _log_density(self, stimulus: Any) -> Any:
            return np.log(predict(stimulus).saliency)

    class Sequential(pysaliency.ScanpathModel):  # type: ignore[name-defined]
        def conditional_log_density(
            self,
            stimulus: Any,
            x_hist: Any,
            y_hist: Any,
            t_hist: Any,
            attributes: Any = None,
            out: Any = None,
        ) -> Any:
            return predict(stimulus).log_density(np.column_stack([x_hist, y_hist]))

    return Sequential() if history else Spatial()
